"""Cannot-link constraints: what keeps two sets of faces apart, however alike they look."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from facetagd.domain.label_state import LabelState
from facetagd.recognition.embedding_table import EmbeddingTable
from facetagd.recognition.index import Ints, by_label

MIRRORS = 0.05  # the share of pictures that may show one person twice, so that one collage splits nobody
WRONG_CLOCKS = 0.25  # the share of a person's faces that may be dated before their birth
ANYONE = ""  # stands for every person, in the denials of a face that was ignored as a stranger
EMPTY: frozenset[Any] = frozenset()  # shared, since each empty set takes 200 bytes


@dataclass(slots=True)
class Members:
    """The faces of one cluster, with what the constraints need to know about them."""

    rows: list[int]
    pictures: set[int]
    identity: str | None  # the person that a face here is confirmed as
    denied: frozenset[str]  # the identities that some face here does not have
    sides: frozenset[int]  # of the owner's splits: side n must stay apart from side -n

    def absorb(self, other: "Members") -> None:
        self.rows += other.rows
        self.pictures |= other.pictures
        self.denied |= other.denied
        self.sides |= other.sides
        self.identity = self.identity or other.identity


class Constraints:
    """The owner's decisions and the birth dates, by row of an embedding table."""

    def __init__(self, faces: EmbeddingTable, label_state: LabelState, born: Mapping[str, float]) -> None:
        evidence = label_state.evidence
        rejected = {face: people for face, people in label_state.rejected.items() if people}
        rejected |= {face: {ANYONE} for face in label_state.strangers}
        self._faces, self._born = faces, born
        self.identities = dict(zip(faces.rows(evidence).tolist(), evidence.values(), strict=True))
        self.denials = dict(zip(faces.rows(rejected).tolist(), rejected.values(), strict=True))
        known = {
            (side, evidence[face]) for face in label_state.sides.keys() & evidence for side in label_state.sides[face]
        }
        healed = {side for side, person in known if (-side, person) in known}  # both were given one name since
        sides = [own - healed for own in label_state.sides.values()]
        self.sides = dict(zip(faces.rows(label_state.sides).tolist(), sides, strict=True))

    def only(self, some: EmbeddingTable, rows: Ints) -> "Constraints":
        """The same constraints for the smaller table `some`, which holds these `rows`."""
        part = Constraints(some, LabelState(), self._born)
        places = list(enumerate(rows.tolist()))
        part.identities = {position: self.identities[row] for position, row in places if row in self.identities}
        part.denials = {position: self.denials[row] for position, row in places if row in self.denials}
        part.sides = {position: self.sides[row] for position, row in places if row in self.sides}
        return part

    def misplaced(self, labels: Ints) -> Ints:
        """The rows that a decision has put out of their group. A group that was split is formed anew as a whole."""
        held = {(labels.item(row), side) for row, sides in self.sides.items() for side in sides}
        torn = [label for label, side in held if label >= 0 and (label, -side) in held]
        homes = {(labels.item(row), name) for row, own in self.identities.items() for name in (own, ANYONE)}
        denied = [row for row, people in self.denials.items() if any((labels[row], name) in homes for name in people)]
        rows = np.union1d(np.flatnonzero(np.isin(labels, torn)), np.array(denied, np.int64))
        return np.asarray(rows[labels[rows] >= 0])

    def decided(self, labels: Ints) -> dict[int, Members]:
        """For each cluster label, those of its faces that a decision is about."""
        rows = np.array([*{*self.identities, *self.denials, *self.sides}], np.int64)
        return {label: self.members(rows[own].tolist()) for label, own in by_label(labels[rows])}

    def members(self, rows: list[int]) -> Members:
        """Collect the pictures of these rows, and the decisions about them."""
        identity = next((self.identities[row] for row in rows if row in self.identities), None)
        denied = frozenset(person for row in self.denials.keys() & rows for person in self.denials[row])
        sides = frozenset(side for row in self.sides.keys() & rows for side in self.sides[row])
        return Members(rows, set(map(self._faces.pictures.item, rows)), identity, denied or EMPTY, sides or EMPTY)

    def allow(self, one: Members, other: Members) -> bool:
        """Whether two clusters may merge, given the pictures that they share and the owner's decisions."""
        if one.identity and one.identity == other.identity:
            return True
        shared = len(one.pictures & other.pictures)  # faces in one picture are different people
        return shared <= MIRRORS * min(len(one.pictures), len(other.pictures)) and self.could_be(one, other)

    def could_be(self, one: Members, other: Members) -> bool:
        """Whether confirmations, rejections, splits and birth dates let two clusters be one person."""
        if one.identity and other.identity:
            return one.identity == other.identity
        if one.sides and any(-side in other.sides for side in one.sides):
            return False
        named, rest = (one, other) if one.identity else (other, one)
        if not named.identity:
            return True
        born = self._born.get(named.identity, -math.inf)
        unborn = born > -math.inf and np.mean(self._faces.taken[rest.rows] < born) > WRONG_CLOCKS
        return rest.denied.isdisjoint((named.identity, ANYONE)) and not unborn
