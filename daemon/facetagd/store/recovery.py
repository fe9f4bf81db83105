"""Noticing that the database is damaged. A new one fills itself from the journal and the photos."""

import sqlite3
from contextlib import closing
from pathlib import Path

from facetagd.store import database

MARKER = "damaged"
CHECKED_UP_TO = 256 * 2**20  # bytes. In a larger database, damage is noticed when it is met.


def is_damage(error: BaseException) -> bool:
    """Whether an error is SQLite's report of a corrupt database."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def mark(state_dir: Path) -> None:
    """Leave a marker file which says that the database is damaged and must be replaced."""
    (state_dir / MARKER).touch(mode=0o600)


def is_marked(state_dir: Path) -> bool:
    return (state_dir / MARKER).exists()


def is_damaged(state_dir: Path) -> bool:
    """Whether the database is marked as damaged, is corrupt on opening, or is small and fails a quick check."""
    if not database.exists(state_dir):
        return is_marked(state_dir)
    try:
        with closing(database.connect(state_dir)) as db:  # which refuses a newer release's
            is_small = (state_dir / database.FILE).stat().st_size <= CHECKED_UP_TO
            return is_marked(state_dir) or (is_small and db.value("PRAGMA quick_check(1)") != "ok")
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            return True
        raise


def discard(state_dir: Path) -> None:
    """Delete the database and the marker. No other process may be working on them.

    The old file is not kept, since `forget` could not reach into it.
    """
    for name in (f"{database.FILE}-wal", f"{database.FILE}-shm", database.FILE, MARKER):
        (state_dir / name).unlink(missing_ok=True)
