"""The counts behind `status` and `people`. In a large library they take seconds, so the engine keeps them ready."""

from typing import Any

import xxhash

from facetagd.config.schema import Config
from facetagd.queries import lists
from facetagd.store import evidence, notes, photos
from facetagd.store.database import Database
from facetagd.store.review_folder import ReviewFolder

Overview = dict[str, Any]
LISTED = 10  # of each kind, in text
LARGE = 10_000  # faces or photos


def read(db: Database, config: Config) -> Overview:
    kept: Overview | None = notes.OVERVIEW.get(db)
    return kept or _count(db, config)


def people(db: Database) -> list[lists.Line]:
    kept: Overview | None = notes.OVERVIEW.get(db)
    return kept["people"] if kept else lists.people(db)


def refresh(db: Database, config: Config) -> None:
    if max(evidence.last_face(db) or 0, db.value("SELECT max(id) FROM photos") or 0) <= LARGE:
        notes.OVERVIEW.reset(db)
        notes.OVERVIEW_VERSION.reset(db)
    elif notes.OVERVIEW_VERSION.get(db) != (now := version(db, ReviewFolder.of(config))):
        notes.OVERVIEW.set(db, _count(db, config))
        notes.OVERVIEW_VERSION.set(db, now)


def version(db: Database, folder: ReviewFolder) -> str:
    """It changes with anything that the counts or the sheets follow from."""
    concluding = notes.NAMESPACE, notes.CONCLUDED, notes.CLUSTERED
    reading_and_writing = notes.PHOTOS_EXAMINED, notes.TAGGING_BATCHES, notes.WRITE_SETTINGS
    noted = [note.get(db) for note in (*concluding, *reading_and_writing)]
    rows = db.execute("SELECT count(*), (SELECT max(id) FROM photos) FROM photos").fetchone()
    state = noted, tuple(rows), photos.count_pending(db), photos.folders(db), folder.path, sorted(folder.sheets())
    return xxhash.xxh3_64_hexdigest(repr(state).encode())


def _count(db: Database, config: Config) -> Overview:
    counts = db.execute(
        """SELECT count(*) AS photos, total(status IN ('failed', 'unreadable')) AS failed,
            total(retag AND status = 'done') AS to_tag, count(not_embedded) AS not_embedded,
            count(would) AS would_change
        FROM photos JOIN folders ON folders.id = folder_id WHERE role = 'library'"""
    ).fetchone()
    states = dict(db.execute("SELECT state, count(*) FROM sightings GROUP BY state").fetchall())
    doubts, groups = list(lists.faces(db, only_doubtful=True)), lists.groups(db, ReviewFolder.of(config))
    return {
        **{name: int(count) for name, count in dict(counts).items()},
        "faces": sum(states.values()),
        **{state: states.get(state, 0) for state in ("confirmed", "matched", "suggested", "unknown", "ignored")},
        "people": lists.people(db),
        "learned": [] if notes.IS_UNTAGGED.get(db) else _only_learned(db),
        "groups": len(groups),
        "groups_to_name": sum(not group["person"] and group["faces"] > 1 for group in groups),
        "unnamed_groups": [group for group in groups if group["sheet"] and not group["person"]][:LISTED],
        "failures": _about_photos(db, "error"),
        "write_failures": _about_photos(db, "tag_error"),
        "sidecar_instead": _about_photos(db, "not_embedded", LISTED),
        "doubtful": len(doubts),
        "doubts": [{key: face[key] for key in ("id", "path", "person", "doubt")} for face in doubts[:LISTED]],
        "places": dict(
            db.execute("SELECT places, count(*) FROM photos WHERE places IS NOT NULL GROUP BY 1").fetchall()
        ),
    }


def _about_photos(db: Database, column: str, limit: int = -1) -> list[dict[str, str]]:
    rows = db.execute(
        f"""SELECT path, directory, name, {column} FROM photos CROSS JOIN folders ON folders.id = folder_id
        WHERE {column} IS NOT NULL ORDER BY 1, 2, 3 LIMIT {limit}"""
    )
    return [{"path": photos.path_of(*row[:3]), "reason": row[3]} for row in rows]


def _only_learned(db: Database) -> list[str]:
    return db.column(
        """SELECT person FROM sightings WHERE id IN (SELECT face_id FROM conclusions WHERE state = 'confirmed')
        GROUP BY person HAVING NOT max(written) ORDER BY count(*) DESC"""
    )
