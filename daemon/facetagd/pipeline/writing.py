"""Carrying out one change to one file: the ledger first, and then the file."""

import errno
import hashlib
import logging
import time
from contextlib import suppress
from pathlib import Path

from facetagd.errors import ChangedError, TagError
from facetagd.fs import files
from facetagd.fs.files import Stamp
from facetagd.store import ledger, notes
from facetagd.store.database import Database
from facetagd.xmp.plan import FileChange

log = logging.getLogger(__name__)

MOST_REPEATS, WITHIN = 4, 7 * 24 * 3600
NO_PERMISSION = "Run facetagd as the user who owns the photos, with leave to write"
NO_SPACE = "Free some space"
REMEDIES = {
    errno.EACCES: NO_PERMISSION,
    errno.EPERM: NO_PERMISSION,
    errno.ENOSPC: NO_SPACE,
    errno.EDQUOT: NO_SPACE,
    errno.ENAMETOOLONG: "Shorten the photo's name",
    errno.EROFS: "Mount it writable, and under systemd list it in ReadWritePaths",
}

DRY_RUN = "this is a dry run. Remove write.dry_run from the config"


def write(db: Database, photo: Path, picture: str, change: FileChange, keep_date: bool = False) -> Stamp | None:
    """Record a change in the ledger, and make it. Returns the file's new stamp, or None if it was deleted."""
    path, names = change.path, change.record.names
    is_fought_over = names and change.record_before.names != names
    if is_fought_over and ledger.repeats(db, path, names, time.time() - WITHIN) >= MOST_REPEATS:
        raise TagError(
            "another program keeps overwriting our names, so we leave it for a week. "
            "Make that program reread the file, or stop it from writing"
        )
    if files.stamp(path) != change.stamp:
        if path.is_dir():
            raise TagError("a folder has that name. Rename it")
        raise ChangedError(path)
    files.check_replaceable(path)
    record, content = change.record.as_json(), (change.before, change.after, change.replaced)
    ledger.record_intent(db, ledger.Write(photo, picture, path, names, record, *content, change.originals))
    stamp = None
    try:
        if change.after is None:
            files.remove(path, change.stamp)
        else:
            stamp = files.replace(path, change.after, change.stamp, photo, keep_date)
    except (OSError, ChangedError):
        ledger.finish(db, path, failed=True)
        raise
    with db.transaction():
        ledger.finish(db, path, failed=False)
        notes.FILES_WRITTEN.increment(db)
    log.debug("Wrote %s: %s", path, change.summary)
    return stamp


def settle_unfinished(db: Database) -> None:
    """After a crash, work out what became of the writes that were under way. One failed if its file is as before."""
    for write in ledger.unfinished(db):
        with suppress(OSError):
            digest_after = write.found_next
            if write.is_last:
                files.temporary_for(write.path).unlink(missing_ok=True)
                digest_after = hashlib.sha256(write.path.read_bytes()).hexdigest() if write.path.is_file() else None
            # A new sidecar that is not there may as well have been moved away since.
            ledger.settle(db, write, failed=digest_after is not None and digest_after == write.before)


def reason(error: TagError | OSError) -> str:
    """Why a write failed, with the remedy."""
    if isinstance(error, TagError):
        return str(error)
    return f"{error.strerror}. {REMEDIES.get(error.errno or 0, 'Check the disk')}"
