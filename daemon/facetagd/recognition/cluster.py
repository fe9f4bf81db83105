"""Clusters that grow by merging, the most alike first.

For unit vectors, the mean similarity between two clusters is the dot product of their means. So a
cluster is a sum and a weight, and no table of distances is kept.
"""

import heapq
from collections.abc import Callable, Iterator

import numpy as np

from facetagd.recognition import affinity
from facetagd.recognition.affinity import Side, YearlyCentroids
from facetagd.recognition.cohort import Cohort
from facetagd.recognition.constraints import Constraints, Members
from facetagd.recognition.embedding_table import EmbeddingTable
from facetagd.recognition.index import BLOCK, Ints, NeighbourPairs, Vectors, blocks, similar_pairs, sums_by

NEIGHBOURS, JOINING_NEIGHBOURS = 6, 4
FEW = 4  # faces, whose portrait is not worth its memory
BY_YEARS = 0.1  # how much more alike two clusters may prove, when seen at the same age

Measure = Callable[[int, int], float]


class Clusters:
    def __init__(self, faces: EmbeddingTable, weights: Vectors, start: Ints, constraints: Constraints) -> None:
        """Rows with equal values in `start` begin together, and those with -1 take no part."""
        self._faces, self._face_weights, self._constraints = faces, weights, constraints
        rows = np.flatnonzero(start >= 0)
        self._rows = rows[np.argsort(start[rows], kind="stable")]
        _, firsts, self._start = np.unique(start[self._rows], return_index=True, return_inverse=True)
        self._bounds = np.append(firsts, len(rows))
        self.weights = np.bincount(self._start, weights[self._rows]).astype(np.float32)
        self._parents = list(range(len(firsts)))
        self._sums: dict[int, Vectors] = {}  # these three are filled when they are needed
        self._members: dict[int, Members] = {}
        self._portraits: dict[int, YearlyCentroids] = {}

    def labels(self) -> Ints:
        """By row."""
        labels = np.full(len(self._faces), -1)
        labels[self._rows] = self._all_roots()[self._start]
        return labels

    def roots(self) -> Ints:
        return np.unique(self._all_roots())

    def means(self, clusters: Ints) -> Vectors:
        """Of these clusters, which are in ascending order."""
        labels = self._all_roots()[self._start]
        among = np.isin(labels, clusters)
        places, rows = np.searchsorted(clusters, labels[among]), self._rows[among]
        means = sums_by(places, len(clusters), self._faces.vectors, rows, self._face_weights)
        means /= self.weights[clusters, None]
        return means

    def members(self, cluster: int) -> Members:
        if cluster not in self._members:
            self._members[cluster] = self._constraints.members(self._first_rows(cluster).tolist())
        return self._members[cluster]

    def portrait(self, cluster: int) -> YearlyCentroids:
        if cluster in self._portraits:
            return self._portraits[cluster]
        rows, faces = (
            self._members[cluster].rows if cluster in self._members else self._first_rows(cluster),
            self._faces,
        )
        portrait = YearlyCentroids.of(faces.vectors[rows], self._face_weights[rows], faces.taken[rows])
        if len(rows) > FEW:
            self._portraits[cluster] = portrait
        return portrait

    def _first_rows(self, cluster: int) -> Ints:
        return self._rows[self._bounds.item(cluster) : self._bounds.item(cluster + 1)]

    def link_faces(self, pairs: NeighbourPairs, threshold: float) -> None:
        """A first round of `link`, from pairs of rows that were found before."""
        labels = self.labels().astype(np.int32)
        first, second = labels[pairs.first], labels[pairs.second]
        usable = (np.minimum(first, second) >= 0) & (first != second)
        pairs = NeighbourPairs(pairs.similarity[usable], first[usable], second[usable])
        del first, second
        self._merge(pairs, self._mean_similarity, threshold)

    def link(self, active: Ints, threshold: float) -> None:
        """Average linkage around the `active` rows. Bursts fill each other's lists of neighbours, so it repeats."""
        while len(active):
            roots, asking = self._around(active)
            found = similar_pairs(self.means(roots), asking, NEIGHBOURS, threshold)
            pairs = NeighbourPairs(found.similarity, roots[found.first], roots[found.second])
            active = self._merge(pairs, self._mean_similarity, threshold)

    def join(self, active: Ints, crowd: Cohort) -> None:
        """Merge, around the `active` rows, for as long as two clusters are more alike than chance explains."""
        while len(active):
            active = self._merge(self.close_pairs(active, crowd, 0), lambda a, b: self._affinity(crowd, a, b), 0)

    def close_pairs(self, active: Ints, crowd: Cohort, least: float, only_active: bool = False) -> NeighbourPairs:
        """The neighbouring clusters that have at least this affinity."""
        roots, asking = self._around(active)
        if only_active:
            roots, asking = roots[asking], np.arange(len(asking))
        side = self._side(crowd, roots)
        _, first, second = similar_pairs(side.views, asking, JOINING_NEIGHBOURS, 0)
        spans = self._spans()[roots]
        hopeful = np.zeros(len(first), bool)
        for block in blocks(np.arange(len(first))):  # the exact measure is slow, so a bound goes first
            a, b = first[block], second[block]
            bound = affinity.pairwise(side.at(a), side.at(b), 0) + BY_YEARS * (spans[a] | spans[b])
            hopeful[block] = bound >= least
        first, second = roots[first[hopeful]], roots[second[hopeful]]
        exact = np.array([self._affinity(crowd, *pair) for pair in zip(first.tolist(), second.tolist(), strict=True)])
        order = np.argsort(-exact)[: (exact >= least).sum()]
        return NeighbourPairs(exact[order], first[order], second[order])

    def _side(self, crowd: Cohort, clusters: Ints) -> Side:
        """The views take the place of the means, block by block, since a second such table would be the peak."""
        views, chances = self.means(clusters), np.empty(len(clusters), np.float32)
        for block in blocks(np.arange(len(clusters))):
            views[block], chances[block], *_ = Side.of(crowd, views[block], self.weights[clusters[block]])
        return Side(views, chances, self.weights[clusters], crowd.caution)

    def _spans(self) -> np.ndarray:
        """By cluster: whether it has faces of several years."""
        years, roots = affinity.years_of(self._faces.taken[self._rows]), self._all_roots()[self._start]
        some = np.zeros(len(self._parents), np.float32)
        some[roots] = years
        return np.bincount(roots, years != some[roots], len(some)) > 0

    def _around(self, active: Ints) -> tuple[Ints, Ints]:
        """All the clusters, and the positions among them of those that hold these rows."""
        roots, labels = self.roots(), self.labels()[active]
        return roots, np.searchsorted(roots, np.unique(labels[labels >= 0]))

    def _all_roots(self) -> Ints:
        roots = np.array(self._parents, np.int64)
        while (roots != (further := roots[roots])).any():
            roots = further
        return roots

    def _root(self, cluster: int) -> int:
        parents = self._parents
        while parents[cluster] != cluster:
            parents[cluster] = cluster = parents[parents[cluster]]
        return cluster

    def _mean_similarity(self, a: int, b: int) -> float:
        return float(self._sum(a).dot(self._sum(b))) / (self.weights.item(a) * self.weights.item(b))

    def _sum(self, cluster: int) -> Vectors:
        if (known := self._sums.get(cluster)) is not None:
            return known
        rows = self._first_rows(cluster)
        if len(rows) == 1:  # most are, and a million of them would fill the memory
            return np.asarray(self._faces.vectors[rows.item()] * self.weights[cluster])
        return self._sums.setdefault(cluster, self._face_weights[rows] @ self._faces.vectors[rows])

    def _affinity(self, crowd: Cohort, a: int, b: int) -> float:
        return affinity.between(crowd, self.portrait(a), self.portrait(b))

    def _merge(self, pairs: NeighbourPairs, measure: Measure, threshold: float) -> Ints:
        """Returns a row of each cluster that grew."""
        waiting: list[tuple[float, int, int]] = []
        grown = set()
        for promised, a, b in _best_first(pairs, waiting):
            a, b = self._root(a), self._root(b)
            if a == b or (actual := measure(a, b)) < threshold:
                continue
            if actual < -promised - 0.005:  # one of them has grown since, so the pair waits its turn again
                heapq.heappush(waiting, (-actual, a, b))
            elif self._absorb(a, b):
                grown.add(self._root(a))
        return np.asarray(self._rows[self._bounds[list(grown)]])

    def _absorb(self, a: int, b: int) -> bool:
        larger, smaller = (a, b) if self.weights[a] >= self.weights[b] else (b, a)
        members, joining = self.members(larger), self.members(smaller)
        if not self._constraints.allow(members, joining):
            return False
        if larger in self._portraits:
            self._portraits[larger] = self._portraits[larger].plus(self.portrait(smaller))
        members.absorb(joining)
        self._sums[larger] = self._sum(larger) + self._sum(smaller)
        self._sums.pop(smaller, None)
        self.weights[larger] += self.weights[smaller]
        self._parents[smaller] = larger
        del self._members[smaller]
        self._portraits.pop(smaller, None)
        return True


def _best_first(pairs: NeighbourPairs, waiting: list[tuple[float, int, int]]) -> Iterator[tuple[float, int, int]]:
    """Negated similarities with their pairs, from both sources. `waiting` is a heap, which may grow meanwhile."""
    for block in (slice(start, start + BLOCK) for start in range(0, len(pairs.first), BLOCK)):
        parts = (-pairs.similarity[block]).tolist(), pairs.first[block].tolist(), pairs.second[block].tolist()
        for pair in zip(*parts, strict=True):
            while waiting and waiting[0] < pair:
                yield heapq.heappop(waiting)
            yield pair
    while waiting:
        yield heapq.heappop(waiting)
