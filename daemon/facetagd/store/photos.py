"""The folders and the files in them.

A `directory` is a path within a folder, as bytes that end in a slash, and is empty for the folder itself. The column
`heard` holds the tags that were last imported from a photo, as a JSON list of [carrier, claim, name]. The table
`departed` keeps those of photos that were moved or deleted.
"""

import json
import os
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from facetagd.fs.files import Stamp
from facetagd.store import leftovers, notes
from facetagd.store.database import Database

BACKLOG, NEW, REFERENCE = 0, 1, 2  # priorities
Sidecars = tuple[tuple[str, Stamp], ...]

SELECT = """SELECT photos.id, path, directory, name, size, mtime_ns, ctime_ns, sidecars, owns_stem, has_record,
priority, record_in_photo, access FROM photos CROSS JOIN folders ON folders.id = folder_id"""


class Role(StrEnum):
    """What a folder is for."""

    LIBRARY = "library"
    PEOPLE = "people"  # reference photos, which are never written to


class PhotoStatus(StrEnum):
    PENDING = "pending"
    DONE = "done"
    FAILED = "failed"  # its content is bad, so it is read again only once it changes
    UNREADABLE = "unreadable"  # it could not be opened, and is tried again at each rescan


class Folder(NamedTuple):
    id: int
    path: Path
    role: Role  # a plain string when read from the database, so compare with ==
    offline: str | None  # why it is offline, if it is


class Photo(NamedTuple):
    """A photo file and its sidecars, as they were when last listed or written."""

    id: int
    path: Path
    stamp: Stamp
    sidecars: Sidecars
    owns_stem: bool
    has_record: bool
    priority: int
    record_in_photo: bool = False
    access: str | None = None


def path_of(folder: bytes, directory: bytes, name: bytes) -> str:
    """Join the three stored parts of a photo's path."""
    return os.fsdecode(folder.rstrip(b"/") + b"/" + directory + name)


def encode_sidecars(sidecars: Sidecars) -> str:
    return json.dumps(sidecars) if sidecars else "[]"


def folders(db: Database) -> list[Folder]:
    rows = db.execute("SELECT id, path, role, offline FROM folders ORDER BY id")
    return [Folder(number, Path(os.fsdecode(path)), role, offline) for number, path, role, offline in rows]


def set_folders(db: Database, roles: Mapping[Path, str]) -> None:
    """Make these the known folders. One that is no longer listed loses its photos, but not its faces or decisions."""
    with db.transaction():
        for folder in (folder for folder in folders(db) if roles.get(folder.path) != folder.role):
            for row in db.execute(f"{SELECT} WHERE folder_id = ? AND has_record", (folder.id,)).fetchall():
                _depart(db, from_row(row), is_gone=False)
            db.execute("DELETE FROM folders WHERE id = ?", (folder.id,))
        rows = [(os.fsencode(path), role) for path, role in roles.items()]
        db.executemany("INSERT OR IGNORE INTO folders (path, role) VALUES (?, ?)", rows)


def samples(db: Database, folder: Folder) -> list[tuple[str, int]]:
    """A few photos' paths within the folder, with their sizes."""
    rows = db.execute(
        "SELECT directory, name, size FROM photos WHERE folder_id = ? ORDER BY random() LIMIT 9", (folder.id,)
    )
    return [(os.fsdecode(directory + name), size) for directory, name, size in rows]


def move_folder(db: Database, folder: Folder, path: Path) -> None:
    """Point a folder at a new path. Any files that stay at the old path count as a backup.

    The files at the new path are copies, whose ctimes say nothing of what we read.
    """
    notes.MOVED_FROM.set(db, sorted({*notes.MOVED_FROM.get(db), str(folder.path)} - {str(path)}))
    db.execute("UPDATE photos SET ctime_ns = 0 WHERE folder_id = ?", (folder.id,))
    db.execute("DELETE FROM listings WHERE folder_id = ?", (folder.id,))
    db.execute("UPDATE folders SET path = ? WHERE id = ?", (os.fsencode(path), folder.id))


def set_offline(db: Database, folder: Folder, reason: str | None) -> None:
    """Record why a folder is offline, or with None, that it is online."""
    db.execute("UPDATE folders SET offline = ?1 WHERE id = ?2 AND offline IS NOT ?1", (reason, folder.id))


def identity(db: Database, folder: Folder) -> str | None:
    """The folder's device and inode at its last scan. They change if a disk is mounted or unmounted there."""
    stored: str | None = db.value("SELECT identity FROM folders WHERE id = ?", folder.id)
    return stored


def set_identity(db: Database, folder: Folder, identity: str) -> None:
    db.execute("UPDATE folders SET identity = ?1 WHERE id = ?2 AND identity IS NOT ?1", (identity, folder.id))


def is_seen_elsewhere(db: Database, photo: Photo) -> bool:
    """Whether a folder of the library that is online has this photo's picture."""
    sql = """SELECT 1 FROM photos AS own JOIN photos AS other USING (picture_id)
    JOIN folders ON folders.id = other.folder_id WHERE own.id = ? AND offline IS NULL AND role = 'library'"""
    return bool(db.value(sql, photo.id))


def in_directory(db: Database, folder: Folder, directory: bytes) -> dict[bytes, tuple[int, int, int, str, bool, str]]:
    """The known photos of a directory, by file name: size, mtime, ctime, sidecars, owns_stem and status."""
    rows = db.execute(
        """SELECT name, size, mtime_ns, ctime_ns, sidecars, owns_stem, status FROM photos
        WHERE folder_id = ? AND directory = ?""",
        (folder.id, directory),
    )
    return {row[0]: row[1:] for row in rows}


def directories_under(db: Database, folder: Folder, directory: bytes) -> list[bytes]:
    """This directory and all below it, as far as they have known photos."""
    return db.column(
        "SELECT DISTINCT directory FROM photos WHERE folder_id = ? AND directory >= ? AND directory < ?",
        folder.id,
        directory,
        directory[:-1] + b"0" if directory else b"\xff" * 256,  # "0" follows "/"
    )


def count(db: Database, folder: Folder) -> int:
    return int(db.value("SELECT count(*) FROM photos WHERE folder_id = ?", folder.id))


def set_ctimes(db: Database, rows: Iterable[tuple[int, str, int, bytes, bytes]]) -> None:
    """Store new ctimes without queueing the photos. Each row has the ctime, sidecars, folder, directory and name."""
    with db.transaction():
        sql = "UPDATE photos SET ctime_ns = ?, sidecars = ? WHERE (folder_id, directory, name) = (?, ?, ?)"
        db.executemany(sql, rows)


def remove(db: Database, folder: Folder, gone: Iterable[tuple[bytes, bytes]]) -> None:
    """Drop photos that are no longer listed, given by directory and name. Their tags are kept in case they moved."""
    with db.transaction():
        for key in ((folder.id, *place) for place in gone):
            photo = from_row(db.execute(f"{SELECT} WHERE folder_id = ? AND directory = ? AND name = ?", key).fetchone())
            if folder.role == Role.LIBRARY:
                _depart(db, photo, is_gone=not os.path.lexists(photo.path))
            db.execute("DELETE FROM photos WHERE id = ?", (photo.id,))


def note_departure(db: Database, photo: Photo) -> None:
    """Keep a photo's imported tags when its picture leaves this path, in case it turns up elsewhere."""
    db.execute("INSERT OR REPLACE INTO departed SELECT picture_id, name, heard FROM photos WHERE id = ?", (photo.id,))


def _depart(db: Database, photo: Photo, is_gone: bool) -> None:
    """Keep what is needed of a photo that is no longer listed: it may turn up elsewhere, and its files may stay."""
    picture = db.value(
        "SELECT fingerprint FROM photos JOIN pictures ON pictures.id = picture_id WHERE photos.id = ?", photo.id
    )
    if picture is None:
        return
    note_departure(db, photo)
    if is_gone or photo.has_record:
        for name, _ in photo.sidecars:
            leftovers.add_expected(db, photo.path.with_name(name), picture, photo.path if is_gone else None)
    if photo.record_in_photo and not is_gone:
        leftovers.add_expected(db, photo.path, picture)


def same_shot(db: Database, photo: Photo) -> list[tuple[str, int]]:
    """The name and picture of the other photos beside this one that have its stem and its time of capture."""
    stem = os.fsencode(photo.path.stem)
    rows = db.execute(
        """SELECT other.name, other.picture_id FROM photos AS own
        JOIN photos AS other ON (other.folder_id, other.directory) = (own.folder_id, own.directory)
        WHERE own.id = ? AND other.name > ? AND other.name < ?
        AND other.picture_id != own.picture_id AND other.camera_time = own.camera_time""",
        (photo.id, stem + b".", stem + b"/"),  # "/" follows "."
    )
    return [(os.fsdecode(name), picture) for name, picture in rows]


def departed_namesakes(db: Database, photo: Photo) -> list[str]:
    """The fingerprints of moved or deleted photos that had this one's file name."""
    sql = "SELECT fingerprint FROM departed JOIN pictures ON id = picture_id WHERE name = ? ORDER BY id DESC LIMIT 20"
    return db.column(sql, os.fsencode(photo.path.name))


def decided_with_similar_name(db: Database, photo: Photo) -> list[str]:
    """The decided pictures of photos beside this one whose stem its name starts with, as in IMG_1-edited.jpg."""
    stems = {os.fsencode(photo.path.name[: found.start()]) for found in re.finditer(r"[\W_]", photo.path.name)}
    sql = """SELECT fingerprint FROM photos AS own
    JOIN photos AS other ON (other.folder_id, other.directory) = (own.folder_id, own.directory)
    JOIN pictures ON pictures.id = other.picture_id WHERE own.id = ? AND other.name > ? AND other.name < ?
    AND EXISTS (SELECT 1 FROM marks WHERE marks.fingerprint = pictures.fingerprint) LIMIT 5"""
    return [picture for stem in sorted(stems) for picture in db.column(sql, photo.id, stem + b".", stem + b"/")]


def readable(db: Database) -> Iterator[Photo]:
    """The library's photos whose files the tag stage keeps, or will."""
    return map(from_row, db.execute(f"{SELECT} WHERE role = 'library' AND status IN ('done', 'pending')"))


def files_in(db: Database, directory: Path) -> set[str]:
    """The names of the readable photos in a directory of the library, and of their sidecars."""
    file_names: set[str] = set()
    for folder in folders(db):
        if folder.role != Role.LIBRARY or folder.offline or not directory.is_relative_to(folder.path):
            continue
        inner = b"" if directory == folder.path else os.fsencode(directory.relative_to(folder.path)) + b"/"
        for name, (*_, sidecars, _, status) in in_directory(db, folder, inner).items():
            if status in (PhotoStatus.DONE, PhotoStatus.PENDING):
                file_names |= {os.fsdecode(name), *(sidecar for sidecar, _ in decode_sidecars(sidecars))}
    return file_names


def in_folder(db: Database, folder: Folder) -> list[Photo]:
    return [from_row(row) for row in db.execute(f"{SELECT} WHERE folder_id = ?", (folder.id,))]


def of_picture(db: Database, fingerprint: str) -> list[Photo]:
    """The photos in the library that show this picture, or an edit of it."""
    rows = db.execute(
        f"""{SELECT} WHERE role = 'library' AND status = 'done' AND picture_id IN
        (SELECT id FROM pictures WHERE fingerprint = ?1 UNION SELECT picture_id FROM edits WHERE earlier = ?1)""",
        (fingerprint,),
    )
    return [from_row(row) for row in rows]


def showing(db: Database, face: int) -> Photo | None:
    """A photo with this face, from a folder that is online if there is one."""
    row = db.execute(
        f"""{SELECT} WHERE picture_id = (SELECT picture_id FROM faces WHERE id = ?) AND status != 'failed'
        ORDER BY offline IS NOT NULL, role""",
        (face,),
    ).fetchone()
    return from_row(row) if row else None


def at(db: Database, path: Path) -> sqlite3.Row | None:
    """All that is recorded of the photo at a path, and of its folder. people_dir may lie within another folder."""
    for folder in (folder for folder in folders(db) if folder.path in path.parents):
        directory, slash, name = os.fsencode(path.relative_to(folder.path)).rpartition(b"/")
        row: sqlite3.Row | None = db.execute(
            """SELECT photos.*, role, offline FROM photos JOIN folders ON folders.id = folder_id
            WHERE (folder_id, directory, name) = (?, ?, ?)""",
            (folder.id, directory + slash, name),
        ).fetchone()
        if row:
            return row
    return None


def is_current(db: Database, photo: Photo) -> bool:
    """Whether the database still has this photo with the same path, stamp and sidecars."""
    row = db.execute(f"{SELECT} WHERE photos.id = ?", (photo.id,)).fetchone()
    return bool(row) and from_row(row)[:4] == photo[:4]


def set_description(db: Database, photo: Photo, description: bytes) -> None:
    db.execute("UPDATE photos SET description = ? WHERE id = ?", (description, photo.id))


def camera_time(db: Database, photo: Photo) -> float | None:
    taken: float | None = db.value("SELECT camera_time FROM photos WHERE id = ?", photo.id)
    return taken


def set_files(db: Database, photo: Photo) -> None:
    """Record a photo's files after our own write, so that the next scan does not take it for a change."""
    db.execute(
        """UPDATE photos SET (size, mtime_ns, ctime_ns, sidecars, has_record, record_in_photo, access)
        = (?, ?, ?, ?, ?, ?, ?) WHERE id = ?""",
        (
            *photo.stamp,
            encode_sidecars(photo.sidecars),
            photo.has_record,
            photo.record_in_photo,
            photo.access,
            photo.id,
        ),
    )


def decode_sidecars(text: str) -> Sidecars:
    return tuple((name, Stamp(*stamp)) for name, stamp in json.loads(text))


def from_row(row: sqlite3.Row) -> Photo:
    """Make a Photo from a row of `SELECT`."""
    number, folder, directory, name, size, mtime_ns, ctime_ns, sidecars, *rest = row
    path = Path(path_of(folder, directory, name))
    return Photo(number, path, Stamp(size, mtime_ns, ctime_ns), decode_sidecars(sidecars), *rest)
