"""The log of decisions. It only grows: taking a decision back is a decision.

A decision refers to its faces by marks. A mark is a picture's fingerprint and a box.
"""

import json
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from facetagd.domain.decision import Kind, Ruling, Source
from facetagd.domain.geometry import SAME_FACE, Box
from facetagd.domain.person import Subject
from facetagd.store import entries, evidence, journal
from facetagd.store.database import Database

IN_FORCE = "undone_by IS NULL AND NOT suspended"
FOR_ALL_VERSIONS = (Kind.CONFIRM, Kind.REJECT, Kind.IGNORE, Kind.STRANGER, Kind.WITHDRAW)
CLOCK_SLACK = 3600  # seconds. A decision is dated after the one before it, unless the clock was set back by more.


class Claim(NamedTuple):
    """A decision that a statement in a source made."""

    decision: int
    key: str
    person_id: str | None
    name: str | None
    new_name: str | None
    target_id: str | None
    suspended: bool
    undone_by: str | None


class FaceChange(NamedTuple):
    """A decision about one box in a picture, with the times at which it was made and last changed."""

    box: Box
    made: float
    time: float  # when it was made, or last undone or redone
    kind: Kind
    source: Source
    is_undone: bool


@contextmanager
def batch(db: Database) -> Iterator[None]:
    """Make the block's decisions one action. Other processes see all or none of them, and they are undone together."""
    with db.transaction():
        journal.catch_up(db)
        outer, db.batch = db.batch, db.batch or last_id(db) + 1
        try:
            yield
        finally:
            db.batch = outer


def decide(
    db: Database,
    kind: Kind,
    source: Source,
    faces: Iterable[int] = (),
    person: Subject | None = None,
    claim: str | None = None,
    when: float | None = None,
) -> None:
    """Append a decision about faces to the log. `when` is the time of one that was made earlier.

    The faces are recorded by picture and box, which outlast their rows. What is said of a face holds in every edit
    of its picture too. Otherwise the version from before a crop would go on standing for the wrong person.
    """
    faces = list(faces)
    if kind in FOR_ALL_VERSIONS:
        faces += evidence.in_other_versions(db, faces)
    marks = [_mark(db, face) for face in faces]
    _append(db, kind, source, person, {"claim": claim, "marks": marks, "time": when})


def rename(
    db: Database, person: Subject, new_name: str, source: Source, claim: str | None = None, when: float | None = None
) -> None:
    """Append a rename to the log. `people.rename` also deals with namesakes."""
    _append(db, Kind.RENAME, source, person, {"new_name": new_name, "claim": claim, "time": when})


def merge(
    db: Database, person: Subject, kept: Subject, source: Source, claim: str | None = None, when: float | None = None
) -> None:
    """Append the merge of `person` into `kept` to the log. `people.merge` also deals with namesakes."""
    _append(db, Kind.MERGE, source, person, {"new_name": kept.name, "target_id": kept.id, "claim": claim, "time": when})


def revise(db: Database, kind: Kind, decision: int, source: Source) -> None:
    """Undo, redo, suspend or resume a decision."""
    _append(db, kind, source, None, {"undoes": decision})


def pass_on(db: Database, decision: int, face: int) -> None:
    """Extend a decision to the same face in an edited picture."""
    journal.append(db, {"entry": "marks", "id": decision, "marks": [_mark(db, face)]})


def last_id(db: Database) -> int:
    return int(db.value("SELECT coalesce(max(id), 0) FROM decisions"))


def in_force(db: Database, kind: Kind) -> list[int]:
    """The ids of the decisions of this kind that are neither undone nor suspended."""
    return db.column(f"SELECT id FROM decisions WHERE kind = ? AND {IN_FORCE}", kind)


def last_take_back(db: Database) -> int:
    """The id of the last rename, merge, forget or untag, or undo or redo of a rename or merge. 0 if there is none.

    These are the decisions that change or remove a name everywhere.
    """
    sql = """SELECT max(id) FROM decisions WHERE kind IN ('rename', 'merge', 'forget', 'untag')
    OR (kind IN ('undo', 'redo') AND undoes IN (SELECT id FROM decisions WHERE kind IN ('rename', 'merge')))"""
    return int(db.value(sql) or 0)


def last_retractions(db: Database) -> list[tuple[str, int]]:
    """For each person's id, the last decision that rejected a face as them, or took back a naming of one."""
    return db.execute(
        """SELECT coalesce(undone.person_id, decisions.person_id) AS who, max(decisions.id)
        FROM decisions LEFT JOIN decisions AS undone
            ON undone.id = decisions.undoes AND decisions.kind IN ('undo', 'suspend')
        WHERE (decisions.kind = 'reject' OR undone.kind IN ('confirm', 'inherit')) AND who IS NOT NULL GROUP BY who"""
    ).fetchall()


def faces_reopened_after(db: Database, after: int) -> list[int]:
    """The faces in the pictures of every decision that was taken back, or restored, after this one."""
    return db.column(
        """SELECT faces.id FROM decisions
        CROSS JOIN marks ON decision_id = CASE WHEN kind IN ('withdraw', 'dispute') THEN decisions.id ELSE undoes END
        CROSS JOIN pictures USING (fingerprint) CROSS JOIN faces ON picture_id = pictures.id WHERE decisions.id > ?""",
        after,
    )


def claims(db: Database, source: Source) -> list[Claim]:
    """Every claim that a source has made, the oldest first."""
    rows = db.execute(
        """SELECT id, claim, person_id, person, new_name, target_id, suspended, undone_by FROM decisions
        WHERE source = ? AND claim IS NOT NULL ORDER BY id""",
        (source,),
    )
    return [Claim(*row) for row in rows]


def claims_about(db: Database, picture: str) -> list[str]:
    """What other programs' tags have ever claimed of a picture. Each such claim starts with its fingerprint."""
    sql = "SELECT claim FROM decisions WHERE source = ? AND claim > ? AND claim < ?"
    return db.column(sql, Source.VIEWER, f"{picture} ", f"{picture}!")  # "!" follows the space


def names_given(db: Database, source: Source) -> dict[str, str]:
    """The name that a source last used for each person, by their id."""
    rows = db.execute(
        """SELECT person_id, CASE WHEN claim IS NULL THEN new_name ELSE person END, max(id) FROM decisions
        WHERE source = ? AND person IS NOT NULL AND (kind IN ('rename', 'merge')) = (claim IS NULL)
        AND NOT (kind = 'merge' AND person = new_name)
        GROUP BY person_id""",
        (source,),
    )
    return {person: name for person, name, _ in rows if name}


def rulings(
    db: Database,
    namespace: str,
    pictures: Collection[str] | None = None,
    after: int = 0,
    people: Collection[str] | None = None,
    even_undone: bool = False,
) -> list[Ruling]:
    """What the decisions in force say of faces, oldest first. Each mark falls on the face that overlaps it most.

    `pictures` (fingerprints), `after` (a decision's id) and `people` (ids) narrow the result. Every `untag` that is in
    force is included regardless.
    """
    conditions = ["1" if even_undone else IN_FORCE, "decision_id > :after" if after else "1"]
    tables = "marks CROSS JOIN decisions ON decisions.id = decision_id"
    if pictures is not None:
        conditions.append("fingerprint IN (SELECT value FROM json_each(:pictures))")
    if people is not None:
        conditions.append("person_id IN (SELECT value FROM json_each(:people))")
        tables = "decisions CROSS JOIN marks ON decisions.id = decision_id"
    rows = db.execute(
        f"""SELECT marks.rowid, decisions.id, kind, source, person_id, faces.id,
            marks.x, marks.y, marks.w, marks.h, faces.x, faces.y, faces.w, faces.h
        FROM {tables} CROSS JOIN pictures USING (fingerprint)
        CROSS JOIN faces ON picture_id = pictures.id AND namespace = :namespace WHERE {" AND ".join(conditions)}""",
        {
            "namespace": namespace,
            "after": after,
            "pictures": json.dumps(list(pictures or ())),
            "people": json.dumps(list(people or ())),
        },
    )
    candidates = defaultdict(list)
    for row in rows:
        if (overlap := Box(*row[6:10]).overlap(Box(*row[10:]))) >= SAME_FACE:
            candidates[row[0]].append((overlap, Ruling(*row[1:6])))
    on_faces = [max(overlaps)[1] for overlaps in candidates.values()]
    on_faces += [Ruling(number, Kind.UNTAG, Source.COMMAND, None, None) for number in in_force(db, Kind.UNTAG)]
    return sorted(on_faces, key=lambda ruling: ruling.decision)


def changes_in(db: Database, picture: str) -> list[FaceChange]:
    """Every decision about a box in the picture with this fingerprint, also those that were undone."""
    rows = db.execute(
        """SELECT x, y, w, h, time, coalesce(changed, time), kind, source, undone_by NOT NULL
        FROM marks CROSS JOIN decisions ON id = decision_id WHERE fingerprint = ?""",
        (picture,),
    )
    return [FaceChange(Box(*row[:4]), *row[4:]) for row in rows]


def _append(db: Database, kind: Kind, source: Source, person: Subject | None, fields: entries.Entry) -> None:
    """Give a decision its number, batch and time, and append it to the journal and the database."""
    with batch(db):
        number, now = last_id(db) + 1, time.time()
        previous = db.value("SELECT time FROM decisions WHERE id = ?", number - 1) or 0
        entry = {"entry": "decision", "format": entries.FORMAT, "id": number, "kind": kind, "source": source}
        entry |= {"batch": db.batch if db.batch != number else None} | fields
        just_after_previous = previous + 0.001
        if 0 <= just_after_previous - now < CLOCK_SLACK:
            now = just_after_previous
        entry["time"] = fields.get("time") or round(now, 3)
        if person:
            entry |= {"person": person.name, "person_id": person.id}
        journal.append(db, {key: value for key, value in entry.items() if value is not None})


def _mark(db: Database, face: int) -> entries.Entry:
    fingerprint, box = evidence.place_of(db, face)
    return {"picture": fingerprint, "box": list(box)}
