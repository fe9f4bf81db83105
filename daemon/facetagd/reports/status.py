"""How things stand and what to do next, for `status`, the end of a scan and STATUS.txt."""

import shlex
from collections.abc import Iterator
from typing import Any

from facetagd.config.schema import Config
from facetagd.reports import lists
from facetagd.review.folder import ReviewFolder
from facetagd.store import photos
from facetagd.store.database import Database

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
    groups = lists.groups(db, ReviewFolder(config.sheets_dir, config.file))
    return {
        **{name: int(count) for name, count in dict(counts).items()},
        "faces": sum(states.values()),
        **{state: states.get(state, 0) for state in ("confirmed", "matched", "suggested", "unknown", "ignored")},
        "analysed": db.note("analysed", 0),
        "written": db.note("written", 0),
        "people": len(lists.people(db)),
        "groups": len(groups),
        "unnamed_groups": [group for group in groups if group["sheet"] and not group["person"]][:LISTED],
        "failures": _about_photos(db, "error"),
        "write_failures": _about_photos(db, "tag_error"),
        "sidecar_instead": _about_photos(db, "not_embedded", LISTED),
        "offline": [{"path": str(f.path), "reason": f.offline} for f in photos.folders(db) if f.offline],
        "notices": [
            text for key in db.column("SELECT key FROM notes WHERE key LIKE 'notices:%'") for text in db.note(key)
        ],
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


def as_text(status: Status, in_file: bool = False) -> str:
    parts = (_counts(status), _problems(status), _next_step(status, in_file))
    return "\n\n".join(filter(None, ("\n".join(part) for part in parts))) + "\n"


def plural(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def _counts(status: Status) -> Iterator[str]:
    notes = [f"{status[key]:,} {words}" for key, words in (("pending", "waiting"), ("failed", "failed")) if status[key]]
    yield f"Photos  {status['photos']:,}" + (f" ({', '.join(notes)})" if notes else "")
    yield f"Faces   {status['faces']:,} in {plural(status['groups'], 'group')}"
    states = ", ".join(f"{status[state]:,} {state}" for state in ("confirmed", "matched", "suggested"))
    yield f"People  {status['people']:,}" + (f" (faces: {states})" if status["people"] else "")
    if status["dry_run"]:
        yield f"Dry run: {plural(status['would_change'], 'photo')} would change. Remove write.dry_run to write."
    elif status["to_tag"] and status["people"]:
        yield f"The names in {plural(status['to_tag'], 'photo')} are still to be brought up to date."


def _problems(status: Status) -> Iterator[str]:
    yield from status["notices"]
    for folder in status["offline"]:
        yield f"{folder['path']} is offline: {folder['reason']}. Mount it, or correct the config. Nothing is forgotten."
    for key, total, title, line in (
        ("failures", len(status["failures"]), "could not be read", "{path}: {reason}."),
        ("write_failures", len(status["write_failures"]), "could not be tagged", "{reason}."),
        ("sidecar_instead", status["not_embedded"], "got a sidecar instead of embedded names", "{path}: {reason}."),
    ):
        if total:
            yield f"{plural(total, 'photo')} {title}:"
            yield from ("  " + line.format(**photo) for photo in status[key][:LISTED])
        if total > LISTED:
            yield f"  and {total - LISTED:,} more"


def _next_step(status: Status, in_file: bool) -> Iterator[str]:
    groups = status["unnamed_groups"]
    if not groups:
        if not status["people"] and not status["pending"] and not status["offline"]:
            yield _why_no_groups(status)
        return
    first, config = groups[0]["id"], status["config"]
    yield (
        "Next: say who more of these faces are."
        if status["people"]
        else "Next: say who someone is. Until then, nothing is written."
    )
    yield f"Look at the contact sheets in {status['sheets_dir']}. The largest groups with no name:"
    yield from (f"  {group['id']}.jpg  {plural(group['photos'], 'photo')}" for group in groups)
    if config:
        yield f"To name one, add lines like these to {config}:"
        yield f"  people:\n    Maya: {{groups: [{first}]}}"
    if not config or not in_file:
        option = f" --config {shlex.quote(config)}" if config else ""
        yield f"{'Or' if config else 'To name one,'} run:\n  facetagd name {first} Maya{option}"
    yield "The names are written at the next `facetagd scan`, or at once under `facetagd run`."


def _why_no_groups(status: Status) -> str:
    if not status["photos"]:
        return "No photos were found. Check `folders` and `exclude`."
    if not status["faces"]:
        return "No faces were found."
    return "Next: say who someone is. List the ids with `facetagd faces`, then run `facetagd name ID NAME`."
