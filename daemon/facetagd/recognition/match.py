"""Matching faces to the people whom the owner confirmed. Only confirmed faces are prototypes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facetagd.domain.face import CLEAN, BlockingReason, FaceState
from facetagd.domain.label_state import LabelState
from facetagd.domain.pack import Thresholds, Tuning
from facetagd.recognition import affinity, near_duplicates
from facetagd.recognition.affinity import NormalisedSets
from facetagd.recognition.embedding_table import EmbeddingTable
from facetagd.recognition.grouper import Grouping
from facetagd.recognition.index import Ints, blocks, by_label
from facetagd.recognition.prototypes import NEAREST, Prototypes
from facetagd.recognition.support import NO_AFFINITY, Support

# One face that was ignored as a stranger, perhaps in haste, hides no group of more faces than this.
MAX_HIDDEN_BY_ONE = 10


class Rules(NamedTuple):
    """What the config and the decisions allow for one person."""

    automatic: bool  # whether faces may be matched to them without review
    born: float  # seconds since 1970
    written: bool = True  # not if they were only learned from other programs, or after `untag`


class MatchEvidence(NamedTuple):
    """What speaks for one face being its likeliest person."""

    person: str
    score: float
    lead: float  # in score, over the runner-up
    in_group: bool  # whether the face's group holds a confirmed face of the person
    to_prototypes: float  # these three are affinities
    to_group: float
    to_rival: float
    closeness: float  # in time, to the nearest prototype
    nearest_faces: list[int]  # ids: the runner-up's nearest prototype, and then the person's. -1 is none.


class Outcome(NamedTuple):
    """What is concluded about one face."""

    state: FaceState
    person: str | None = None
    score: float | None = None
    doubt: str | None = None  # why the owner should look at it again
    blocking_reason: BlockingReason | None = None
    evidence: MatchEvidence | None = None


UNKNOWN = Outcome(FaceState.UNKNOWN)


def needed_score(least: float, quality: float, lead: float, tuning: Tuning) -> float:
    """The score that a match needs: `least`, and more for a clear face unless it leads the runner-up by far.

    A clear face of the right person scores high, so a middling score speaks against it.
    """
    extra = tuning.score_per_quality * (quality - CLEAN) - tuning.score_per_lead * min(lead, tuning.max_lead)
    return least + max(extra, 0)


@dataclass
class Matcher:
    """Decides for each face whether it is a match, a suggestion or unknown, given the groups and the decisions."""

    faces: EmbeddingTable
    grouping: Grouping
    label_state: LabelState
    rules: Mapping[str, Rules]
    thresholds: Thresholds
    importing: bool = False  # photos are still being read, so more confirmed faces may come
    calibrated: bool = True

    def __post_init__(self) -> None:
        faces, labels = self.faces, self.grouping.labels
        evidence, confirmed = self.label_state.evidence, self.label_state.confirmed
        self._rows: dict[str, list[int]] = defaultdict(list)
        for row, person in zip(faces.rows(evidence).tolist(), evidence.values(), strict=True):
            if faces.vectors[row].any():
                self._rows[person].append(row)
        self._present = set(zip(faces.pictures[faces.rows(confirmed)].tolist(), confirmed.values(), strict=True))
        self._owners = self._cluster_owners()
        homes = {(labels.item(row), number) for number, rows in enumerate(self._rows.values()) for row in rows}
        # The (label, person) of confirmed faces that lie in another person's cluster
        self._guests = {(label, number) for label, number in homes if self._owners[label] != number}
        self._strangers = self._groups_of_strangers()
        if self._rows:
            born, tuning = {name: rules.born for name, rules in self.rules.items()}, self.thresholds.tuning
            self._prototypes = Prototypes(faces, self._rows, born, tuning)
            self._support = Support(faces, self.grouping, faces.rows(evidence), self._owners, tuning)

    def _cluster_owners(self) -> Ints:
        """For each label, the number of the person with most confirmed faces in it, or -1.

        An extra last entry lets the label -1 be looked up too.
        """
        labels = self.grouping.labels
        size = labels.max(initial=0) + 2
        owners, most = np.full(size, -1), np.zeros(size, int)
        for number, rows in enumerate(self._rows.values()):
            own, counts = np.unique(labels[rows], return_counts=True)
            wins = (counts > most[own]) & (own >= 0)
            owners[own[wins]], most[own[wins]] = number, counts[wins]
        return owners

    def _groups_of_strangers(self) -> Ints:
        """The labels of the unnamed groups that are ignored, since the owner ignored clean faces in them."""
        labels, rows = self.grouping.labels, self.faces.rows(self.label_state.strangers)
        clean = rows[(self.faces.quality[rows] >= CLEAN) & (labels[rows] >= 0)]
        own, counts = np.unique(labels[clean], return_counts=True)
        firm = (counts > 1) | (np.bincount(labels + 1)[own + 1] <= MAX_HIDDEN_BY_ONE)
        return np.asarray(own[firm & (self._owners[own] < 0)])

    def conclude(self, rows: Ints, matched: Mapping[int, str | None]) -> dict[int, Outcome]:
        """The outcomes of these rows by face id, leaving out plain unknowns.

        `rows` must hold whole pictures. `matched` is who each face was matched to until now.
        """
        ids, label_state = self.faces.ids, self.label_state
        outcomes = self._settled(rows)
        found: dict[int, Outcome] = {}
        open_rows = rows[~np.isin(ids[rows], list(outcomes))]
        for row, evidence in self._evidence(open_rows):
            was = matched.get(ids.item(row)) or label_state.inherited.get(ids.item(row))
            if outcome := self._judge(row, evidence, was == evidence.person):
                found[row] = outcome
        self._drop_unsupported(found)
        self._keep_carried(found, open_rows)
        self._drop_copies_of_ruled_out(found)
        self._keep_one_in_each_picture(found)
        return outcomes | {ids.item(row): outcome for row, outcome in found.items()}

    def _evidence(self, rows: Ints) -> Iterator[tuple[int, MatchEvidence]]:
        """Yield each row with the evidence for its likeliest person, skipping faces that resemble nobody.

        The likeliest person is the owner of the face's group, or else the one with the nearest prototype.
        """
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
            runners_up = np.where(table.max(axis=1) > -1, table.argmax(axis=1), -1)
            yield from self._measure(*(part[likely] for part in (block, people, runners_up, in_group)))

    def _measure(
        self, rows: Ints, people: Ints, runners_up: Ints, in_group: np.ndarray
    ) -> Iterator[tuple[int, MatchEvidence]]:
        """Compute the evidence for each face being the person at the same position in `people`."""
        support, taken = self._support, self.faces.taken
        scores, centres, nearest = self._prototypes.score(rows, people)
        rivals = self._prototypes.score(rows, runners_up)
        leads = scores - rivals.scores
        nearest_rows = np.column_stack([rivals.nearest[:, 0], nearest])
        nearest_ids = np.where(nearest_rows >= 0, self.faces.ids[nearest_rows], -1)
        prototypes = NormalisedSets.of(support.cohort, centres, np.full(len(rows), NEAREST, np.float32))
        to_prototypes = affinity.pairwise(support.cohort, support.normalised(rows), prototypes, 0.5)
        to_group, to_rival = np.full(len(rows), NO_AFFINITY), np.full(len(rows), NO_AFFINITY)
        to_group[in_group], to_rival[in_group] = support.affinities(rows[in_group])
        to_group = np.maximum(to_group, to_prototypes)
        closeness = affinity.closeness(affinity.years_of(taken[rows]), affinity.years_of(taken[nearest[:, 0]]))
        columns = rows, people, scores, leads, in_group, to_prototypes, to_group, to_rival, closeness, nearest_ids
        promising = in_group | (to_prototypes >= self.thresholds.tuning.suggest_outside_group)
        for row, person, *fields in zip(*(column[promising].tolist() for column in columns), strict=True):
            yield row, MatchEvidence(self._prototypes.people[person], *fields)

    def _settled(self, rows: Ints) -> dict[int, Outcome]:
        """By face id, the outcomes that need no scoring: a decision's own, and those in a stranger's group."""
        ids, state = self.faces.ids, self.label_state
        decided = np.isin(ids[rows], [*state.confirmed, *state.ignored, *state.doubted, *state.inherited])
        outcomes = {face: outcome for face in ids[rows[decided]].tolist() if (outcome := self._decided(face))}
        strangers = ids[rows[np.isin(self.grouping.labels[rows], self._strangers)]].tolist()
        return dict.fromkeys(strangers, Outcome(FaceState.IGNORED)) | outcomes

    def _decided(self, face: int) -> Outcome | None:
        """The outcome that a decision or a file's tag gives this face, or None if it must be scored."""
        label_state = self.label_state
        if face in label_state.confirmed:
            doubt = label_state.doubted[face][1] if face in label_state.doubted else label_state.outliers.get(face)
            return Outcome(FaceState.CONFIRMED, label_state.confirmed[face], 1.0, doubt)
        if face in label_state.ignored:
            return Outcome(FaceState.IGNORED)
        if face in label_state.doubted:
            person, why = label_state.doubted[face]
            if label_state.is_rejected(face, person):
                return Outcome(FaceState.UNKNOWN, doubt=why)
            return Outcome(FaceState.SUGGESTED, person, doubt=why)
        # A match found in the files stands for as long as there is no evidence to judge it by.
        inherited = label_state.inherited.get(face)
        if (
            inherited
            and (self.importing or inherited not in self._rows)
            and not label_state.is_rejected(face, inherited)
        ):
            return Outcome(FaceState.MATCHED, inherited) if self.rules[inherited].automatic else None
        return None

    def _is_possible(self, row: int, person: str) -> bool:
        """False if the person was not born yet, is confirmed elsewhere in the picture, or was rejected here."""
        faces = self.faces
        if faces.taken.item(row) < self.rules[person].born or (faces.pictures.item(row), person) in self._present:
            return False
        return not self.label_state.is_rejected(faces.ids.item(row), person)

    def _judge(self, row: int, evidence: MatchEvidence, was_matched: bool) -> Outcome | None:
        """Turn a face's evidence into a match, a suggestion, or None if it is too weak for either."""
        if not self._is_possible(row, evidence.person):
            return None
        quality = self.faces.quality.item(row)
        reason = self._blocking_reason(quality, evidence, was_matched)
        if reason and not self._is_worth_suggesting(quality, evidence):
            return None
        state = FaceState.SUGGESTED if reason else FaceState.MATCHED
        return Outcome(state, evidence.person, round(evidence.score, 3), None, reason, evidence)

    def _blocking_reason(self, quality: float, evidence: MatchEvidence, was_matched: bool) -> BlockingReason | None:
        """The first rule for a match that the face fails, or None. An existing match is held to lower limits."""
        # A look-alike, such as a sibling with no name yet, scores well too, but has a group of their own.
        if not evidence.in_group:
            return BlockingReason.GROUP
        limits, tuning = self.thresholds, self.thresholds.tuning
        if was_matched:
            least, margin, slack = limits.keep, 0.0, tuning.keep_slack
        else:
            least, margin, slack = limits.match, limits.margin, 0.0
        if quality < CLEAN:
            return BlockingReason.QUALITY
        if evidence.lead < margin:
            return BlockingReason.MARGIN
        if evidence.score < needed_score(least, quality, evidence.lead, tuning):
            return BlockingReason.SCORE
        if evidence.to_prototypes < tuning.match_to_prototypes - slack:
            return BlockingReason.SCORE
        for_quality = tuning.match_to_group + tuning.match_per_quality * quality
        if evidence.to_group < max(for_quality, evidence.to_rival + tuning.match_over_rival) - slack:
            return BlockingReason.SUPPORT
        if not self.calibrated:
            return BlockingReason.UNCALIBRATED
        return None if self.rules[evidence.person].automatic else BlockingReason.MANUAL

    def _is_worth_suggesting(self, quality: float, evidence: MatchEvidence) -> bool:
        limits = self.thresholds
        if evidence.in_group:
            # What is needed falls away with the years between the face and its nearest prototype.
            return evidence.to_group >= limits.tuning.suggest_in_group * quality * min(2 * evidence.closeness, 1)
        return evidence.score >= limits.alike and evidence.lead >= limits.margin

    def _drop_unsupported(self, found: dict[int, Outcome]) -> None:
        """Drop the suggestions in an unnamed group unless two and half of its faces agree on the person.

        Near duplicates count as one face.
        """
        labels, duplicate_of = self.grouping.labels, self.grouping.duplicate_of
        rows = np.array(list(found), np.int64)
        doubtful = np.unique(labels[rows[(self._owners[labels[rows]] < 0) & (labels[rows] >= 0)]])
        members = np.flatnonzero(np.isin(labels, doubtful))
        backing = {
            row: evidence.person for row, evidence in self._evidence(members) if self._judge(row, evidence, False)
        }
        for _, positions in by_label(labels[members]):
            own, backers = members[positions].tolist(), defaultdict(set)
            for row in backing.keys() & own:
                backers[backing[row]].add(duplicate_of.item(row))
            count = len(np.unique(duplicate_of[own]))
            for row in found.keys() & own:
                if len(backers[found[row].person or ""]) < max(min(2, count), count / 2):
                    del found[row]

    def _keep_carried(self, found: dict[int, Outcome], rows: Ints) -> None:
        """Keep the matches of an earlier pack, unless this one is sure of someone else."""
        for row in rows[np.isin(self.faces.ids[rows], list(self.label_state.carried))].tolist():
            person, firm = self.label_state.carried[self.faces.ids.item(row)]
            own = found.get(row, UNKNOWN)
            stands = (firm or own.person == person) and own.state != FaceState.MATCHED
            if stands and self.rules[person].automatic and self._is_possible(row, person):
                kept = own if own.person == person else Outcome(FaceState.MATCHED, person)
                found[row] = kept._replace(state=FaceState.MATCHED, blocking_reason=None)

    def _drop_copies_of_ruled_out(self, found: dict[int, Outcome]) -> None:
        """Drop the outcomes of near copies of a face that the owner said is not that person."""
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
        """Keep only a person's likeliest face in each picture, and as a match only with a clear lead."""
        rows = np.array(list(found), np.int64)
        _, picture_of, counts = np.unique(self.faces.pictures[rows], return_inverse=True, return_counts=True)
        rivals = defaultdict(list)
        for row in rows[counts[picture_of] > 1].tolist():
            rivals[self.faces.pictures.item(row), found[row].person].append((found[row].score or 0, row))
        for (best, winner), *others in (sorted(faces, reverse=True) for faces in rivals.values()):
            if others and best - others[0][0] < 2 * self.thresholds.margin:
                found[winner] = found[winner]._replace(state=FaceState.SUGGESTED, blocking_reason=BlockingReason.TWICE)
            for _, row in others:
                del found[row]
