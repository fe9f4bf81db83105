"""The tag stage's list of work: the photos whose files may be out of date."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from facetagd.store.database import Database
from facetagd.store.photos import BACKLOG, NEW, SELECT, Folder, Photo, from_row, path_of

# A photo's `retag` is 0 or one of these.
WHEN_ONLINE = -1  # its folder is offline, and `outdated` says whether that matters
NOW = 1
AFTER_RECOGNITION = 2  # it was just read, and what its files said has not been taken into account yet


class TagOutcome(NamedTuple):
    """How the tagging of one photo went."""

    error: str | None = None
    not_embedded: str | None = None
    would: str | None = None  # in a dry run
    places: str | None = None
    outdated: str | None = None


def next_to_tag(db: Database, namespace: str, limit: int) -> list[Photo]:
    """The next photos to tag, among those whose faces all have a conclusion. Reference photos are never tagged."""
    rows = db.execute(
        f"""{SELECT} WHERE retag AND retag = {NOW} AND status = 'done' AND role = 'library' AND offline IS NULL
        AND NOT EXISTS (SELECT 1 FROM faces WHERE faces.picture_id = photos.picture_id AND namespace = ?
            AND NOT EXISTS (SELECT 1 FROM conclusions WHERE face_id = faces.id))
        ORDER BY priority DESC, mtime_ns DESC LIMIT ?""",
        (namespace, limit),
    )
    return [from_row(row) for row in rows]


def next_offline(db: Database, folder: Folder, limit: int) -> list[Photo]:
    """The next photos of an offline folder that are due for tagging and whose files have names."""
    rows = db.execute(
        f"""{SELECT} WHERE retag AND retag > 0 AND folder_id + 0 = ? AND picture_id IS NOT NULL
        AND (has_record OR heard != '[]') LIMIT ?""",
        (folder.id, limit),
    )
    return [from_row(row) for row in rows]


def defer_until_online(db: Database, photo: Photo, outdated: str | None) -> None:
    """Put off tagging a photo until its folder is online. `outdated` is set if its files say something stale."""
    db.execute("UPDATE photos SET retag = ?, outdated = ? WHERE id = ?", (WHEN_ONLINE, outdated, photo.id))


def resume(db: Database, folder: Folder) -> None:
    """Make the photos due that waited for this folder to come online."""
    db.execute("UPDATE photos SET retag = ? WHERE folder_id = ? AND retag = ?", (NOW, folder.id, WHEN_ONLINE))


def set_tagged(db: Database, photo: Photo, outcome: TagOutcome) -> None:
    """Take a photo off the list, and store how its tagging went."""
    db.execute(
        """UPDATE photos SET (retag, priority, tag_error, not_embedded, would, places, outdated) = (0, ?, ?, ?, ?, ?, ?)
        WHERE id = ?""",
        (BACKLOG, *outcome, photo.id),
    )


def release_after_recognition(db: Database) -> None:
    """Make the photos due that waited for recognition to take their imported tags into account."""
    db.execute(f"UPDATE photos SET retag = {NOW} WHERE retag AND retag = {AFTER_RECOGNITION}")


def retag_all(db: Database) -> None:
    db.execute(f"UPDATE photos SET retag = max(retag, {NOW})")


def retag_unfinished(db: Database) -> None:
    """Make the photos due whose last tagging failed, or was only a dry run."""
    db.execute(f"UPDATE photos SET retag = max(retag, {NOW}) WHERE coalesce(tag_error, would) IS NOT NULL")


def retag_pictures(db: Database, pictures: Iterable[int]) -> None:
    """Make the photos and the leftover files of these pictures due for tagging.

    A photo that waits to be read again goes before the backlog, so that the owner's answer does not wait for that.
    """
    listed = json.dumps(list(pictures))
    db.execute(
        f"""UPDATE photos SET retag = max(retag, {NOW}),
            priority = CASE status WHEN 'pending' THEN max(priority, {NEW}) ELSE priority END
        WHERE picture_id IN (SELECT value FROM json_each(?))""",
        (listed,),
    )
    db.execute(
        """UPDATE leftovers SET due = 1
        WHERE fingerprint IN (SELECT fingerprint FROM pictures WHERE id IN (SELECT value FROM json_each(?)))""",
        (listed,),
    )


def retag_decided(db: Database, after: int) -> None:
    """Make the pictures due whose faces, or whose people's names, were decided about after this decision."""
    recent = "SELECT coalesce(undoes, id) FROM decisions WHERE id > :after"
    renamed = f"SELECT person_id FROM decisions WHERE id IN ({recent}) AND kind IN ('rename', 'merge')"
    rows = db.execute(
        f"""SELECT pictures.id FROM marks JOIN pictures USING (fingerprint)
        WHERE decision_id IN ({recent} UNION SELECT id FROM decisions WHERE person_id IN ({renamed}))""",
        {"after": after},
    )
    retag_pictures(db, {row[0] for row in rows})


def outdated(db: Database) -> list[tuple[str, str]]:
    """Each photo whose files may still say what was taken back, with those files and the reason."""
    rows = db.execute(
        """SELECT path, directory, name, outdated FROM photos CROSS JOIN folders ON folders.id = folder_id
        WHERE outdated IS NOT NULL AND status IN ('done', 'pending')"""
    )
    return sorted((path_of(*row[:3]), row[3]) for row in rows)
