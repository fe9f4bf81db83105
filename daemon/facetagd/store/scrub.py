"""Erasing the names of people who are forgotten, and the hashes of those names, from the database and the journal."""

import json
import re
from collections.abc import Iterable
from typing import Any
from xml.sax.saxutils import escape

from facetagd.domain import names
from facetagd.domain.decision import Kind, Source
from facetagd.domain.person import hash_of
from facetagd.store import decisions, journal, notes, people
from facetagd.store.database import Database

UNCACHED = b""  # as a photo's description: it is read from the photo whenever it is needed


class Traces:
    """The names and hashes of all who are forgotten, as far as we still have them."""

    def __init__(self, db: Database) -> None:
        registry = people.read(db)
        self.ids = json.dumps([person_id for person in registry.forgotten for person_id in person.ids])
        rows = db.execute(
            "SELECT person, new_name FROM decisions WHERE person_id IN (SELECT value FROM json_each(?))", (self.ids,)
        )
        # A name that someone else has, or had, is theirs.
        living = {digest for person in registry for digest in person.hashes}
        self.names = {name for row in rows for name in row if name and hash_of(name) not in living}
        self.hashes = {hash_of(name) for name in self.names}
        words = {form for name in self.names for form in (name, escape(name), names.exact_hash(name))} | self.hashes
        self._pattern = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, words)) or '(?!)'})(?!\w)", re.IGNORECASE)

    def are_in(self, text: str | bytes | None) -> bool:
        """Whether the text has a forgotten name, or a hash of one, as a whole word."""
        if isinstance(text, bytes):  # of XMP, which may be UTF-16
            return any(self.are_in(text.decode(encoding, "replace")) for encoding in ("utf-8", "utf-16", "utf-16-be"))
        return bool(text and self._pattern.search(names.tidy(text)))

    def is_one(self, name_or_hash: str) -> bool:
        """Whether this is exactly the name, or the name hash, of someone who is forgotten."""
        return name_or_hash in self.hashes or names.name_hash(name_or_hash) in self.hashes


def is_due(db: Database) -> bool:
    """Whether someone was forgotten whose traces are not erased yet."""
    return notes.SCRUBBED.get(db) != decisions.in_force(db, Kind.FORGET) and bool(decisions.in_force(db, Kind.FORGET))


def prepare(db: Database) -> None:
    """Before the files are cleaned: mark those that may hold a trace, and drop what would be put back into them."""
    traces = Traces(db)
    with db.transaction():
        known = db.execute("SELECT hash, text FROM originals").fetchall()
        db.executemany("DELETE FROM originals WHERE hash = ?", [(key,) for key, text in known if traces.are_in(text)])
        rows = db.execute("SELECT fingerprint, record FROM writes")
        pictures = {picture for picture, record in rows if traces.are_in(_readable(record))}
        db.execute(
            """UPDATE photos SET retag = max(retag, 1)
            WHERE picture_id IN (SELECT id FROM pictures WHERE fingerprint IN (SELECT value FROM json_each(?)))
            OR (has_record AND folder_id IN (SELECT id FROM folders WHERE offline IS NULL))""",
            (json.dumps(list(pictures)),),
        )


def finish(db: Database) -> None:
    """Erase the traces from the database and the journal, once the files that can be reached are clean.

    Our record in the other files tells what to take out of them later.
    """
    traces = Traces(db)
    with db.transaction():
        journal.catch_up(db)
        done = decisions.in_force(db, Kind.FORGET)
        _scrub_decisions(db, traces)
        _scrub_ledger(db, traces)
        _scrub_photos(db, traces)
        journal.write_anew(db)
        notes.NEEDS_COMPACTING.set(db, True)
        notes.SCRUBBED.set(db, done)


def compact(db: Database) -> None:
    """Vacuum the database if something was erased, since deleted rows linger in its files until then."""
    if notes.NEEDS_COMPACTING.get(db):
        db.execute("VACUUM")
        is_busy = db.value("PRAGMA wal_checkpoint(TRUNCATE)")
        if not is_busy:
            notes.NEEDS_COMPACTING.reset(db)


def _scrub_decisions(db: Database, traces: Traces) -> None:
    db.execute(
        """UPDATE decisions SET person = NULL, new_name = NULL, claim = CASE WHEN source != ? THEN claim END
        WHERE person_id IN (SELECT value FROM json_each(?))""",
        (Source.VIEWER, traces.ids),
    )
    db.execute(
        "UPDATE decisions SET new_name = NULL WHERE target_id IN (SELECT value FROM json_each(?))", (traces.ids,)
    )
    db.execute("UPDATE decisions SET claim = NULL WHERE source = ?", (Source.RECORD,))
    db.execute("UPDATE notes SET value = random() WHERE key = 'people_version'")
    db.execute("DELETE FROM recorded")


def _scrub_ledger(db: Database, traces: Traces) -> None:
    changes = []
    for number, listed, record, replaced, originals in db.execute(
        "SELECT id, names, record, replaced, originals FROM writes"
    ):
        if traces.are_in(f"{_readable(record)} {_readable(originals)}") or traces.are_in(replaced):
            texts = json.loads(originals or "{}")
            kept = {key: text for key, text in texts.items() if not traces.are_in(text)}
            kept_names = [name for name in json.loads(listed) if not traces.is_one(name)]
            clean_record = _scrubbed_record(json.loads(record), traces, dropped=set(texts) - set(kept))
            clean_replaced = None if traces.are_in(replaced) else replaced
            changes.append((json.dumps(kept_names), json.dumps(clean_record), clean_replaced, json.dumps(kept), number))
    db.executemany("UPDATE writes SET (names, record, replaced, originals) = (?, ?, ?, ?) WHERE id = ?", changes)


def _scrubbed_record(record: dict[str, Any], traces: Traces, dropped: set[str]) -> dict[str, Any]:
    """A record without the forgotten names. Its entries keep their boxes, by which a region is known as ours."""

    def without(values: Iterable[Any]) -> list[Any]:
        return [value for value in values if not traces.are_in(str(value)) and not dropped.intersection(value)]

    entries = [
        ["" if traces.is_one(person) else person, box, *(without(v) if isinstance(v, list) else v for v in rest)]
        for person, box, *rest in record["entries"]
    ]
    living = {person for person, *_ in entries if person}
    keywords = [pair for pair in record["keywords"] if any(map(pair[1].endswith, living)) or without([pair])]
    return record | {"entries": entries, "keywords": keywords, "copies": without(record["copies"])}


def _scrub_photos(db: Database, traces: Traces) -> None:
    described = db.execute("SELECT id, description FROM photos WHERE description IS NOT NULL")
    rows = [(UNCACHED, number) for number, description in described if traces.are_in(description.decode())]
    db.executemany("UPDATE photos SET description = ? WHERE id = ?", rows)
    for table in ("photos", "departed"):
        for (text,) in db.execute(f"SELECT DISTINCT heard FROM {table} WHERE heard != '[]'").fetchall():
            if (kept := [tag for tag in json.loads(text) if not traces.is_one(tag[-1])]) != json.loads(text):
                db.execute(f"UPDATE {table} SET heard = ? WHERE heard = ?", (json.dumps(kept), text))
    db.execute("UPDATE photos SET would = 'update' WHERE would IS NOT NULL")
    db.execute("DELETE FROM carried WHERE person IN (SELECT value FROM json_each(?))", (traces.ids,))


def _readable(stored_json: str | None) -> str:
    """Stored JSON with its escapes turned back into characters, so that names can be searched for in it."""
    return json.dumps(json.loads(stored_json or "null"), ensure_ascii=False).replace('\\"', '"').replace("\\\\", "\\")
