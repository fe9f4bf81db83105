"""The group and name stages: from evidence and decisions to conclusions."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from facetagd.config.schema import Config
from facetagd.domain import ids
from facetagd.domain.label_state import LabelState
from facetagd.domain.pack import Pack
from facetagd.labelling.identities import read_label_state
from facetagd.labelling.rules import rules_for
from facetagd.recognition import group_ids, label_outliers
from facetagd.recognition.embedding_table import EmbeddingTable
from facetagd.recognition.grouper import Grouper, Grouping
from facetagd.recognition.index import BLOCK, Ints
from facetagd.recognition.match import Matcher, Outcome, Rules
from facetagd.recognition.other_methods import MOST_FACES
from facetagd.store import (
    conclusions,
    decisions,
    evidence,
    match_evidence,
    namespaces,
    notes,
    notices,
    photos,
    retagging,
    scrub,
)
from facetagd.store.conclusions import Conclusion
from facetagd.store.database import Database
from facetagd.store.notices import Topic

UNKNOWN = Outcome("unknown")


class Update(NamedTuple):
    pack: Pack
    changed: dict[int, Conclusion]
    facts: dict[int, str]
    proposals: list[tuple[str, str, float]]
    untagged: bool
    after_decision: int  # the last one that the conclusions before these had taken into account

    def store(self, db: Database) -> None:
        conclusions.update(db, self.changed)
        retagging.retag_decided(db, self.after_decision)
        match_evidence.update(db, self.pack, self.facts)
        if notes.IS_UNTAGGED.set(db, self.untagged):
            retagging.retag_all(db)
        conclusions.set_proposals(db, self.proposals)


class Concluder:
    def __init__(self, db: Database, pack: Pack) -> None:
        self._db, self._pack = db, pack
        self._issued: set[str] = set()
        self._reload()

    def faces(self) -> EmbeddingTable:
        """With every face that is stored by now."""
        new = evidence.faces_after(self._db, self._pack.namespace, int(self._faces.ids.max(initial=0)))
        while batch := new.fetchmany(20_000):
            self._faces.extend(batch)
        return self._faces

    def conclude(self, config: Config, afresh: bool, only_new: bool = False, was_importing: bool = False) -> Update:
        """With `afresh`, groups are formed anew. With `only_new`, nothing but new faces has changed."""
        db, pack, importing = self._db, self._pack, photos.any_pending(self._db)
        label_state = self._label_state()
        faces, rules = self._faces, rules_for(db, config, label_state)
        grouper = self._grouper(config, label_state, rules)
        formed = grouper.afresh() if afresh else None  # first, since it takes the most memory
        old = conclusions.read(db, faces.ids.tolist())
        fresh = np.flatnonzero([known is None for known in old])
        after_decision = notes.CONCLUDED.get(db)["last_decision"]
        freed = decisions.freed(db, after_decision)  # they may go back to a group
        grouping = formed or grouper.extended(
            _grouping(faces, old), np.union1d(fresh, np.flatnonzero(np.isin(faces.ids, freed)))
        )
        before = [known and known.group for known in old]
        smallest = 1 if config.clustering.outliers == "isolate" else 2
        named = group_ids.inherit(before, grouping.labels, self._new_group_id, smallest)
        after = [named.get(label) for label in grouping.labels.tolist()]

        rows = np.arange(len(faces))
        if only_new and not afresh and not (label_state.inherited and was_importing):
            moved = np.flatnonzero(np.array(before, object) != np.array(after, object))
            rows = _affected(faces, grouping, label_state, np.union1d(fresh, moved))
        matcher = Matcher(faces, grouping, label_state, rules, pack.thresholds, importing, pack.calibrated)
        changed, facts = {}, {}
        for block in _by_whole_pictures(faces, rows):
            known = {faces.ids.item(row): old[row] for row in block.tolist()}
            outcomes = matcher.conclude(block, _matched_so_far(known, label_state))
            for row, face, first in zip(block.tolist(), known, faces.ids[grouping.shots[block]].tolist(), strict=True):
                state, person, score, doubt, blocking_reason, case = outcomes.get(face, UNKNOWN)
                written = state in ("confirmed", "matched") and rules[person or ""].written
                repeats = first if first != face else None
                name = person and label_state.registry.name_of(person)
                new = Conclusion(after[row], state, name, score, doubt, written, repeats, blocking_reason, person)
                if new != old[row] and face not in label_state.raw_pairs:
                    changed[face] = new
                    if case:
                        facts[face] = match_evidence.as_facts(case.score - case.lead, case.witnesses)
        for face, leader in label_state.raw_pairs.items():
            own, led = (old[row] for row in faces.rows([face, leader]).tolist())
            if (led := changed.get(leader, led)) and led != own:
                changed[face] = led
        merges = grouping.merges if afresh else grouper.still_possible(grouping.labels, self._proposed(named))
        proposals = [(named[a], named[b], fit) for a, b, fit in merges]
        return Update(pack, changed, facts, proposals, label_state.allowed is not None, after_decision)

    def _proposed(self, named: dict[int, str]) -> list[tuple[int, int, float]]:
        """By label."""
        labels, stored = {group: label for label, group in named.items()}, conclusions.proposals(self._db)
        return [(labels[a], labels[b], fit) for a, b, fit in stored if a in labels and b in labels]

    def _reload(self) -> None:
        self._faces = EmbeddingTable(self._pack.embedder.dimensions, evidence.last_face(self._db) or 0)

    def _grouper(self, config: Config, label_state: LabelState, rules: dict[str, Rules]) -> Grouper:
        method, warnings = config.clustering.method, []
        if len(self._faces) > MOST_FACES.get(method, math.inf):
            warnings = [f"clustering.method: {method} takes {MOST_FACES[method]:,} faces at most. Remove that line."]
            method = "linkage"
        notices.tell(self._db, Topic.CLUSTERING, warnings)
        born = {person: own.born for person, own in rules.items()}
        return Grouper(
            self._faces, label_state, self._pack.thresholds, born, method, config.clustering.outliers == "assign"
        )

    def _label_state(self) -> LabelState:
        db = self._db
        label_state = read_label_state(db)
        if scrub.is_due(db):
            scrub.prepare(db)
        if label_state.forgotten:
            evidence.erase(db, [*label_state.forgotten, *namespaces.counterparts(db, label_state.forgotten)])
            self._reload()
            label_state = read_label_state(db)
        if carried := namespaces.carried(db, self._pack.namespace):
            label_state.carry(carried, decisions.last_setbacks(db))
        # Faces are read last, so that every face that the verdicts speak of is among them.
        label_state.outliers = label_outliers.find(self.faces(), label_state, self._pack.thresholds)
        return label_state

    def _new_group_id(self) -> str:
        while (group := ids.new_group()) in self._issued or conclusions.is_group_id_taken(self._db, group):
            pass
        self._issued.add(group)
        return group


def _matched_so_far(known: dict[int, Conclusion | None], label_state: LabelState) -> dict[int, str]:
    """By face, the id that their person has today. A rename or a merge must cost no match its standing."""
    registry, matched = label_state.registry, {}
    for face, own in known.items():
        if (
            own
            and own.state == "matched"
            and (person := registry.get(own.person_id) or registry.called(own.person or ""))
        ):
            matched[face] = person.id
    return matched


def _grouping(faces: EmbeddingTable, known: list[Conclusion | None]) -> Grouping:
    firsts = np.array([(c and c.repeats) or 0 for c in known], np.int64)
    shots = np.where(np.isin(firsts, faces.ids), np.searchsorted(faces.ids, firsts), np.arange(len(faces)))
    return Grouping(group_ids.as_labels([c and c.group for c in known]), shots, [])


def _by_whole_pictures(faces: EmbeddingTable, rows: Ints) -> Iterator[Ints]:
    """A picture's faces are stored together."""
    starts = np.flatnonzero(np.diff(faces.pictures[rows], prepend=-1))
    return iter(np.split(rows, starts[BLOCK::BLOCK]))


def _affected(faces: EmbeddingTable, grouping: Grouping, label_state: LabelState, changed: Ints) -> Ints:
    """These rows, the unnamed groups that they are in, and the pictures of all those."""
    labels = grouping.labels
    unnamed = np.setdiff1d(labels[changed], [-1, *labels[faces.rows(label_state.evidence)]])
    rows = np.union1d(changed, np.flatnonzero(np.isin(labels, unnamed)))
    return np.flatnonzero(np.isin(faces.pictures, faces.pictures[rows]))
