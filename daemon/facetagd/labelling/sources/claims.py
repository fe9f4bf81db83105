"""Keeping the decisions of a source, the config or people_dir, in step with what it states.

Each statement in a source is a claim. Only a new claim makes a decision, so no source reasserts itself. One that
vanishes suspends its decision. If it comes back, that decision resumes at its old place in the order.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

from facetagd.domain import names
from facetagd.domain.decision import Kind, Source
from facetagd.domain.pack import Pack
from facetagd.domain.person import Person, Subject
from facetagd.labelling import identities, person_decisions
from facetagd.store import decisions, notes, people
from facetagd.store.database import Database
from facetagd.store.decisions import Claim

SPELLING, ALIAS = "spelling", "alias"  # the keys of the config's claims about names


class Statement(NamedTuple):
    """One thing that a source says about a person: the kind of decision, and how to find its faces."""

    kind: Kind
    faces: Callable[[], list[int]]  # asked only if the claim is new. With none, it makes no decision yet.


Entries = Mapping[str, Mapping[str, Statement]]  # by a person's name, or "" for nobody, and then by claim


class Claims:
    """The claims that one source has made so far, and their updating. Use it within `decisions.batch`."""

    def __init__(self, db: Database, pack: Pack, source: Source) -> None:
        self._db, self._pack, self._source = db, pack, source
        self._known: dict[str, list[Claim]] = defaultdict(list)
        for claim in decisions.claims(db, source):
            self._known[claim.key].append(claim)

    def is_forgotten(self, key: str) -> bool:
        """Whether the claim was about someone who is forgotten, and so must not bring them back."""
        registry, claims = people.read(self._db), self._known.get(key, [])
        return bool(claims) and all(claim.person_id and not registry.get(claim.person_id) for claim in claims)

    def is_standing(self, key: str) -> bool:
        """Whether a claim with this key has made a decision that is not suspended."""
        return any(not claim.suspended for claim in self._known.get(key, []))

    def follow(self, entries: Entries) -> None:
        """Decide what is new, suspend what is gone, and resume what is back."""
        owners, stated = self._follow_renames(entries), set()
        for name, statements in entries.items():
            person = owners.get(name)
            new = {key: statement for key, statement in statements.items() if not self.is_forgotten(key)}
            if name and not person and new:
                confirmed = [
                    face for statement in new.values() if statement.kind == Kind.CONFIRM for face in statement.faces()
                ]
                person = identities.stated(self._db, self._pack, name, confirmed)
            for key, statement in new.items():
                if earlier := self._made_before(key, person):
                    stated |= earlier
                else:
                    self._decide(key, statement, person)
        about_faces = [claim for key, claims in self._known.items() if key not in (SPELLING, ALIAS) for claim in claims]
        self.keep_only(stated, about_faces)

    def keep_only(self, stated: set[int], among: list[Claim]) -> None:
        """Of the claims `among`, resume those whose decision is in `stated`, and suspend the others."""
        registry = people.read(self._db)
        for claim in (claim for claim in among if not claim.person_id or registry.get(claim.person_id)):
            if claim.suspended == (claim.decision in stated):
                kind = Kind.RESUME if claim.suspended else Kind.SUSPEND
                decisions.revise(self._db, kind, claim.decision, self._source)

    def made(self, key: str) -> list[Claim]:
        """The claims that were made under this key, the oldest first, suspended or not."""
        return self._known.get(key, [])

    def _made_before(self, key: str, person: Subject | None) -> set[int]:
        """The decisions that this claim already made about the person: those not suspended, or else the latest."""
        registry = people.read(self._db)
        claims = self._known.get(key, [])
        if person:
            meant = registry.get(person.id)
            claims = [claim for claim in claims if meant and registry.get(claim.person_id) is meant]
        standing = {claim.decision for claim in claims if not claim.suspended}
        return standing or {claim.decision for claim in claims[-1:]}

    def _decide(self, key: str, statement: Statement, person: Subject | None) -> None:
        if not (faces := statement.faces()):
            return
        if statement.kind == Kind.CONFIRM and person:
            faces = self._not_ruled_out(faces, person, of_a_group=key.startswith("group "))
        decisions.decide(self._db, statement.kind, self._source, faces, person, key)

    def _not_ruled_out(self, faces: list[int], person: Subject, of_a_group: bool) -> list[int]:
        """The faces that a new claim may confirm. Naming a group passes over its rejected faces.

        And a claim that is new only to a restored state folder must not overrule what the files have just told it.
        """
        db, known = self._db, people.read(self._db).get(person.id)
        recent = decisions.rulings(db, self._pack.namespace, after=notes.SOURCES_READ.get(db))
        recorded = {ruling.face for ruling in recent if ruling.source == Source.RECORD and ruling.kind != Kind.INHERIT}
        if not of_a_group and recorded.isdisjoint(faces):
            return faces
        label_state, person_id = identities.read_label_state(db), known.id if known else person.id
        return [
            face
            for face in faces
            if not (of_a_group and label_state.is_rejected(face, person_id))
            and (face not in recorded or label_state.confirmed.get(face) == person_id)
        ]

    def _follow_renames(self, entries: Entries) -> dict[str, Subject]:
        """Rename or merge people whose entry kept its faces under a new name. Returns whom each known entry means."""
        db, registry, shared = self._db, people.read(self._db), self._claims_kept(entries)
        given = decisions.names_given(db, self._source)
        unchanged = [
            (name, person_id) for name, person_id in shared if names.key(given.get(person_id, "")) == names.key(name)
        ]
        for name, person_id in unchanged:
            if name != given[person_id] == registry.name_of(person_id):  # only its letter case has changed
                people.rename(db, Subject(person_id, given[person_id]), name, self._source)
        owners, renamed = dict(unchanged), dict[str, Subject]()
        for (name, person_id), claims in sorted(shared.items(), key=lambda pair: -pair[1][-1].decision):
            person = registry.get(person_id)
            is_free = name not in owners and person not in map(registry.get, owners.values())
            if person and is_free and self._keeps_faces(person, claims):
                owners[name], renamed[name] = person_id, Subject(person_id, person.name)
        leaving = [registry.get(subject.id) for subject in renamed.values()]
        for subject in renamed.values():  # all of them first, since two who swap names are namesakes halfway through
            people.bind_namesakes(db, subject, self._source)
        for name, subject in renamed.items():
            if (holder := registry.called(name)) and holder not in leaving:
                person_decisions.merge(db, subject, Subject(holder.id, name), self._source)
            else:
                decisions.rename(db, subject, name, self._source)
        return {name: Subject(person_id, name) for name, person_id in owners.items()}

    def _claims_kept(self, entries: Entries) -> dict[tuple[str, str], list[Claim]]:
        """By an entry's name and a person's id, those of the entry's claims that were made about that person."""
        registry, kept = people.read(self._db), defaultdict(list)
        for name, statements in entries.items():
            for claim in (claim for key in statements for claim in self._known.get(key, [])):
                if name and claim.person_id and registry.get(claim.person_id):
                    kept[name, claim.person_id].append(claim)
        return kept

    def _keeps_faces(self, person: Person, kept: list[Claim]) -> bool:
        """Whether an entry that has these of a person's claims is that person under a new name.

        It is not if the faces that they have from other sources are someone else's: then the entry was a mistake.
        """
        about_person = [
            claim for claims in self._known.values() for claim in claims if claim.person_id == kept[0].person_id
        ]
        about_person = [claim for claim in about_person if claim.key not in (SPELLING, ALIAS)]
        standing_keys = {claim.key for claim in about_person if not claim.suspended}
        latest_keys = standing_keys or {claim.key for claim in about_person}
        latest_keys = {key for key in latest_keys if not key.startswith("not ")} or latest_keys
        if 2 * len(latest_keys & {claim.key for claim in kept}) < len(latest_keys):
            return False
        numbers, namespace = {claim.decision for claim in kept}, self._pack.namespace
        every = decisions.rulings(self._db, namespace, people=person.ids, even_undone=True)
        faces = [r.face for r in every if r.face and r.kind == Kind.CONFIRM and r.decision in numbers]
        standing = decisions.rulings(self._db, namespace, people=person.ids)
        others = [r.face for r in standing if r.face and r.kind == Kind.CONFIRM and r.source != self._source]
        return identities.are_alike(self._db, self._pack, faces, others) is not False
