"""Entries of our record in a file that the ledger does not know. They wait here to become decisions."""

import json
from typing import Any

from facetagd.store.database import Database


def add(db: Database, face: int, entry: tuple[Any, ...]) -> None:
    """Queue an entry of a file's record, with the face that it is about."""
    db.execute("INSERT INTO recorded VALUES (?, ?)", (face, json.dumps(entry)))


def any_waiting(db: Database) -> bool:
    return bool(db.value("SELECT 1 FROM recorded"))


def take(db: Database) -> list[tuple[int, list[Any]]]:
    """Empty the queue, and return each distinct face and entry in the order in which they came."""
    rows = db.execute("SELECT DISTINCT face_id, entry FROM recorded ORDER BY rowid").fetchall()
    if rows:
        db.execute("DELETE FROM recorded")
    return [(face, json.loads(entry)) for face, entry in rows]
