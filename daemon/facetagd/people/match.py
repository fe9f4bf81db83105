"""Matching faces to the people whom the owner confirmed. Only confirmed faces are evidence."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facetagd.faces.pack import Thresholds
from facetagd.people.groups import Groups
from facetagd.people.index import Ints, Vectors
from facetagd.people.population import GOOD, Population
from facetagd.people.spread import spread
from facetagd.people.verdicts import Verdicts

PROTOTYPES = 48  # for each person
NEAREST = 3
BLOCK = 20_000  # faces scored at a time


class Rules(NamedTuple):
    """What the config says of one person."""

    automatic: bool
    born: float  # seconds since 1970
    written: bool = True  # not if they were only learned from other programs, or after `untag`


class Outcome(NamedTuple):
    state: str
    person: str | None = None
    score: float | None = None
    doubt: str | None = None


def scores(vectors: Vectors, prototypes: Vectors) -> np.ndarray:
    """The mean of two cosines: to the nearest prototype, and to the centre of the nearest three."""
    similarity = vectors @ prototypes.T
    nearest = np.argsort(-similarity, axis=1)[:, :NEAREST]
    top = np.take_along_axis(similarity, nearest, axis=1)
    length = np.sqrt((prototypes @ prototypes.T)[nearest[:, :, None], nearest[:, None, :]].sum(axis=(1, 2)))
    return np.asarray((top[:, 0] + top.sum(axis=1) / length) / 2)


@dataclass
class Matcher:
    faces: Population
    groups: Groups
    verdicts: Verdicts
    rules: Mapping[str, Rules]
    thresholds: Thresholds
    importing: bool = False  # more evidence is on its way

    def __post_init__(self) -> None:
        self._rows: dict[str, list[int]] = defaultdict(list)
        evidence, confirmed = self.verdicts.evidence, self.verdicts.confirmed
        for row, person in zip(self.faces.rows(evidence), evidence.values(), strict=True):
            self._rows[person].append(int(row))
        self._supported = {(self.groups[row], person) for person, rows in self._rows.items() for row in rows}
        self._present = set(
            zip(self.faces.pictures[self.faces.rows(confirmed)].tolist(), confirmed.values(), strict=True)
        )

    def conclude(self, rows: Ints, matched: Mapping[int, str | None]) -> dict[int, Outcome]:
        """By face id. `rows` must hold whole pictures, and `matched` is who each face was matched to until now."""
        outcomes: dict[int, Outcome] = {}
        rivals = defaultdict(list)
        for row, person, score, lead in self._best(rows):
            face = int(self.faces.ids[row])
            was = matched.get(face) or self.verdicts.inherited.get(face)
            if decided := self._decided(face):
                outcomes[face] = decided
            elif person and (state := self._state(row, person, score, lead, was == person)):
                outcomes[face] = Outcome(state, person, round(score, 3))
                rivals[int(self.faces.pictures[row]), person].append((score, face))
            else:
                outcomes[face] = Outcome("unknown")
        # A person is in a photo once. The likeliest face keeps its match only with a clear lead.
        for (best, winner), *others in (sorted(found, reverse=True) for found in rivals.values()):
            if others and best - others[0][0] < self.thresholds.margin:
                outcomes[winner] = outcomes[winner]._replace(state="suggested")
            outcomes |= {face: Outcome("unknown") for _, face in others}
        return outcomes

    def _decided(self, face: int) -> Outcome | None:
        verdicts = self.verdicts
        if face in verdicts.confirmed:
            return Outcome("confirmed", verdicts.confirmed[face], 1.0, verdicts.misfits.get(face))
        if face in verdicts.ignored:
            return Outcome("ignored")
        if face in verdicts.doubted:
            person, why = verdicts.doubted[face]
            return (
                Outcome("unknown", doubt=why)
                if verdicts.is_rejected(face, person)
                else Outcome("suggested", person, doubt=why)
            )
        # A match found in the files stands for as long as there is no evidence to judge it by.
        heir = verdicts.inherited.get(face)
        if heir and (self.importing or heir not in self._rows) and not verdicts.is_rejected(face, heir):
            return Outcome("matched", heir) if self.rules[heir].automatic else None
        return None

    def _state(self, row: int, person: str, score: float, lead: float, was_matched: bool) -> str | None:
        if self.verdicts.is_rejected(int(self.faces.ids[row]), person):
            return None
        if (int(self.faces.pictures[row]), person) in self._present:
            return None
        limits = self.thresholds
        # A look-alike, such as a sibling with no name yet, scores well too, but has a group of their own.
        in_group = self.groups[row] is not None and (self.groups[row], person) in self._supported
        least, margin = (limits.keep, limits.margin / 2) if was_matched else (limits.match, limits.margin)
        sure = in_group and score >= least and lead >= margin and self.faces.quality[row] >= GOOD
        if sure and self.rules[person].automatic:
            return "matched"
        return "suggested" if score >= (limits.suggest if in_group else limits.match) else None

    def _best(self, rows: Ints) -> Iterator[tuple[int, str | None, float, float]]:
        """Each row with its likeliest person, their score, and their lead over the next."""
        people: list[str | None] = [None, None, *self._rows]  # two blanks, so that there is always a runner-up
        own = {person: self.faces.vectors[confirmed] for person, confirmed in self._rows.items()}
        prototypes = {person: vectors[spread(vectors, PROTOTYPES)] for person, vectors in own.items()}
        for start in range(0, len(rows), BLOCK):
            block = rows[start : start + BLOCK]
            vectors = self.faces.vectors[block]
            table = np.zeros((len(people), len(block)), np.float32)
            for line, person in zip(table[2:], prototypes, strict=True):
                line[:] = scores(vectors, prototypes[person])
                line[self.faces.taken[block] < self.rules[person].born] = 0
            second, first = np.partition(table, -2, axis=0)[-2:]
            likeliest = [people[column] for column in table.argmax(axis=0)]
            yield from zip(block.tolist(), likeliest, first.tolist(), (first - second).tolist(), strict=True)
