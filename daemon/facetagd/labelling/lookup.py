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
    """The person whom a face is taken for, or who is suggested for a group.

    Raises an error if there is none, or if the owner was last shown someone else.
    """
    registry, faces = people.read(db), faces_of(db, label)
    if not label.startswith(ids.GROUP):
        conclusion = conclusions.of_face(db, faces[0])
        person_id = conclusion.person_id
        if not person_id and conclusion.doubt:
            doubted = read_label_state(db).doubted.get(faces[0])
            person_id = doubted[0] if doubted else None
        person = registry.get(person_id)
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
    """A typed name in its tidy form. Raises UsageError if it is no valid name, or is the id of a face or group."""
    try:
        name = names.checked(text)
    except ValueError as error:
        raise UsageError(f"That name cannot be used: {error}.") from None
    if is_id(db, name):
        raise UsageError(f"{name} is an id. Put the name after it.")
    return name


def check_ids(db: Database, labels: Sequence[str]) -> None:
    """Raise UnknownIdError for an id that means no face. Call it before a batch, which must not stop halfway."""
    for label in labels:
        faces_of(db, label)


def is_id(db: Database, text: str) -> bool:
    return conclusions.is_group_id_taken(db, text) or evidence.find_face(db, text, notes.NAMESPACE.get(db)) is not None


def faces_shown(db: Database, group: str) -> list[int]:
    """The faces on a group's contact sheet, or its clearest face if it has no sheet."""
    return conclusions.shown(db, group)[0] or faces_of(db, group)[:1]


def faces_of(db: Database, label: str) -> list[int]:
    """The faces that the id of a face or a group means. Raises UnknownIdError if there are none."""
    if label.startswith(ids.GROUP):
        # A confirmed face that is in doubt gives its group no name, so the owner cannot know that it is there.
        faces = conclusions.members(db, label, but_doubted=True) or conclusions.shown(db, label)[0]
    else:
        face = evidence.find_face(db, label, notes.NAMESPACE.get(db))
        faces = [] if face is None else [face]
    if not faces:
        raise UnknownIdError(label)
    return faces
