"""Clusters that grow by merging, the most alike first.

For unit vectors, the mean similarity between two clusters is the dot product of their means. So a
cluster is a sum and a weight, and no table of distances is kept.
"""

import heapq
from collections.abc import Callable, Iterator

import numpy as np

from facetagd.domain.pack import Tuning
from facetagd.recognition import affinity
from facetagd.recognition.affinity import NormalisedSets, YearlyCentroids
from facetagd.recognition.cohort import Cohort
from facetagd.recognition.constraints import Constraints, Members
from facetagd.recognition.embedding_table import EmbeddingTable
from facetagd.recognition.index import BLOCK, Ints, NeighbourPairs, Vectors, blocks, similar_pairs, sums_by

NEIGHBOURS, JOINING_NEIGHBOURS = 6, 4
FEW = 4  # faces, whose yearly centroids are not worth caching

Measure = Callable[[int, int], float]


class Clusters:
    """A union-find forest over the rows of an embedding table. A cluster is known by the number of its root."""

    def __init__(
        self, faces: EmbeddingTable, weights: Vectors, start: Ints, constraints: Constraints, tuning: Tuning
    ) -> None:
        """Rows with equal values in `start` begin in one cluster, and those with -1 take no part."""
        self._faces, self._face_weights, self._constraints = faces, weights, constraints
        self._tuning = tuning
        rows = np.flatnonzero(start >= 0)
        self._rows = rows[np.argsort(start[rows], kind="stable")]
        _, firsts, self._start = np.unique(start[self._rows], return_index=True, return_inverse=True)
        self._bounds = np.append(firsts, len(rows))
        self.weights = np.bincount(self._start, weights[self._rows]).astype(np.float32)
        self._parents = list(range(len(firsts)))
        self._sums: dict[int, Vectors] = {}  # these three are filled when they are needed
        self._members: dict[int, Members] = {}
        self._centroids: dict[int, YearlyCentroids] = {}

    def labels(self) -> Ints:
        """The cluster of each row, or -1 for a row that takes no part."""
        labels = np.full(len(self._faces), -1)
        labels[self._rows] = self._all_roots()[self._start]
        return labels

    def roots(self) -> Ints:
        """The numbers of the present clusters, in ascending order."""
        return np.unique(self._all_roots())

    def means(self, clusters: Ints) -> Vectors:
        """The weighted mean vector of each of these clusters, which must be in ascending order."""
        labels = self._all_roots()[self._start]
        among = np.isin(labels, clusters)
        places, rows = np.searchsorted(clusters, labels[among]), self._rows[among]
        means = sums_by(places, len(clusters), self._faces.vectors, rows, self._face_weights)
        means /= self.weights[clusters, None]
        return means

    def members(self, cluster: int) -> Members:
        """A cluster's rows and pictures, and what the owner decided about them."""
        if cluster not in self._members:
            self._members[cluster] = self._constraints.members(self._initial_rows(cluster).tolist())
        return self._members[cluster]

    def centroids(self, cluster: int) -> YearlyCentroids:
        """A cluster's yearly centroids."""
        if cluster in self._centroids:
            return self._centroids[cluster]
        faces = self._faces
        rows = self._members[cluster].rows if cluster in self._members else self._initial_rows(cluster)
        centroids = YearlyCentroids.of(faces.vectors[rows], self._face_weights[rows], faces.taken[rows])
        if len(rows) > FEW:
            self._centroids[cluster] = centroids
        return centroids

    def _initial_rows(self, cluster: int) -> Ints:
        return self._rows[self._bounds.item(cluster) : self._bounds.item(cluster + 1)]

    def link_faces(self, pairs: NeighbourPairs, threshold: float) -> None:
        """Do a first round of `link`, from pairs of neighbouring rows that were found before."""
        labels = self.labels().astype(np.int32)
        first, second = labels[pairs.first], labels[pairs.second]
        usable = (np.minimum(first, second) >= 0) & (first != second)
        pairs = NeighbourPairs(pairs.similarity[usable], first[usable], second[usable])
        del first, second
        self._merge(pairs, self._mean_similarity, threshold)

    def link(self, active: Ints, threshold: float) -> None:
        """Merge by average linkage around the `active` rows, down to a mean cosine of `threshold`.

        Bursts fill each other's lists of neighbours, so the search is repeated around every cluster that grew.
        """
        while len(active):
            roots, asking = self._around(active)
            found = similar_pairs(self.means(roots), asking, NEIGHBOURS, threshold)
            pairs = NeighbourPairs(found.similarity, roots[found.first], roots[found.second])
            active = self._merge(pairs, self._mean_similarity, threshold)

    def join(self, active: Ints, cohort: Cohort) -> None:
        """Merge around the `active` rows, for as long as two clusters have an affinity of 0 or more."""
        while len(active):
            active = self._merge(self.close_pairs(active, cohort, 0), lambda a, b: self._affinity(cohort, a, b), 0)

    def close_pairs(self, active: Ints, cohort: Cohort, least: float, only_active: bool = False) -> NeighbourPairs:
        """The pairs of neighbouring clusters around the `active` rows whose affinity is at least `least`.

        With `only_active`, both clusters of a pair must hold an active row.
        """
        roots, asking = self._around(active)
        if only_active:
            roots, asking = roots[asking], np.arange(len(asking))
        sets = self._normalised(cohort, roots)
        _, first, second = similar_pairs(sets.vectors, asking, JOINING_NEIGHBOURS, 0)
        spans = self._spans_years()[roots]
        promising = np.zeros(len(first), bool)
        for block in blocks(np.arange(len(first))):  # the exact measure is slow, so a bound goes first
            a, b = first[block], second[block]
            gain = np.where(spans[a] | spans[b], self._tuning.same_age_gain, 0)
            bound = affinity.pairwise(cohort, sets.at(a), sets.at(b), 0) + gain
            promising[block] = bound >= least
        first, second = roots[first[promising]], roots[second[promising]]
        exact = np.array([self._affinity(cohort, *pair) for pair in zip(first.tolist(), second.tolist(), strict=True)])
        order = np.argsort(-exact)[: (exact >= least).sum()]
        return NeighbourPairs(exact[order], first[order], second[order])

    def _normalised(self, cohort: Cohort, clusters: Ints) -> NormalisedSets:
        """Normalise the clusters' means in place, block by block, since a second table would set the peak memory."""
        vectors, impostor_scores = self.means(clusters), np.empty(len(clusters), np.float32)
        for block in blocks(np.arange(len(clusters))):
            weights = self.weights[clusters[block]]
            vectors[block], impostor_scores[block], _ = NormalisedSets.of(cohort, vectors[block], weights)
        return NormalisedSets(vectors, impostor_scores, self.weights[clusters])

    def _spans_years(self) -> np.ndarray:
        """For each cluster, whether it has faces of several years."""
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
        rows = self._initial_rows(cluster)
        if len(rows) == 1:  # most are, and a million of them would fill the memory
            return np.asarray(self._faces.vectors[rows.item()] * self.weights[cluster])
        return self._sums.setdefault(cluster, self._face_weights[rows] @ self._faces.vectors[rows])

    def _affinity(self, cohort: Cohort, a: int, b: int) -> float:
        return affinity.between(cohort, self.centroids(a), self.centroids(b))

    def _merge(self, pairs: NeighbourPairs, measure: Measure, threshold: float) -> Ints:
        """Merge the pairs whose `measure` reaches `threshold`, best first. Returns a row of each cluster that grew."""
        waiting: list[tuple[float, int, int]] = []
        grown = set()
        for negated, a, b in _best_first(pairs, waiting):
            a, b = self._root(a), self._root(b)
            if a == b or (actual := measure(a, b)) < threshold:
                continue
            if actual < -negated - self._tuning.merge_tolerance:
                # One of them has grown since the pair was queued, so it waits its turn again.
                heapq.heappush(waiting, (-actual, a, b))
            elif self._absorb(a, b):
                grown.add(self._root(a))
        return np.asarray(self._rows[self._bounds[list(grown)]])

    def _absorb(self, a: int, b: int) -> bool:
        """Merge the lighter of two clusters into the heavier. Returns False if a constraint forbids it."""
        larger, smaller = (a, b) if self.weights[a] >= self.weights[b] else (b, a)
        members, joining = self.members(larger), self.members(smaller)
        if not self._constraints.allow(members, joining):
            return False
        if larger in self._centroids:
            self._centroids[larger] = self._centroids[larger].plus(self.centroids(smaller))
        members.absorb(joining)
        self._sums[larger] = self._sum(larger) + self._sum(smaller)
        self._sums.pop(smaller, None)
        self.weights[larger] += self.weights[smaller]
        self._parents[smaller] = larger
        del self._members[smaller]
        self._centroids.pop(smaller, None)
        return True


def _best_first(pairs: NeighbourPairs, waiting: list[tuple[float, int, int]]) -> Iterator[tuple[float, int, int]]:
    """Yield (negated similarity, cluster, cluster) in order, from `pairs` and from the heap `waiting`.

    The caller may push onto the heap meanwhile.
    """
    for block in (slice(start, start + BLOCK) for start in range(0, len(pairs.first), BLOCK)):
        parts = (-pairs.similarity[block]).tolist(), pairs.first[block].tolist(), pairs.second[block].tolist()
        for pair in zip(*parts, strict=True):
            while waiting and waiting[0] < pair:
                yield heapq.heappop(waiting)
            yield pair
    while waiting:
        yield heapq.heappop(waiting)
