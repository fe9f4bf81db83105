"""Forming groups: cores of faces that are plainly alike, then joins that chance does not explain, then the rest."""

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
from facetagd.recognition.index import Ints, by_label, nearest, similar_pairs
from facetagd.recognition.other_methods import METHODS

NEARLY = -0.05  # the affinity from which two groups are proposed as one
LOOK = 3  # confirmed faces that make a look of their own
CANDIDATES = 2  # groups that a face left over is tried with


class Grouping(NamedTuple):
    labels: Ints  # by row. Equal for the faces of one cluster, even of one face, and -1 for those in none.
    shots: Ints
    merges: list[tuple[int, int, float]]  # proposed: two labels and their affinity


@dataclass
class Grouper:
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
        """From single faces, and from each person's confirmed looks."""
        every = np.arange(len(self.faces))
        start = np.where(self._clean, every, -1)
        for rows in self._confirmed_rows():
            start[rows] = rows[self._looks(rows)]
        return self._grow(start, every, every, afresh=True)

    def extended(self, old: Grouping, fresh: Ints) -> Grouping:
        """Carry on around new faces. A label of -1 in `old` may also be a face on its own."""
        alone, loose = len(self.faces) + np.arange(len(self.faces)), self._constraints.misplaced(old.labels)
        start = np.where(old.labels >= 0, old.labels, alone)
        start[loose] = alone[loose]
        return self._grow(start, old.shots, np.union1d(fresh, loose), afresh=False)

    def still_possible(self, labels: Ints, merges: list[tuple[int, int, float]]) -> list[tuple[int, int, float]]:
        """Those proposals that no decision has ruled out since."""
        said, could_be = self._constraints.decided(labels), self._constraints.could_be
        return [(a, b, fit) for a, b, fit in merges if not (a in said and b in said) or could_be(said[a], said[b])]

    def _grow(self, start: Ints, known_shots: Ints, active: Ints, afresh: bool) -> Grouping:
        faces, core = self.faces, self.thresholds.group
        attached = np.where(self._clean | (start >= len(faces)), -1, start)
        start = np.where(self._clean, start, -1)
        pairs = similar_pairs(faces.vectors, active[self._usable[active]], NEIGHBOURS, core)
        all_shots = near_duplicates.join(faces, known_shots, pairs, self.thresholds.same_shot)
        weights = near_duplicates.weights(faces, all_shots)
        # Rejected faces join in afterwards. One that went in first could keep a whole group away from its person.
        rules = self._constraints
        late = np.intersect1d(active, [*rules.denials.keys() - rules.identities.keys() - rules.sides.keys()])
        late = late[self._clean[late.astype(int)]].astype(int)
        start[late] = -1
        own_method = self.method not in METHODS or not afresh
        clusters = Clusters(faces, weights, start if own_method else self._by_method(start), self._constraints)
        if own_method:
            clusters.link_faces(pairs, core)
            del pairs
            clusters.link(active, core)
        crowd = Cohort(clusters.means(clusters.roots()), len(faces) - len(self._constraints.identities))
        if own_method:
            clusters.join(active, crowd)
        if len(late):
            start = clusters.labels()
            start[late] = len(faces) + late
            clusters = Clusters(faces, weights, start, self._constraints)
            clusters.link(late, core)
            clusters.join(late, crowd)
        labels = clusters.labels()
        self._keep_attached(labels, attached, start)
        if self.assign_outliers:
            alone = np.bincount(labels + 1)[labels + 1] == 1
            left_over = self._usable & ((labels < 0) | (alone & (not own_method)))
            self._attach(clusters, crowd, labels, active[left_over[active]])
        return Grouping(labels, all_shots, self._proposals(clusters, crowd, labels) if afresh else [])

    def _confirmed_rows(self) -> list[Ints]:
        rows = np.array(list(self._constraints.identities), np.int64)
        return [rows[own] for _, own in by_label(np.array(list(self._constraints.identities.values())))]

    def _looks(self, rows: Ints) -> Ints:
        """Like `_linked`, for one person. As one cluster, a baby and an adult have a mean that resembles neither.

        But one odd face is no look: left alone, a baby's would gather other people's babies.
        """
        looks, vectors = self._linked(rows, self.thresholds.look), self.faces.vectors[rows]
        sizes = np.bincount(looks)[looks]
        firm = np.flatnonzero(sizes >= LOOK)
        if not len(firm):
            return np.zeros(len(rows), np.int64)
        looks[sizes < LOOK] = looks[firm[(vectors[sizes < LOOK] @ vectors[firm].T).argmax(axis=1)]]
        return looks

    def _linked(self, rows: Ints, threshold: float) -> Ints:
        """Average linkage of some rows alone. For each, the position of one row that stands for its cluster."""
        some = self.faces.only(rows)
        every = np.arange(len(rows))
        clusters = Clusters(some, near_duplicates.weights(some, every), every, self._constraints.only(some, rows))
        clusters.link(every, threshold)
        return clusters.labels()

    def _by_method(self, start: Ints) -> Ints:
        """The clusters of another library's method, each split where our constraints ask for it."""
        rows, labels = np.flatnonzero(start >= 0), np.where(start >= 0, np.arange(len(start)), -1)
        if len(rows) > 1:
            for label, own in by_label(METHODS[self.method](self.faces.vectors[rows], self.thresholds.alike)):
                if label >= 0 and len(own) > 1:
                    labels[rows[own]] = rows[own][self._linked(rows[own], -1)]
        return labels

    @staticmethod
    def _keep_attached(labels: Ints, attached: Ints, start: Ints) -> None:
        """Poor faces follow the group that they were attached to before."""
        now = np.full(2 * len(labels) + 1, -1)
        now[start[start >= 0]] = labels[start >= 0]
        labels[attached >= 0] = now[attached[attached >= 0]]

    def _attach(self, clusters: Clusters, crowd: Cohort, labels: Ints, rows: Ints) -> None:
        """Each goes to the neighbouring group that it fits best, if any, and changes nothing about that group."""
        faces, groups = self.faces, np.flatnonzero(np.bincount(labels[labels >= 0]) > 1)
        if not len(rows) or not len(groups):
            return
        near = nearest(crowd.view(clusters.means(groups)), crowd.view(faces.vectors[rows]), CANDIDATES)[1]
        taken: set[tuple[int, int]] = set()
        allow, members = self._constraints.allow, self._constraints.members
        for row, positions in zip(rows.tolist(), near, strict=True):
            own = YearlyCentroids.of(faces.vectors[[row]], faces.quality[[row]].astype(np.float32), faces.taken[[row]])
            candidates = groups[positions[positions >= 0]].tolist()
            fit, group = max((affinity.between(crowd, own, clusters.portrait(group)), group) for group in candidates)
            place = group, faces.pictures.item(row)
            if fit >= 0 and place not in taken and allow(clusters.members(group), one := members([row])):
                labels[row] = group
                clusters.members(group).sides |= one.sides
                taken.add(place)

    def _proposals(self, clusters: Clusters, crowd: Cohort, labels: Ints) -> list[tuple[int, int, float]]:
        """Groups that nearly joined, or that only a shared picture keeps apart, which may be a collage."""
        sizes = np.bincount(labels[labels >= 0], minlength=len(labels))
        grouped = np.flatnonzero((labels >= 0) & (sizes[labels] > 1))
        proposals = []
        for fit, a, b in zip(
            *(part.tolist() for part in clusters.close_pairs(grouped, crowd, NEARLY, only_active=True)), strict=True
        ):
            one, other = clusters.members(a), clusters.members(b)
            possible = self._constraints.could_be(one, other) and len(one.pictures & other.pictures) <= (fit >= 0)
            if possible and min(sizes[a], sizes[b]) > 1 and not (one.identity and other.identity):
                proposals.append((a, b, fit))
        return proposals
