"""The state folder's database: opening, migrating and transactions."""

import atexit
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from facetagd.errors import FacetagdError
from facetagd.store.migrations import person_ids

if TYPE_CHECKING:
    from facetagd.domain.person import People

FILE = "facetagd.db"

PYTHON_STEPS = {"0006_people_and_take_back.sql": person_ids.upgrade}  # what follows a migration's SQL


class Database(sqlite3.Connection):
    """A connection to the state folder's database, with nestable transactions and short forms for queries."""

    folder: Path
    batch: int | None = None  # of the decisions that are being made
    before_commit: Callable[[], None] | None = None  # for the open transaction
    unjournalled: list[dict[str, Any]]  # the journal's entries of the open transaction
    people: "tuple[object, People] | None" = None  # as last read, with their version

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Run a block as one transaction, with the write lock taken at once. A nested one joins the outer."""
        if self.in_transaction:
            yield
            return
        self.execute("BEGIN IMMEDIATE")
        self.before_commit, self.unjournalled = None, []
        with self:
            yield
            if finish := self.before_commit:
                finish()

    def value(self, sql: str, *arguments: object) -> Any:
        """The first column of a query's first row, or None if there is no row."""
        row = self.execute(sql, arguments).fetchone()
        return row[0] if row else None

    def column(self, sql: str, *arguments: object) -> list[Any]:
        """The first column of all of a query's rows."""
        return [row[0] for row in self.execute(sql, arguments)]


def exists(state_dir: Path) -> bool:
    return os.path.exists(state_dir / FILE)


def connect(state_dir: Path) -> Database:
    """Open the state folder's database, creating and migrating it as needed."""
    try:
        state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not exists(state_dir):
            (state_dir / FILE).touch(mode=0o600)
        db = sqlite3.connect(state_dir / FILE, timeout=60, isolation_level=None, factory=Database)
        db.folder, db.row_factory = state_dir, sqlite3.Row
        _migrate(db)
        _keep_private(state_dir)
    except (OSError, sqlite3.OperationalError) as error:
        raise FacetagdError(
            f"Cannot use the state folder {state_dir}: {getattr(error, 'strerror', error)}. "
            "Run facetagd as the user who owns it, or set state_dir to a folder that this user may write."
        ) from error
    # What cannot be remade is synced in the journal, so the database may lose its last moments.
    db.executescript("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")
    return db


def _keep_private(state_dir: Path) -> None:
    """Close the state folder to other users. Under sudo, arrange to give new files to its owner at exit."""
    if state_dir.stat().st_mode & 0o077:
        with suppress(PermissionError):  # it is someone else's folder, and our files in it are private
            state_dir.chmod(0o700)
    owner = (state_dir / FILE).stat()
    if os.geteuid() == 0 and owner.st_uid != 0:  # a command run with sudo must not lock the daemon's user out
        atexit.register(_hand_back, state_dir, owner.st_uid, owner.st_gid)


def _hand_back(state_dir: Path, user: int, group: int) -> None:
    """Give what root created in the state folder to this user. Links are not followed, and hard links are skipped."""
    for _, folders, names, descriptor in os.fwalk(state_dir):
        for name in folders + names:
            with suppress(OSError):
                status = os.stat(name, dir_fd=descriptor, follow_symlinks=False)
                if status.st_uid == 0 and (name in folders or status.st_nlink == 1):
                    os.chown(name, user, group, dir_fd=descriptor, follow_symlinks=False)


def _migrate(db: Database) -> None:
    """Run the migrations that the database lacks, in one transaction. A database of a newer release is refused."""
    scripts = sorted(
        (file for file in files("facetagd.store.migrations").iterdir() if file.name.endswith(".sql")), key=str
    )
    version = db.value("PRAGMA user_version")
    if version > len(scripts):
        raise FacetagdError(f"{db.folder} is from a newer facetagd, and was left untouched. Upgrade facetagd.")
    if version == len(scripts):
        return
    db.execute("PRAGMA journal_mode = WAL")
    with db.transaction():
        for script in scripts[db.value("PRAGMA user_version") :]:
            statement = ""
            for line in script.read_text("utf-8").splitlines(keepends=True):  # executescript would commit
                statement += line
                if sqlite3.complete_statement(statement):
                    db.execute(statement)
                    statement = ""
            if step := PYTHON_STEPS.get(script.name):
                step(db)
        db.execute(f"PRAGMA user_version = {len(scripts)}")
