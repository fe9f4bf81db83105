"""Nearest neighbours, by FAISS. An index is built for one search, and is never saved."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Ints = NDArray[np.int64]

# Past this many comparisons, and with enough queries to pay for an index, only the nearest cells are searched.
EXACT_WORK, FEW_QUERIES = 100_000_000, 4000
CELLS_SEARCHED = 12
BLOCK = 20_000  # vectors handled at a time, so that no copy of them all is made


class NeighbourPairs(NamedTuple):
    """Pairs of positions with their similarities. The most similar come first, and no pair comes twice."""

    similarity: Vectors
    first: Ints
    second: Ints


def unit(vectors: Vectors) -> Vectors:
    """Scale vectors to a length of 1. A vector of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)


def nearest(vectors: Vectors, queries: Vectors, count: int) -> tuple[Vectors, Ints]:
    """For each query, the cosines and positions of the `count` nearest vectors.

    Where they run out, the position is -1.
    """
    import faiss

    total, dimensions = vectors.shape
    if total * len(queries) <= EXACT_WORK or len(queries) < FEW_QUERIES:
        similarity, found = faiss.knn(queries, vectors, count, faiss.METRIC_INNER_PRODUCT)
        return similarity, found
    # A byte for each value is close enough, since every pair is measured again before it is merged.
    cells, bytes_, metric = int(2 * total**0.5), faiss.ScalarQuantizer.QT_8bit, faiss.METRIC_INNER_PRODUCT
    index = faiss.IndexIVFScalarQuantizer(faiss.IndexFlatIP(dimensions), dimensions, cells, bytes_, metric, False)
    index.cp.max_points_per_centroid, index.cp.min_points_per_centroid, index.nprobe = 40, 1, CELLS_SEARCHED
    index.train(vectors)
    for start in range(0, total, BLOCK):
        index.add(vectors[start : start + BLOCK])
    similarity, found = index.search(queries, count)
    return similarity, found


def similar_pairs(vectors: Vectors, asking: Ints, count: int, least: float) -> NeighbourPairs:
    """Pair each vector at the positions `asking` with those of its `count` nearest whose cosine is at least `least`."""
    if len(asking) > len(vectors) // 2:  # asking for all is cheaper than a copy of most
        similarity, found = (part[asking] for part in nearest(vectors, vectors, count + 1))
    else:
        similarity, found = nearest(vectors, vectors[asking], count + 1)
    wanted = (similarity >= least) & (found != asking[:, None]) & (found >= 0)
    similarity, keys, own = similarity[wanted], found[wanted], np.repeat(asking, wanted.sum(axis=1))
    keys = np.minimum(own, keys) * len(vectors) + np.maximum(own, keys)
    del found, own
    keys, once = np.unique(keys, return_index=True)
    order = np.argsort(-similarity[once], kind="stable")
    return NeighbourPairs(similarity[once[order]], *np.divmod(keys[order], max(len(vectors), 1)))


def blocks(rows: Ints) -> Iterator[Ints]:
    """Split rows into runs of at most BLOCK, to bound the memory that each step takes."""
    return (rows[start : start + BLOCK] for start in range(0, len(rows), BLOCK))


def by_label(labels: np.ndarray) -> Iterator[tuple[Any, Ints]]:
    """Each distinct label, with the positions that have it."""
    order = np.argsort(labels, kind="stable")
    distinct, starts = np.unique(labels[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts[1:]), strict=False)


def sums_by(labels: Ints, count: int, vectors: Vectors, rows: Ints, weights: Vectors) -> Vectors:
    """For each of `count` labels, the weighted sum of the vectors at the `rows` that have it."""
    sums = np.zeros((count, vectors.shape[1]), np.float32)
    for block in blocks(np.argsort(labels, kind="stable")):
        distinct, starts = np.unique(labels[block], return_index=True)
        sums[distinct] += np.add.reduceat(vectors[rows[block]] * weights[rows[block], None], starts)
    return sums
