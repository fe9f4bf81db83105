"""The registry of people as the decision log has it, and the decisions that change their names."""

from facetagd.domain.decision import NameChange, Source
from facetagd.domain.person import People, Subject
from facetagd.store import decisions, notes
from facetagd.store.database import Database
from facetagd.store.decisions import IN_FORCE


def read(db: Database) -> People:
    """The registry of people. It is cached on the connection until a decision about people changes it."""
    version = notes.PEOPLE_VERSION.get(db)
    if db.people is None or db.people[0] != version:
        rows = db.execute(
            f"""SELECT decisions.id, time, NULL AS step, person_id, person, NULL, 0, 1
            FROM people JOIN decisions ON decisions.id = decision_id
            UNION ALL SELECT id, coalesce(changed, time), kind, person_id, new_name, target_id,
                claim IS NOT NULL, {IN_FORCE}
            FROM decisions WHERE kind IN ('rename', 'merge', 'forget') AND person_id IS NOT NULL ORDER BY 1, step"""
        )
        db.people = version, People(NameChange(*row) for row in rows)
    return db.people[1]


def rename(
    db: Database, person: Subject, name: str, source: Source, claim: str | None = None, when: float | None = None
) -> None:
    """Give a person a new name, which also holds for those who were joined to them by the old one."""
    with decisions.batch(db):
        bind_namesakes(db, person, source)
        decisions.rename(db, person, name, source, claim, when)


def merge(
    db: Database, person: Subject, kept: Subject, source: Source, claim: str | None = None, when: float | None = None
) -> None:
    """Merge `person` into `kept`, together with those who were joined to `person` by name."""
    with decisions.batch(db):
        bind_namesakes(db, person, source)
        decisions.merge(db, person, kept, source, claim, when)


def bind_namesakes(db: Database, subject: Subject, source: Source) -> None:
    """Record merges for those who are joined to a person only by name, so that a change of name keeps them one."""
    if person := read(db).get(subject.id):
        for namesake in sorted(person.namesakes):
            decisions.merge(db, Subject(namesake, subject.name), Subject(person.id, subject.name), source)


def is_dormant(db: Database, ids: set[str]) -> bool:
    """Whether nothing that is in force was ever said about any of these ids."""
    return not any(
        db.value(f"SELECT 1 FROM decisions WHERE person_id = ? AND {IN_FORCE}", person_id) for person_id in ids
    )
