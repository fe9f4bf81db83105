"""How firmly a face belongs to its group: without its own say, and against the other groups."""

from typing import NamedTuple

import numpy as np

from facetagd.domain.face import CLEAN
from facetagd.recognition import affinity, near_duplicates
from facetagd.recognition.affinity import Side
from facetagd.recognition.cohort import Cohort
from facetagd.recognition.embedding_table import EmbeddingTable
from facetagd.recognition.grouper import Grouping
from facetagd.recognition.index import Ints, Vectors, by_label, sums_by

RIVALS = 2000  # the largest clusters, besides those with a name
STRAY, HANDICAP = 2, 0.2
NONE = -1.0  # the affinity to nothing


class Belonging(NamedTuple):
    """Affinities."""

    own: Vectors
    rival: Vectors


class Support:
    def __init__(self, faces: EmbeddingTable, grouping: Grouping, confirmed: Ints, owners: Ints) -> None:
        """`owners` has, by label, a number that is equal for the clusters of one person, or else -1."""
        self._faces, self._labels = faces, grouping.labels
        self._shapes = faces.quality >= CLEAN
        self._shapes[confirmed] = True
        rows = np.flatnonzero(self._shapes & (self._labels >= 0))
        weights, labels = near_duplicates.weights(faces, grouping.shots), self._labels[rows]
        totals = np.bincount(labels, weights[rows], len(owners))
        present = np.flatnonzero(totals)
        self.crowd = Cohort(
            sums_by(np.searchsorted(present, labels), len(present), faces.vectors, rows, weights),
            len(faces) - len(confirmed),
        )
        largest = present[np.argsort(-totals[present], kind="stable")[:RIVALS]]
        self._kept = np.union1d(largest, present[owners[present] >= 0])
        self._owners, self._totals = owners[self._kept], totals[self._kept].astype(np.float32)
        # One line for each year of each cluster
        rows = rows[np.isin(labels, self._kept)]
        years, year_of = np.unique(affinity.years_of(faces.taken[rows]), return_inverse=True)
        keys, lines = np.unique(self._labels[rows] * len(years) + year_of, return_inverse=True)
        self._sums, self._years = sums_by(lines, len(keys), faces.vectors, rows, weights), years[keys % len(years)]
        self._firsts = np.searchsorted(keys // len(years), self._kept)
        self._by_year: dict[float, tuple[Vectors, Side, Vectors]] = {}

    def side(self, rows: Ints) -> Side:
        return Side.of(self.crowd, self._faces.vectors[rows], self._faces.quality[rows].astype(np.float32))

    def belonging(self, rows: Ints) -> Belonging:
        """For faces in clusters that have an owner."""
        own, rival = np.empty(len(rows), np.float32), np.empty(len(rows), np.float32)
        for year, positions in by_label(affinity.years_of(self._faces.taken[rows])):
            own[positions], rival[positions] = self._in_year(rows[positions], year)
        return Belonging(own, rival)

    def _in_year(self, rows: Ints, year: float) -> Belonging:
        now, faces = np.array([year], np.float32), self.side(rows)
        sums, clusters, closest = self._clusters_in(year)
        homes = np.searchsorted(self._kept, self._labels[rows])
        # A face's whole shot weighs about as much as its quality.
        say = faces.weights * self._shapes[rows]
        others = sums[homes] - self._faces.vectors[rows] * (say * affinity.closeness(now, now).item())[:, None]
        rest = self._totals[homes] - say
        own = affinity.pairwise(faces, Side.of(self.crowd, others, rest), closest[homes])
        rival = np.empty(len(rows), np.float32)
        for home, positions in by_label(homes):
            rival[positions] = self._rival(faces.at(positions), clusters, home, closest)
        return Belonging(np.where(rest >= CLEAN, own, NONE), rival)

    def _clusters_in(self, year: float) -> tuple[Vectors, Side, Vectors]:
        """As they looked then: their sums, the same as a side, and the closeness of each one's closest year."""
        if year not in self._by_year:
            near = affinity.closeness(np.array([year], np.float32), self._years)[0]
            sums = np.add.reduceat(self._sums * near[:, None], self._firsts)
            side = Side.of(self.crowd, sums, np.maximum(self._totals, 1))
            self._by_year[year] = sums, side, np.maximum.reduceat(near, self._firsts)
        return self._by_year[year]

    def _rival(self, faces: Side, clusters: Side, home: int, closest: Vectors) -> Vectors:
        # A stray face that only a rejection, a collage or a wrong date keeps out of the group is hardly a rival.
        strays = (clusters.weights <= STRAY) & (affinity.pairwise(clusters.at(home), clusters, closest) > 0)
        handicaps = np.where(self._owners == self._owners[home], np.inf, HANDICAP * strays).astype(np.float32)
        best = (faces.views @ clusters.views.T - (clusters.chances / 2 + handicaps)).argmax(axis=1)
        return np.asarray(
            np.maximum(affinity.pairwise(faces, clusters.at(best), closest[best]) - handicaps[best], NONE)
        )
