"""How `scan` asks whichever process runs the engine for a full pass, and learns that it is done."""

from facetagd.store import notes
from facetagd.store.database import Database


def add(db: Database) -> int:
    """Ask for a pass, and return the request's number."""
    return notes.SCANS_ASKED.increment(db)


def latest_open(db: Database) -> int | None:
    """The number of the latest request, or None if it has been served."""
    asked = notes.SCANS_ASKED.get(db)
    return None if is_served(db, asked) else asked


def close(db: Database, request: int) -> None:
    """Mark a request, and all before it, as served."""
    notes.SCANS_DONE.set(db, request)


def is_served(db: Database, request: int) -> bool:
    return notes.SCANS_DONE.get(db) >= request
