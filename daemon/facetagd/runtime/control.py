"""How processes share a state folder: locks, waking the daemon, and what to do when it is damaged."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from facetagd.config.values import Address
from facetagd.errors import DamagedStateError, FacetagdError
from facetagd.queries.activity import Runner
from facetagd.store import database, notes, notices, recovery
from facetagd.store.database import Database
from facetagd.store.notices import Topic

log = logging.getLogger(__name__)


def daemon_lock(state_dir: Path) -> BaseFileLock:
    """Held for as long as a daemon runs."""
    return FileLock(state_dir / "daemon.lock", mode=0o600)


def work_lock(state_dir: Path) -> BaseFileLock:
    """Held by whichever process runs the stages."""
    return FileLock(state_dir / "work.lock", mode=0o600)


def is_daemon_running(state_dir: Path) -> bool:
    return _is_held(daemon_lock(state_dir))


def current_runner(state_dir: Path) -> Runner:
    """Which kind of process runs the stages now, going by the locks."""
    return "daemon" if is_daemon_running(state_dir) else "scan" if _is_held(work_lock(state_dir)) else None


def _is_held(lock: BaseFileLock) -> bool:
    try:
        with lock.acquire(timeout=0.1):  # another command may be asking too
            return False
    except Timeout:
        return True


def wake_file(state_dir: Path) -> Path:
    """The daemon watches this file. In a folder of its own, the database's writes give the daemon no events."""
    (state_dir / "wake").mkdir(mode=0o700, exist_ok=True)
    return state_dir / "wake" / "bell"


def wake(state_dir: Path) -> None:
    wake_file(state_dir).touch(mode=0o600)


@contextmanager
def guarded(state_dir: Path) -> Iterator[None]:
    """Turn disk and database errors into errors with a remedy, and mark a damaged database for rebuilding."""
    try:
        yield
    except (sqlite3.DatabaseError, OSError) as error:
        if recovery.is_damage(error):
            recovery.mark(state_dir)
            wake(state_dir)
            raise DamagedStateError.of(state_dir) from error
        if isinstance(error, BrokenPipeError) or not isinstance(error, sqlite3.OperationalError | OSError):
            raise
        raise FacetagdError(
            f"facetagd had to stop: {error}. Check the free space and permissions in {state_dir}."
        ) from error


def open_for_work(state_dir: Path) -> Database:
    """Open the database, rebuilding it if it is damaged. A running daemon is left to do that itself."""
    if recovery.is_damaged(state_dir) and not is_daemon_running(state_dir):
        with work_lock(state_dir):
            if recovery.is_damaged(state_dir):
                log.warning("The database is damaged. It is rebuilt from the journal, and the photos are read again.")
                recovery.discard(state_dir)
    return database.connect(state_dir)


def announce_page(state_dir: Path, address: Address | None, problems: list[str]) -> None:
    """Let `status` and `review` know where the daemon serves the page, or why it cannot."""
    with closing(database.connect(state_dir)) as db:
        notices.tell(db, Topic.PAGE, problems)
        notes.PAGE_ADDRESS.set(db, address)
