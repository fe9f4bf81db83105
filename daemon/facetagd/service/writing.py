"""Carrying out one change to one file: the ledger first, and then the file."""

import errno
import logging
import os
import time
from contextlib import suppress
from pathlib import Path

from facetagd import files
from facetagd.errors import ChangedError, TagError
from facetagd.files import Stamp
from facetagd.store import ledger
from facetagd.store.database import Database
from facetagd.tags.plan import Change

log = logging.getLogger(__name__)

MOST_REPEATS, WITHIN = 4, 7 * 24 * 3600
REMEDIES = {
    **dict.fromkeys((errno.EACCES, errno.EPERM), "Run facetagd as the user who owns the photos, with leave to write"),
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT), "Free some space"),
    errno.ENAMETOOLONG: "Shorten the photo's name",
    errno.EROFS: "Mount it writable, and under systemd list it in ReadWritePaths",
}


def write(db: Database, photo: Path, picture: str, change: Change, keep_date: bool = False) -> Stamp | None:
    """Returns the file's new stamp, or None if it was deleted."""
    path, names = change.path, change.record.names
    if names and change.names_before != names and ledger.repeats(db, path, names, time.time() - WITHIN) >= MOST_REPEATS:
        raise TagError(
            "another program keeps overwriting our names, so we leave it for a week. "
            "Make that program reread the file, or stop it from writing"
        )
    if files.stamp(path) != change.stamp:
        raise TagError("a folder has that name. Rename it") if path.is_dir() else ChangedError(path)
    if not os.access(path.parent, os.W_OK, effective_ids=True):  # spares the ledger an intent at every rescan
        code = errno.EROFS if os.statvfs(path.parent).f_flag & os.ST_RDONLY else errno.EACCES
        raise OSError(code, "its folder is read-only")
    record = change.record.as_json()
    ledger.intend(db, ledger.Write(photo, picture, path, names, record, change.before, change.after, change.replaced))
    stamp = None
    if change.after is None:
        files.remove(path, change.stamp)
    else:
        stamp = files.replace(path, change.after, change.stamp, photo, keep_date)
    with db.transaction():
        ledger.finish(db, path, succeeded=True)
        db.count_up("written")
    log.debug("Wrote %s: %s", path, change.summary)
    return stamp


def clear_up(db: Database) -> None:
    """After a crash."""
    for path in ledger.unfinished(db):
        with suppress(OSError):
            files.temporary_for(path).unlink(missing_ok=True)
            ledger.finish(db, path)


def reason(error: TagError | OSError) -> str:
    if isinstance(error, TagError):
        return str(error)
    return f"{error.strerror}. {REMEDIES.get(error.errno or 0, 'Check the disk')}"
