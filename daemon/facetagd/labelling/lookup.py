"""Finding the faces that the ids of faces and groups mean, and whom those are taken for."""

from collections.abc import Sequence

from facetagd.domain import ids, names
from facetagd.domain.person import Person
from facetagd.errors import FacetagdError, UsageError
from facetagd.labelling.identities import read_label_state
from facetagd.store import conclusions, evidence, notes, people
from facetagd.store.database import Database


class UnknownIdError(UsageError):
    def __init__(self, label: str) -> None:
        kind, listing = ("group", "groups") if label.startswith(ids.GROUP) else ("face", "faces")
        super().__init__(f"There is no {kind} {label}. Copy the id from a contact sheet or from `facetagd {listing}`.")


def taken_for(db: Database, label: str) -> Person:
    """Whom a face is taken for, or who is suggested for a group. That must be whom the owner was last shown."""
    registry, faces = people.read(db), faces_of(db, label)
    if not label.startswith(ids.GROUP):
        own = conclusions.of_face(db, faces[0])
        person = registry.get(
            own.person_id or (read_label_state(db).doubted.get(faces[0], [None])[0] if own.doubt else None)
        )
    elif named := conclusions.person_of_group(db, label):
        raise UsageError(f"{label} is a group of {named} already. Give the ids of single faces.")
    else:
        person = registry.ever_called(conclusions.suggestions(db).get(label, ""))
    if not person:
        raise UsageError(f"{label} has no name and no suggestion. Check the id with `facetagd faces`.")
    for seen in filter(None, (registry.get(conclusions.last_listed_as(db, face)) for face in faces)):
        if seen is not person:
            conclusions.note_listed(db, [label])
            raise FacetagdError(
                f"{label} was taken for {seen.name} when it was last listed, and is now taken for {person.name}. "
                f"Nothing was changed. If you mean {person.name}, run this again."
            )
    return person


def checked_name(db: Database, text: str) -> str:
    try:
        name = names.checked(text)
    except ValueError as error:
        raise UsageError(f"That name cannot be used: {error}.") from None
    if is_id(db, name):
        raise UsageError(f"{name} is an id. Put the name after it.")
    return name


def check_ids(db: Database, labels: Sequence[str]) -> None:
    """Before a batch, which must not stop halfway."""
    for label in labels:
        faces_of(db, label)


def is_id(db: Database, text: str) -> bool:
    return conclusions.is_group_id_taken(db, text) or evidence.find_face(db, text, notes.NAMESPACE.get(db)) is not None


def faces_shown(db: Database, group: str) -> list[int]:
    """Those on a group's sheet, or its clearest."""
    return conclusions.shown(db, group)[0] or faces_of(db, group)[:1]


def faces_of(db: Database, label: str) -> list[int]:
    if label.startswith(ids.GROUP):
        # A confirmed face that is in doubt gives its group no name, so the owner cannot know that it is there.
        faces = conclusions.members(db, label, but_doubted=True) or conclusions.shown(db, label)[0]
    else:
        face = evidence.find_face(db, label, notes.NAMESPACE.get(db))
        faces = [] if face is None else [face]
    if not faces:
        raise UnknownIdError(label)
    return faces
