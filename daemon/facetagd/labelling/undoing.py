"""Undoing and redoing actions, and bringing back those in a backup."""

from pathlib import Path

from facetagd.domain.decision import Kind, Source
from facetagd.errors import FacetagdError, UsageError
from facetagd.labelling import person_decisions
from facetagd.labelling.identities import read_label_state
from facetagd.store import decisions, history, journal, people
from facetagd.store.database import Database
from facetagd.store.history import Batch


def undo(db: Database, number: int | None, source: Source) -> Batch:
    """Take back one batch, or else the latest. Returns what was taken back."""
    with decisions.batch(db):
        batch = history.latest(db) if number is None else history.batch(db, number)
        if not (standing := [decision for decision in batch if decision.in_force]):
            if number is None:
                raise FacetagdError("There is no decision to take back.")
            raise UsageError(f"No decision {number} is in force. See the history.")
        if any(decision.kind == Kind.FORGET for decision in standing):
            raise FacetagdError(
                "That decision was to forget someone, and what is erased cannot be brought back. "
                "To take back an earlier one, give its number from the history."
            )
        _revise(db, Kind.UNDO, standing, source)
    return standing


def redo(db: Database, number: int | None, source: Source) -> Batch:
    """Take back the undo of one batch, or else the last undo. The decisions resume at their old place in the order."""
    with decisions.batch(db):
        batch = history.last_undone(db) if number is None else history.batch(db, number)
        if not (undone := [decision for decision in batch if decision.undone_by]):
            if number is None:
                raise FacetagdError("Nothing is undone.")
            raise UsageError(f"No decision {number} is undone. See the history.")
        _revise(db, Kind.REDO, undone, source)
    return undone


def _revise(db: Database, kind: Kind, batch: Batch, source: Source) -> None:
    """Undo or redo each decision of a batch. Raises UsageError if two people would then share a name."""
    kinds = {decision.kind for decision in batch}
    renames = Kind.RENAME in kinds or (kind == Kind.UNDO and Kind.MERGE in kinds)
    before = read_label_state(db).people if renames else set()
    merged = {person.id: set(person.ids) for person in people.read(db)}
    for decision in batch:
        decisions.revise(db, kind, decision.id, source)
    person_decisions.check_names_are_free(db, {person_id: merged.get(person_id, {person_id}) for person_id in before})


def restore(db: Database, backup: Path) -> int:
    """Add the decisions in a backed-up journal to ours, and return how many were new."""
    return journal.restore(db, backup.expanduser())
