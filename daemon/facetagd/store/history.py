"""The decision log, read as batches: all that one action decided."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from facetagd.domain.decision import Kind, Source
from facetagd.store.database import Database
from facetagd.store.decisions import IN_FORCE


class Decision(NamedTuple):
    """One decision as the history shows it. `faces` is the number of its marks."""

    id: int
    batch: int
    time: float
    kind: Kind
    source: Source
    person: str | None  # the name as it was given, or None for someone who is forgotten
    new_name: str | None
    faces: int
    undone_by: str | None  # a source
    suspended: bool

    @property
    def in_force(self) -> bool:
        return not (self.undone_by or self.suspended)


Batch = list[Decision]

# A rename or a merge that changes no name is only bookkeeping.
SHOWN = "undoes IS NULL AND (person IS NULL OR new_name IS NOT person)"
SELECT = f"""SELECT id, coalesce(batch, id), time, kind, source, person, new_name,
    (SELECT count(*) FROM marks WHERE decision_id = decisions.id), undone_by, suspended
FROM decisions WHERE {SHOWN}"""


def batches(db: Database) -> Iterator[Batch]:
    """Every action's decisions, the latest action first."""
    newest_first = (Decision(*row) for row in db.execute(f"{SELECT} ORDER BY id DESC"))
    return (list(batch)[::-1] for _, batch in itertools.groupby(newest_first, lambda decision: decision.batch))


def batch(db: Database, number: int) -> Batch:
    """The decisions of the action with this number, in order. Empty if there is no such action."""
    rows = db.execute(f"{SELECT} AND (batch = ?1 OR (id = ?1 AND batch IS NULL)) ORDER BY id", (number,))
    return [Decision(*row) for row in rows]


def decision(db: Database, number: int) -> Decision:
    return Decision(*db.execute(f"{SELECT} AND id = ?", (number,)).fetchone())


def latest(db: Database, sources: Sequence[str] = ()) -> Batch:
    """The last action that is still in force, from these sources or from any."""
    among = f"AND +source IN ({', '.join('?' * len(sources))})" if sources else ""
    sql = f"SELECT coalesce(batch, id) FROM decisions WHERE {SHOWN} AND {IN_FORCE} {among} ORDER BY id DESC"
    return batch(db, db.value(sql, *sources))


def last_undone(db: Database) -> Batch:
    """The action that was undone last, and has not been redone."""
    sql = """SELECT coalesce(undone.batch, undone.id) FROM decisions
    JOIN decisions AS undone ON undone.id = decisions.undoes
    WHERE decisions.kind = 'undo' AND undone.undone_by IS NOT NULL ORDER BY decisions.id DESC"""
    return batch(db, db.value(sql))
