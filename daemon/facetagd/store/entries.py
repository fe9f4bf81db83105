"""The journal's entries, and the rows that they become."""

import base64
import json
import os
from collections.abc import Callable, Iterator
from types import UnionType
from typing import Any

from facetagd.store import notes
from facetagd.store.database import Database

Entry = dict[str, Any]

FORMAT = 2  # of a decision. One with no format is from facetagd 0.2.0 or earlier, and has no person_id.
DECISION = ("id", "time", "kind", "source", "claim", "person", "new_name", "undoes", "batch", "person_id", "target_id")

NEEDED: dict[str, dict[str, type | UnionType]] = {
    "decision": {"id": int, "time": float | int, "kind": str, "source": str},
    "marks": {"id": int, "marks": list},
    "write": {
        "time": float | int,
        "photo": str,
        "path": str,
        "picture": str,
        "names": list,
        "record": dict,
        "before": str | None,
        "after": str | None,
        "replaced": str | None,
    },
    "outcome": {"path": str, "failed": bool},
}


def apply(db: Database, entry: Entry) -> None:
    """Make the change in the database that a journal entry describes."""
    APPLY[entry["entry"]](db, entry)


def check(entry: Entry) -> None:
    """Raise KeyError, TypeError or ValueError if an entry is malformed, and so could not be applied."""
    for name, kind in NEEDED[entry["entry"]].items():
        if not isinstance(entry[name], kind):
            raise TypeError(name)
    if any(not isinstance(entry.get(name), str | int | float | None) for name in DECISION):
        raise TypeError("decision")
    for mark in entry.get("marks", []):
        if not isinstance(mark["picture"], str) or len([float(side) for side in mark["box"]]) != 4:
            raise ValueError("mark")
    base64.b64decode(entry.get("replaced") or "")


def decisions_in(db: Database) -> Iterator[Entry]:
    """Every decision in the database as a journal entry, the oldest first."""
    for row in db.execute(f"SELECT {', '.join(DECISION)} FROM decisions ORDER BY id").fetchall():
        marks = db.execute("SELECT fingerprint, x, y, w, h FROM marks WHERE decision_id = ?", (row["id"],))
        fields = {name: value for name, value in dict(row).items() if value is not None}
        boxes = [{"picture": picture, "box": box} for picture, *box in marks]
        yield {"entry": "decision", "format": FORMAT, **fields, "marks": boxes}


def writes_in(db: Database) -> Iterator[Entry]:
    """Every write in the ledger as a journal entry, the oldest first."""
    for row in db.execute("SELECT * FROM writes ORDER BY id"):
        yield {
            "entry": "write",
            "time": row["time"],
            "picture": row["fingerprint"],
            "photo": os.fsdecode(row["photo"]),
            "path": os.fsdecode(row["path"]),
            "names": json.loads(row["names"] or "null"),
            "record": json.loads(row["record"] or "null"),
            "originals": json.loads(row["originals"] or "null"),
            "before": row["sha256_before"],
            "after": row["sha256_after"],
            "replaced": row["replaced"] and base64.b64encode(row["replaced"]).decode(),
            "failed": bool(row["failed"]) if row["finished"] else None,
        }


def _decision(db: Database, entry: Entry) -> None:
    sql = f"INSERT INTO decisions ({', '.join(DECISION)}) VALUES ({', '.join('?' * len(DECISION))})"
    db.execute(sql, [entry.get(name) for name in DECISION])
    _marks(db, entry)


def _marks(db: Database, entry: Entry) -> None:
    rows = [(entry["id"], mark["picture"], *mark["box"]) for mark in entry.get("marks", [])]
    db.executemany("INSERT INTO marks VALUES (?, ?, ?, ?, ?, ?)", rows)
    notes.DECISIONS_CHANGED.increment(db)


def _write(db: Database, entry: Entry) -> None:
    originals = entry.get("originals")
    db.execute(
        """INSERT INTO writes (time, photo, fingerprint, path, names, record, sha256_before, sha256_after, replaced,
        originals, finished, failed) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        (
            entry["time"],
            os.fsencode(entry["photo"]),
            entry["picture"],
            os.fsencode(entry["path"]),
            json.dumps(entry["names"]),
            json.dumps(entry["record"]),
            entry["before"],
            entry["after"],
            entry["replaced"] and base64.b64decode(entry["replaced"]),
            json.dumps(originals) if originals else None,
            entry.get("failed") is not None,
            bool(entry.get("failed")),
        ),
    )
    db.executemany("INSERT OR IGNORE INTO originals VALUES (?, ?)", (originals or {}).items())


def _outcome(db: Database, entry: Entry) -> None:
    """Record how the last write to a file ended. Most succeed at once, and need no such entry."""
    db.execute(
        "UPDATE writes SET finished = 1, failed = ? WHERE id = (SELECT max(id) FROM writes WHERE path = ?)",
        (entry["failed"], os.fsencode(entry["path"])),
    )


APPLY: dict[str, Callable[[Database, Entry], None]] = {
    "decision": _decision,
    "marks": _marks,
    "write": _write,
    "outcome": _outcome,
}
