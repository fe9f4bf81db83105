"""The group and name stages: from evidence and decisions to conclusions."""

import calendar
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from facetagd import ids
from facetagd.config.schema import Config, Person
from facetagd.faces.pack import Pack
from facetagd.people import group_ids, misfits
from facetagd.people.groups import Grouper, Grouping
from facetagd.people.index import BLOCK, Ints
from facetagd.people.match import Matcher, Outcome, Rules
from facetagd.people.methods import MOST_FACES
from facetagd.people.population import Population
from facetagd.people.verdicts import Verdicts
from facetagd.service import control
from facetagd.service.identities import in_config, read_verdicts
from facetagd.store import conclusions, decisions, evidence, grounds, namespaces, photos, retagging, scrub
from facetagd.store.conclusions import Conclusion
from facetagd.store.database import Database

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
        grounds.update(db, self.pack, self.facts)
        if db.set_note("untagged", self.untagged or None):
            retagging.retag_all(db)
        conclusions.set_proposals(db, self.proposals)


class Naming:
    def __init__(self, db: Database, pack: Pack) -> None:
        self._db, self._pack = db, pack
        self._issued: set[str] = set()
        self._reload()

    def faces(self) -> Population:
        """With every face that is stored by now."""
        new = evidence.faces_after(self._db, self._pack.namespace, int(self._faces.ids.max(initial=0)))
        while batch := new.fetchmany(20_000):
            self._faces.extend(batch)
        return self._faces

    def conclude(self, config: Config, afresh: bool, only_new: bool = False, was_importing: bool = False) -> Update:
        """With `afresh`, groups are formed anew. With `only_new`, nothing but new faces has changed."""
        db, pack, importing = self._db, self._pack, photos.any_pending(self._db)
        verdicts = self._verdicts()
        faces, rules = self._faces, rules_for(db, config, verdicts)
        grouper = self._grouper(config, verdicts, rules)
        formed = grouper.afresh() if afresh else None  # first, since it takes the most memory
        old = conclusions.read(db, faces.ids.tolist())
        fresh = np.flatnonzero([known is None for known in old])
        after_decision = db.note("concluded", {}).get("last_decision", 0)
        freed = decisions.freed(db, after_decision)  # they may go back to a group
        grouping = formed or grouper.extended(
            _grouping(faces, old), np.union1d(fresh, np.flatnonzero(np.isin(faces.ids, freed)))
        )
        before = [known and known.group for known in old]
        smallest = 1 if config.clustering.outliers == "isolate" else 2
        named = group_ids.inherit(before, grouping.labels, self._new_group_id, smallest)
        after = [named.get(label) for label in grouping.labels.tolist()]

        rows = np.arange(len(faces))
        if only_new and not afresh and not (verdicts.inherited and was_importing):
            moved = np.flatnonzero(np.array(before, object) != np.array(after, object))
            rows = _affected(faces, grouping, verdicts, np.union1d(fresh, moved))
        matcher = Matcher(faces, grouping, verdicts, rules, pack.thresholds, importing, pack.calibrated)
        changed, facts = {}, {}
        for block in _by_whole_pictures(faces, rows):
            known = {faces.ids.item(row): old[row] for row in block.tolist()}
            outcomes = matcher.conclude(block, _matched_so_far(known, verdicts))
            for row, face, first in zip(block.tolist(), known, faces.ids[grouping.shots[block]].tolist(), strict=True):
                state, person, score, doubt, hindrance, case = outcomes.get(face, UNKNOWN)
                written = state in ("confirmed", "matched") and rules[person or ""].written
                repeats = first if first != face else None
                name = person and verdicts.registry.name_of(person)
                new = Conclusion(after[row], state, name, score, doubt, written, repeats, hindrance, person)
                if new != old[row] and face not in verdicts.twins:
                    changed[face] = new
                    if case:
                        facts[face] = grounds.as_facts(case.score - case.lead, case.witnesses)
        for face, leader in verdicts.twins.items():
            own, led = (old[row] for row in faces.rows([face, leader]).tolist())
            if (led := changed.get(leader, led)) and led != own:
                changed[face] = led
        merges = grouping.merges if afresh else grouper.still_possible(grouping.labels, self._proposed(named))
        proposals = [(named[a], named[b], fit) for a, b, fit in merges]
        return Update(pack, changed, facts, proposals, verdicts.allowed is not None, after_decision)

    def _proposed(self, named: dict[int, str]) -> list[tuple[int, int, float]]:
        """By label."""
        labels, stored = {group: label for label, group in named.items()}, conclusions.proposals(self._db)
        return [(labels[a], labels[b], fit) for a, b, fit in stored if a in labels and b in labels]

    def _reload(self) -> None:
        self._faces = Population(self._pack.embedder.dimensions, evidence.last_face(self._db) or 0)

    def _grouper(self, config: Config, verdicts: Verdicts, rules: dict[str, Rules]) -> Grouper:
        method, notices = config.clustering.method, []
        if len(self._faces) > MOST_FACES.get(method, math.inf):
            notices = [f"clustering.method: {method} takes {MOST_FACES[method]:,} faces at most. Remove that line."]
            method = "linkage"
        control.tell(self._db, "clustering", notices)
        born = {person: own.born for person, own in rules.items()}
        return Grouper(
            self._faces, verdicts, self._pack.thresholds, born, method, config.clustering.outliers == "assign"
        )

    def _verdicts(self) -> Verdicts:
        db = self._db
        verdicts = read_verdicts(db)
        if scrub.is_due(db):
            scrub.prepare(db)
        if verdicts.forgotten:
            evidence.erase(db, [*verdicts.forgotten, *namespaces.counterparts(db, verdicts.forgotten)])
            self._reload()
            verdicts = read_verdicts(db)
        if carried := namespaces.carried(db, self._pack.namespace):
            verdicts.carry(carried, decisions.last_setbacks(db))
        # Faces are read last, so that every face that the verdicts speak of is among them.
        verdicts.misfits = misfits.find(self.faces(), verdicts, self._pack.thresholds)
        return verdicts

    def _new_group_id(self) -> str:
        while (group := ids.new_group()) in self._issued or conclusions.is_group_id_taken(self._db, group):
            pass
        self._issued.add(group)
        return group


def _matched_so_far(known: dict[int, Conclusion | None], verdicts: Verdicts) -> dict[int, str]:
    """By face, the id that their person has today. A rename or a merge must cost no match its standing."""
    registry, matched = verdicts.registry, {}
    for face, own in known.items():
        if (
            own
            and own.state == "matched"
            and (person := registry.get(own.person_id) or registry.called(own.person or ""))
        ):
            matched[face] = person.id
    return matched


def _grouping(faces: Population, known: list[Conclusion | None]) -> Grouping:
    firsts = np.array([(c and c.repeats) or 0 for c in known], np.int64)
    shots = np.where(np.isin(firsts, faces.ids), np.searchsorted(faces.ids, firsts), np.arange(len(faces)))
    return Grouping(group_ids.as_labels([c and c.group for c in known]), shots, [])


def _by_whole_pictures(faces: Population, rows: Ints) -> Iterator[Ints]:
    """A picture's faces are stored together."""
    starts = np.flatnonzero(np.diff(faces.pictures[rows], prepend=-1))
    return iter(np.split(rows, starts[BLOCK::BLOCK]))


def _affected(faces: Population, grouping: Grouping, verdicts: Verdicts, changed: Ints) -> Ints:
    """These rows, the unnamed groups that they are in, and the pictures of all those."""
    labels = grouping.labels
    unnamed = np.setdiff1d(labels[changed], [-1, *labels[faces.rows(verdicts.evidence)]])
    rows = np.union1d(changed, np.flatnonzero(np.isin(labels, unnamed)))
    return np.flatnonzero(np.isin(faces.pictures, faces.pictures[rows]))


def rules_for(db: Database, config: Config, verdicts: Verdicts) -> dict[str, Rules]:
    """By person's id."""
    listed = {person.id: config.people[name] for name, person in in_config(db, config).items()}
    rules = {}
    for person in verdicts.people:
        entry, named = listed.get(person, Person()), person in listed or person in verdicts.named
        by_default = {"named": named, "all": True, "never": False}[config.naming.automatic]
        automatic = by_default if entry.automatic is None else entry.automatic
        written = (named or automatic) if verdicts.allowed is None else person in verdicts.allowed
        rules[person] = Rules(automatic, calendar.timegm(entry.born.timetuple()) if entry.born else -math.inf, written)
    return rules
