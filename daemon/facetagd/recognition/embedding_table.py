"""All the faces of one namespace, as arrays. A face's position in them is its row."""

from collections.abc import Iterable, Sequence

import numpy as np

from facetagd.recognition.index import Ints, Vectors


def as_vectors(blobs: Iterable[bytes], dimensions: int) -> Vectors:
    """Turn stored vectors, which are little-endian float32, into the rows of a matrix."""
    return np.frombuffer(b"".join(blobs), "<f4").reshape(-1, dimensions)


class EmbeddingTable:
    """Each face's id, picture, quality, date and vector, as parallel arrays that grow at the end."""

    def __init__(self, dimensions: int, expected: int = 0) -> None:
        self._buffer = np.empty((2 * expected, dimensions), np.float32)  # takes memory only as it is filled
        self.ids: Ints = np.empty(0, np.int64)  # ascending
        self.pictures: Ints = np.empty(0, np.int64)
        self.quality = np.empty(0)
        self.taken = np.empty(0)  # NaN where unknown

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def vectors(self) -> Vectors:
        return self._buffer[: len(self)]

    def extend(self, faces: Sequence[tuple[int, int, float, float | None, bytes]]) -> None:
        """Append faces, each as (id, picture, quality, time taken, vector)."""
        ids, pictures, quality, taken, vectors = zip(*faces, strict=True)
        count, dimensions = len(self) + len(ids), self._buffer.shape[1]
        if count > len(self._buffer):
            kept, self._buffer = self.vectors, np.empty((2 * count, dimensions), np.float32)
            self._buffer[: len(kept)] = kept
        self._buffer[len(self) : count] = as_vectors(vectors, dimensions)
        self.ids = np.append(self.ids, ids)
        self.pictures = np.append(self.pictures, pictures)
        self.quality = np.append(self.quality, quality)
        self.taken = np.append(self.taken, np.array(taken, float))

    def rows(self, ids: Iterable[int]) -> Ints:
        """The rows of these face ids. Raises KeyError for a face that is not here."""
        wanted = np.fromiter(ids, np.int64)
        rows = np.searchsorted(self.ids, wanted)
        known = rows < len(self.ids)
        known[known] = self.ids[rows[known]] == wanted[known]
        if not known.all():
            raise KeyError(wanted[~known].item(0))
        return rows

    def only(self, rows: Ints) -> "EmbeddingTable":
        """A copy of these rows, as a table of their own."""
        some = EmbeddingTable(self._buffer.shape[1])
        some._buffer, some.ids, some.pictures = self._buffer[rows], self.ids[rows], self.pictures[rows]
        some.quality, some.taken = self.quality[rows], self.taken[rows]
        return some
