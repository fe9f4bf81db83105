"""How things stand, as `status --json` prints it."""

from typing import Any

from facetagd.config.schema import Config
from facetagd.reports import lists
from facetagd.review.folder import ReviewFolder
from facetagd.store import photos
from facetagd.store.database import Database
from facetagd.tags.viewers import VIEWERS

Status = dict[str, Any]
LISTED = 10  # of each kind, in text


def read(db: Database, config: Config) -> Status:
    counts = db.execute(
        """SELECT count(*) AS photos, total(status = 'pending') AS pending,
            total(status IN ('failed', 'unreadable')) AS failed, total(retag AND status = 'done') AS to_tag,
            count(not_embedded) AS not_embedded, count(would) AS would_change
        FROM photos JOIN folders ON folders.id = folder_id WHERE role = 'library'"""
    ).fetchone()
    states = dict(db.execute("SELECT state, count(*) FROM sightings GROUP BY state").fetchall())
    doubts, passed_over = list(lists.faces(db, only_doubtful=True)), _passed_over(db)
    groups = lists.groups(db, ReviewFolder.of(config))
    return {
        **{name: int(count) for name, count in dict(counts).items()},
        "faces": sum(states.values()),
        **{state: states.get(state, 0) for state in ("confirmed", "matched", "suggested", "unknown", "ignored")},
        "analysed": db.note("analysed", 0),
        "written": db.note("written", 0),
        "people": len(lists.people(db)),
        "learned": [] if db.note("untagged") else _only_learned(db),
        "groups": len(groups),
        "unnamed_groups": [group for group in groups if group["sheet"] and not group["person"]][:LISTED],
        "failures": _about_photos(db, "error"),
        "write_failures": _about_photos(db, "tag_error"),
        "sidecar_instead": _about_photos(db, "not_embedded", LISTED),
        "offline": [{"path": str(f.path), "reason": f.offline} for f in photos.folders(db) if f.offline],
        "notices": [
            text for key in db.column("SELECT key FROM notes WHERE key LIKE 'notices:%'") for text in db.note(key)
        ],
        "doubtful": len(doubts),
        "doubts": [{key: face[key] for key in ("id", "path", "person", "doubt")} for face in doubts[:LISTED]],
        "passed_over": sum(passed_over.values()),
        "passed_over_by_suffix": passed_over,
        "not_shown": _not_shown(db, config),
        "untagged": bool(db.note("untagged")),
        "scanned": bool(photos.folders(db)),
        "dry_run": config.write.dry_run,
        "config": config.file and str(config.file),
        "state_dir": str(config.state_dir),
        "sheets_dir": str(config.sheets_dir),
    }


def _about_photos(db: Database, column: str, limit: int = -1) -> list[dict[str, str]]:
    rows = db.execute(
        f"""SELECT path, directory, name, {column} FROM photos JOIN folders ON folders.id = folder_id
        WHERE {column} IS NOT NULL ORDER BY 1, 2, 3 LIMIT {limit}"""
    )
    return [{"path": photos.path_of(*row[:3]), "reason": row[3]} for row in rows]


def _only_learned(db: Database) -> list[str]:
    return db.column(
        """SELECT person FROM sightings WHERE state = 'confirmed' GROUP BY person HAVING NOT max(written)
        ORDER BY count(*) DESC"""
    )


def _passed_over(db: Database) -> dict[str, int]:
    rows = db.execute(
        """SELECT key, sum(value) FROM passed_over JOIN folders ON folders.id = folder_id, json_each(counts)
        WHERE role = 'library' GROUP BY key ORDER BY 2 DESC, 1"""
    )
    return dict(rows.fetchall())


def _not_shown(db: Database, config: Config) -> dict[str, int]:
    """For each viewer, the photos whose names stand only where it does not look."""
    rows = db.execute("SELECT places, count(*) FROM photos WHERE places IS NOT NULL GROUP BY places").fetchall()
    return {
        viewer: sum(count for places, count in rows if not set(places.split()) & set(VIEWERS[viewer].reads))
        for viewer in config.viewers
    }
