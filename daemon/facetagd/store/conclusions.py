"""What recognition concluded: each face's group and name, and the faces on each contact sheet."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from facetagd.domain.face import FaceState
from facetagd.domain.geometry import Box
from facetagd.store import notes, retagging
from facetagd.store.database import Database

COLUMNS = "group_id, state, person, score, doubt, written, repeats, hindrance, person_id"


class Conclusion(NamedTuple):
    """What recognition concluded about one face."""

    group: str | None = None
    state: str = FaceState.UNKNOWN
    person: str | None = None
    score: float | None = None
    doubt: str | None = None  # why it waits for review
    written: bool = False  # whether its name belongs in the files
    repeats: int | None = None
    blocking_reason: str | None = None  # a BlockingReason, stored in the column `hindrance`
    person_id: str | None = None  # `person` is their name

    @property
    def tag(self) -> tuple[str, str | None] | None:
        """The state and the name that the files should have for this face, or None if nothing is written."""
        return (self.state, self.person) if self.written else None


class Group(NamedTuple):
    id: str
    person: str | None
    photos: int
    faces: list[int]


def read(db: Database, faces: list[int]) -> list[Conclusion | None]:
    """The stored conclusion of each face, or None where there is none. `faces` must be in ascending order."""
    by_position: list[Conclusion | None] = [None] * len(faces)
    words: dict[str | None, Any] = {}  # one copy of each, for a million faces
    position = 0
    cursor = db.execute(f"SELECT face_id, {COLUMNS} FROM conclusions ORDER BY face_id")
    for face, group, state, person, *rest, blocking_reason, person_id in cursor:
        while position < len(faces) and faces[position] < face:
            position += 1
        if position < len(faces) and faces[position] == face:
            shared = [words.setdefault(word, word) for word in (group, state, person, blocking_reason, person_id)]
            by_position[position] = Conclusion._make((*shared[:3], *rest, *shared[3:]))
    return by_position


def update(db: Database, changed: dict[int, Conclusion]) -> None:
    """Store changed conclusions, and in the same transaction mark the photos whose written names change."""
    sql = """SELECT picture_id, CASE WHEN written THEN state END, CASE WHEN written THEN person END, person_id
    FROM faces LEFT JOIN conclusions ON face_id = id WHERE id = ?"""
    with db.transaction():
        pictures, reassigned, rows = set(), [], []
        for face, new in changed.items():
            if old := db.execute(sql, (face,)).fetchone():
                picture, written_state, written_name, old_person_id = old
                rows.append((face, *new))
                if (written_state, written_name) != (new.tag or (None, None)):
                    pictures.add(picture)
                if old_person_id and old_person_id != new.person_id:
                    reassigned.append((face, old_person_id))
        retagging.retag_pictures(db, pictures)
        db.executemany("INSERT OR IGNORE INTO reassigned VALUES (?, ?)", reassigned)
        db.executemany("INSERT OR REPLACE INTO conclusions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def last_listed_as(db: Database, face: int) -> str | None:
    """The id of the person whom a face was taken for when a command last listed it, if that has changed since."""
    person: str | None = db.value("SELECT person_id FROM reassigned WHERE face_id = ?", face)
    return person


def note_named(db: Database, faces: Iterable[int], person_id: str) -> None:
    """Record that the owner has just named these faces, so that `last_listed_as` gives this person."""
    db.executemany("INSERT OR REPLACE INTO reassigned VALUES (?, ?)", [(face, person_id) for face in faces])


def note_listed(db: Database, labels: Iterable[str] | None = None) -> None:
    """Record that the owner has been shown whom these faces or groups are taken for. None means all of them."""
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
    """The box and the conclusion of each face in a picture, by face id, from left to right."""
    rows = db.execute(
        f"""SELECT id, x, y, w, h, {COLUMNS} FROM faces JOIN conclusions ON face_id = id
        WHERE picture_id = ? AND namespace = ? ORDER BY x, y""",
        (picture, namespace),
    )
    return {row[0]: (Box(*row[1:5]), Conclusion(*row[5:])) for row in rows}


def of_face(db: Database, face: int) -> Conclusion:
    """A face's conclusion, which is "unknown" if none has been drawn yet."""
    return Conclusion(*db.execute(f"SELECT {COLUMNS} FROM conclusions WHERE face_id = ?", (face,)).fetchone() or ())


def person_of_group(db: Database, group: str) -> str | None:
    """The name that a group has from a confirmed face that is not in doubt, if it has one."""
    sql = "SELECT person FROM conclusions WHERE group_id = ? AND state = 'confirmed' AND doubt IS NULL"
    person: str | None = db.value(sql, group)
    return person


def faces_of(db: Database, person: str) -> list[int]:
    """The faces that have this name, and the others in their groups that are taken for nobody else."""
    return db.column(
        """SELECT face_id FROM conclusions WHERE (person = ?1 AND state != 'suggested')
        OR (coalesce(person, ?1) = ?1 AND state != 'ignored' AND group_id IN
            (SELECT group_id FROM conclusions WHERE person = ?1 AND state = 'confirmed' AND doubt IS NULL))""",
        person,
    )


def named_faces(db: Database, person: str) -> list[int]:
    """The faces that are confirmed or matched as the person with this name."""
    return db.column("SELECT face_id FROM conclusions WHERE person = ? AND state IN ('confirmed', 'matched')", person)


def people(db: Database) -> list[str]:
    """The names of all who have a confirmed or matched face under the pack in use."""
    return db.column(
        """SELECT DISTINCT person FROM conclusions JOIN faces ON id = face_id
        WHERE state IN ('confirmed', 'matched') AND namespace = ?""",
        notes.NAMESPACE.get(db),
    )


def members(db: Database, group: str, but_doubted: bool = False) -> list[int]:
    """A group's faces, the best first. `but_doubted` leaves out confirmed faces that are in doubt."""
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
    """Each named group's person. A group may owe its name to a reference photo, which is no part of the library."""
    rows = db.execute("SELECT group_id, person FROM conclusions WHERE state = 'confirmed' AND doubt IS NULL")
    return dict(rows.fetchall())


def suggestions(db: Database) -> dict[str, str]:
    """For each group that has suggested faces, the name that is suggested for most of them."""
    rows = db.execute(
        """SELECT group_id, person FROM conclusions WHERE state = 'suggested' AND doubt IS NULL AND group_id IS NOT NULL
        GROUP BY group_id, person ORDER BY count(*)"""
    )
    return dict(rows.fetchall())


def set_proposals(db: Database, proposals: Iterable[tuple[str, str, float]]) -> None:
    """Replace the proposed merges, each of which is two group ids and their affinity."""
    db.execute("DELETE FROM proposals")
    db.executemany("INSERT INTO proposals VALUES (?, ?, ?)", proposals)


def proposals(db: Database) -> list[tuple[str, str, float]]:
    """The proposed merges, the likeliest first. Each is two group ids and their affinity."""
    return db.execute("SELECT * FROM proposals ORDER BY affinity DESC").fetchall()


def is_group_id_taken(db: Database, group: str) -> bool:
    """Whether a group has this id now, or a contact sheet was drawn under it."""
    return bool(members(db, group) or shown(db, group)[0])


def shown(db: Database, group: str) -> tuple[list[int], int]:
    """The faces on a group's contact sheet, and the size that the group had when they were chosen."""
    rows = db.execute("SELECT face_id, group_size FROM shown WHERE group_id = ? ORDER BY rowid", (group,)).fetchall()
    return [row[0] for row in rows], rows[0][1] if rows else 0


def set_shown(db: Database, group: str, faces: Iterable[int], group_size: int) -> None:
    with db.transaction():
        db.execute("DELETE FROM shown WHERE group_id = ?", (group,))
        db.executemany("INSERT INTO shown VALUES (?, ?, ?)", [(group, face, group_size) for face in faces])
