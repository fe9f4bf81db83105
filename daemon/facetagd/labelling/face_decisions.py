"""What the owner can say about faces and groups. Commands and the page both call these.

`labels` are the ids of faces and groups, as the owner sees them.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from facetagd.config.schema import Config
from facetagd.domain import ids
from facetagd.domain.decision import Kind, Source
from facetagd.domain.face import FaceState
from facetagd.domain.person import Subject
from facetagd.errors import UsageError
from facetagd.labelling import identities
from facetagd.labelling.identities import read_label_state, subject_of
from facetagd.labelling.lookup import check_ids, checked_name, faces_of, faces_shown, taken_for
from facetagd.store import conclusions, decisions, evidence, people
from facetagd.store.database import Database


@contextmanager
def one_action(db: Database, labels: Sequence[str]) -> Iterator[None]:
    """Make several decisions about these ids one action, which is undone as a whole. Unknown ids are refused first."""
    with decisions.batch(db):
        check_ids(db, labels)
        yield


def name(db: Database, config: Config, labels: Sequence[str], text: str, source: Source) -> tuple[str, int]:
    """Confirm faces and groups as whomever a typed name means. Returns that person's name, and how many faces."""
    person = identities.typed(db, config, checked_name(db, text))
    return person.name, confirm(db, labels, person, source)


def accept_guesses(db: Database, labels: Sequence[str], source: Source) -> dict[str, list[str]]:
    """Confirm each face or group as the person whom it is taken for. Returns the ids by name."""
    return _answer_guesses(db, labels, source, confirm)


def reject_guesses(db: Database, labels: Sequence[str], source: Source) -> dict[str, list[str]]:
    """Reject each face or group as the person whom it is taken for. Returns the ids by name."""
    return _answer_guesses(db, labels, source, reject)


def _answer_guesses(
    db: Database,
    labels: Sequence[str],
    source: Source,
    answer: Callable[[Database, Sequence[str], Subject, Source], object],
) -> dict[str, list[str]]:
    by_person = defaultdict(list)
    for label in labels:
        by_person[subject_of(taken_for(db, label))].append(label)
    with decisions.batch(db):
        for person, their_labels in by_person.items():
            answer(db, their_labels, person, source)
    return {person.name: their_labels for person, their_labels in by_person.items()}


def confirm(db: Database, labels: Sequence[str], person: Subject, source: Source) -> int:
    """Confirm faces and groups as a person, and return the number of faces.

    Of a group, only the faces that the owner was shown are confirmed, less any already rejected.
    """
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
    """Record that these faces, and all faces of these groups, are not this person."""
    decisions.decide(db, Kind.REJECT, source, [face for label in labels for face in faces_of(db, label)], person)


def ignore(db: Database, labels: Sequence[str], source: Source) -> int:
    """Ignore faces and groups, and return the number of faces.

    A whole group, or a face in none, is a stranger, who is ignored in new photos too.
    """
    _check_unnamed(db, labels)
    groups = {face: conclusions.of_face(db, face).group for label in labels for face in faces_of(db, label)}
    whole = {group for group in set(groups.values()) if not group or groups.keys() >= {*faces_of(db, group)}}
    strangers = {face for face, group in groups.items() if group in whole}
    strangers |= {face for label in labels if label.startswith(ids.GROUP) for face in faces_of(db, label)}
    with decisions.batch(db):
        for kind, faces in ((Kind.STRANGER, strangers), (Kind.IGNORE, groups.keys() - strangers)):
            if faces:
                decisions.decide(db, kind, source, sorted(faces))
    return len(groups)


def _check_unnamed(db: Database, labels: Sequence[str]) -> None:
    """Refuse to ignore a person's group. A group may have joined a person's since the owner saw it."""
    for label in labels:
        if person := conclusions.person_of_group(db, label):
            raise UsageError(f"{label} is a group of {person}. Ignore single faces, or use `facetagd forget`.")


def set_apart(db: Database, some: Sequence[str], others: Sequence[str], source: Source) -> None:
    """Record that `some` faces and the `others` must never be in one group again."""
    sides = [[face for label in labels for face in faces_of(db, label)] for labels in (some, others)]
    with decisions.batch(db):
        decisions.decide(db, Kind.SPLIT, source, sides[0])
        decisions.decide(db, Kind.REMAIN, source, sides[1])


def split(db: Database, labels: Sequence[str], source: Source) -> str:
    """Take faces out of their group, and return its id. The faces on its sheet stand for the part that remains."""
    faces = {face for label in labels for face in faces_of(db, label)}
    group, *more = {conclusions.of_face(db, face).group for face in faces}
    if more or not group:
        raise UsageError("These faces are not all in one group. Check their groups with `facetagd faces`.")
    members = [face for face in conclusions.members(db, group) if face not in faces]
    rest = [face for face in conclusions.shown(db, group)[0] if face in members] or members[:1]
    if not rest:
        raise UsageError(f"That is all of {group}. Give only the faces that are someone else.")
    with decisions.batch(db):
        remaining = (conclusions.of_face(db, face) for face in members)
        confirmed_as = (conclusion.person_id for conclusion in remaining if conclusion.state == FaceState.CONFIRMED)
        if person := people.read(db).get(next(confirmed_as, None)):
            reject(db, labels, subject_of(person), source)
        set_apart(db, labels, [label for face in rest if (label := evidence.label_of(db, face))], source)
    return group
