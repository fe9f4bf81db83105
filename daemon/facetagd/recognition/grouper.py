"""Forming groups: cores of plainly alike faces first, then merges by affinity, then the faces that are left over."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from facetagd.domain.face import CLEAN
from facetagd.domain.label_state import LabelState
from facetagd.domain.pack import Thresholds
from facetagd.recognition import affinity, near_duplicates
from facetagd.recognition.affinity import YearlyCentroids
from facetagd.recognition.cluster import NEIGHBOURS, Clusters
from facetagd.recognition.cohort import Cohort
from facetagd.recognition.constraints import Constraints
from facetagd.recognition.embedding_table import EmbeddingTable
from facetagd.recognition.index import Ints, Vectors, by_label, nearest, similar_pairs
from facetagd.recognition.other_methods import METHODS

MIN_LOOK_SIZE = 3  # confirmed faces that make a look of their own
CANDIDATES = 2  # groups that a left-over face is tried with


class Grouping(NamedTuple):
    """The result of clustering an embedding table."""

    labels: Ints  # by row. Equal for the faces of one cluster, even of one face, and -1 for those in none.
    duplicate_of: Ints  # by row: the first row among its near duplicates, which may be itself
    merges: list[tuple[int, int, float]]  # proposed: two labels and their affinity


@dataclass
class Grouper:
    """Clusters the faces of an embedding table, within the owner's decisions."""

    faces: EmbeddingTable
    label_state: LabelState
    thresholds: Thresholds
    born: Mapping[str, float] = field(default_factory=dict)
    method: str = "linkage"
    assign_outliers: bool = True

    def __post_init__(self) -> None:
        self._constraints = Constraints(self.faces, self.label_state, self.born)
        self._usable = self.faces.quality > 0
        self._usable[self.faces.rows(self.label_state.raw_pairs)] = False
        self._clean = self._usable & (self.faces.quality >= CLEAN)
        self._clean[list(self._constraints.identities)] = True

    def afresh(self) -> Grouping:
        """Cluster all faces anew, starting from single faces and from each person's confirmed looks."""
        every = np.arange(len(self.faces))
        start = np.where(self._clean, every, -1)
        for rows in self._confirmed_rows():
            start[rows] = rows[self._looks(rows)]
        return self._grow(start, every, every, afresh=True)

    def extended(self, old: Grouping, fresh: Ints) -> Grouping:
        """Continue an earlier grouping around the `fresh` rows. A label of -1 in `old` may be a face on its own."""
        alone, loose = len(self.faces) + np.arange(len(self.faces)), self._constraints.misplaced(old.labels)
        start = np.where(old.labels >= 0, old.labels, alone)
        start[loose] = alone[loose]
        return self._grow(start, old.duplicate_of, np.union1d(fresh, loose), afresh=False)

    def still_possible(self, labels: Ints, merges: list[tuple[int, int, float]]) -> list[tuple[int, int, float]]:
        """Filter proposed merges down to those that no decision has ruled out since."""
        said, could_be = self._constraints.decided(labels), self._constraints.could_be
        return [(a, b, fit) for a, b, fit in merges if not (a in said and b in said) or could_be(said[a], said[b])]

    def _grow(self, start: Ints, known_duplicates: Ints, active: Ints, afresh: bool) -> Grouping:
        """Run the steps of clustering around the `active` rows, from the initial labels in `start`."""
        faces, core = self.faces, self.thresholds.group
        attached = np.where(self._clean | (start >= len(faces)), -1, start)
        start = np.where(self._clean, start, -1)
        pairs = similar_pairs(faces.vectors, active[self._usable[active]], NEIGHBOURS, core)
        duplicate_of = near_duplicates.join(faces, known_duplicates, pairs, self.thresholds)
        weights = near_duplicates.weights(faces, duplicate_of)
        late = self._rejected_rows(active)
        start[late] = -1

        by_linkage = self.method not in METHODS or not afresh
        clusters = self._clusters(weights, start if by_linkage else self._by_method(start))
        if by_linkage:
            clusters.link_faces(pairs, core)
            del pairs
            clusters.link(active, core)
        unconfirmed = len(faces) - len(self._constraints.identities)
        cohort = Cohort(clusters.means(clusters.roots()), unconfirmed, self.thresholds.tuning)
        if by_linkage:
            clusters.join(active, cohort)

        # Rejected faces join in afterwards. One that went in first could keep a whole group away from its person.
        if len(late):
            start = clusters.labels()
            start[late] = len(faces) + late
            clusters = self._clusters(weights, start)
            clusters.link(late, core)
            clusters.join(late, cohort)

        labels = clusters.labels()
        self._keep_attached(labels, attached, start)
        self._detach_conflicting(clusters, labels, attached, active)
        if self.assign_outliers:
            left_over = labels < 0
            if not by_linkage:  # another method's outliers are clusters of one face
                left_over |= np.bincount(labels + 1)[labels + 1] == 1
            left_over &= self._usable
            self._attach(clusters, cohort, labels, active[left_over[active]])
        return Grouping(labels, duplicate_of, self._proposals(clusters, cohort, labels) if afresh else [])

    def _clusters(self, weights: Vectors, start: Ints) -> Clusters:
        return Clusters(self.faces, weights, start, self._constraints, self.thresholds.tuning)

    def _rejected_rows(self, active: Ints) -> Ints:
        """The clean faces among `active` that were rejected as someone, and are neither confirmed nor in a split."""
        known = self._constraints
        rows = np.intersect1d(active, [*known.denials.keys() - known.identities.keys() - known.sides.keys()])
        return np.asarray(rows[self._clean[rows.astype(int)]].astype(int))

    def _confirmed_rows(self) -> list[Ints]:
        """For each person, the rows of their confirmed faces."""
        rows = np.array(list(self._constraints.identities), np.int64)
        return [rows[own] for _, own in by_label(np.array(list(self._constraints.identities.values())))]

    def _looks(self, rows: Ints) -> Ints:
        """Split one person's confirmed faces into looks, with labels as `_linked` gives them.

        As one cluster, a baby and an adult have a mean that resembles neither. But one odd face is no look: left
        alone, a baby's would gather other people's babies.
        """
        looks, vectors = self._linked(rows, self.thresholds.look), self.faces.vectors[rows]
        sizes = np.bincount(looks)[looks]
        firm = np.flatnonzero(sizes >= MIN_LOOK_SIZE)
        if not len(firm):
            return np.zeros(len(rows), np.int64)
        looks[sizes < MIN_LOOK_SIZE] = looks[firm[(vectors[sizes < MIN_LOOK_SIZE] @ vectors[firm].T).argmax(axis=1)]]
        return looks

    def _linked(self, rows: Ints, threshold: float) -> Ints:
        """Cluster only these rows by average linkage. Each gets the position of a row that stands for its cluster."""
        some = self.faces.only(rows)
        every = np.arange(len(rows))
        weights, constraints = near_duplicates.weights(some, every), self._constraints.only(some, rows)
        clusters = Clusters(some, weights, every, constraints, self.thresholds.tuning)
        clusters.link(every, threshold)
        return clusters.labels()

    def _by_method(self, start: Ints) -> Ints:
        """Labels from one of the other clustering methods, each cluster split where our constraints ask for it."""
        rows, labels = np.flatnonzero(start >= 0), np.where(start >= 0, np.arange(len(start)), -1)
        if len(rows) > 1:
            for label, own in by_label(METHODS[self.method](self.faces.vectors[rows], self.thresholds.alike)):
                if label >= 0 and len(own) > 1:
                    labels[rows[own]] = rows[own][self._linked(rows[own], -1)]
        return labels

    @staticmethod
    def _keep_attached(labels: Ints, attached: Ints, start: Ints) -> None:
        """Update `labels` so that poor faces follow the group that they were attached to before."""
        now = np.full(2 * len(labels) + 1, -1)
        now[start[start >= 0]] = labels[start >= 0]
        labels[attached >= 0] = now[attached[attached >= 0]]

    def _detach_conflicting(self, clusters: Clusters, labels: Ints, attached: Ints, active: Ints) -> None:
        """Take poor faces out of groups that have gained another face of their picture, or a person they are not.

        Clusters merge without regard to the faces that are only attached to them.
        """
        changed = np.flatnonzero((labels >= 0) & np.isin(labels, labels[active]))
        rows = changed[attached[changed] >= 0].tolist()
        known, taken = self._constraints, set[tuple[int, int]]()
        for row in rows:
            group, picture = labels.item(row), self.faces.pictures.item(row)
            members, is_decided = clusters.members(group), row in known.denials or row in known.sides
            is_ruled_out = is_decided and not known.could_be(members, known.members([row]))
            if is_ruled_out or picture in members.pictures or (group, picture) in taken:
                labels[row] = -1
            else:
                taken.add((group, picture))

    def _attach(self, clusters: Clusters, cohort: Cohort, labels: Ints, rows: Ints) -> None:
        """Give each of `rows` the label of the neighbouring group that it fits best, if any.

        This does not move the group's centroids.
        """
        faces, groups = self.faces, np.flatnonzero(np.bincount(labels[labels >= 0]) > 1)
        if not len(rows) or not len(groups):
            return
        near = nearest(cohort.whiten(clusters.means(groups)), cohort.whiten(faces.vectors[rows]), CANDIDATES)[1]
        beside = np.flatnonzero((labels >= 0) & np.isin(faces.pictures, faces.pictures[rows]))
        taken = set(zip(labels[beside].tolist(), faces.pictures[beside].tolist(), strict=True))
        allow, members = self._constraints.allow, self._constraints.members
        for row, positions in zip(rows.tolist(), near, strict=True):
            own = YearlyCentroids.of(faces.vectors[[row]], faces.quality[[row]].astype(np.float32), faces.taken[[row]])
            candidates = groups[positions[positions >= 0]].tolist()
            fit, group = max((affinity.between(cohort, own, clusters.centroids(group)), group) for group in candidates)
            place = group, faces.pictures.item(row)
            if fit >= 0 and place not in taken and allow(clusters.members(group), one := members([row])):
                labels[row] = group
                clusters.members(group).sides |= one.sides
                taken.add(place)

    def _proposals(self, clusters: Clusters, cohort: Cohort, labels: Ints) -> list[tuple[int, int, float]]:
        """The pairs of groups that nearly joined, or that only one shared picture, maybe a collage, keeps apart."""
        sizes = np.bincount(labels[labels >= 0], minlength=len(labels))
        grouped = np.flatnonzero((labels >= 0) & (sizes[labels] > 1))
        proposals = []
        pairs = clusters.close_pairs(grouped, cohort, self.thresholds.tuning.propose_merge, only_active=True)
        for fit, a, b in zip(*(part.tolist() for part in pairs), strict=True):
            one, other = clusters.members(a), clusters.members(b)
            most_shared = 1 if fit >= 0 else 0
            possible = self._constraints.could_be(one, other) and len(one.pictures & other.pictures) <= most_shared
            if possible and min(sizes[a], sizes[b]) > 1 and not (one.identity and other.identity):
                proposals.append((a, b, fit))
        return proposals
