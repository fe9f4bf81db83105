"""Giving ids to the people in decisions from facetagd 0.2.0 and earlier, which knew people only by name."""

import hashlib
import sqlite3
from typing import Any

from facetagd.domain import names
from facetagd.domain.decision import BY_HAND, CLAIMING, Kind

Entry = dict[str, Any]


def upgrade(db: sqlite3.Connection) -> None:
    """Copy the old decisions into the new table with ids for their people, and put those ids in the other tables."""
    old = [dict(row) for row in db.execute("SELECT * FROM decisions_by_name ORDER BY id")]
    ids = convert(old)
    columns = (
        "id",
        "time",
        "kind",
        "source",
        "claim",
        "person",
        "new_name",
        "undoes",
        "batch",
        "person_id",
        "target_id",
    )
    db.executemany(
        f"INSERT INTO decisions ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})",
        ([decision.get(column) for column in columns] for decision in old),
    )
    db.execute("DROP TABLE decisions_by_name")
    for table, column in (("carried", "person"), ("conclusions", "person_id")):
        for (name,) in db.execute(f"SELECT DISTINCT person FROM {table} WHERE person IS NOT NULL").fetchall():
            db.execute(f"UPDATE {table} SET {column} = ? WHERE person = ?", (ids.get(names.key(name), name), name))


def convert(decisions: list[Entry]) -> dict[str, str]:
    """Rewrite the decisions in place, by the rules under which they were made. Returns the id of each name."""
    by_id, undone = {decision["id"]: decision for decision in decisions}, {d.get("undoes") for d in decisions}
    ids: dict[str, str] = {}  # by the key of a name or a former name
    freed: set[str] = set()
    for decision in decisions:
        kind, source, in_force = decision["kind"], decision["source"], decision["id"] not in undone
        if source in CLAIMING:
            _convert_claim(decision, by_id)
        if not (key := names.key(decision.get("person") or "")):
            continue
        if key in freed and kind == Kind.CONFIRM and source in BY_HAND and in_force:
            freed.remove(key)
            del ids[key]
        person = decision["person_id"] = ids.setdefault(key, _id_from(decision))
        new_key = names.key(decision.get("new_name") or "")
        if kind == Kind.RENAME and ids.get(new_key, person) != person and new_key not in freed:
            decision.update(kind=Kind.MERGE, target_id=ids[new_key])
        if new_key and in_force:
            kept = decision.get("target_id", person)
            ids.update({old: kept for old, own in ids.items() if own == person} | {new_key: kept})
            freed = (freed | {key}) - {new_key}
        if kind == Kind.FORGET:
            ids = {old: own for old, own in ids.items() if own != person}
            freed &= ids.keys()
    return ids


def _convert_claim(decision: Entry, by_id: dict[int, Entry]) -> None:
    """Bring a source's decision to today's form: its claim no longer ends in a name, and its undo is a suspend."""
    if decision["kind"] == Kind.UNDO and decision["undoes"] in by_id:
        decision["kind"] = Kind.SUSPEND
    elif claim := decision.get("claim"):
        words = claim.split(" ")
        decision["claim"] = " ".join(words[:2]) if words[0] in ("group", "not", "ignore") else words[0]


def _id_from(decision: Entry) -> str:
    """A person's id, made from their first decision, so that the database and any backup of its journal agree."""
    return "p" + hashlib.sha256(f"{decision['id']} {decision['time']:.3f}".encode()).hexdigest()[:12]
