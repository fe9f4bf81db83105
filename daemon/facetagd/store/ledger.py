"""What we wrote to which file, whether that succeeded, and what stood there before."""

import base64
import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from facetagd.store import journal
from facetagd.store.database import Database

MOST_RECORDS = 100  # that are looked at for one picture


class Write(NamedTuple):
    """A write that is about to be made to `path`, which is the photo itself or a sidecar of it."""

    photo: Path
    picture: str
    path: Path
    names: list[str]
    record: dict[str, Any]
    before: bytes | None  # the whole file
    after: bytes | None
    replaced: bytes | None  # the part of `before` that held the XMP
    originals: dict[str, str]  # other programs' texts that it overrules, by hash


class Unfinished(NamedTuple):
    """A write whose outcome was never recorded, as after a crash, with what is needed to work it out."""

    id: int
    path: Path
    before: str | None  # the file's SHA-256
    is_last: bool  # of the writes to that file
    found_next: str | None  # the SHA-256 that the next one found


class Originals(Mapping[str, str]):
    """Other programs' texts that we overruled, by hash."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def __getitem__(self, digest: str) -> str:
        if (text := self._db.value("SELECT text FROM originals WHERE hash = ?", digest)) is None:
            raise KeyError(digest)
        return str(text)

    def __iter__(self) -> Iterator[str]:
        return iter(self._db.column("SELECT hash FROM originals"))

    def __len__(self) -> int:
        return int(self._db.value("SELECT count(*) FROM originals"))

    def __bool__(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM originals"))


def record_intent(db: Database, write: Write) -> None:
    """Record a write before it is made. Trying again what failed last time adds nothing to the journal."""
    before, after = (None if data is None else hashlib.sha256(data).hexdigest() for data in (write.before, write.after))
    retried = db.execute(
        """UPDATE writes SET finished = 0 WHERE id = (SELECT max(id) FROM writes WHERE path = ?)
        AND failed AND (sha256_before, sha256_after) IS (?, ?)""",
        (os.fsencode(write.path), before, after),
    )
    if not retried.rowcount:
        replaced = None if write.replaced is None else base64.b64encode(write.replaced).decode()
        texts = {"photo": str(write.photo), "path": str(write.path), "before": before, "after": after}
        journal.append(db, {"entry": "write", **write._asdict(), **texts, "replaced": replaced})


def finish(db: Database, path: Path, failed: bool) -> None:
    """Record the outcome of the last write to a file."""
    last = "(SELECT max(id) FROM writes WHERE path = ?)"
    with db.transaction():
        if db.value(f"SELECT failed FROM writes WHERE id = {last}", os.fsencode(path)) != failed:
            journal.append(db, {"entry": "outcome", "path": str(path), "failed": failed})
        db.execute(f"UPDATE writes SET finished = 1 WHERE id = {last}", (os.fsencode(path),))


def unfinished(db: Database) -> list[Unfinished]:
    rows = db.execute(
        """SELECT own.id, own.path, own.sha256_before, next.id IS NULL, next.sha256_before FROM writes AS own
        LEFT JOIN writes AS next ON next.id = (SELECT min(id) FROM writes WHERE path = own.path AND id > own.id)
        WHERE NOT own.finished"""
    )
    return [Unfinished(number, Path(os.fsdecode(path)), *rest) for number, path, *rest in rows]


def settle(db: Database, write: Unfinished, failed: bool) -> None:
    """Record the outcome that was worked out for a write afterwards."""
    if write.is_last:
        finish(db, write.path, failed)
    else:
        db.execute("UPDATE writes SET finished = 1, failed = ? WHERE id = ?", (failed, write.id))


def has_written(db: Database, picture: str, photo: Path) -> bool:
    """Whether we ever wrote tags for this picture, wherever it was, or for a photo at this path."""
    sql = "SELECT 1 FROM writes WHERE (fingerprint = ? OR photo = ?) AND NOT failed"
    return bool(db.value(sql, picture, os.fsencode(photo)))


def last_record(db: Database, path: Path) -> dict[str, Any] | None:
    """Our record as we last wrote it to this file, or None if we never did. Failed writes do not count."""
    text = db.value("SELECT record FROM writes WHERE path = ? AND NOT failed ORDER BY id DESC", os.fsencode(path))
    return json.loads(text) if text else None


def last_written(db: Database, path: Path) -> float:
    """The time of our last write to this file that did not fail, or 0 if there is none."""
    return float(db.value("SELECT max(time) FROM writes WHERE path = ? AND NOT failed", os.fsencode(path)) or 0)


def records_of(db: Database, picture: str) -> list[dict[str, Any]]:
    """The distinct records that we wrote for a picture, to any file, the latest first."""
    sql = "SELECT record FROM writes WHERE fingerprint = ? AND NOT failed GROUP BY record ORDER BY max(id) DESC LIMIT ?"
    return [json.loads(text) for text in db.column(sql, picture, MOST_RECORDS)]


def tagged_files(db: Database) -> list[Path]:
    """Every file in which our last write left a record."""
    rows = db.execute(
        "SELECT path, json_extract(record, '$.picture'), max(id) FROM writes WHERE NOT failed GROUP BY path"
    )
    return [Path(os.fsdecode(path)) for path, picture, _ in rows if picture]


def latest_for(db: Database, photo: Path) -> list[tuple[Path, float, list[str], str | None]]:
    """For each file of a photo: the time of our last write, its names, and the SHA-256 that it left."""
    sql = "SELECT path, time, names, sha256_after, max(id) FROM writes WHERE photo = ? AND NOT failed GROUP BY path"
    rows = db.execute(sql, (os.fsencode(photo),))
    return [(Path(os.fsdecode(path)), time, json.loads(names), after) for path, time, names, after, _ in rows]


def replaced_xmp(db: Database, pictures: set[str], path: Path, embedded: bool) -> list[bytes]:
    """The XMP that our writes replaced, for these pictures or at this path. The latest at this path comes first.

    `embedded` chooses between writes to photos and writes to sidecars.
    """
    return db.column(
        """SELECT replaced FROM writes WHERE (fingerprint IN (SELECT value FROM json_each(?1)) OR path = ?2)
        AND (path = photo) = ?3 AND replaced IS NOT NULL ORDER BY path = ?2 DESC, id DESC""",
        json.dumps(list(pictures)),
        os.fsencode(path),
        embedded,
    )


def repeats(db: Database, path: Path, names: list[str], since: float) -> int:
    """How many of the latest writes to a file, in a row, put these same names there."""
    sql = "SELECT names FROM writes WHERE path = ? AND time > ? AND finished AND NOT failed ORDER BY id DESC"
    rows = db.column(sql, os.fsencode(path), since)
    return next((count for count, text in enumerate(rows) if json.loads(text) != names), len(rows))
