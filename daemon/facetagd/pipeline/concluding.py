"""One recognition pass: from the stored faces and decisions to each face's group and name."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from facetagd.config.schema import Config
from facetagd.domain import ids
from facetagd.domain.face import NAMED_STATES, FaceState
from facetagd.domain.label_state import LabelState
from facetagd.domain.pack import Pack
from facetagd.labelling.identities import read_label_state
from facetagd.labelling.rules import rules_for
from facetagd.recognition import group_ids, label_outliers
from facetagd.recognition.embedding_table import EmbeddingTable
from facetagd.recognition.grouper import Grouper, Grouping
from facetagd.recognition.index import BLOCK, Ints
from facetagd.recognition.match import UNKNOWN, Matcher, Rules
from facetagd.recognition.other_methods import MOST_FACES
from facetagd.store import (
    conclusions,
    decisions,
    evidence,
    match_evidence,
    namespaces,
    notes,
    notices,
    photo_queue,
    retagging,
    scrub,
)
from facetagd.store.conclusions import Conclusion
from facetagd.store.database import Database
from facetagd.store.notices import Topic


class Update(NamedTuple):
    """What one recognition pass changed, ready to be stored in one transaction."""

    pack: Pack
    changed: dict[int, Conclusion]
    match_evidence: dict[int, str]  # by face id, encoded for the store
    proposals: list[tuple[str, str, float]]  # merges: two group ids and their affinity
    untagged: bool
    after_decision: int  # the last one that the conclusions before these had taken into account

    def store(self, db: Database) -> None:
        """Write the changes, and mark the photos whose tags must be written again."""
        conclusions.update(db, self.changed)
        retagging.retag_decided(db, self.after_decision)
        match_evidence.update(db, self.pack, self.match_evidence)
        if notes.IS_UNTAGGED.set(db, self.untagged):
            retagging.retag_all(db)
        conclusions.set_proposals(db, self.proposals)


class Concluder:
    """Runs recognition passes, and keeps the embedding table in memory between them."""

    def __init__(self, db: Database, pack: Pack) -> None:
        self._db, self._pack = db, pack
        self._issued: set[str] = set()
        self._reload()

    def faces(self) -> EmbeddingTable:
        """The embedding table, after loading the faces that were stored since the last call."""
        new = evidence.faces_after(self._db, self._pack.namespace, int(self._faces.ids.max(initial=0)))
        while batch := new.fetchmany(20_000):
            self._faces.extend(batch)
        return self._faces

    def conclude(self, config: Config, afresh: bool, only_new: bool = False, was_importing: bool = False) -> Update:
        """Group and match the faces, and return what differs from the stored conclusions.

        With `afresh`, groups are formed anew. `only_new` says that nothing but new faces has changed, so only the
        faces that they affect are matched. `was_importing` says that photos were pending in the last pass.
        """
        db, pack, importing = self._db, self._pack, photo_queue.any_pending(self._db)
        label_state = self._label_state()
        faces, rules = self._faces, rules_for(db, config, label_state)
        grouper = self._grouper(config, label_state, rules)
        grouping = grouper.afresh() if afresh else None  # first, since it takes the most memory
        old = conclusions.read(db, faces.ids.tolist())
        fresh = np.flatnonzero([known is None for known in old])
        after_decision = notes.CONCLUDED.get(db)["last_decision"]
        if grouping is None:
            grouping = self._extend_groups(grouper, old, fresh, after_decision)
        id_of_label = self._group_ids(config, grouping, old)
        groups = [id_of_label.get(label) for label in grouping.labels.tolist()]

        rows = np.arange(len(faces))
        if only_new and not afresh and not (label_state.inherited and was_importing):
            rows = _affected(faces, grouping, label_state, np.union1d(fresh, _regrouped(old, groups)))
        matcher = Matcher(faces, grouping, label_state, rules, pack.thresholds, importing, pack.calibrated)
        changed, encoded = _match(matcher, rows, old, groups)
        _copy_to_raw_pairs(faces, label_state, old, changed)

        merges = grouping.merges
        if not afresh:
            merges = grouper.still_possible(grouping.labels, self._stored_proposals(id_of_label))
        proposals = [(id_of_label[a], id_of_label[b], fit) for a, b, fit in merges]
        return Update(pack, changed, encoded, proposals, label_state.allowed is not None, after_decision)

    def _extend_groups(
        self, grouper: Grouper, old: list[Conclusion | None], fresh: Ints, after_decision: int
    ) -> Grouping:
        """Continue the stored groups around new faces, and around those that a decision has freed to join one."""
        freed = np.flatnonzero(np.isin(self._faces.ids, decisions.faces_reopened_after(self._db, after_decision)))
        return grouper.extended(_stored_grouping(self._faces, old), np.union1d(fresh, freed))

    def _group_ids(self, config: Config, grouping: Grouping, old: list[Conclusion | None]) -> dict[int, str]:
        """The id of each cluster label that counts as a group, inherited from the stored groups where possible."""
        before = [known.group if known else None for known in old]
        smallest = 1 if config.clustering.outliers == "isolate" else 2
        return group_ids.inherit(before, grouping.labels, self._new_group_id, smallest)

    def _stored_proposals(self, id_of_label: dict[int, str]) -> list[tuple[int, int, float]]:
        """The stored merge proposals whose groups still exist, with cluster labels in place of group ids."""
        labels, stored = {group: label for label, group in id_of_label.items()}, conclusions.proposals(self._db)
        return [(labels[a], labels[b], fit) for a, b, fit in stored if a in labels and b in labels]

    def _reload(self) -> None:
        """Empty the embedding table, so that `faces` reads all of it again."""
        self._faces = EmbeddingTable(self._pack.embedder.dimensions, evidence.last_face(self._db) or 0)

    def _grouper(self, config: Config, label_state: LabelState, rules: dict[str, Rules]) -> Grouper:
        """Set up the configured clustering, or linkage with a notice if the library is too large for it."""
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
        """Read the label state, erase forgotten faces, and add an earlier pack's matches and the label outliers."""
        db = self._db
        label_state = read_label_state(db)
        if scrub.is_due(db):
            scrub.prepare(db)
        if label_state.forgotten:
            evidence.erase(db, [*label_state.forgotten, *namespaces.counterparts(db, label_state.forgotten)])
            self._reload()
            label_state = read_label_state(db)
        if carried := namespaces.carried(db, self._pack.namespace):
            label_state.carry(carried, decisions.last_retractions(db))
        # Faces are read last, so that every face that the label state mentions is among them.
        label_state.outliers = label_outliers.find(self.faces(), label_state, self._pack.thresholds)
        return label_state

    def _new_group_id(self) -> str:
        while (group := ids.new_group()) in self._issued or conclusions.is_group_id_taken(self._db, group):
            pass
        self._issued.add(group)
        return group


def _match(
    matcher: Matcher, rows: Ints, old: list[Conclusion | None], groups: list[str | None]
) -> tuple[dict[int, Conclusion], dict[int, str]]:
    """Match these rows. Returns, by face id, the conclusions that differ from `old`, and their encoded evidence."""
    faces, label_state = matcher.faces, matcher.label_state
    changed, encoded = {}, {}
    for block in _by_whole_pictures(faces, rows):
        known = {faces.ids.item(row): old[row] for row in block.tolist()}
        outcomes = matcher.conclude(block, _matched_so_far(known, label_state))
        first_duplicates = faces.ids[matcher.grouping.duplicate_of[block]].tolist()
        for row, face, first in zip(block.tolist(), known, first_duplicates, strict=True):
            state, person, score, doubt, blocking_reason, found = outcomes.get(face, UNKNOWN)
            written = state in NAMED_STATES and matcher.rules[person or ""].written
            repeats = first if first != face else None
            name = person and label_state.registry.name_of(person)
            new = Conclusion(groups[row], state, name, score, doubt, written, repeats, blocking_reason, person)
            if new != old[row] and face not in label_state.raw_pairs:
                changed[face] = new
                if found:
                    encoded[face] = match_evidence.encode(found.score - found.lead, found.nearest_faces)
    return changed, encoded


def _copy_to_raw_pairs(
    faces: EmbeddingTable, label_state: LabelState, old: list[Conclusion | None], changed: dict[int, Conclusion]
) -> None:
    """Add to `changed`, so that a face in a RAW + JPEG pair has the conclusion of the face that leads the pair."""
    for face, leader in label_state.raw_pairs.items():
        own, leaders = (old[row] for row in faces.rows([face, leader]).tolist())
        wanted = changed.get(leader, leaders)
        if wanted and wanted != own:
            changed[face] = wanted


def _regrouped(old: list[Conclusion | None], groups: list[str | None]) -> Ints:
    """The rows whose group id differs from the stored one."""
    before = [known.group if known else None for known in old]
    return np.flatnonzero(np.array(before, object) != np.array(groups, object))


def _matched_so_far(known: dict[int, Conclusion | None], label_state: LabelState) -> dict[int, str]:
    """For each matched face, the id that its person has today, so that a rename or a merge costs no match."""
    registry, matched = label_state.registry, {}
    for face, own in known.items():
        if (
            own
            and own.state == FaceState.MATCHED
            and (person := registry.get(own.person_id) or registry.called(own.person or ""))
        ):
            matched[face] = person.id
    return matched


def _stored_grouping(faces: EmbeddingTable, known: list[Conclusion | None]) -> Grouping:
    """Rebuild a grouping from each row's stored conclusion."""
    firsts = np.array([(c and c.repeats) or 0 for c in known], np.int64)
    duplicate_of = np.where(np.isin(firsts, faces.ids), np.searchsorted(faces.ids, firsts), np.arange(len(faces)))
    return Grouping(group_ids.as_labels([c and c.group for c in known]), duplicate_of, [])


def _by_whole_pictures(faces: EmbeddingTable, rows: Ints) -> Iterator[Ints]:
    """Split rows into blocks without splitting a picture, whose faces are stored next to each other."""
    starts = np.flatnonzero(np.diff(faces.pictures[rows], prepend=-1))
    return iter(np.split(rows, starts[BLOCK::BLOCK]))


def _affected(faces: EmbeddingTable, grouping: Grouping, label_state: LabelState, changed: Ints) -> Ints:
    """The rows to match again: the `changed` ones, the unnamed groups they are in, and the pictures of all those."""
    labels = grouping.labels
    unnamed = np.setdiff1d(labels[changed], [-1, *labels[faces.rows(label_state.evidence)]])
    rows = np.union1d(changed, np.flatnonzero(np.isin(labels, unnamed)))
    return np.flatnonzero(np.isin(faces.pictures, faces.pictures[rows]))
