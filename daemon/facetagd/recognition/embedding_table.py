"""All the faces of one namespace, as arrays. A face's position in them is its row."""

from collections.abc import Iterable, Sequence

import numpy as np

from facetagd.recognition.index import Ints, Vectors


def as_vectors(blobs: Iterable[bytes], dimensions: int) -> Vectors:
    return np.frombuffer(b"".join(blobs), "<f4").reshape(-1, dimensions)


class EmbeddingTable:
    def __init__(self, dimensions: int, expected: int = 0) -> None:
        self._room = np.empty((2 * expected, dimensions), np.float32)  # takes memory only as it is filled
        self.ids: Ints = np.empty(0, np.int64)  # ascending
        self.pictures: Ints = np.empty(0, np.int64)
        self.quality = np.empty(0)
        self.taken = np.empty(0)  # NaN where unknown

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def vectors(self) -> Vectors:
        return self._room[: len(self)]

    def extend(self, faces: Sequence[tuple[int, int, float, float | None, bytes]]) -> None:
        ids, pictures, quality, taken, vectors = zip(*faces, strict=True)
        count, dimensions = len(self) + len(ids), self._room.shape[1]
        if count > len(self._room):
            kept, self._room = self.vectors, np.empty((2 * count, dimensions), np.float32)
            self._room[: len(kept)] = kept
        self._room[len(self) : count] = as_vectors(vectors, dimensions)
        self.ids = np.append(self.ids, ids)
        self.pictures = np.append(self.pictures, pictures)
        self.quality = np.append(self.quality, quality)
        self.taken = np.append(self.taken, np.array(taken, float))

    def rows(self, ids: Iterable[int]) -> Ints:
        """Raises KeyError for a face that is not here."""
        wanted = np.fromiter(ids, np.int64)
        rows = np.searchsorted(self.ids, wanted)
        known = rows < len(self.ids)
        known[known] = self.ids[rows[known]] == wanted[known]
        if not known.all():
            raise KeyError(wanted[~known].item(0))
        return rows

    def only(self, rows: Ints) -> "EmbeddingTable":
        """These rows as a population of their own."""
        some = EmbeddingTable(self._room.shape[1])
        some._room, some.ids, some.pictures = self._room[rows], self.ids[rows], self.pictures[rows]
        some.quality, some.taken = self.quality[rows], self.taken[rows]
        return some
