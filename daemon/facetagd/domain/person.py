"""People and the history of their names. A person is an id, and a name is only their label."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from facetagd.domain import names
from facetagd.domain.decision import Kind, NameChange

HASHED = re.compile(r"#([0-9a-f]{16})")  # the name of someone whom we know only from a hash in a file's record


def hashed_name(digest: str) -> str:
    """The placeholder name of someone who is known only by a name hash."""
    return f"#{digest}"


def hash_of(name: str) -> str:
    """The hash of a name, or the hash that a placeholder from `hashed_name` stands for."""
    return placeholder[1] if (placeholder := HASHED.fullmatch(name)) else names.name_hash(name)


class Subject(NamedTuple):
    """The person whom a decision is about. A decision with a new id creates that person."""

    id: str
    name: str  # as it was given


@dataclass(eq=False)
class Person:
    """One person as they are today, after all renames and merges."""

    id: str
    name: str
    ids: set[str]  # their own, and those of all who were merged into them
    namesakes: set[str] = field(default_factory=set)  # those of the ids that only having the same name has joined
    aliases: set[str] = field(default_factory=set)  # hashes of the other spellings that the config allows
    former: set[str] = field(default_factory=set)  # hashes of the names that a rename or a merge replaced
    once_had: set[str] = field(default_factory=set)  # hashes of the names from changes that were undone
    renamed: float = 0  # when their name last changed, or that was undone
    renamed_by: int = 0  # the last rename or merge in force
    forgotten: bool = False

    @property
    def hashes(self) -> set[str]:
        """The hashes of every name that the person has or had, aliases included."""
        return {hash_of(self.name), *self.aliases, *self.former, *self.once_had}


class People:
    """The registry of people, built by replaying name changes, the oldest first.

    No two people who are not forgotten share a name: viewers would take them for one, so we join them too.
    """

    def __init__(self, changes: Iterable[NameChange] = ()) -> None:
        self._by_id: dict[str, Person] = {}
        self._by_name: dict[str, Person] = {}
        latest = {self._apply(change).id: order for order, change in enumerate(changes)}
        for person_id in sorted(latest, key=latest.__getitem__):
            if (person := self._by_id[person_id]).id == person_id and not person.forgotten:
                self._take_name(person)
        for person in [person for person in self if HASHED.fullmatch(person.name)]:
            digest = hash_of(person.name)
            if known := next((other for other in self._having(digest) if other is not person), None):
                del self._by_name[names.key(person.name)]
                known.namesakes |= {person.id, *person.namesakes}
                self._join(person, known)
        for person, gone in itertools.product(self, self.forgotten):
            person.once_had -= gone.hashes

    def __iter__(self) -> Iterator[Person]:
        """Everyone who is not forgotten, even if no face is theirs now."""
        return iter(list(self._by_name.values()))

    @property
    def forgotten(self) -> list[Person]:
        return [person for key, person in self._by_id.items() if person.forgotten and key == person.id]

    def get(self, person_id: str | None) -> Person | None:
        """The person whom this id means today, unless they are forgotten."""
        person = self._by_id.get(person_id or "")
        return None if person is None or person.forgotten else person

    def name_of(self, person_id: str) -> str:
        """The person's name today, or the id itself if they are unknown or forgotten."""
        return person.name if (person := self.get(person_id)) else person_id

    def called(self, name: str) -> Person | None:
        """The person who has this name today, or has it as an alias."""
        if person := self._by_name.get(names.key(name)):
            return person
        digest = hash_of(name)
        return next((person for person in self if digest in person.aliases), None)

    def once_called(self, name: str) -> list[Person]:
        """The people who had this name and gave it up, the most recently renamed first."""
        digest = hash_of(name)
        former_holders = (person for person in self if digest in person.former or digest in person.once_had)
        return sorted(former_holders, key=lambda person: -person.renamed)

    def ever_called(self, name: str) -> Person | None:
        """The person who has this name today, or else the last one who gave it up."""
        return self.called(name) or next(iter(self.once_called(name)), None)

    def with_hash(self, digest: str) -> Person | None:
        """The person whose name has this hash. A current name goes before an alias or a former one."""
        return next(self._having(digest), None)

    def _having(self, digest: str) -> Iterator[Person]:
        yield from (person for person in self if hash_of(person.name) == digest)
        yield from (person for person in self if digest in person.hashes)

    def _apply(self, change: NameChange) -> Person:
        """Replay one change, and return the person whom its id means afterwards."""
        person = self._by_id.setdefault(change.person, Person(change.person, change.name or "", {change.person}))
        target = self.get(change.target)
        if change.kind is None or person.forgotten:
            return person
        if change.kind == Kind.FORGET:
            person.forgotten = True
            return person
        if not change.in_force:
            if undone_name := (target.name if target else change.name):
                person.once_had.add(hash_of(undone_name))
        elif change.kind == Kind.RENAME or (target and target is not person):
            (person.aliases if change.is_alias else person.former).add(hash_of(person.name))
            if target:
                person = self._join(person, target)
            else:
                person.name = change.name or person.name
            if not change.is_alias:
                person.renamed_by = change.decision
        person.renamed = max(person.renamed, change.time)
        return person

    def _take_name(self, person: Person) -> None:
        """Index a person by their name, and merge into them anyone who has it already."""
        if namesake := self._by_name.get(names.key(person.name)):
            person.namesakes |= {namesake.id, *namesake.namesakes}
            self._join(namesake, person)
        self._by_name[names.key(person.name)] = person

    def _join(self, person: Person, kept: Person) -> Person:
        """Merge a person's ids and name history into `kept`, and return `kept`."""
        self._by_id.update(dict.fromkeys(person.ids, kept))
        kept.ids |= person.ids
        kept.aliases |= person.aliases
        kept.former |= person.former
        kept.once_had |= person.once_had
        kept.renamed, kept.renamed_by = max(kept.renamed, person.renamed), max(kept.renamed_by, person.renamed_by)
        return kept
