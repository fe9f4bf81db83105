"""Questions to the index about many photos at once."""

import json
import os
import sqlite3
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from facetagd.store import notes, photos
from facetagd.store.database import Database

NAMED = "state IN ('confirmed', 'matched')"
ANY_NAME = "state IN ('confirmed', 'matched', 'suggested')"
PHOTOS = """photos CROSS JOIN folders ON folders.id = folder_id AND role = 'library' AND status != 'failed'
CROSS JOIN pictures ON pictures.id = photos.picture_id"""
BLOCK = 20_000  # vectors


class Scope(NamedTuple):
    """A part of the library. With either time, photos that have no date are outside it."""

    start: float | None = None
    end: float | None = None  # the first moment after it
    folders: tuple[Path, ...] = ()


class Hit(NamedTuple):
    """A photo that a search found."""

    path: str
    picture: int
    taken: float | None
    sidecars: str  # as stored


def pictures_of(db: Database, person: str, suggested: bool) -> set[int]:
    """The ids of the pictures in which this person is confirmed or matched, or with `suggested`, also suggested."""
    sql = f"""SELECT picture_id FROM conclusions CROSS JOIN faces ON id = face_id
    WHERE person = ? AND {ANY_NAME if suggested else NAMED} AND namespace = ?"""
    return set(db.column(sql, person, notes.NAMESPACE.get(db)))


def pictures_of_group(db: Database, group: str) -> set[int]:
    return set(db.column("SELECT picture_id FROM conclusions JOIN faces ON id = face_id WHERE group_id = ?", group))


def analysed(db: Database, scope: Scope, faceless: bool = False) -> set[int]:
    """The ids of the analysed pictures in the scope, or with `faceless`, of only those that have no face."""
    where, values = _where(db, scope)
    if faceless:
        where += " AND NOT EXISTS (SELECT 1 FROM faces WHERE faces.picture_id = pictures.id AND namespace = :namespace)"
    sql = f"""SELECT json_group_array(pictures.id) FROM {PHOTOS}
    CROSS JOIN analyses ON analyses.picture_id = pictures.id AND namespace = :namespace
    WHERE {where}"""
    return set(json.loads(db.execute(sql, values).fetchone()[0]))


def hits(db: Database, pictures: Collection[int], scope: Scope) -> list[Hit]:
    """Every photo in the scope that shows one of these pictures, by path."""
    where, values = _where(db, scope)
    rows = _plain(db).execute(
        f"""SELECT folders.path, directory, name, pictures.id, taken, sidecars
        FROM json_each(:pictures) AS wanted CROSS JOIN {PHOTOS} WHERE photos.picture_id = wanted.value AND {where}""",
        values | {"pictures": json.dumps(sorted(pictures))},
    )
    return sorted(Hit(photos.path_of(*row[:3]), *row[3:]) for row in rows)


def names_in(db: Database, pictures: Collection[int], suggested: bool) -> dict[int, list[str]]:
    """The names in each of these pictures, by picture id. With `suggested`, suggestions count too."""
    rows = _plain(db).execute(
        f"""SELECT picture_id, person FROM json_each(?) AS wanted CROSS JOIN faces ON picture_id = wanted.value
        CROSS JOIN conclusions ON face_id = faces.id WHERE namespace = ? AND {ANY_NAME if suggested else NAMED}""",
        (json.dumps(sorted(pictures)), notes.NAMESPACE.get(db)),
    )
    by_picture: dict[int, list[str]] = {}
    for picture, person in rows:
        by_picture.setdefault(picture, []).append(person)
    return by_picture


def vector_blocks(db: Database) -> Iterator[list[tuple[int, int, bytes]]]:
    """The id, picture and vector of every face under the pack in use, a block of rows at a time."""
    rows = _plain(db).execute(
        "SELECT id, picture_id, vector FROM faces NOT INDEXED CROSS JOIN vectors ON face_id = id WHERE namespace = ?",
        (notes.NAMESPACE.get(db),),
    )
    return iter(lambda: rows.fetchmany(BLOCK), [])


def appearances(db: Database, suggested: bool) -> sqlite3.Cursor:
    """Each face's id, picture, shot and quality, and then its name and its group, where they count."""
    return _plain(db).execute(
        f"""SELECT id, picture_id, coalesce(leader_id, repeats, id), quality,
            CASE WHEN {ANY_NAME if suggested else NAMED} THEN person END,
            CASE WHEN state != 'ignored' THEN group_id END
        FROM faces NOT INDEXED LEFT JOIN conclusions ON conclusions.face_id = id LEFT JOIN twins ON twins.face_id = id
        WHERE namespace = ?""",
        (notes.NAMESPACE.get(db),),
    )


def _plain(db: Database) -> sqlite3.Cursor:
    """A cursor that gives tuples, which are quicker to make than rows."""
    cursor = db.cursor()
    cursor.row_factory = None
    return cursor


def _where(db: Database, scope: Scope) -> tuple[str, dict[str, object]]:
    """The SQL condition that limits photos to a scope, and its named parameters."""
    values: dict[str, object] = {"namespace": notes.NAMESPACE.get(db), "start": scope.start, "end": scope.end}
    places = ["0"] if scope.folders else ["1"]
    for folder, wanted in ((folder, wanted) for folder in photos.folders(db) for wanted in scope.folders):
        if folder.path.is_relative_to(wanted):
            places.append(f"folder_id = {folder.id}")
        elif wanted.is_relative_to(folder.path):
            values[key := f"within{len(places)}"] = os.fsencode(wanted.relative_to(folder.path)) + b"/"
            places.append(f"folder_id = {folder.id} AND substr(directory, 1, length(:{key})) = :{key}")
    dates = "(:start IS NULL OR taken >= :start) AND (:end IS NULL OR taken < :end)"
    return f"({' OR '.join(places)}) AND {dates}", values
