"""The plain-text journal of decisions and writes: one JSON object a line.

An entry is synced here first, and reaches the database only by being read back. So catching up after a
crash and filling a new database are the same code as any ordinary write.
"""

import base64
import json
import os
import time
from collections.abc import Callable
from typing import Any

from facetagd import files
from facetagd.errors import FacetagdError
from facetagd.store.database import Database

FILE = "journal.jsonl"
Entry = dict[str, Any]


def append(db: Database, *entries: Entry) -> None:
    if not entries:
        return
    text = "".join(json.dumps({"time": round(time.time(), 3)} | entry, ensure_ascii=False) + "\n" for entry in entries)
    with db.transaction():
        end = catch_up(db)
        with open(os.open(db.folder / FILE, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            file.truncate(end)  # a line that a crash cut short was never acted on
            file.seek(end)
            file.write(text.encode(errors="backslashreplace"))  # which is how JSON spells a byte that is not UTF-8
            file.flush()
            os.fsync(file.fileno())
        if not end:
            files.sync_folder(db.folder)
        catch_up(db)


def catch_up(db: Database) -> int:
    """Returns where the last whole line ends."""
    path = db.folder / FILE
    with db.transaction():
        position: int = db.note("journal_read", 0)
        size = path.stat().st_size if path.exists() else 0
        if size < position:
            raise FacetagdError(f"{path} is missing or shorter than it was. Restore the state folder from a backup.")
        if size == position:
            return position
        with path.open("rb") as file:
            file.seek(position)
            for line in file:
                if line.endswith(b"\n"):
                    _apply(db, line, position)
                    position += len(line)
        db.set_note("journal_read", position)
    return position


def _apply(db: Database, line: bytes, position: int) -> None:
    try:
        entry = json.loads(line)
        APPLY[entry["entry"]](db, entry)
    except (ValueError, KeyError, TypeError) as error:
        raise FacetagdError(
            f"{db.folder / FILE} is damaged at byte {position}. Restore the state folder from a backup."
        ) from error


def _decision(db: Database, entry: Entry) -> None:
    fields = [entry.get(name) for name in ("id", "time", "kind", "source", "claim", "person", "undoes")]
    db.execute("INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?)", fields)
    _marks(db, entry)


def _marks(db: Database, entry: Entry) -> None:
    rows = [(entry["id"], mark["picture"], *mark["box"]) for mark in entry.get("marks", [])]
    db.executemany("INSERT INTO marks VALUES (?, ?, ?, ?, ?, ?)", rows)
    db.count_up("decided")


def _write(db: Database, entry: Entry) -> None:
    db.execute(
        """INSERT INTO writes (time, photo, fingerprint, path, names, sha256_before, sha256_after, packet_before)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
        (
            entry["time"],
            os.fsencode(entry["photo"]),
            entry["picture"],
            os.fsencode(entry["path"]),
            json.dumps(entry["names"]),
            entry["before"],
            entry["after"],
            entry["packet"] and base64.b64decode(entry["packet"]),
        ),
    )


APPLY: dict[str, Callable[[Database, Entry], None]] = {"decision": _decision, "marks": _marks, "write": _write}
