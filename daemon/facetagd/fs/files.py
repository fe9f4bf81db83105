"""Reading a file that has settled, and replacing one so that a failure at any moment leaves it whole."""

import errno
import fcntl
import os
import signal
import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import xxhash

from facetagd.errors import ChangedError
from facetagd.fs import access, mounts

TEMPORARY = ".facetagd-"
PATIENCE = 30  # seconds to wait for a program that has a file open for writing, but does not write


class Stamp(NamedTuple):
    """A file's size and times, which are compared to tell whether it has changed."""

    size: int
    mtime_ns: int
    ctime_ns: int = 0  # also changes with permissions, and with an edit that keeps size and date. 0 if unknown.

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def stamp(path: Path) -> Stamp | None:
    """Return a file's stamp, without following a link, or None if it does not exist."""
    try:
        return Stamp.of(path.lstat())
    except FileNotFoundError:
        return None


def read_settled(path: Path, expected: Stamp) -> bytes:
    """Read a regular file that has the `expected` stamp throughout, or raise ChangedError.

    A file that changed in the last PATIENCE seconds is also refused while a program has it open for writing.
    """
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except (FileNotFoundError, NotADirectoryError):
        raise ChangedError(path) from None
    with open(descriptor, "rb") as file:
        status = os.fstat(descriptor)
        if Stamp.of(status) != expected or not stat.S_ISREG(status.st_mode):
            raise ChangedError(path)
        if abs(time.time() - status.st_ctime) < PATIENCE and _has_writer(descriptor):
            raise ChangedError(path)
        data = file.read()
        if Stamp.of(os.fstat(descriptor)) != expected:
            raise ChangedError(path)
    return data


def is_being_written(path: Path) -> bool:
    """Whether a program has the file open for writing. False where Linux will not tell us."""
    with path.open("rb") as file:
        return _has_writer(file.fileno())


def temporary_for(path: Path) -> Path:
    """Return the temporary file through which `path` is replaced.

    The name is always the same, so that one left by a crash can be found. Its length is fixed, so that it fits however
    long the file's own name is.
    """
    return path.with_name(f"{TEMPORARY}{xxhash.xxh3_64_hexdigest(os.fsencode(path.name))}.tmp")


def replace(path: Path, data: bytes, expected: Stamp | None, like: Path | None, keep_date: bool = False) -> Stamp:
    """Write `path` atomically and return its new stamp. Raises ChangedError unless it has the `expected` stamp.

    An `expected` of None means that it must not exist yet. An existing file keeps its owner and permissions, and with
    `keep_date` its modification time. A new one gets the readers of `like`, or is private.
    """
    temporary = temporary_for(path)
    temporary.unlink(missing_ok=True)
    try:
        with open(os.open(temporary, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600), "r+b") as file:
            file.write(data)
            file.flush()
            if expected:
                access.keep(file.fileno(), path)
            elif like:
                access.share(file.fileno(), like)
            if expected and keep_date:
                os.utime(file.fileno(), ns=(time.time_ns(), expected.mtime_ns))
            os.fsync(file.fileno())
            file.seek(0)
            if file.read() != data:
                raise OSError(0, "the disk did not return what was written")
            written = Stamp.of(os.fstat(file.fileno()))
        if stamp(path) != expected:
            raise ChangedError(path)
        temporary.replace(path)
        if (renamed := stamp(path)) and renamed[:2] == written[:2]:  # renaming moves the ctime
            written = renamed
    except FileNotFoundError:
        raise ChangedError(path) from None
    finally:
        with suppress(OSError):
            temporary.unlink()
    sync_folder(path.parent)
    return written


def check_replaceable(path: Path) -> None:
    """Raise the OSError that `replace` would, where that can be foreseen."""
    if not os.access(path.parent, os.W_OK, effective_ids=True):
        code = errno.EROFS if os.statvfs(path.parent).f_flag & os.ST_RDONLY else errno.EACCES
        raise OSError(code, "its folder is read-only")
    if path.exists() and not os.access(path, os.W_OK, effective_ids=True):
        raise PermissionError(errno.EACCES, "it is read-only")


def clear_temporaries(*folders: Path) -> None:
    """Delete the temporary files that a crash left. Only for folders where we alone write, and not during a write."""
    for folder in folders:
        with suppress(OSError):
            for path in folder.glob(f"{TEMPORARY}*.tmp"):
                path.unlink()


def remove(path: Path, expected: Stamp | None) -> None:
    """Delete a file, or raise ChangedError if it no longer has the `expected` stamp."""
    if stamp(path) != expected:
        raise ChangedError(path)
    path.unlink(missing_ok=True)
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """Flush a folder's entries to disk, so that a rename or deletion survives a power cut."""
    with suppress(OSError):  # network file systems may refuse
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _has_writer(descriptor: int) -> bool:
    """Whether the file is open for writing, which Linux shows by refusing a read lease.

    Only the file's owner and root may ask for a lease. For anyone else the answer is False.
    """
    try:
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)  # the usual signal for a broken lease is fatal
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except BlockingIOError:
        return not _is_on_nfs_or_smb(descriptor)
    except OSError:
        pass
    return False


def _is_on_nfs_or_smb(descriptor: int) -> bool:
    """Whether the file is on a mount that refuses every lease with the same error, with or without a writer."""
    device = os.fstat(descriptor).st_dev
    return any(mount.kind.startswith(("nfs", "cifs", "smb")) for mount in mounts.read_table() if mount.device == device)
