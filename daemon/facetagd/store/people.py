"""Reading who there is from the decisions."""

from facetagd.decision import NameChange
from facetagd.people.registry import People
from facetagd.store.database import Database
from facetagd.store.decisions import IN_FORCE


def read(db: Database) -> People:
    version = db.note("people_version")
    if db.people is None or db.people[0] != version:
        rows = db.execute(
            f"""SELECT decisions.id, coalesce(batch, decisions.id), time, NULL AS step, person_id, person, NULL, 0, 1
            FROM people JOIN decisions ON decisions.id = decision_id
            UNION ALL SELECT id, coalesce(batch, id), coalesce(changed, time), kind, person_id, new_name, target_id,
                claim IS NOT NULL, {IN_FORCE}
            FROM decisions WHERE kind IN ('rename', 'merge', 'forget') AND person_id IS NOT NULL ORDER BY 1, step"""
        )
        db.people = version, People(NameChange(*row) for row in rows)
    return db.people[1]


def is_dormant(db: Database, ids: set[str]) -> bool:
    """Whether nothing that is in force was ever said about any of these ids."""
    return not any(db.value(f"SELECT 1 FROM decisions WHERE person_id = ? AND {IN_FORCE}", own) for own in ids)
