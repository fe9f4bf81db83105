"""A further connection to the open database, for threads that read while the engine's own connection is in use."""

import sqlite3

from facetagd.store.database import FILE, Database


def connect_reader(db: Database) -> Database:
    """A connection that sees what `db` has committed. Any thread may use it, but only one at a time."""
    uri = (db.folder / FILE).absolute().as_uri() + "?mode=rw"  # never creates the file
    reader = sqlite3.connect(uri, timeout=60, isolation_level=None, check_same_thread=False, factory=Database, uri=True)
    reader.folder, reader.row_factory = db.folder, sqlite3.Row
    return reader
