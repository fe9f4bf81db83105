"""Turning what the owner says about ids into decisions."""

from collections.abc import Sequence

from facetagd.config.schema import Config
from facetagd.domain import ids, names
from facetagd.domain.decision import Kind, Source
from facetagd.domain.pack import Pack
from facetagd.domain.person import Person
from facetagd.errors import FacetagdError, UsageError
from facetagd.labelling import person_decisions
from facetagd.labelling.identities import read_label_state, subject_of
from facetagd.store import conclusions, decisions, evidence, history, notes, people
from facetagd.store.database import Database
from facetagd.store.decisions import Subject
from facetagd.store.history import Batch


class UnknownIdError(UsageError):
    def __init__(self, label: str) -> None:
        kind, listing = ("group", "groups") if label.startswith(ids.GROUP) else ("face", "faces")
        super().__init__(f"There is no {kind} {label}. Copy the id from a contact sheet or from `facetagd {listing}`.")


def scanned_pack(db: Database, config: Config) -> Pack:
    """Vectors of two packs must never meet."""
    pack = config.models.load()
    if notes.NAMESPACE.get(db) != pack.namespace:
        raise UsageError(f"The library has not been scanned with {pack.name} yet. Run `facetagd scan`.")
    return pack


def confirm(db: Database, labels: Sequence[str], person: Subject, source: Source) -> int:
    """Of a group, only the faces that the owner was shown, less any already rejected. Returns how many."""
    groups = [label for label in labels if label.startswith(ids.GROUP)]
    faces = [face for label in labels if label not in groups for face in faces_of(db, label)]
    if groups:
        label_state = read_label_state(db)
        faces += [
            face for group in groups for face in faces_shown(db, group) if not label_state.is_rejected(face, person.id)
        ]
    decisions.decide(db, Kind.CONFIRM, source, dict.fromkeys(faces), person)
    if source == Source.COMMAND:
        conclusions.note_named(db, faces, person.id)
    return len(set(faces))


def reject(db: Database, labels: Sequence[str], person: Subject, source: Source) -> None:
    decisions.decide(db, Kind.REJECT, source, [face for label in labels for face in faces_of(db, label)], person)


def ignore(db: Database, labels: Sequence[str], source: Source) -> int:
    """Returns how many faces. A whole group, or a face in none, is a stranger, who is ignored in new photos too."""
    groups = {face: conclusions.of_face(db, face).group for label in labels for face in faces_of(db, label)}
    whole = {group for group in set(groups.values()) if not group or groups.keys() >= {*faces_of(db, group)}}
    strangers = {face for face, group in groups.items() if group in whole}
    strangers |= {face for label in labels if label.startswith(ids.GROUP) for face in faces_of(db, label)}
    with decisions.batch(db):
        for kind, faces in ((Kind.STRANGER, strangers), (Kind.IGNORE, groups.keys() - strangers)):
            if faces:
                decisions.decide(db, kind, source, sorted(faces))
    return len(groups)


def check_unnamed(db: Database, labels: Sequence[str]) -> None:
    """Before groups are ignored, since one may have joined a person's since the owner saw it."""
    for label in labels:
        if person := conclusions.person_of_group(db, label):
            raise UsageError(f"{label} is a group of {person}. Ignore single faces, or use `facetagd forget`.")


def set_apart(db: Database, some: Sequence[str], others: Sequence[str], source: Source) -> None:
    """These faces and those are never in one group again."""
    sides = [[face for label in labels for face in faces_of(db, label)] for labels in (some, others)]
    with decisions.batch(db):
        decisions.decide(db, Kind.SPLIT, source, sides[0])
        decisions.decide(db, Kind.REMAIN, source, sides[1])


def split(db: Database, labels: Sequence[str], source: Source) -> str:
    """Take faces out of their group, which is returned. The rest is known by the faces on its sheet."""
    faces = {face for label in labels for face in faces_of(db, label)}
    group, *more = {conclusions.of_face(db, face).group for face in faces}
    if more or not group:
        raise UsageError("These faces are not all in one group. Check their groups with `facetagd faces`.")
    members = [face for face in conclusions.members(db, group) if face not in faces]
    rest = [face for face in conclusions.shown(db, group)[0] if face in members] or members[:1]
    if not rest:
        raise UsageError(f"That is all of {group}. Give only the faces that are someone else.")
    with decisions.batch(db):
        confirmed = (own for face in members if (own := conclusions.of_face(db, face)).state == "confirmed")
        if person := people.read(db).get(next((own.person_id for own in confirmed), None)):
            reject(db, labels, subject_of(person), source)
        set_apart(db, labels, [evidence.portrait(db, face)[0] for face in rest], source)
    return group


def undo(db: Database, number: int | None, source: Source) -> Batch:
    """Take back one batch, or else the latest. Returns what was taken back."""
    with decisions.batch(db):
        batch = history.latest(db) if number is None else history.batch(db, number)
        if not (standing := [decision for decision in batch if decision.in_force]):
            if number is None:
                raise FacetagdError("There is no decision to take back.")
            raise UsageError(f"No decision {number} is in force. See the history.")
        if any(decision.kind == Kind.FORGET for decision in standing):
            raise FacetagdError(
                "That decision was to forget someone, and what is erased cannot be brought back. "
                "To take back an earlier one, give its number from the history."
            )
        _revise(db, Kind.UNDO, standing, source)
    return standing


def redo(db: Database, number: int | None, source: Source) -> Batch:
    """Take back the undo of one batch, or else the last undo. The decisions resume at their old place in the order."""
    with decisions.batch(db):
        batch = history.last_undone(db) if number is None else history.batch(db, number)
        if not (undone := [decision for decision in batch if decision.undone_by]):
            if number is None:
                raise FacetagdError("Nothing is undone.")
            raise UsageError(f"No decision {number} is undone. See the history.")
        _revise(db, Kind.REDO, undone, source)
    return undone


def _revise(db: Database, kind: Kind, batch: Batch, source: Source) -> None:
    renames = any(own.kind == Kind.RENAME or (own.kind, kind) == (Kind.MERGE, Kind.UNDO) for own in batch)
    before = read_label_state(db).people if renames else set()
    merged = {person.id: set(person.ids) for person in people.read(db)}
    for decision in batch:
        decisions.revise(db, kind, decision.id, source)
    person_decisions.check_names_are_free(db, {own: merged.get(own, {own}) for own in before})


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
