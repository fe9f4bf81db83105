"""Each face's group and name, and the faces on each contact sheet."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from facetagd.domain.face import FaceState
from facetagd.domain.geometry import Box
from facetagd.store import notes, retagging
from facetagd.store.database import Database

COLUMNS = "group_id, state, person, score, doubt, written, repeats, hindrance, person_id"


class Conclusion(NamedTuple):
    group: str | None = None
    state: str = FaceState.UNKNOWN
    person: str | None = None
    score: float | None = None
    doubt: str | None = None
    written: bool = False
    repeats: int | None = None
    blocking_reason: str | None = None
    person_id: str | None = None  # `person` is their name

    @property
    def tag(self) -> tuple[str, str | None] | None:
        return (self.state, self.person) if self.written else None


class Group(NamedTuple):
    id: str
    person: str | None
    photos: int
    faces: list[int]


def read(db: Database, faces: list[int]) -> list[Conclusion | None]:
    """For each of these faces, which are in ascending order."""
    found: list[Conclusion | None] = [None] * len(faces)
    words: dict[str | None, Any] = {}  # one copy of each, for a million faces
    position = 0
    cursor = db.execute(f"SELECT face_id, {COLUMNS} FROM conclusions ORDER BY face_id")
    for face, group, state, person, *rest, blocking_reason, person_id in cursor:
        while position < len(faces) and faces[position] < face:
            position += 1
        if position < len(faces) and faces[position] == face:
            shared = [words.setdefault(word, word) for word in (group, state, person, blocking_reason, person_id)]
            found[position] = Conclusion._make((*shared[:3], *rest, *shared[3:]))
    return found


def update(db: Database, changed: dict[int, Conclusion]) -> None:
    """Photos whose written names change are marked for tagging, in the same transaction."""
    sql = """SELECT picture_id, CASE WHEN written THEN state END, CASE WHEN written THEN person END, person_id
    FROM faces LEFT JOIN conclusions ON face_id = id WHERE id = ?"""
    with db.transaction():
        pictures, reassigned, rows = set(), [], []
        for face, new in changed.items():
            if old := db.execute(sql, (face,)).fetchone():
                rows.append((face, *new))
                if (old[1], old[2]) != (new.tag or (None, None)):
                    pictures.add(old[0])
                if old[3] and old[3] != new.person_id:
                    reassigned.append((face, old[3]))
        retagging.retag_pictures(db, pictures)
        db.executemany("INSERT OR IGNORE INTO reassigned VALUES (?, ?)", reassigned)
        db.executemany("INSERT OR REPLACE INTO conclusions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def last_listed_as(db: Database, face: int) -> str | None:
    """The id of the person whom a face was taken for when a command last listed it, if that has changed since."""
    person: str | None = db.value("SELECT person_id FROM reassigned WHERE face_id = ?", face)
    return person


def note_named(db: Database, faces: Iterable[int], person_id: str) -> None:
    """The owner knows whom these faces are taken for, having just said so."""
    db.executemany("INSERT OR REPLACE INTO reassigned VALUES (?, ?)", [(face, person_id) for face in faces])


def note_listed(db: Database, labels: Iterable[str] | None = None) -> None:
    """The owner has been shown whom these faces or groups are taken for, or all of them."""
    if not db.value("SELECT 1 FROM reassigned"):
        return
    db.execute(
        """DELETE FROM reassigned WHERE ?1 IS NULL OR EXISTS
            (SELECT 1 FROM faces JOIN conclusions ON id = conclusions.face_id
            WHERE id = reassigned.face_id AND (label IN (SELECT value FROM json_each(?1))
            OR group_id IN (SELECT value FROM json_each(?1))))""",
        (None if labels is None else json.dumps(list(labels)),),
    )


def in_picture(db: Database, picture: int, namespace: str) -> dict[int, tuple[Box, Conclusion]]:
    rows = db.execute(
        f"""SELECT id, x, y, w, h, {COLUMNS} FROM faces JOIN conclusions ON face_id = id
        WHERE picture_id = ? AND namespace = ? ORDER BY x, y""",
        (picture, namespace),
    )
    return {row[0]: (Box(*row[1:5]), Conclusion(*row[5:])) for row in rows}


def of_face(db: Database, face: int) -> Conclusion:
    return Conclusion(*db.execute(f"SELECT {COLUMNS} FROM conclusions WHERE face_id = ?", (face,)).fetchone() or ())


def person_of_group(db: Database, group: str) -> str | None:
    sql = "SELECT person FROM conclusions WHERE group_id = ? AND state = 'confirmed' AND doubt IS NULL"
    person: str | None = db.value(sql, group)
    return person


def faces_of(db: Database, person: str) -> list[int]:
    """Those with this name, and the others in their groups that are taken for nobody else."""
    return db.column(
        """SELECT face_id FROM conclusions WHERE (person = ?1 AND state != 'suggested')
        OR (coalesce(person, ?1) = ?1 AND state != 'ignored' AND group_id IN
            (SELECT group_id FROM conclusions WHERE person = ?1 AND state = 'confirmed' AND doubt IS NULL))""",
        person,
    )


def named_faces(db: Database, person: str) -> list[int]:
    return db.column("SELECT face_id FROM conclusions WHERE person = ? AND state IN ('confirmed', 'matched')", person)


def people(db: Database) -> list[str]:
    return db.column(
        """SELECT DISTINCT person FROM conclusions JOIN faces ON id = face_id
        WHERE state IN ('confirmed', 'matched') AND namespace = ?""",
        notes.NAMESPACE.get(db),
    )


def members(db: Database, group: str, but_doubted: bool = False) -> list[int]:
    """The best face first."""
    sql = """SELECT id FROM conclusions JOIN faces ON id = face_id
    WHERE group_id = ? AND NOT (? AND state = 'confirmed' AND doubt IS NOT NULL) ORDER BY quality DESC, id"""
    return db.column(sql, group, but_doubted)


def visible_groups(db: Database) -> list[Group]:
    """The groups that are not ignored, the largest first, with those of their faces that are in the library now."""
    rows = db.execute(
        """SELECT group_id, count(DISTINCT photo_id), json_group_array(DISTINCT coalesce(leader_id, id))
        FROM sightings LEFT JOIN twins ON face_id = id WHERE group_id IS NOT NULL GROUP BY group_id"""
    )
    named, ignored = named_groups(db), ignored_groups(db)
    groups = [Group(key, named.get(key), count, json.loads(faces)) for key, count, faces in rows if key not in ignored]
    return sorted(groups, key=lambda group: (-len(group.faces), group.id))


def ignored_groups(db: Database) -> set[str]:
    """The groups with no name in which at least half of the faces are ignored.

    Only faces in the library count, and each only once, however many copies of its photo there are.
    """
    mostly_ignored = db.column(
        """SELECT group_id FROM conclusions
        WHERE group_id IN (SELECT group_id FROM conclusions WHERE state = 'ignored')
        AND EXISTS (SELECT 1 FROM sightings WHERE id = conclusions.face_id)
        AND face_id NOT IN (SELECT face_id FROM twins)
        GROUP BY group_id HAVING avg(state = 'ignored') >= 0.5"""
    )
    return {group for group in mostly_ignored if not person_of_group(db, group)}


def groups_of(db: Database, faces: Iterable[int]) -> set[str]:
    sql = "SELECT group_id FROM conclusions WHERE face_id IN (SELECT value FROM json_each(?))"
    return set(db.column(sql, json.dumps(list(faces))))


def named_groups(db: Database) -> dict[str, str]:
    """A group may owe its name to a reference photo, which is no part of the library."""
    rows = db.execute("SELECT group_id, person FROM conclusions WHERE state = 'confirmed' AND doubt IS NULL")
    return dict(rows.fetchall())


def suggestions(db: Database) -> dict[str, str]:
    """By group: whom most of its suggested faces are taken for."""
    rows = db.execute(
        """SELECT group_id, person FROM conclusions WHERE state = 'suggested' AND doubt IS NULL AND group_id IS NOT NULL
        GROUP BY group_id, person ORDER BY count(*)"""
    )
    return dict(rows.fetchall())


def set_proposals(db: Database, proposals: Iterable[tuple[str, str, float]]) -> None:
    db.execute("DELETE FROM proposals")
    db.executemany("INSERT INTO proposals VALUES (?, ?, ?)", proposals)


def proposals(db: Database) -> list[tuple[str, str, float]]:
    """The likeliest first."""
    return db.execute("SELECT * FROM proposals ORDER BY affinity DESC").fetchall()


def is_group_id_taken(db: Database, group: str) -> bool:
    return bool(members(db, group) or shown(db, group)[0])


def shown(db: Database, group: str) -> tuple[list[int], int]:
    """The faces on a group's sheet, and its size when they were chosen."""
    rows = db.execute("SELECT face_id, group_size FROM shown WHERE group_id = ? ORDER BY rowid", (group,)).fetchall()
    return [row[0] for row in rows], rows[0][1] if rows else 0


def set_shown(db: Database, group: str, faces: Iterable[int], group_size: int) -> None:
    with db.transaction():
        db.execute("DELETE FROM shown WHERE group_id = ?", (group,))
        db.executemany("INSERT INTO shown VALUES (?, ?, ?)", [(group, face, group_size) for face in faces])
