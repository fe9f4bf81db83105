"""Nearest neighbours, by FAISS. An index is built from the stored vectors and is never saved."""

import faiss
import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Ints = NDArray[np.int64]

EXACT_WORK = 400_000_000  # past this many comparisons, search only the nearest cells
CELLS_SEARCHED = 12


class Index:
    """Unit vectors in the order added. It grows without being built again."""

    def __init__(self, dimensions: int) -> None:
        self._index = faiss.IndexFlatIP(dimensions)

    def add(self, vectors: Vectors) -> None:
        self._index.add(vectors)

    @property
    def vectors(self) -> Vectors:
        """A view of the index's own memory, good until the next `add`."""
        count, dimensions = self._index.ntotal, self._index.d
        if not count:
            return np.empty((0, dimensions), np.float32)
        return np.asarray(faiss.rev_swig_ptr(self._index.get_xb(), count * dimensions)).reshape(count, dimensions)

    def near(self, queries: Vectors, count: int, least: float) -> Ints:
        """The positions of every query's `count` nearest vectors that are at least this similar."""
        similarity, found = self._index.search(queries, count)
        return np.unique(found[similarity >= least])


def similar_pairs(vectors: Vectors, count: int, least: float) -> tuple[Vectors, Ints, Ints]:
    """Similarity and both positions, once for each vector and each of its `count` nearest."""
    total, dimensions = vectors.shape
    index: faiss.Index = faiss.IndexFlatIP(dimensions)
    if total**2 > EXACT_WORK:
        index = cells = faiss.IndexIVFFlat(index, dimensions, int(2 * total**0.5), faiss.METRIC_INNER_PRODUCT)
        cells.cp.max_points_per_centroid, cells.cp.min_points_per_centroid, cells.nprobe = 40, 1, CELLS_SEARCHED
        cells.train(vectors)
    index.add(vectors)
    similarity, found = index.search(vectors, count + 1)
    rows, columns = np.nonzero((similarity >= least) & (found != np.arange(total)[:, None]))
    low, high = np.minimum(rows, found[rows, columns]), np.maximum(rows, found[rows, columns])
    once = np.unique(low * total + high, return_index=True)[1]
    return similarity[rows, columns][once], low[once], high[once]
