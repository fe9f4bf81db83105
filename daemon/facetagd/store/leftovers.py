"""Files that may carry our record, and are not those of a photo that we can read.

Such are a sidecar that was left behind, a sync program's copy of one, and the files of a photo that is damaged,
excluded, or in a folder that has left the config.
"""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from facetagd.fs.files import Stamp
from facetagd.store.database import Database


class Leftover(NamedTuple):
    """A file that may carry our record. `picture` is the fingerprint that it is about, if that is known."""

    path: Path
    photo: Path | None  # whose sidecar it was, if that photo has gone
    picture: str | None
    stamp: Stamp | None  # when it was last read


def add(db: Database, paths: Iterable[Path]) -> None:
    """Queue these files to be checked for our record."""
    sql = "INSERT INTO leftovers (path) VALUES (?) ON CONFLICT DO UPDATE SET due = 1"
    db.executemany(sql, ((os.fsencode(path),) for path in paths))


def add_if_changed(db: Database, path: Path, stamp: Stamp | None) -> None:
    """Queue a file to be checked, unless it is unchanged since it was last read."""
    sql = "INSERT INTO leftovers (path) VALUES (?) ON CONFLICT DO UPDATE SET due = 1 WHERE stamp IS NOT ?"
    db.execute(sql, (os.fsencode(path), json.dumps(stamp)))


def add_expected(db: Database, path: Path, picture: str, photo: Path | None = None) -> None:
    """Queue a file of a photo that we no longer list, with its picture. Give `photo` only if the photo is gone."""
    sql = "INSERT OR REPLACE INTO leftovers (path, photo, fingerprint) VALUES (?, ?, ?)"
    db.execute(sql, (os.fsencode(path), photo and os.fsencode(photo), picture))


def due(db: Database, limit: int) -> list[Leftover]:
    """Up to `limit` of the files that wait to be checked."""
    rows = db.execute("SELECT path, photo, fingerprint, stamp FROM leftovers WHERE due LIMIT ?", (limit,))
    waiting = []
    for path, photo, picture, stamp in rows:
        photo_path = photo and Path(os.fsdecode(photo))
        last_read = stamp and Stamp(*json.loads(stamp))
        waiting.append(Leftover(Path(os.fsdecode(path)), photo_path, picture, last_read))
    return waiting


def set_read(db: Database, leftover: Leftover) -> None:
    """Store a file's picture and stamp after reading it. It stays in the queue until `set_checked`."""
    row = leftover.picture, json.dumps(leftover.stamp), os.fsencode(leftover.path)
    db.execute("UPDATE leftovers SET fingerprint = ?, stamp = ? WHERE path = ?", row)


def set_checked(db: Database, leftover: Leftover, outdated: str | None = None) -> None:
    """Take a file out of the queue. `outdated` is the reason, if it could not be brought up to date."""
    db.execute(
        "UPDATE leftovers SET (photo, fingerprint, stamp, due, outdated) = (?, ?, ?, 0, ?) WHERE path = ?",
        (
            leftover.photo and os.fsencode(leftover.photo),
            leftover.picture,
            leftover.stamp and json.dumps(leftover.stamp),
            outdated,
            os.fsencode(leftover.path),
        ),
    )


def drop(db: Database, path: Path) -> None:
    db.execute("DELETE FROM leftovers WHERE path = ?", (os.fsencode(path),))


def recheck(db: Database, all_with_a_record: bool) -> None:
    """Queue again the files that could not be finished, or with `all_with_a_record`, all that are known to be ours."""
    where = (
        "fingerprint IS NOT NULL OR outdated IS NOT NULL" if all_with_a_record else "coalesce(outdated, photo) NOT NULL"
    )
    db.execute(f"UPDATE leftovers SET due = 1 WHERE {where}")


def outdated(db: Database) -> list[tuple[str, str]]:
    """The path of each leftover file that may still say what was taken back, with the reason."""
    rows = db.execute("SELECT path, outdated FROM leftovers WHERE outdated IS NOT NULL ORDER BY path")
    return [(os.fsdecode(path), reason) for path, reason in rows]
