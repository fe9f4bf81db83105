"""Joining another journal, such as a backup, with what the database holds. No decision of either is lost."""

import heapq
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator

from facetagd.domain.decision import BY_HAND, CLAIMING, Kind, Source
from facetagd.store import entries, notes
from facetagd.store.database import Database
from facetagd.store.entries import Entry
from facetagd.store.migrations import person_ids


def merge(db: Database, journal: Iterable[Entry]) -> int:
    """Add another journal's decisions and writes to the database, and return how many decisions were new."""
    decisions, writes = _sort_out(journal)
    with db.transaction():
        _merge_writes(db, writes)
        own = list(entries.decisions_in(db))
        merged, count = _merge_decisions(decisions, own)
        if merged != own:
            for table in ("decisions", "marks", "people"):
                db.execute(f"DELETE FROM {table}")
            for decision in merged:
                entries.apply(db, decision)
            _start_over(db)
    return count


def _sort_out(journal: Iterable[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Split a journal into its decisions, each with all its marks, and its writes, each with its outcome."""
    decisions: dict[int, Entry] = {}
    writes: list[Entry] = []
    last_write: dict[str, Entry] = {}
    for entry in journal:
        if entry["entry"] == "decision":
            decisions[entry["id"]] = entry | {"marks": entry.get("marks", [])}
        elif entry["entry"] == "marks" and entry["id"] in decisions:
            decisions[entry["id"]]["marks"] += entry["marks"]
        elif entry["entry"] == "write":
            # Writes are made one at a time, and one that fails is followed by its outcome.
            if writes and "originals" in writes[-1] and writes[-1].get("failed") is None:
                writes[-1]["failed"] = False
            writes.append(entry)
            last_write[entry["path"]] = entry
        elif entry["entry"] == "outcome" and entry["path"] in last_write:
            last_write[entry["path"]]["failed"] = entry["failed"]
    person_ids.convert([decision for decision in decisions.values() if "format" not in decision])
    return list(decisions.values()), writes


def _merge_writes(db: Database, writes: list[Entry]) -> None:
    """Add the writes that the ledger lacks, keeping it in order of time."""
    own = list(entries.writes_in(db))
    known = {(write["time"], write["path"], write["after"]) for write in own}
    if new := [write for write in writes if (write["time"], write["path"], write["after"]) not in known]:
        db.execute("DELETE FROM writes")
        for write in heapq.merge(new, own, key=lambda write: write["time"]):
            entries.apply(db, write)
        notes.SCRUBBED.reset(db)


def _merge_decisions(theirs: list[Entry], own: list[Entry]) -> tuple[list[Entry], int]:
    """Join two decision logs in order of time, numbered anew. Also returns how many only `theirs` had."""
    own = [decision | {"marks": list(decision["marks"])} for decision in own]
    by_key = dict(zip(_keys(own), own, strict=True))
    same = {d["id"]: by_key[key] for d, key in zip(theirs, _keys(theirs), strict=True) if key in by_key}
    new = [decision for decision in theirs if decision["id"] not in same]
    people: dict[str, str] = {}  # their ids that are ours in another spelling
    for decision in (decision for decision in theirs if decision["id"] in same):
        our_copy = same[decision["id"]]
        our_copy["marks"] += [mark for mark in decision["marks"] if mark not in our_copy["marks"]]
        if decision.get("person_id") and our_copy.get("person_id"):
            people[decision["person_id"]] = our_copy["person_id"]
    if not new:
        return own, 0
    _replace_ids(new, people)
    kept = _without_repeats(own, {our_copy["id"] for our_copy in same.values()}, new)
    actions = heapq.merge(_actions(new, "theirs"), _actions(kept, "own"), key=lambda action: action[0][1]["time"])
    return list(_renumbered(actions, {number: our_copy["id"] for number, our_copy in same.items()})), len(new)


def _keys(decisions: list[Entry]) -> Iterator[tuple[object, ...]]:
    """For each decision, a key that identifies it in any copy of the journal, where its number may differ."""
    seen: Counter[tuple[object, ...]] = Counter()
    for decision in decisions:
        key = decision["time"], decision["kind"], decision["source"], repr(decision["marks"][:1])
        seen[key] += 1
        yield *key, seen[key]


def _without_repeats(own: list[Entry], shared: set[int], new: list[Entry]) -> list[Entry]:
    """Our decisions, less those that only repeat one of the backup's `new` ones.

    A state folder that started afresh has read the sources and the files again, and so repeated old decisions. People
    whom it created a second time get the backup's ids.

    The repeats are later than the corrections in the backup, and would overrule them.
    """
    claims = {(d["source"], d["claim"], d.get("person")): d for d in new if d.get("claim")}
    end, kept = max(decision["time"] for decision in new), []
    backup_statements = {statement for decision in new for statement in _statements(decision)}
    makers = {decision.get("person_id"): decision for decision in reversed(own)}
    last_names = {
        d.get("target_id") or d["person_id"]: d.get("new_name") or d.get("person") for d in new if _gives_name(d)
    }
    holders = {name: person for person, name in last_names.items() if name}
    people = {
        person: holders[maker["person"]]
        for person, maker in makers.items()
        if person and maker["id"] not in shared and maker.get("person") in holders
    }
    for decision in own:
        first = claims.get((decision["source"], decision.get("claim"), decision.get("person")))
        is_known_record = decision["source"] == Source.RECORD and (
            decision["time"] <= end
            or decision["kind"] == Kind.INHERIT
            or not backup_statements.isdisjoint(_statements(decision))
        )
        if decision["id"] in shared or not (first or is_known_record):
            kept.append(decision)
        elif (
            first
            and first.get("person_id")
            and first["source"] in CLAIMING
            and makers[decision["person_id"]] is decision
        ):
            people[decision["person_id"]] = first["person_id"]
    _replace_ids(kept, people)
    return kept


def _gives_name(decision: Entry) -> bool:
    """Whether the owner gave a name with it that was the person's own at the time."""
    return "person_id" in decision and (decision["source"] in BY_HAND or "new_name" in decision)


def _statements(decision: Entry) -> Iterator[tuple[str, str | None, str]]:
    """What a decision says, as one (kind, name, picture) for each of its marks."""
    return ((decision["kind"], decision.get("person"), mark["picture"]) for mark in decision["marks"])


def _replace_ids(decisions: list[Entry], people: dict[str, str]) -> None:
    for decision, field in itertools.product(decisions, ("person_id", "target_id")):
        if decision.get(field) in people:
            decision[field] = people[decision[field]]


def _actions(decisions: list[Entry], side: str) -> Iterator[list[tuple[str, Entry]]]:
    """Group decisions by the action that made them, and pair each with `side`, the journal that it is from."""
    for _, action in itertools.groupby(decisions, lambda decision: decision.get("batch") or decision["id"]):
        yield [(side, decision) for decision in action]


def _renumbered(actions: Iterable[list[tuple[str, Entry]]], same: dict[int, int]) -> Iterator[Entry]:
    """Number the merged decisions from 1, and correct their references to batches and to other decisions.

    `same` has our number for each of theirs that we have too.
    """
    numbers: dict[tuple[str, int], int] = {}
    for action in actions:
        batch = None
        for side, decision in action:
            target = decision.get("undoes")
            key = ("own", same[target]) if side == "theirs" and target in same else (side, target or 0)
            if target and key not in numbers:  # it was about a repeat
                continue
            number = numbers[side, decision["id"]] = len(numbers) + 1
            yield decision | {"format": entries.FORMAT, "id": number, "batch": batch, "undoes": numbers.get(key)}
            batch = batch or number


def _start_over(db: Database) -> None:
    """Have everything worked out again that followed from the decisions, or relied on their numbers."""
    db.execute("UPDATE photos SET retag = max(retag, 1)")
    db.execute("UPDATE photos SET status = 'pending' WHERE status = 'done' AND has_record")
    for note in (notes.CONCLUDED, notes.CLUSTERED, notes.SWEPT, notes.SCRUBBED, notes.SOURCES_READ):
        note.reset(db)
