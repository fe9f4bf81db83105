"""Matching faces to the people whom the owner confirmed. Only confirmed faces are prototypes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facetagd.domain.face import CLEAN
from facetagd.domain.label_state import LabelState
from facetagd.domain.pack import Thresholds
from facetagd.recognition import affinity, near_duplicates
from facetagd.recognition.affinity import Side
from facetagd.recognition.embedding_table import EmbeddingTable
from facetagd.recognition.grouper import Grouping
from facetagd.recognition.index import Ints, blocks, by_label
from facetagd.recognition.prototypes import NEAREST, Prototypes
from facetagd.recognition.support import NONE, Support

# Affinities that a match needs. One that is written already may fall short of each by SLACK.
TO_PROTOTYPES, TO_GROUP, OVER_RIVAL, SLACK = -0.03, 0.07, 0.12, 0.02
IF_CLEAR = 0.1  # more to the group, times the face's quality
# And that a suggestion needs: to the person's group from within, times its quality, or to their prototypes.
# The first falls away with the years between the face and its nearest prototype.
WITHIN, OUTSIDE = 0.15, 0.02
# A clear face of the right person scores high, so it needs more, unless it leads the next person by far.
BY_QUALITY, BY_LEAD, MOST_LEAD = 0.26, 0.4, 0.4
ONE_SPEAKS_FOR = 10  # faces. One that was ignored as a stranger, perhaps in haste, hides no larger group.


class Rules(NamedTuple):
    """What the config says of one person."""

    automatic: bool
    born: float  # seconds since 1970
    written: bool = True  # not if they were only learned from other programs, or after `untag`


class Case(NamedTuple):
    """What speaks for one face being its likeliest person."""

    person: str
    score: float
    lead: float  # in score, over the next person
    in_group: bool  # that holds a confirmed face of theirs
    to_prototypes: float  # these three are affinities
    to_group: float
    to_rival: float
    closeness: float  # in time, to the nearest prototype
    witnesses: list[int]  # faces: the runner-up's nearest, and then the person's. -1 is none.


class Outcome(NamedTuple):
    state: str
    person: str | None = None
    score: float | None = None
    doubt: str | None = None
    blocking_reason: str | None = None
    case: Case | None = None


def needed_score(least: float, quality: float, lead: float) -> float:
    return least + max(BY_QUALITY * (quality - CLEAN) - BY_LEAD * min(lead, MOST_LEAD), 0)


@dataclass
class Matcher:
    faces: EmbeddingTable
    grouping: Grouping
    label_state: LabelState
    rules: Mapping[str, Rules]
    thresholds: Thresholds
    importing: bool = False  # more evidence is on its way
    calibrated: bool = True

    def __post_init__(self) -> None:
        faces, labels = self.faces, self.grouping.labels
        evidence, confirmed = self.label_state.evidence, self.label_state.confirmed
        self._rows: dict[str, list[int]] = defaultdict(list)
        for row, person in zip(faces.rows(evidence).tolist(), evidence.values(), strict=True):
            if faces.vectors[row].any():
                self._rows[person].append(row)
        self._present = set(zip(faces.pictures[faces.rows(confirmed)].tolist(), confirmed.values(), strict=True))
        # By label, with a last line for -1: the person with most confirmed faces in it
        self._owners, most = np.full(labels.max(initial=0) + 2, -1), np.zeros(labels.max(initial=0) + 2, int)
        for number, rows in enumerate(self._rows.values()):
            own, counts = np.unique(labels[rows], return_counts=True)
            wins = (counts > most[own]) & (own >= 0)
            self._owners[own[wins]], most[own[wins]] = number, counts[wins]
        homes = {(labels.item(row), number) for number, rows in enumerate(self._rows.values()) for row in rows}
        self._guests = {(label, number) for label, number in homes if self._owners[label] != number}
        self._strangers = self._groups_of_strangers()
        if self._rows:
            self._prototypes = Prototypes(faces, self._rows, {name: rules.born for name, rules in self.rules.items()})
            self._support = Support(faces, self.grouping, faces.rows(evidence), self._owners)

    def _groups_of_strangers(self) -> Ints:
        labels, rows = self.grouping.labels, self.faces.rows(self.label_state.strangers)
        telling = rows[(self.faces.quality[rows] >= CLEAN) & (labels[rows] >= 0)]
        own, counts = np.unique(labels[telling], return_counts=True)
        firm = (counts > 1) | (np.bincount(labels + 1)[own + 1] <= ONE_SPEAKS_FOR)
        return np.asarray(own[firm & (self._owners[own] < 0)])

    def conclude(self, rows: Ints, matched: Mapping[int, str | None]) -> dict[int, Outcome]:
        """By face id, leaving out the unknown. `rows` must hold whole pictures.

        `matched` is who each face was matched to until now.
        """
        ids, label_state = self.faces.ids, self.label_state
        ruled = np.isin(
            ids[rows], [*label_state.confirmed, *label_state.ignored, *label_state.doubted, *label_state.inherited]
        )
        outcomes = {face: outcome for face in ids[rows[ruled]].tolist() if (outcome := self._decided(face))}
        strangers = ids[rows[np.isin(self.grouping.labels[rows], self._strangers)]].tolist()
        outcomes = dict.fromkeys(strangers, Outcome("ignored")) | outcomes
        found: dict[int, Outcome] = {}
        open_rows = rows[~np.isin(ids[rows], list(outcomes))]
        for row, case in self.cases(open_rows):
            was = matched.get(ids.item(row)) or label_state.inherited.get(ids.item(row))
            if outcome := self._judge(row, case, was == case.person):
                found[row] = outcome
        self._drop_unsupported(found)
        self._keep_carried(found, open_rows)
        self._drop_copies_of_ruled_out(found)
        self._keep_one_in_each_picture(found)
        return outcomes | {ids.item(row): outcome for row, outcome in found.items()}

    def cases(self, rows: Ints) -> Iterator[tuple[int, Case]]:
        """For the faces that have any likeness to anybody."""
        for block in blocks(rows[self.faces.quality[rows] > 0]) if self._rows else ():
            table, owners = self._prototypes.nearest(block), self._owners[self.grouping.labels[block]]
            lines = np.arange(len(block))
            nearest = table.argmax(axis=1)
            # Until the next re-clustering, a group may hold confirmed faces of two people.
            homes = zip(self.grouping.labels[block].tolist(), nearest.tolist(), strict=True)
            disputed = np.array([home in self._guests for home in homes])
            in_group = (owners >= 0) & (table[lines, owners] > -1) & ~disputed
            people = np.where(in_group, owners, nearest)
            likely = in_group | (table[lines, people] >= self.thresholds.alike / 2)
            table[lines, people] = -1
            next_best = np.where(table.max(axis=1) > -1, table.argmax(axis=1), -1)
            yield from self._weigh(*(part[likely] for part in (block, people, next_best, in_group)))

    def _weigh(self, rows: Ints, people: Ints, next_best: Ints, in_group: np.ndarray) -> Iterator[tuple[int, Case]]:
        scores, centres, nearest = self._prototypes.likeness(rows, people)
        rivals = self._prototypes.likeness(rows, next_best)
        leads, witnesses = scores - rivals.scores, np.column_stack([rivals.nearest[:, 0], nearest])
        witnesses = np.where(witnesses >= 0, self.faces.ids[witnesses], -1)
        prototypes = Side.of(self._support.crowd, centres, np.full(len(rows), NEAREST, np.float32))
        direct = affinity.pairwise(self._support.side(rows), prototypes, 0.5)
        to_group, to_rival = np.full(len(rows), NONE), np.full(len(rows), NONE)
        to_group[in_group], to_rival[in_group] = self._support.belonging(rows[in_group])
        near = affinity.closeness_in_turn(*(affinity.years_of(self.faces.taken[own]) for own in (rows, nearest[:, 0])))
        columns = rows, people, scores, leads, in_group, direct, np.maximum(to_group, direct), to_rival, near, witnesses
        hopeful = in_group | (direct >= OUTSIDE)
        for row, person, *facts in zip(*(column[hopeful].tolist() for column in columns), strict=True):
            yield row, Case(self._prototypes.people[person], *facts)

    def _decided(self, face: int) -> Outcome | None:
        label_state = self.label_state
        if face in label_state.confirmed:
            doubt = label_state.doubted[face][1] if face in label_state.doubted else label_state.outliers.get(face)
            return Outcome("confirmed", label_state.confirmed[face], 1.0, doubt)
        if face in label_state.ignored:
            return Outcome("ignored")
        if face in label_state.doubted:
            person, why = label_state.doubted[face]
            return (
                Outcome("unknown", doubt=why)
                if label_state.is_rejected(face, person)
                else Outcome("suggested", person, doubt=why)
            )
        # A match found in the files stands for as long as there is no evidence to judge it by.
        heir = label_state.inherited.get(face)
        if heir and (self.importing or heir not in self._rows) and not label_state.is_rejected(face, heir):
            return Outcome("matched", heir) if self.rules[heir].automatic else None
        return None

    def _is_possible(self, row: int, person: str) -> bool:
        faces = self.faces
        if faces.taken.item(row) < self.rules[person].born or (faces.pictures.item(row), person) in self._present:
            return False
        return not self.label_state.is_rejected(faces.ids.item(row), person)

    def _judge(self, row: int, case: Case, was_matched: bool) -> Outcome | None:
        quality, limits = self.faces.quality.item(row), self.thresholds
        if not self._is_possible(row, case.person):
            return None
        # A look-alike, such as a sibling with no name yet, scores well too, but has a group of their own.
        if case.in_group:
            blocking_reason = self._hindrance(quality, case, was_matched)
            likely = not blocking_reason or case.to_group >= WITHIN * quality * min(2 * case.closeness, 1)
        else:
            blocking_reason, likely = "group", case.score >= limits.alike and case.lead >= limits.margin
        state = "suggested" if blocking_reason else "matched"
        return Outcome(state, case.person, round(case.score, 3), None, blocking_reason, case) if likely else None

    def _hindrance(self, quality: float, case: Case, was_matched: bool) -> str | None:
        limits = self.thresholds
        least, margin, slack = (limits.keep, 0, SLACK) if was_matched else (limits.match, limits.margin, 0)
        if quality < CLEAN:
            return "quality"
        if case.lead < margin:
            return "margin"
        if case.score < needed_score(least, quality, case.lead):
            return "score"
        if case.to_prototypes < TO_PROTOTYPES - slack:
            return "score"
        if case.to_group < max(TO_GROUP + IF_CLEAR * quality, case.to_rival + OVER_RIVAL) - slack:
            return "support"
        return "uncalibrated" if not self.calibrated else None if self.rules[case.person].automatic else "manual"

    def _drop_unsupported(self, found: dict[int, Outcome]) -> None:
        """In a group with no name, a suggestion needs at least two and half of its shots behind it."""
        labels, shot_of = self.grouping.labels, self.grouping.shots
        rows = np.array(list(found), np.int64)
        doubtful = np.unique(labels[rows[(self._owners[labels[rows]] < 0) & (labels[rows] >= 0)]])
        members = np.flatnonzero(np.isin(labels, doubtful))
        backing = {row: case.person for row, case in self.cases(members) if self._judge(row, case, False)}
        for _, positions in by_label(labels[members]):
            own, backers = members[positions].tolist(), defaultdict(set)
            for row in backing.keys() & own:
                backers[backing[row]].add(shot_of.item(row))
            count = len(np.unique(shot_of[own]))
            for row in found.keys() & own:
                if len(backers[found[row].person or ""]) < max(min(2, count), count / 2):
                    del found[row]

    def _keep_carried(self, found: dict[int, Outcome], rows: Ints) -> None:
        """What an earlier pack matched stays, unless this one is sure of someone else."""
        for row in rows[np.isin(self.faces.ids[rows], list(self.label_state.carried))].tolist():
            person, firm = self.label_state.carried[self.faces.ids.item(row)]
            own = found.get(row, Outcome("unknown"))
            stands = (firm or own.person == person) and own.state != "matched"
            if stands and self.rules[person].automatic and self._is_possible(row, person):
                found[row] = (own if own.person == person else Outcome("", person))._replace(
                    state="matched", blocking_reason=None
                )

    def _drop_copies_of_ruled_out(self, found: dict[int, Outcome]) -> None:
        """What the owner said that a face is not also holds for its near copies, wherever they lie."""
        faces, label_state, limit = self.faces, self.label_state, near_duplicates.edited_copy(self.thresholds)
        rows = np.array(list(found), np.int64)
        for person, positions in by_label(np.array([outcome.person for outcome in found.values()], str)):
            others = {face for face in label_state.outliers if label_state.confirmed[face] != person}
            others |= {face for face, people in label_state.rejected.items() if person in people}
            ruled_out = faces.vectors[faces.rows(others | (label_state.ignored - label_state.strangers))]
            # Where the owner confirmed one copy and rejected another, each answer is about that face alone.
            ruled_out = ruled_out[(ruled_out @ faces.vectors[self._rows.get(person, [])].T < limit).all(axis=1)]
            for block in blocks(rows[positions]) if len(ruled_out) else ():
                for row in block[(faces.vectors[block] @ ruled_out.T >= limit).any(axis=1)].tolist():
                    del found[row]

    def _keep_one_in_each_picture(self, found: dict[int, Outcome]) -> None:
        """A person is in a photo once. The likeliest face keeps its match only with a clear lead."""
        rows = np.array(list(found), np.int64)
        _, picture_of, counts = np.unique(self.faces.pictures[rows], return_inverse=True, return_counts=True)
        rivals = defaultdict(list)
        for row in rows[counts[picture_of] > 1].tolist():
            rivals[self.faces.pictures.item(row), found[row].person].append((found[row].score or 0, row))
        for (best, winner), *others in (sorted(faces, reverse=True) for faces in rivals.values()):
            if others and best - others[0][0] < 2 * self.thresholds.margin:
                found[winner] = found[winner]._replace(state="suggested", blocking_reason="twice")
            for _, row in others:
                del found[row]
