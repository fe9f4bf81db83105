"""Average linkage over nearest neighbours, with constraints.

For unit vectors, the mean similarity between two clusters is the dot product of their means. So a
cluster is a sum and a count, and no table of distances is kept.
"""

import heapq
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from facetagd.people.index import Ints, Vectors, similar_pairs

NEIGHBOURS = 10
MIRRORS = 0.05  # the share of pictures that may show one person twice, so that one collage splits nobody


@dataclass(slots=True)
class Constraints:
    """What keeps clusters apart."""

    pictures: set[int] = field(default_factory=set)  # faces in one picture are different people
    identity: Hashable | None = None  # so are those with two identities
    denied: set[Hashable] = field(default_factory=set)  # the identities that some face here does not have

    def allows(self, other: "Constraints") -> bool:
        if self.identity is not None and other.identity is not None and self.identity != other.identity:
            return False
        if self.identity in other.denied or other.identity in self.denied:
            return False
        return len(self.pictures & other.pictures) <= MIRRORS * min(len(self.pictures), len(other.pictures))

    def absorb(self, other: "Constraints") -> None:
        self.pictures |= other.pictures
        self.denied |= other.denied
        self.identity = other.identity if self.identity is None else self.identity


def link(vectors: Vectors, start: Ints, constraints: list[Constraints], threshold: float) -> Ints:
    """Merge clusters for as long as two are on average this similar. Returns each vector's cluster.

    `start` numbers the clusters to begin with, from 0. `constraints` has one entry for each, and is used up.
    """
    if not constraints:
        return start
    clusters = _Clusters(vectors, start, constraints)
    # Bursts fill each other's lists of neighbours. So the search is repeated among the clusters' means.
    while clusters.merge_neighbours(threshold):
        pass
    return np.array([clusters.root(cluster) for cluster in range(len(constraints))], np.int64)[start]


class _Clusters:
    def __init__(self, vectors: Vectors, start: Ints, constraints: list[Constraints]) -> None:
        self._sums = np.zeros((len(constraints), vectors.shape[1]), np.float32)
        np.add.at(self._sums, start, vectors)
        self._sizes: list[int] = np.bincount(start).tolist()
        self._constraints = constraints
        self._parents = list(range(len(constraints)))

    def root(self, cluster: int) -> int:
        parents = self._parents
        while parents[cluster] != cluster:
            parents[cluster] = cluster = parents[parents[cluster]]
        return cluster

    def merge_neighbours(self, threshold: float) -> bool:
        roots = np.flatnonzero(np.arange(len(self._parents)) == self._parents)
        if len(roots) < 2:
            return False
        means = self._sums[roots] / np.array(self._sizes, np.float32)[roots, None]
        similarity, first, second = similar_pairs(means, NEIGHBOURS, threshold)
        queue = list(zip((-similarity).tolist(), roots[first].tolist(), roots[second].tolist(), strict=True))
        heapq.heapify(queue)
        merged = False
        while queue:
            promised, a, b = heapq.heappop(queue)
            a, b = self.root(a), self.root(b)
            if a == b:
                continue
            actual = float(self._sums[a] @ self._sums[b]) / (self._sizes[a] * self._sizes[b])
            if actual < threshold:
                continue
            if actual < -promised - 0.005:  # one of them has grown since, so the pair waits its turn again
                heapq.heappush(queue, (-actual, a, b))
            elif self._constraints[a].allows(self._constraints[b]):
                self._merge(*((a, b) if self._sizes[a] >= self._sizes[b] else (b, a)))
                merged = True
        return merged

    def _merge(self, larger: int, smaller: int) -> None:
        self._sums[larger] += self._sums[smaller]
        self._sizes[larger] += self._sizes[smaller]
        self._constraints[larger].absorb(self._constraints[smaller])
        self._parents[smaller] = larger
