"""Finding the person whom a name means."""

import difflib
from collections.abc import Collection, Iterable

from facetagd.config.schema import Config
from facetagd.domain import ids, names
from facetagd.domain.decision import Kind, Source
from facetagd.domain.label_state import LabelState, fold
from facetagd.domain.pack import Pack
from facetagd.domain.person import People, Person, Subject
from facetagd.errors import UsageError
from facetagd.store import decisions, evidence, notes, people
from facetagd.store.database import Database

MOST_COMPARED = 500  # of a person's faces


def read_label_state(db: Database, picture: evidence.Picture | None = None) -> LabelState:
    """What the decisions add up to: for all faces, or for those of one picture."""
    if picture is None:
        return fold(decisions.rulings(db, notes.NAMESPACE.get(db)), people.read(db), evidence.raw_pairs(db))
    raw_pairs = evidence.raw_pairs_in(db, picture.id)
    pictures = {picture.fingerprint}
    if raw_pairs:
        pictures |= evidence.fingerprints_of(db, [*raw_pairs, *raw_pairs.values()])
    return fold(decisions.rulings(db, notes.NAMESPACE.get(db), pictures), people.read(db), raw_pairs)


def subject_of(person: Person) -> Subject:
    return Subject(person.id, person.name)


def with_id(db: Database, person_id: str | None) -> Person | None:
    """The person whom an id means today, after any merges. None if they are forgotten."""
    return people.read(db).get(person_id)


def id_of(db: Database, name: str) -> str:
    """The id of whoever has or last had this name, or "" if nobody did."""
    return person.id if (person := people.read(db).ever_called(name)) else ""


def typed(db: Database, config: Config, name: str) -> Subject:
    """Whom the owner means by a name that they give to a face. A name that nobody has now is someone new."""
    registry = people.read(db)
    entries = (key for key, entry in config.people.items() if names.key(name) in map(names.key, entry.aliases))
    if (key := next(entries, None)) and not registry.called(name):
        name = key
    person = registry.called(name)
    # With a new id, someone who is no more than a name that was undone takes the new spelling.
    if person is None or (name != person.name and people.is_dormant(db, person.ids)):
        return Subject(ids.new_person(), name)
    return subject_of(person)


def stated(db: Database, pack: Pack, name: str, faces: Collection[int]) -> Subject:
    """Whom a source means by a name on these faces. A name that someone gave up means them only on their own face."""
    registry = people.read(db)
    earlier = (person for person in registry.once_called(name) if not faces or resembles(db, pack, faces, person))
    person = registry.called(name) or next(earlier, None)
    return Subject(person.id if person else ids.new_person(), name)


def resembles(db: Database, pack: Pack, faces: Collection[int], person: Person) -> bool:
    """Whether the faces include one that was named as this person, or look like those that were."""
    rulings = decisions.rulings(db, pack.namespace, people=person.ids)
    their_faces = [ruling.face for ruling in rulings if ruling.face and ruling.kind in (Kind.CONFIRM, Kind.INHERIT)]
    return bool(set(faces) & set(their_faces)) or bool(are_alike(db, pack, faces, their_faces))


def are_alike(db: Database, pack: Pack, faces: Iterable[int], others: list[int]) -> bool | None:
    """Whether most of some faces are like one of the others. None if either side has no face with a vector."""
    # The page imports this module into the resident process, which must stay small.
    import numpy as np

    from facetagd.recognition.embedding_table import as_vectors

    size, sample = pack.embedder.dimensions, others[:: len(others) // MOST_COMPARED + 1]
    some, rest = (as_vectors((evidence.vector_of(db, face) for face in side), size) for side in (faces, sample))
    some, rest = some[some.any(axis=1)], rest[rest.any(axis=1)]
    if not len(some) or not len(rest):
        return None
    return bool(np.median((some @ rest.T).max(axis=1)) >= pack.thresholds.alike)


def in_config(db: Database, config: Config) -> dict[str, Person]:
    """Map each key under `people:` in the config to the person whom it means, if there is one yet."""
    registry, by_key = people.read(db), {}
    given = decisions.names_given(db, Source.CONFIG) if config.people else {}
    standing = [claim for claim in decisions.claims(db, Source.CONFIG) if not claim.suspended] if given else []
    claimed = {names.key(given[c.person_id]): c.person_id for c in standing if c.person_id in given}
    for key, entry in config.people.items():
        person = registry.get(claimed.get(names.key(key))) or _by_any_name(registry, [key, *entry.aliases])
        if person:
            by_key[key] = person
    return by_key


def _by_any_name(registry: People, spellings: list[str]) -> Person | None:
    current = (registry.called(name) for name in spellings)
    return next(filter(None, current), None) or registry.ever_called(spellings[0])


def known_person(db: Database, config: Config, name: str) -> Person:
    """Find someone who has a face, by any name that they have or had. Raises UsageError, suggesting close names."""
    registry, present = people.read(db), read_label_state(db).people
    listed = {names.key(text): key for key, entry in config.people.items() for text in (key, *entry.aliases)}
    candidates = (
        registry.called(name),
        in_config(db, config).get(listed.get(names.key(name), "")),
        *registry.once_called(name),
    )
    if person := next((person for person in candidates if person and person.id in present), None):
        return person
    known = sorted(map(registry.name_of, present))
    close = [other for other in known if names.key(name) in names.key(other).split()]
    close = close or difflib.get_close_matches(name, known, n=1)
    advice = f"Did you mean {' or '.join(close[:5])}?" if close else "See `facetagd people`."
    raise UsageError(f"Nobody is called {name}. {advice}")


def namesake(db: Database, person: Person, name: str) -> Person | None:
    """Another person who has this name and at least one face, if there is one."""
    other = people.read(db).called(name)
    return other if other and other.id != person.id and other.id in read_label_state(db).people else None
