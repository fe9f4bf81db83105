"""Taking all our names out of the files, and letting them be written again. Who is who stays known."""

from facetagd.domain.decision import Kind, Source
from facetagd.store import decisions
from facetagd.store.database import Database


def untag(db: Database, source: Source) -> None:
    """Record the decision to take all our names out of the files. The tag stage carries it out."""
    decisions.decide(db, Kind.UNTAG, source)


def retag(db: Database, source: Source) -> None:
    """Undo every `untag` that is in force, so that names are written again."""
    with decisions.batch(db):
        for decision in decisions.in_force(db, Kind.UNTAG):
            decisions.revise(db, Kind.UNDO, decision, source)
