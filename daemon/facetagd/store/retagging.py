"""The tag stage's lists of work: photos whose files may be out of date, and sidecars whose photo is gone."""

import os
from pathlib import Path

from facetagd.store.database import Database
from facetagd.store.photos import BACKLOG, SELECT, Photo, from_row


def next_to_tag(db: Database, namespace: str, limit: int) -> list[Photo]:
    """Those whose faces have all been considered. Reference photos are never tagged."""
    rows = db.execute(
        f"""{SELECT} WHERE retag AND status = 'done' AND role = 'library' AND offline IS NULL AND NOT EXISTS
            (SELECT 1 FROM faces WHERE faces.picture_id = photos.picture_id AND namespace = ?
             AND NOT EXISTS (SELECT 1 FROM conclusions WHERE face_id = faces.id))
        ORDER BY priority DESC, mtime_ns DESC LIMIT ?""",
        (namespace, limit),
    )
    return [from_row(row) for row in rows]


def set_tagged(
    db: Database, photo: Photo, *, error: str | None, not_embedded: str | None, would: str | None, places: str | None
) -> None:
    db.execute(
        """UPDATE photos SET (retag, priority, tag_error, not_embedded, would, places) = (0, ?, ?, ?, ?, ?)
        WHERE id = ?""",
        (BACKLOG, error, not_embedded, would, places, photo.id),
    )


def retag_all(db: Database) -> None:
    db.execute("UPDATE photos SET retag = 1")


def retag_unfinished(db: Database) -> None:
    db.execute("UPDATE photos SET retag = 1 WHERE coalesce(tag_error, would) IS NOT NULL")


def orphans(db: Database, limit: int) -> list[tuple[Path, Path, str]]:
    """Each sidecar, with the photo and the picture that it belonged to."""
    rows = db.execute("SELECT path, photo, fingerprint FROM orphans LIMIT ?", (limit,))
    return [(Path(os.fsdecode(path)), Path(os.fsdecode(photo)), picture) for path, photo, picture in rows]


def drop_orphan(db: Database, path: Path) -> None:
    db.execute("DELETE FROM orphans WHERE path = ?", (os.fsencode(path),))
