"""Counts and lists over the whole library, for `status`, `faces`, `people` and the page."""

import sqlite3
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from facetagd.domain.face import FaceState
from facetagd.store import notes, photos
from facetagd.store.database import Database


class Problem(StrEnum):
    """What can go wrong with a photo. Each value is the column of `photos` that holds the reason."""

    NOT_READ = "error"
    NOT_WRITTEN = "tag_error"
    NOT_EMBEDDED = "not_embedded"


class FaceCount(NamedTuple):
    """The faces that share a group, a state and a person. A RAW + JPEG pair counts once."""

    group: str | None
    state: FaceState
    person: str | None
    pictures: int
    doubts: int
    best_quality: float
    best_face: str  # its label


def version(db: Database) -> object:
    """A value that changes whenever the faces in the library, their groups or their names may have."""
    photo_rows = tuple(db.execute("SELECT count(*), (SELECT max(id) FROM photos) FROM photos").fetchone())
    concluded = notes.NAMESPACE.get(db), notes.CONCLUDED.get(db), notes.CLUSTERED.get(db)
    return concluded, photo_rows, photos.folders(db)


def rough_size(db: Database) -> int:
    """About how many photos or faces there are, whichever is more. It takes no time at any size."""
    return max(db.value("SELECT max(id) FROM photos") or 0, db.value("SELECT max(id) FROM faces") or 0)


def of_photos(db: Database) -> dict[str, int]:
    """The library's photos: all, and those in each condition that `status` reports."""
    row = db.execute(
        """SELECT count(*) AS photos, total(status IN ('failed', 'unreadable')) AS failed,
            total(retag AND status = 'done') AS to_tag, count(not_embedded) AS not_embedded,
            count(would) AS would_change
        FROM photos JOIN folders ON folders.id = folder_id WHERE role = 'library'"""
    ).fetchone()
    return {name: int(count) for name, count in dict(row).items()}


def pending_photos(db: Database) -> int:
    """The library's photos that wait to be analysed, also in folders that are offline."""
    sql = """SELECT count(*) FROM photos CROSS JOIN folders ON folders.id = folder_id
    WHERE status = 'pending' AND role = 'library'"""
    return int(db.value(sql))


def photos_by_places(db: Database) -> dict[str, int]:
    """How many photos have their names in each combination of places, such as "embedded iptc"."""
    return dict(db.execute("SELECT places, count(*) FROM photos WHERE places IS NOT NULL GROUP BY 1").fetchall())


def passed_over_by_suffix(db: Database) -> dict[str, int]:
    """How many files in the library are no photos, the commonest suffix first."""
    rows = db.execute(
        """SELECT key, sum(value) FROM passed_over JOIN folders ON folders.id = folder_id, json_each(counts)
        WHERE role = 'library' GROUP BY key ORDER BY 2 DESC, 1"""
    )
    return dict(rows.fetchall())


def photos_with(db: Database, problem: Problem, limit: int | None = None) -> list[tuple[str, str]]:
    """The path of each photo that has this problem, with the reason, in the order of paths."""
    rows = db.execute(
        f"""SELECT path, directory, name, {problem} FROM photos CROSS JOIN folders ON folders.id = folder_id
        WHERE {problem} IS NOT NULL ORDER BY 1, 2, 3 LIMIT ?""",
        (-1 if limit is None else limit,),
    )
    return [(photos.path_of(*row[:3]), row[3]) for row in rows]


def faces_by_state(db: Database) -> dict[FaceState, int]:
    counts = dict(db.execute("SELECT state, count(*) FROM sightings GROUP BY state").fetchall())
    return {state: counts.get(state, 0) for state in FaceState}


def sightings(db: Database, only_doubtful: bool) -> Iterator[sqlite3.Row]:
    """One row for each face in each photo of the library, in the order of paths."""
    where = "WHERE id IN (SELECT face_id FROM conclusions WHERE doubt IS NOT NULL)" if only_doubtful else ""
    return db.execute(f"SELECT * FROM sightings {where} ORDER BY folder, directory, name, x")


def of_people(db: Database) -> list[tuple[str, int, int, int, int]]:
    """For each person: their name, and the number of their photos, and confirmed, matched and suggested faces."""
    return db.execute(
        """SELECT person, count(DISTINCT CASE WHEN state != 'suggested' THEN photo_id END),
        sum(state = 'confirmed'), sum(state = 'matched'), sum(state = 'suggested')
        FROM sightings WHERE person IS NOT NULL GROUP BY person"""
    ).fetchall()


def people_only_learned(db: Database) -> list[str]:
    """The people whom only other programs have named, so that we write them nowhere. The commonest first."""
    return db.column(
        """SELECT person FROM sightings WHERE id IN (SELECT face_id FROM conclusions WHERE state = 'confirmed')
        GROUP BY person HAVING NOT max(written) ORDER BY count(*) DESC"""
    )


def face_counts(db: Database) -> list[FaceCount]:
    """The library's faces, counted by group, state and person. Those with no group and no person are left out."""
    rows = db.execute(
        """SELECT group_id, state, person, count(DISTINCT picture_id), count(doubt), max(quality), label
        FROM sightings WHERE coalesce(group_id, person) IS NOT NULL AND id NOT IN (SELECT face_id FROM twins)
        GROUP BY group_id, state, person"""
    )
    return [FaceCount(*row) for row in rows]
