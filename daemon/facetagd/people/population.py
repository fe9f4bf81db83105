"""All the faces of one namespace, as arrays. A face's position in them is its row."""

from collections.abc import Iterable, Sequence

import numpy as np

from facetagd.people.index import Index, Ints, Vectors

GOOD = 0.3  # the quality that a face needs to be grouped or matched


def as_vectors(blobs: Iterable[bytes], dimensions: int) -> Vectors:
    return np.frombuffer(b"".join(blobs), "<f4").reshape(-1, dimensions)


class Population:
    def __init__(self, dimensions: int) -> None:
        self.index = Index(dimensions)
        self.ids: Ints = np.empty(0, np.int64)  # ascending
        self.pictures: Ints = np.empty(0, np.int64)
        self.quality = np.empty(0)
        self.taken = np.empty(0)  # NaN where unknown

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def vectors(self) -> Vectors:
        return self.index.vectors

    def extend(self, faces: Sequence[tuple[int, int, float, float | None, bytes]]) -> None:
        ids, pictures, quality, taken, vectors = zip(*faces, strict=True)
        self.index.add(as_vectors(vectors, self.vectors.shape[1]))
        self.ids = np.append(self.ids, ids)
        self.pictures = np.append(self.pictures, pictures)
        self.quality = np.append(self.quality, quality)
        self.taken = np.append(self.taken, np.array(taken, float))

    def rows(self, ids: Iterable[int]) -> Ints:
        return np.searchsorted(self.ids, np.fromiter(ids, np.int64))
