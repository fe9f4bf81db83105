"""Turning what the owner says about ids into decisions."""

import difflib
from collections.abc import Sequence

from facetagd import ids, names
from facetagd.config.schema import Config
from facetagd.errors import UsageError
from facetagd.people.verdicts import Verdicts, fold
from facetagd.store import conclusions, decisions, evidence
from facetagd.store.database import Database


class UnknownIdError(UsageError):
    def __init__(self, label: str) -> None:
        kind, listing = ("group", "groups") if label.startswith(ids.GROUP) else ("face", "faces")
        super().__init__(f"There is no {kind} {label}. Copy the id from a contact sheet or from `facetagd {listing}`.")


def read_verdicts(db: Database, config: Config, picture: str | None = None) -> Verdicts:
    spellings = {names.key(text): name for name, person in config.people.items() for text in (name, *person.aliases)}
    return fold(
        decisions.rulings(db, db.note("namespace"), picture), spellings, None if picture else evidence.twins(db)
    )


def confirm(
    db: Database, config: Config, labels: Sequence[str], name: str, source: str, claim: str | None = None
) -> int:
    """Of a group, only the faces that the owner was shown, less any already rejected. Returns how many."""
    verdicts = read_verdicts(db, config)
    faces: list[int] = []
    for label in labels:
        if label.startswith(ids.GROUP):
            shown = conclusions.shown(db, label)[0] or _faces_of(db, label)[:1]
            faces += [face for face in shown if not verdicts.is_rejected(face, name)]
        else:
            faces += _faces_of(db, label)
    decisions.decide(db, "confirm", source, dict.fromkeys(faces), name, claim)
    return len(set(faces))


def reject(db: Database, labels: Sequence[str], name: str, source: str, claim: str | None = None) -> None:
    decisions.decide(db, "reject", source, [face for label in labels for face in _faces_of(db, label)], name, claim)


def ignore(db: Database, labels: Sequence[str], source: str, claim: str | None = None) -> None:
    decisions.decide(db, "ignore", source, [face for label in labels for face in _faces_of(db, label)], None, claim)


def person_of(db: Database, label: str) -> str:
    """Whom a face is now taken for."""
    if person := conclusions.person_of(db, _faces_of(db, label)[0]):
        return person
    raise UsageError(f"{label} has no name and no suggestion. Check the id with `facetagd faces`.")


def known_person(db: Database, config: Config, name: str) -> str:
    verdicts = read_verdicts(db, config)
    person, people = verdicts.person(name), verdicts.people
    if person not in people:
        close = difflib.get_close_matches(name, people, n=1)
        raise UsageError(
            f"Nobody is called {name}. " + (f"Did you mean {close[0]}?" if close else "See `facetagd people`.")
        )
    return person


def is_id(db: Database, text: str) -> bool:
    return conclusions.is_group_id_taken(db, text) or evidence.find_face(db, text, db.note("namespace")) is not None


def _faces_of(db: Database, label: str) -> list[int]:
    if label.startswith(ids.GROUP):
        faces = conclusions.members(db, label) or conclusions.shown(db, label)[0]
    else:
        face = evidence.find_face(db, label, db.note("namespace"))
        faces = [] if face is None else [face]
    if not faces:
        raise UnknownIdError(label)
    return faces
