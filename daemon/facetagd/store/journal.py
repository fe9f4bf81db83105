"""The plain-text journal of decisions and writes: one JSON object a line.

All that one transaction appends is one line, which is synced before the database commits. So a crash keeps all of
an action or none of it, and the database can always be filled from the journal.
"""

import itertools
import json
import logging
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import xxhash

from facetagd.errors import FacetagdError, UsageError
from facetagd.fs import files
from facetagd.store import backup, entries, notes, notices
from facetagd.store.database import Database
from facetagd.store.entries import Entry
from facetagd.store.notices import Topic

log = logging.getLogger(__name__)

FILE = "journal.jsonl"
TAIL = 4096  # bytes before the end of what was read, by which the journal is known again


def append(db: Database, entry: Entry) -> None:
    """Apply an entry to the database, and queue it for the line that is written when the transaction commits."""
    with db.transaction():
        catch_up(db)
        entry = {"time": round(time.time(), 3)} | entry
        entries.apply(db, entry)
        db.unjournalled.append(entry)


def catch_up(db: Database) -> None:
    """Bring into the database what the journal has and it lacks. Within one transaction, that is done once."""
    with db.transaction():
        if db.before_commit:
            return
        db.before_commit = partial(_flush, db)
        path, position = db.folder / FILE, notes.JOURNAL_READ.get(db)
        size = path.stat().st_size if path.exists() else 0
        if position and _tail(path, position) == notes.JOURNAL_TAIL.get(db):
            if size > position:
                _replay(db, path, position)
        elif size or position:  # it was lost, cut short, or replaced by a backup
            if size and (count := _merge_from(db, path)) and position:
                log.info("%s is a backup. %s decisions were brought back from it.", path, f"{count:,}")
            write_anew(db)


def restore(db: Database, path: Path) -> int:
    """Add the decisions and writes of a backed-up journal to ours. Returns how many decisions were new."""
    try:
        with path.open("rb") as file:
            is_journal = b'"entry":' in file.read(2**20)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Give the backup of {FILE}.") from None
    if not is_journal:
        raise UsageError(f"{path} is no journal of facetagd's. Give the backup of {FILE}, from the state folder.")
    with db.transaction():
        catch_up(db)
        count = _merge_from(db, path)
        write_anew(db)
    return count


def _merge_from(db: Database, path: Path) -> int:
    """Merge the journal at `path` into the database, and return how many decisions were new."""
    notices.replace(db, Topic.JOURNAL, [])
    return backup.merge(db, (entry for _, line_entries in _read(db, path, 0) for entry in line_entries))


def write_anew(db: Database) -> None:
    """Replace the journal with what the database holds."""
    path, lines = db.folder / FILE, map(_line, itertools.chain(entries.decisions_in(db), entries.writes_in(db)))
    db.unjournalled = []
    _note_position(db, files.replace(path, b"".join(lines), files.stamp(path), like=None).size)


def _flush(db: Database) -> None:
    """Write the open transaction's entries to the journal as one line, and sync it."""
    if not (pending := db.unjournalled):
        return
    line = _line(pending[0] if len(pending) == 1 else {"entry": "action", "entries": pending})
    end = notes.JOURNAL_READ.get(db)
    with open(os.open(db.folder / FILE, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
        file.truncate(end)  # a line that a crash cut short was never acted on
        file.seek(end)
        file.write(line)
        file.flush()
        os.fsync(file.fileno())
    if not end:
        files.sync_folder(db.folder)
    _note_position(db, end + len(line))


def _replay(db: Database, path: Path, position: int) -> None:
    """Apply the lines after `position`. A crash left them, or they are the rest of a newer backup of this journal."""
    for end, line_entries in _read(db, path, position):
        try:
            for entry in line_entries:
                entries.apply(db, entry)
        except (ValueError, KeyError, TypeError, sqlite3.IntegrityError):
            _report_damage(db, path, position)
        position = end
    _note_position(db, position)


def _read(db: Database, path: Path, position: int) -> Iterator[tuple[int, list[Entry]]]:
    """Yield the end offset and the entries of each whole line. A damaged line is reported, and costs no other."""
    with path.open("rb") as file:
        file.seek(position)
        for line in itertools.takewhile(lambda line: line.endswith(b"\n"), file):
            try:
                line_entries = list(_entries_in(json.loads(line), path)) if line.strip() else []
            except (ValueError, KeyError, TypeError):
                _report_damage(db, path, position)
                line_entries = []
            position += len(line)
            yield position, line_entries


def _entries_in(line: Entry, path: Path) -> Iterable[Entry]:
    """The checked entries of one line. Raises FacetagdError if a newer release wrote it."""
    for entry in line["entries"] if line["entry"] == "action" else [line]:
        if entry["entry"] not in entries.APPLY or entry.get("format", 0) > entries.FORMAT:
            raise FacetagdError(f"{path} is from a newer facetagd. Upgrade facetagd.")
        entries.check(entry)
        yield entry


def _report_damage(db: Database, path: Path, position: int) -> None:
    notice = f"{path} is damaged at byte {position}, so a decision may be missing. Check your people."
    notices.replace(db, Topic.JOURNAL, [notice])


def _line(entry: Entry) -> bytes:
    # A backslash escape is how JSON spells a byte of a file name that is not UTF-8.
    return json.dumps(entry, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def _note_position(db: Database, position: int) -> None:
    """Remember how far the database has followed the journal, and what the journal had just before that point."""
    notes.JOURNAL_READ.set(db, position)
    notes.JOURNAL_TAIL.set(db, _tail(db.folder / FILE, position))


def _tail(path: Path, position: int) -> str:
    """A hash of the bytes before `position`, which shows whether the journal was replaced."""
    data = b""
    with suppress(FileNotFoundError), path.open("rb") as file:
        data = os.pread(file.fileno(), min(TAIL, position), max(position - TAIL, 0))
    return xxhash.xxh3_64_hexdigest(data)
