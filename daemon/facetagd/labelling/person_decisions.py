"""Renaming, merging and forgetting people."""

from facetagd.config.schema import Config
from facetagd.domain.decision import Kind, Source
from facetagd.domain.person import Person, Subject
from facetagd.errors import UsageError
from facetagd.labelling import identities
from facetagd.labelling.identities import read_label_state, subject_of
from facetagd.store import conclusions, decisions, people
from facetagd.store.database import Database


def rename(db: Database, person: Person, name: str, source: Source) -> None:
    """Give a person a new name. Raises UsageError if someone else who has a face is called that."""
    if identities.namesake(db, person, name):
        raise UsageError(f"Someone is already called {name}. If they are one person, use `facetagd merge`.")
    if name != person.name:
        people.rename(db, subject_of(person), name, source)


def merge(db: Database, person: Subject, kept: Subject, source: Source, claim: str | None = None) -> int:
    """Make two people one. Returns how many faces go to review, as they were one of them and rejected as the other."""
    registry = people.read(db)
    named = [face for subject in (person, kept) for face in conclusions.named_faces(db, registry.name_of(subject.id))]
    with decisions.batch(db):
        people.merge(db, person, kept, source, claim)
        label_state = read_label_state(db)
        joined = label_state.registry.get(kept.id)
        disputed = [face for face in named if joined and label_state.is_rejected(face, joined.id)]
        if disputed:
            decisions.decide(db, Kind.DISPUTE, source, disputed, kept)
    return len(disputed)


def pair_to_merge(db: Database, config: Config, name: str, kept_name: str) -> tuple[Subject, Subject]:
    """The two people whom these names mean. Raises UsageError unless they are two."""
    person, kept = (subject_of(identities.known_person(db, config, typed)) for typed in (name, kept_name))
    if person == kept:
        raise UsageError(f"{name} and {kept_name} are one person already.")
    return person, kept


def faces_to_forget(db: Database, person: Person) -> list[int]:
    """The faces that forgetting a person erases: theirs, and those in their groups that are nobody else's."""
    confirmed = read_label_state(db).confirmed  # a daemon may not have concluded them yet
    return sorted({*conclusions.faces_of(db, person.name), *(f for f in confirmed if confirmed[f] == person.id)})


def forget(db: Database, person: Person, source: Source) -> None:
    """Record the decision to forget a person and their faces. The erasing follows from it later."""
    with decisions.batch(db):
        people.bind_namesakes(db, subject_of(person), source)
        decisions.decide(db, Kind.FORGET, source, faces_to_forget(db, person), subject_of(person))


def check_names_are_free(db: Database, before: dict[str, set[str]]) -> None:
    """Raise UsageError if an undo or a redo has given two people one name.

    `before` has everyone who had a face before it, each with all their ids.
    """
    registry, holders = people.read(db), dict[str, str]()
    for earlier, ids in before.items():
        for person in filter(None, map(registry.get, ids)):
            if holders.setdefault(person.id, earlier) != earlier:
                raise UsageError(f"Someone else is called {person.name} by now. Rename them first, or merge the two.")
