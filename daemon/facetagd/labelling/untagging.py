"""Taking all our names out of the files, and letting them be written again. Who is who stays known."""

from facetagd.domain.decision import Kind, Source
from facetagd.store import decisions
from facetagd.store.database import Database


def untag(db: Database, source: Source) -> None:
    decisions.decide(db, Kind.UNTAG, source)


def retag(db: Database, source: Source) -> None:
    with decisions.batch(db):
        for decision in decisions.in_force(db, Kind.UNTAG):
            decisions.revise(db, Kind.UNDO, decision, source)
