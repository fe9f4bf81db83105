"""The faces that each view shows. All of it comes from the database, so no photo's disk is woken."""

import json
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from facetagd.recognition.embedding_table import as_vectors
from facetagd.recognition.sampling import for_sheet
from facetagd.store import decisions, notes
from facetagd.store.database import Database

OF_A_GROUP = 30
CANDIDATES = 600  # of a large group, among which those are chosen
# Whether a face is in a photo of the library now, and speaks for itself
IS_SEEN = """EXISTS (SELECT 1 FROM sightings WHERE sightings.id = chosen.face_id)
AND chosen.face_id NOT IN (SELECT face_id FROM twins)"""
DOUBTFUL_FIRST = "doubt IS NULL, state = 'confirmed', score, face_id"


class Tile(NamedTuple):
    label: str
    state: str
    person: str | None
    score: float | None
    doubt: str | None
    taken: float | None

    @property
    def year(self) -> int | None:
        return None if self.taken is None else datetime.fromtimestamp(self.taken, UTC).year


class Answered(NamedTuple):
    """What the decisions since the last conclusions are about. It is not asked again meanwhile."""

    faces: set[int]
    groups: set[str]

    @classmethod
    def since(cls, db: Database, decision: int) -> "Answered":
        faces = {
            ruling.face for ruling in decisions.rulings(db, notes.NAMESPACE.get(db), after=decision) if ruling.face
        }
        sql = "SELECT group_id FROM conclusions WHERE face_id IN (SELECT value FROM json_each(?))"
        return cls(faces, set(db.column(sql, json.dumps(list(faces)))))


def of_group(db: Database, group: str, count: int = OF_A_GROUP, ignored: bool = False) -> list[Tile]:
    """They span its years and looks, so that someone else who is in it shows."""
    members = db.column(
        "SELECT face_id FROM conclusions WHERE group_id = ? AND (state = 'ignored') = ?", group, ignored
    )
    rows = db.execute(
        f"""SELECT faces.id, quality, taken, vector FROM (SELECT value AS face_id FROM json_each(?)) AS chosen
        CROSS JOIN faces ON faces.id = chosen.face_id CROSS JOIN pictures ON pictures.id = picture_id
        CROSS JOIN vectors USING (face_id) WHERE {IS_SEEN}""",
        (json.dumps(members[:: len(members) // CANDIDATES + 1]),),
    ).fetchall()
    if not rows:
        return []
    ids, quality, taken, blobs = zip(*rows, strict=True)
    vectors = as_vectors(blobs, len(blobs[0]) // 4)
    chosen = for_sheet(vectors, np.array(quality), np.array(taken, float), count, ())
    return _tiles(db, [ids[position] for position in chosen])


def of_person(db: Database, person: str, count: int, skip: int, but: Collection[int]) -> list[Tile]:
    return _page(db, "person = ? AND state != 'suggested'", [person], DOUBTFUL_FIRST, count, skip, but)


def suggested(db: Database, person: str, count: int, skip: int, but: Collection[int]) -> list[Tile]:
    return _page(db, "person = ? AND state = 'suggested'", [person], "score DESC, face_id", count, skip, but)


def alone(db: Database, state: str, count: int, skip: int, but: Collection[int]) -> list[Tile]:
    """In no group. The newest first."""
    return _page(db, "group_id IS NULL AND state = ?", [state], "face_id DESC", count, skip, but)


def known_faces(db: Database, person: str, count: int) -> list[Tile]:
    """To compare with. Reference photos are among them."""
    faces = db.column(
        """SELECT id FROM conclusions CROSS JOIN faces ON id = face_id WHERE person = ? AND state = 'confirmed'
        AND doubt IS NULL AND namespace = ? ORDER BY quality DESC LIMIT ?""",
        *(person, notes.NAMESPACE.get(db), count),
    )
    return _tiles(db, faces)


def _page(
    db: Database, where: str, values: list[str], order: str, count: int, skip: int, but: Collection[int]
) -> list[Tile]:
    # The inner LIMIT keeps SQLite from testing every face before it sorts them.
    sql = f"""SELECT face_id FROM (SELECT face_id FROM conclusions WHERE {where} ORDER BY {order} LIMIT -1) AS chosen
    WHERE face_id NOT IN (SELECT value FROM json_each(?)) AND {IS_SEEN} LIMIT ? OFFSET ?"""
    return _tiles(db, db.column(sql, *values, json.dumps(list(but)), count, skip))


def _tiles(db: Database, faces: Sequence[int]) -> list[Tile]:
    sql = """SELECT label, state, person, score, doubt, taken FROM faces JOIN conclusions ON face_id = faces.id
    JOIN pictures ON pictures.id = picture_id WHERE faces.id = ?"""
    return [Tile(*row) for face in faces for row in db.execute(sql, (face,))]
