"""What each directory held when it was last listed, so that an unchanged one can be passed over."""

import json
from collections.abc import Mapping

from facetagd.store.database import Database
from facetagd.store.photos import Folder


def digest(db: Database, folder: Folder, directory: bytes) -> str | None:
    """The hash of a directory's listing at the last scan, by which an unchanged directory is skipped."""
    sql = "SELECT digest FROM listings WHERE folder_id = ? AND directory = ?"
    stored: str | None = db.value(sql, folder.id, directory)
    return stored


def set_digests(db: Database, folder: Folder, digests: Mapping[bytes, str]) -> None:
    with db.transaction():
        db.executemany(
            "INSERT OR REPLACE INTO listings VALUES (?, ?, ?)", [(folder.id, *row) for row in digests.items()]
        )


def set_passed_over(
    db: Database, folder: Folder, counts: Mapping[bytes, Mapping[str, int] | None], everywhere: bool
) -> None:
    """Store how many files of each suffix are no photos, by directory. None stands for an unchanged directory.

    `everywhere` says that the whole folder was listed, so that a directory which is not in `counts` is gone.
    """
    old = dict(db.execute("SELECT directory, counts FROM passed_over WHERE folder_id = ?", (folder.id,)).fetchall())
    new = {directory: json.dumps(kinds, sort_keys=True) for directory, kinds in counts.items() if kinds}
    new |= {directory: kinds for directory, kinds in old.items() if counts.get(directory, {}) is None}
    with db.transaction():
        for directory in (old.keys() if everywhere else old.keys() & counts.keys()) - new.keys():
            db.execute("DELETE FROM passed_over WHERE folder_id = ? AND directory = ?", (folder.id, directory))
            if directory not in counts:  # so that it is counted again if it comes back
                db.execute("DELETE FROM listings WHERE folder_id = ? AND directory = ?", (folder.id, directory))
        rows = [(folder.id, *row) for row in new.items() - old.items()]
        db.executemany("INSERT OR REPLACE INTO passed_over VALUES (?, ?, ?)", rows)
