"""Pictures and the faces in them, under each model namespace.

A picture is the image that one or more photo files show, and is known by its fingerprint. The table `twins` holds RAW +
JPEG pairs: each face in the RAW file, with its leader, which is the same face in the JPEG.
"""

import itertools
import json
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from facetagd.domain import ids
from facetagd.domain.face import Face
from facetagd.domain.geometry import SAME_FACE, Box, Frame
from facetagd.store import notes, retagging
from facetagd.store.database import Database

KEPT_UNSEEN = 90 * 24 * 3600
FACES = """SELECT faces.id, picture_id, quality, taken, vector
FROM faces CROSS JOIN pictures ON pictures.id = picture_id CROSS JOIN vectors ON face_id = faces.id"""


class Picture(NamedTuple):
    """The picture that a photo shows."""

    id: int
    fingerprint: str
    frame: Frame
    taken: float | None
    description: bytes | None


def is_analysed(db: Database, fingerprint: str, namespace: str) -> bool:
    sql = "SELECT 1 FROM analyses JOIN pictures ON id = picture_id WHERE fingerprint = ? AND namespace = ?"
    return bool(db.value(sql, fingerprint, namespace))


def lacks_thumbnail(db: Database, fingerprint: str) -> bool:
    """Whether a picture has no thumbnail, and has a face too poor to be recognised in an edit without one."""
    sql = """SELECT 1 FROM pictures JOIN faces ON picture_id = pictures.id
    WHERE fingerprint = ? AND thumbnail IS NULL AND quality = 0"""
    return bool(db.value(sql, fingerprint))


def add_picture(db: Database, fingerprint: str, frame: Frame, thumbnail: bytes | None) -> int:
    """Store a picture, or mark a known one as seen again, and return its id."""
    db.execute(
        """INSERT INTO pictures (fingerprint, width, height, orientation, thumbnail) VALUES (?, ?, ?, ?, ?)
        ON CONFLICT (fingerprint) DO UPDATE
        SET thumbnail = coalesce(thumbnail, excluded.thumbnail), unseen_since = NULL""",
        (fingerprint, *frame, thumbnail),
    )
    return int(db.value("SELECT id FROM pictures WHERE fingerprint = ?", fingerprint))


def update_date(db: Database, picture: int) -> bool:
    """Date a picture by its photos, a correction in a sidecar first. Returns whether its date changed."""
    return bool(
        db.execute(
            """UPDATE pictures SET taken = best FROM
            (SELECT coalesce(min(sidecar_time), min(camera_time)) AS best FROM photos WHERE picture_id = ?1)
            WHERE id = ?1 AND taken IS NOT best""",
            (picture,),
        ).rowcount
    )


def thumbnail_of(db: Database, picture: int) -> bytes | None:
    thumbnail: bytes | None = db.value("SELECT thumbnail FROM pictures WHERE id = ?", picture)
    return thumbnail


def add_edit(db: Database, picture: int, earlier: Picture, heirs: dict[int, int]) -> None:
    """Record that a picture was made from an earlier one, and so from all that that one was made from.

    `heirs` maps each face of the earlier picture to the same face in the new one.
    """
    pairs = [*heirs.items(), *((heir, face) for face, heir in heirs.items())]
    db.executemany("INSERT OR IGNORE INTO same_faces VALUES (?, ?)", pairs)
    rows = [(picture, fingerprint) for fingerprint in (earlier.fingerprint, *edited_from(db, earlier.id))]
    db.executemany("INSERT OR IGNORE INTO edits VALUES (?, ?)", rows)


def in_other_versions(db: Database, faces: list[int]) -> list[int]:
    """The same faces in every earlier or later edit of their pictures."""
    sql = """WITH RECURSIVE same (id) AS
        (SELECT value FROM json_each(?) UNION SELECT other_id FROM same JOIN same_faces ON face_id = id)
    SELECT id FROM same"""
    return sorted(set(db.column(sql, json.dumps(faces))) - set(faces))


def edited_from(db: Database, picture: int) -> frozenset[str]:
    """The fingerprints of all the pictures that this one was made from."""
    return frozenset(db.column("SELECT earlier FROM edits WHERE picture_id = ?", picture))


def fingerprints_of(db: Database, faces: Iterable[int]) -> set[str]:
    """The fingerprints of the pictures that these faces are in."""
    sql = """SELECT fingerprint FROM faces JOIN pictures ON pictures.id = picture_id
    WHERE faces.id IN (SELECT value FROM json_each(?))"""
    return set(db.column(sql, json.dumps(list(faces))))


def add_faces(db: Database, picture: int, fingerprint: str, namespace: str, faces: Iterable[Face]) -> bool:
    """Store a picture's faces and give each a label. Returns False if a copy's faces were stored meanwhile."""
    if not db.execute("INSERT OR IGNORE INTO analyses VALUES (?, ?)", (picture, namespace)).rowcount:
        return False
    notes.PICTURES_ANALYSED.increment(db)
    earlier = db.execute("SELECT label, x, y, w, h FROM faces WHERE picture_id = ?", (picture,)).fetchall()
    for face in faces:
        x, y = face.box.centre
        labels = (ids.for_face(f"{fingerprint} {x:.2f} {y:.2f} {attempt}") for attempt in itertools.count())
        kept = [row[0] for row in earlier if Box(*row[1:]).overlap(face.box) >= SAME_FACE]  # from another pack
        label = next(label for label in itertools.chain(kept, labels) if find_face(db, label, namespace) is None)
        number = db.execute(
            "INSERT INTO faces VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (label, picture, namespace, *face.box, face.landmarks, face.detector_score, face.quality, face.flaws),
        ).lastrowid
        db.execute("INSERT INTO vectors VALUES (?, ?)", (number, face.vector))
        db.execute("INSERT INTO crops VALUES (?, ?)", (number, face.crop))
    return True


def find_face(db: Database, label: str, namespace: str) -> int | None:
    """The row id of the face that the owner knows by this label, if there is one."""
    face: int | None = db.value("SELECT id FROM faces WHERE label = ? AND namespace = ?", label, namespace)
    return face


def picture_of(db: Database, photo: int) -> Picture | None:
    """The picture that the photo with this id showed when it was last read, if it ever was."""
    row = db.execute(
        """SELECT pictures.id, fingerprint, width, height, orientation, taken, description
        FROM photos JOIN pictures ON pictures.id = picture_id WHERE photos.id = ?""",
        (photo,),
    ).fetchone()
    return Picture(row[0], row[1], Frame(*row[2:5]), *row[5:]) if row else None


def find_picture(db: Database, fingerprint: str, namespace: str) -> Picture | None:
    """The picture with this fingerprint, without a description, if it was analysed under the namespace."""
    cursor = db.execute(
        "SELECT id, width, height, orientation, taken FROM pictures WHERE fingerprint = ?", (fingerprint,)
    )
    row = cursor.fetchone() if is_analysed(db, fingerprint, namespace) else None
    return Picture(row[0], fingerprint, Frame(*row[1:4]), row[4], None) if row else None


def faces_in(db: Database, picture: int, namespace: str) -> list[tuple[int, str, Face]]:
    """A picture's faces from left to right, with the id and the label of each."""
    rows = db.execute(
        """SELECT id, label, x, y, w, h, landmarks, detector_score, quality, flaws, vector, jpeg
        FROM faces JOIN vectors ON vectors.face_id = id JOIN crops ON crops.face_id = id
        WHERE picture_id = ? AND namespace = ? ORDER BY x""",
        (picture, namespace),
    )
    return [(row[0], row[1], Face(Box(*row[2:6]), *row[6:])) for row in rows]


def faces_after(db: Database, namespace: str, last: int) -> sqlite3.Cursor:
    """The faces with an id above `last`, in order, as rows of id, picture, quality, time taken and vector."""
    return db.execute(f"{FACES} WHERE faces.id > ? AND namespace = ? ORDER BY faces.id", (last, namespace))


def faces_among(db: Database, faces: Iterable[int]) -> sqlite3.Cursor:
    """These faces in order of id, as rows of id, picture, quality, time taken and vector."""
    sql = f"{FACES} WHERE faces.id IN (SELECT value FROM json_each(?)) ORDER BY faces.id"
    return db.execute(sql, (json.dumps(list(faces)),))


def vector_of(db: Database, face: int) -> bytes:
    return bytes(db.value("SELECT vector FROM vectors WHERE face_id = ?", face))


def vectors_in(db: Database, picture: int, namespace: str) -> dict[int, bytes]:
    """The vector of each face in a picture, by face id."""
    rows = db.execute(
        "SELECT id, vector FROM faces JOIN vectors ON face_id = id WHERE picture_id = ? AND namespace = ?",
        (picture, namespace),
    )
    return dict(rows.fetchall())


def boxes_in(db: Database, picture: int, namespace: str) -> dict[int, Box]:
    """The box of each face in a picture, by face id."""
    rows = db.execute("SELECT id, x, y, w, h FROM faces WHERE picture_id = ? AND namespace = ?", (picture, namespace))
    return {row[0]: Box(*row[1:]) for row in rows}


def raw_pairs(db: Database) -> dict[int, int]:
    """Map the RAW file's face in each RAW + JPEG pair to the same face in the JPEG, under the pack in use."""
    sql = "SELECT face_id, leader_id FROM twins JOIN faces ON id = face_id WHERE namespace = ?"
    return dict(db.execute(sql, (notes.NAMESPACE.get(db),)).fetchall())


def raw_pairs_in(db: Database, picture: int) -> dict[int, int]:
    """Like `raw_pairs`, but only the pairs of which one face is in this picture."""
    sql = """SELECT face_id, leader_id FROM twins WHERE face_id IN (SELECT id FROM faces WHERE picture_id = ?1)
    OR leader_id IN (SELECT id FROM faces WHERE picture_id = ?1)"""
    return dict(db.execute(sql, (picture,)).fetchall())


def leader_of(db: Database, face: int) -> int:
    """The face that stands for this one: of a RAW + JPEG pair the JPEG's, and otherwise itself."""
    return int(db.value("SELECT leader_id FROM twins WHERE face_id = ?", face) or face)


def add_raw_pair(db: Database, face: int, leader: int) -> None:
    db.execute("INSERT OR REPLACE INTO twins VALUES (?, ?)", (face, leader))


def erase(db: Database, faces: Iterable[int]) -> None:
    """Delete faces, and ask for the compacting that puts them beyond recovery. Their pictures stay analysed."""
    rows = [(face,) for face in faces]
    with db.transaction():
        retagging.retag_pictures(db, {db.value("SELECT picture_id FROM faces WHERE id = ?", *row) for row in rows})
        db.executemany(
            "UPDATE shown SET group_size = 0 WHERE group_id IN (SELECT group_id FROM shown WHERE face_id = ?)", rows
        )
        db.executemany("DELETE FROM faces WHERE id = ?", rows)
        notes.NEEDS_COMPACTING.set(db, True)


def reference_photos(db: Database) -> list[sqlite3.Row]:
    """The photos in people_dir, as rows of directory, name, picture id and fingerprint."""
    return db.execute(
        """SELECT directory, name, picture_id, fingerprint FROM photos JOIN folders ON folders.id = folder_id
        LEFT JOIN pictures ON pictures.id = picture_id WHERE role = 'people' ORDER BY directory, name"""
    ).fetchall()


def place_of(db: Database, face: int) -> tuple[str, Box]:
    """The fingerprint of a face's picture, and the face's box in it."""
    sql = "SELECT fingerprint, x, y, w, h FROM faces JOIN pictures ON pictures.id = picture_id WHERE faces.id = ?"
    fingerprint, *box = db.execute(sql, (face,)).fetchone()
    return fingerprint, Box(*box)


def quality_of(db: Database, face: int) -> tuple[float, list[str]]:
    """A face's quality, and the flaws that lower it."""
    quality, flaws = db.execute("SELECT quality, flaws FROM faces WHERE id = ?", (face,)).fetchone()
    return quality, flaws.split()


def label_of(db: Database, face: int) -> str | None:
    """The id by which the owner knows a face, or None if it was erased."""
    label: str | None = db.value("SELECT label FROM faces WHERE id = ?", face)
    return label


def crop_of(db: Database, face: int) -> bytes:
    return bytes(db.value("SELECT jpeg FROM crops WHERE face_id = ?", face))


def label_time_and_crop(db: Database, face: int) -> tuple[str, float | None, bytes]:
    """A face's label, time taken and crop."""
    row = db.execute(
        """SELECT label, taken, jpeg FROM faces JOIN pictures ON pictures.id = picture_id
        JOIN crops ON face_id = faces.id WHERE faces.id = ?""",
        (face,),
    ).fetchone()
    return row[0], row[1], row[2]


def purge(db: Database, now: float) -> bool:
    """Drop the pictures that no photo has long shown and no decision is about. Returns whether there were any."""
    with db.transaction():
        db.execute(
            """UPDATE pictures SET unseen_since = ? WHERE unseen_since IS NULL
            AND NOT EXISTS (SELECT 1 FROM photos WHERE picture_id = pictures.id)""",
            (now,),
        )
        deleted = db.execute(
            """DELETE FROM pictures WHERE unseen_since < ?
            AND NOT EXISTS (SELECT 1 FROM marks WHERE marks.fingerprint = pictures.fingerprint)""",
            (now - KEPT_UNSEEN,),
        )
        return deleted.rowcount > 0


def count_faces(db: Database, namespace: str) -> int:
    return int(db.value("SELECT count(*) FROM faces WHERE namespace = ?", namespace))


def last_face(db: Database) -> int | None:
    last: int | None = db.value("SELECT max(id) FROM faces")
    return last
