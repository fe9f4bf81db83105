"""The history of decisions as sentences and lines, for `history`, `undo` and the review page."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any

from facetagd.domain.decision import BY_HAND, Kind, Source
from facetagd.domain.person import HASHED
from facetagd.store import history
from facetagd.store.database import Database
from facetagd.store.history import Batch
from facetagd.wording import local_time, plural

SOURCES: dict[str, str] = {
    Source.COMMAND: "by command",
    Source.PAGE: "on the review page",
    Source.CONFIG: "in the config",
    Source.PEOPLE_DIR: "by reference photos",
    Source.VIEWER: "in another program",
    Source.RECORD: "by our record in a file",
}
KINDS: dict[str, str] = {
    Kind.CONFIRM: "confirmed {faces} as {person}",
    Kind.REJECT: "rejected {faces} as {person}",
    Kind.IGNORE: "ignored {faces}",
    Kind.STRANGER: "ignored {faces} of strangers",
    Kind.SPLIT: "set {faces} apart",
    Kind.RENAME: "renamed {person} to {new_name}",
    Kind.MERGE: "merged {person} into {new_name}",
    Kind.FORGET: "forgot {person}",
    Kind.UNTAG: "took all names out of the files",
    Kind.INHERIT: "took over the match of {faces} to {person}",
    Kind.WITHDRAW: "took back what was said of {faces} and {person}",
    Kind.RECLAIM: "took back what had overridden {person} for {faces}",
    Kind.VANISH: "lost the region of {person}",
    Kind.UNCLEAR: "found an unclear region of {person}",
    Kind.RETURN: "found {person} written again",
    Kind.DISPUTE: "sent {faces} to review",
}
MOST_PARTS = 3


def in_words(batch: Batch, with_counts: bool = True) -> str:
    """What one action decided, such as "Confirmed 3 faces as Maya". Without counts, the faces are "it"."""
    counts: Counter[tuple[str, str, str]] = Counter()
    for decision in (decision for decision in batch if decision.kind in KINDS):
        counts[decision.kind, _shown(decision.person), _shown(decision.new_name)] += decision.faces
    parts = [
        KINDS[kind].format(faces=plural(count, "face") if with_counts else "it", person=person, new_name=new_name)
        for (kind, person, new_name), count in sorted(counts.items(), key=lambda part: part[0][0] != Kind.CONFIRM)
    ]
    text = ", ".join(parts[:MOST_PARTS]) or "set others apart from it"
    if len(parts) > MOST_PARTS:
        text += f", and {len(parts) - MOST_PARTS:,} more"
    return text[0].upper() + text[1:]


def _shown(name: str | None) -> str:
    return "someone" if name is None or HASHED.fullmatch(name) else name


def line(batch: Batch, with_counts: bool = True) -> dict[str, Any]:
    """One action, as `history --json` prints it."""
    first = batch[0]
    return {
        "number": first.batch,
        "time": local_time(first.time),
        "source": first.source,
        "undone": not any(decision.in_force for decision in batch),
        "what": in_words(batch, with_counts),
        "decisions": [{key: getattr(one, key) for key in ("kind", "person", "new_name", "faces")} for one in batch],
    }


def latest_first(db: Database, skip: int = 0, limit: int | None = None) -> Iterator[dict[str, Any]]:
    """One line for each action."""
    return map(line, itertools.islice(history.batches(db), skip, None if limit is None else skip + limit))


def last_to_undo(db: Database) -> dict[str, Any] | None:
    """The latest action by a command or on the page, unless it cannot be undone."""
    batch = history.latest(db, BY_HAND)
    return line(batch) if batch and batch[0].kind != Kind.FORGET else None


def if_undone(db: Database, number: int) -> dict[str, Any] | None:
    """The line of the action with this number, or None unless it has been undone."""
    batch = history.batch(db, number)
    return line(batch) if batch and batch[0].undone_by else None
