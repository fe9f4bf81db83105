"""The photos that wait to be analysed, and how each one ended."""

import json
from collections.abc import Iterable

from facetagd.store import leftovers
from facetagd.store.database import Database
from facetagd.store.photos import BACKLOG, NEW, SELECT, Photo, from_row

PENDING = """FROM photos CROSS JOIN folders ON folders.id = folder_id
WHERE status = 'pending' AND priority >= ? AND offline IS NULL"""


def set_pending(db: Database, rows: Iterable[tuple[int, bytes, bytes, int, int, int, str, bool, float, int]]) -> None:
    """Add or update photos, and queue them to be read.

    Each row has the folder, directory, name, size, mtime, ctime, sidecars, owns_stem, due time and priority.
    """
    with db.transaction():
        db.executemany(
            """INSERT INTO photos
            (folder_id, directory, name, size, mtime_ns, ctime_ns, sidecars, owns_stem, due, priority, status)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'pending')
            ON CONFLICT (folder_id, directory, name) DO UPDATE
            SET (size, mtime_ns, ctime_ns, sidecars, owns_stem, due, priority, status, error)
            = (?4, ?5, ?6, ?7, ?8, ?9, ?10, 'pending', NULL)""",
            rows,
        )


def failed(db: Database) -> list[Photo]:
    return [from_row(row) for row in db.execute(f"{SELECT} WHERE status IN ('failed', 'unreadable')")]


def read_again(db: Database, some: Iterable[Photo]) -> None:
    """Queue these photos to be read again, and clear their errors."""
    db.executemany("UPDATE photos SET status = 'pending', error = NULL WHERE id = ?", [(photo.id,) for photo in some])


def demote_new_if_many(db: Database, most: int) -> None:
    """Move the new photos to the backlog if more than `most` wait. Only a few may go before it."""
    if db.value("SELECT count(*) FROM photos WHERE status = 'pending' AND priority = ?", NEW) > most:
        db.execute("UPDATE photos SET priority = ? WHERE status = 'pending' AND priority = ?", (BACKLOG, NEW))


def next_pending(db: Database, now: float, least_priority: int, limit: int, but: Iterable[int]) -> list[Photo]:
    """The next photos to read, by priority and then the newest first, without the ids in `but`.

    A photo that is due within a minute waits. A due time further ahead means that the clock was set back.
    """
    rows = db.execute(
        f"""{SELECT} WHERE status = 'pending' AND priority >= ?1 AND offline IS NULL AND due NOT BETWEEN ?2 AND ?2 + 60
        AND photos.id NOT IN (SELECT value FROM json_each(?4)) ORDER BY priority DESC, mtime_ns DESC LIMIT ?3""",
        (least_priority, now, limit, json.dumps(list(but))),
    )
    return [from_row(row) for row in rows]


def count_pending(db: Database) -> int:
    """How many photos wait to be read, in the folders that are online."""
    return int(db.value(f"SELECT count(*) {PENDING}", BACKLOG))


def any_pending(db: Database, least_priority: int = BACKLOG) -> bool:
    """Whether a photo of at least this priority waits to be read, in a folder that is online."""
    return bool(db.value(f"SELECT 1 {PENDING} LIMIT 1", least_priority))


def postpone(db: Database, photo: Photo, due: float) -> None:
    """Queue a photo to be read again, but not before the time `due`."""
    db.execute("UPDATE photos SET status = 'pending', due = ? WHERE id = ?", (due, photo.id))


def set_failed(db: Database, photo: Photo, status: str, error: str) -> None:
    """Record why a photo could not be read, and queue its files that may carry our record as leftovers."""
    db.execute("UPDATE photos SET status = ?, error = ? WHERE id = ?", (status, error, photo.id))
    paths = [photo.path.with_name(name) for name, _ in photo.sidecars]
    if photo.record_in_photo:
        paths.append(photo.path)
    leftovers.add(db, paths)


def set_done(
    db: Database, photo: Photo, picture: int, description: bytes | None, times: tuple[float | None, float | None]
) -> None:
    """Record that a photo was read and which picture it shows. It is tagged once its faces are recognised.

    `times` are those of capture, by the camera and by a sidecar.
    """
    db.execute(
        """UPDATE photos SET (status, picture_id, description, camera_time, sidecar_time, retag)
        = ('done', ?, ?, ?, ?, 2) WHERE id = ?""",
        (picture, description, *times, photo.id),
    )
