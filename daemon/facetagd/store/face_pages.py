"""Faces for the review page, a screenful at a time."""

import json
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from facetagd.domain.face import FaceState
from facetagd.store import notes
from facetagd.store.database import Database

# Whether a face is in a photo of the library now, and is not the RAW half of a RAW + JPEG pair
IS_SEEN = """EXISTS (SELECT 1 FROM sightings WHERE sightings.id = chosen.face_id)
AND chosen.face_id NOT IN (SELECT face_id FROM twins)"""


class Tile(NamedTuple):
    """What the page shows of one face."""

    label: str
    state: FaceState
    person: str | None
    score: float | None
    doubt: str | None
    taken: float | None

    @property
    def year(self) -> int | None:
        return None if self.taken is None else datetime.fromtimestamp(self.taken, UTC).year


class Window(NamedTuple):
    """Which part of a list of faces to return: `size` faces after the first `skip`, not counting those in `without`."""

    size: int
    skip: int
    without: Collection[int]


def of_person(db: Database, person: str, window: Window) -> list[Tile]:
    """A person's confirmed and matched faces, the most doubtful first."""
    order = "doubt IS NULL, state = 'confirmed', score, face_id"
    return _page(db, "person = ? AND state != 'suggested'", person, order, window)


def suggested_as(db: Database, person: str, window: Window) -> list[Tile]:
    """The faces that may be a person, the likeliest first."""
    return _page(db, "person = ? AND state = 'suggested'", person, "score DESC, face_id", window)


def in_no_group(db: Database, state: FaceState, window: Window) -> list[Tile]:
    """The faces with this state that are in no group, the newest first."""
    return _page(db, "group_id IS NULL AND state = ?", state, "face_id DESC", window)


def clearest_confirmed(db: Database, person: str, count: int) -> list[Tile]:
    """A person's best confirmed faces, reference photos included."""
    faces = db.column(
        """SELECT id FROM conclusions CROSS JOIN faces ON id = face_id WHERE person = ? AND state = 'confirmed'
        AND doubt IS NULL AND namespace = ? ORDER BY quality DESC LIMIT ?""",
        person,
        notes.NAMESPACE.get(db),
        count,
    )
    return tiles(db, faces)


def sample_of_group(db: Database, group: str, ignored: bool, most: int) -> list[tuple[int, float, float | None, bytes]]:
    """An even sample of a group's ignored faces, or of its others: the id, quality, time taken and vector of each."""
    sql = "SELECT face_id FROM conclusions WHERE group_id = ? AND (state = 'ignored') = ?"
    members = db.column(sql, group, ignored)
    return db.execute(
        f"""SELECT faces.id, quality, taken, vector FROM (SELECT value AS face_id FROM json_each(?)) AS chosen
        CROSS JOIN faces ON faces.id = chosen.face_id CROSS JOIN pictures ON pictures.id = picture_id
        CROSS JOIN vectors USING (face_id) WHERE {IS_SEEN}""",
        (json.dumps(members[:: len(members) // most + 1]),),
    ).fetchall()


def tiles(db: Database, faces: Iterable[int]) -> list[Tile]:
    """The tile of each of these faces, in the same order. A face with no conclusion is left out."""
    sql = """SELECT label, state, person, score, doubt, taken FROM faces JOIN conclusions ON face_id = faces.id
    JOIN pictures ON pictures.id = picture_id WHERE faces.id = ?"""
    return [Tile(*row) for face in faces for row in db.execute(sql, (face,))]


def _page(db: Database, where: str, value: str, order: str, window: Window) -> list[Tile]:
    # The inner LIMIT keeps SQLite from testing every face before it sorts them.
    sql = f"""SELECT face_id FROM (SELECT face_id FROM conclusions WHERE {where} ORDER BY {order} LIMIT -1) AS chosen
    WHERE face_id NOT IN (SELECT value FROM json_each(?)) AND {IS_SEEN} LIMIT ? OFFSET ?"""
    return tiles(db, db.column(sql, value, json.dumps(list(window.without)), window.size, window.skip))
