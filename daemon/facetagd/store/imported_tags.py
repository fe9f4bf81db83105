"""The names that other programs had put on each photo when it was last read. The column is `heard`."""

import json
import os
from collections.abc import Iterable

from facetagd.domain import names
from facetagd.domain.file_tags import EMBEDDED
from facetagd.store.database import Database
from facetagd.store.photos import Photo, path_of


def of_photo(db: Database, photo: Photo) -> list[list[str]] | None:
    """Other programs' tags on a photo when it was last read, or None if it never was."""
    text = db.value("SELECT heard FROM photos WHERE id = ?", photo.id)
    return json.loads(text) if text else None


def take_departed(db: Database, photo: Photo, pictures: Iterable[str]) -> list[list[str]] | None:
    """Remove and return the imported tags of the departed photo that this one most likely was before it moved.

    It must have shown one of these `pictures`, and the same file name is preferred. The tags are as in `file_tags`.
    """
    row = db.execute(
        """SELECT picture_id, name, heard FROM departed JOIN pictures ON id = picture_id
        WHERE fingerprint IN (SELECT value FROM json_each(?)) ORDER BY name = ? DESC""",
        (json.dumps(list(pictures)), os.fsencode(photo.path.name)),
    ).fetchone()
    if row:
        db.execute("DELETE FROM departed WHERE (picture_id, name) = (?, ?)", row[:2])
    return json.loads(row["heard"]) if row and row["heard"] else None


def of_copies(db: Database, photo: Photo, picture: int) -> list[list[str]]:
    """The tags that were imported from the other photos of this picture, each as [carrier, claim, name]."""
    texts = db.column("SELECT heard FROM photos WHERE picture_id = ? AND id != ? AND heard != '[]'", picture, photo.id)
    return [tag for text in texts for tag in json.loads(text)]


def named_by_others(db: Database, name: str, only_embedded: bool = False) -> list[str]:
    """The photos on whose faces another program has put this name."""
    sql = "SELECT path, directory, name, heard FROM photos JOIN folders ON folders.id = folder_id WHERE heard != '[]'"
    return sorted(
        path_of(*row[:3])
        for row in db.execute(sql)
        if any(
            names.key(tagged_name) == names.key(name) and (carrier == EMBEDDED or not only_embedded)
            for carrier, _, tagged_name in json.loads(row[3])
        )
    )


def save(db: Database, photo: Photo, tags: list[list[str]], has_record: bool, record_in_photo: bool) -> None:
    """Store the tags just imported from a photo, and whether any of its files, or the photo itself, has our record."""
    sql = "UPDATE photos SET (heard, has_record, record_in_photo) = (?, ?, ?) WHERE id = ?"
    db.execute(sql, (json.dumps(tags), has_record, record_in_photo, photo.id))
