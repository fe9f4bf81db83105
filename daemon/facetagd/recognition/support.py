"""How firmly a face belongs to its group: its leave-one-out affinity to it, against that to the other groups."""

from typing import NamedTuple

import numpy as np

from facetagd.domain.face import CLEAN
from facetagd.domain.pack import Tuning
from facetagd.recognition import affinity, near_duplicates
from facetagd.recognition.affinity import NormalisedSets
from facetagd.recognition.cohort import Cohort
from facetagd.recognition.embedding_table import EmbeddingTable
from facetagd.recognition.grouper import Grouping
from facetagd.recognition.index import Ints, Vectors, by_label, sums_by

RIVALS = 2000  # the largest clusters, besides those with a name
STRAY = 2  # the weight up to which a cluster may be a stray part of another
NO_AFFINITY = -1.0  # stands in where there is nothing to compare with


class GroupAffinities(NamedTuple):
    """Each face's affinity to the rest of its own group, and to the best group of anyone else."""

    own: Vectors
    rival: Vectors


class Support:
    """The yearly centroids of the named and the largest clusters, which faces are measured against."""

    def __init__(
        self, faces: EmbeddingTable, grouping: Grouping, confirmed: Ints, owners: Ints, tuning: Tuning
    ) -> None:
        """`confirmed` are rows. `owners` has, for each label, the number of the cluster's person, or -1."""
        self._faces, self._labels = faces, grouping.labels
        self._shapes_groups = faces.quality >= CLEAN
        self._shapes_groups[confirmed] = True
        rows = np.flatnonzero(self._shapes_groups & (self._labels >= 0))
        weights, labels = near_duplicates.weights(faces, grouping.duplicate_of), self._labels[rows]
        totals = np.bincount(labels, weights[rows], len(owners))
        present = np.flatnonzero(totals)
        self.cohort = Cohort(
            sums_by(np.searchsorted(present, labels), len(present), faces.vectors, rows, weights),
            len(faces) - len(confirmed),
            tuning,
        )
        largest = present[np.argsort(-totals[present], kind="stable")[:RIVALS]]
        self._kept = np.union1d(largest, present[owners[present] >= 0])
        self._owners, self._totals = owners[self._kept], totals[self._kept].astype(np.float32)
        # One sum for each year of each cluster
        rows = rows[np.isin(labels, self._kept)]
        years, year_of = np.unique(affinity.years_of(faces.taken[rows]), return_inverse=True)
        keys, lines = np.unique(self._labels[rows] * len(years) + year_of, return_inverse=True)
        self._sums, self._years = sums_by(lines, len(keys), faces.vectors, rows, weights), years[keys % len(years)]
        self._firsts = np.searchsorted(keys // len(years), self._kept)
        self._by_year: dict[float, tuple[Vectors, NormalisedSets, Vectors]] = {}

    def normalised(self, rows: Ints) -> NormalisedSets:
        """These faces as sets of one, normalised against the cohort."""
        return NormalisedSets.of(self.cohort, self._faces.vectors[rows], self._faces.quality[rows].astype(np.float32))

    def affinities(self, rows: Ints) -> GroupAffinities:
        """Measure faces against their own and other groups. Each must be in a cluster that has an owner."""
        own, rival = np.empty(len(rows), np.float32), np.empty(len(rows), np.float32)
        for year, positions in by_label(affinity.years_of(self._faces.taken[rows])):
            own[positions], rival[positions] = self._in_year(rows[positions], year)
        return GroupAffinities(own, rival)

    def _in_year(self, rows: Ints, year: float) -> GroupAffinities:
        """The same as `affinities`, for faces that were all taken in one year."""
        now, faces = np.array([year], np.float32), self.normalised(rows)
        sums, clusters, closest = self._clusters_in(year)
        homes = np.searchsorted(self._kept, self._labels[rows])
        # Leave the face out of its own cluster. With its near duplicates, it weighs about as much as its quality.
        own_weight = faces.weights * self._shapes_groups[rows]
        others = (
            sums[homes] - self._faces.vectors[rows] * (own_weight * affinity.closeness_table(now, now).item())[:, None]
        )
        rest = self._totals[homes] - own_weight
        own = affinity.pairwise(self.cohort, faces, NormalisedSets.of(self.cohort, others, rest), closest[homes])
        rival = np.empty(len(rows), np.float32)
        for home, positions in by_label(homes):
            rival[positions] = self._rival(faces.at(positions), clusters, home, closest)
        return GroupAffinities(np.where(rest >= CLEAN, own, NO_AFFINITY), rival)

    def _clusters_in(self, year: float) -> tuple[Vectors, NormalisedSets, Vectors]:
        """The clusters weighted towards a year: their sums, those normalised, and each one's closeness to it."""
        if year not in self._by_year:
            near = affinity.closeness_table(np.array([year], np.float32), self._years)[0]
            sums = np.add.reduceat(self._sums * near[:, None], self._firsts)
            normalised = NormalisedSets.of(self.cohort, sums, np.maximum(self._totals, 1))
            self._by_year[year] = sums, normalised, np.maximum.reduceat(near, self._firsts)
        return self._by_year[year]

    def _rival(self, faces: NormalisedSets, clusters: NormalisedSets, home: int, closest: Vectors) -> Vectors:
        """For faces of the cluster at position `home`, the affinity to the best cluster of anyone else."""
        # A stray face that only a rejection, a collage or a wrong date keeps out of the group is hardly a rival.
        strays = (clusters.weights <= STRAY) & (
            affinity.pairwise(self.cohort, clusters.at(home), clusters, closest) > 0
        )
        handicaps = np.where(strays, self.cohort.tuning.stray_handicap, 0).astype(np.float32)
        handicaps[self._owners == self._owners[home]] = np.inf
        best = (faces.vectors @ clusters.vectors.T - (clusters.impostor_scores / 2 + handicaps)).argmax(axis=1)
        return np.asarray(
            np.maximum(
                affinity.pairwise(self.cohort, faces, clusters.at(best), closest[best]) - handicaps[best], NO_AFFINITY
            )
        )
