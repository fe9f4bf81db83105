"""The find stage: compare the recorded photos with those on disk, and record the difference."""

import logging
import os
import time
from collections.abc import Collection, Mapping
from pathlib import Path

from facetagd.config.schema import Config
from facetagd.logs import IN_STATUS
from facetagd.photos.find import Found, Tree
from facetagd.service import control
from facetagd.store import photos
from facetagd.store.database import Database
from facetagd.store.photos import Folder

log = logging.getLogger(__name__)

SETTLE = 1.5  # seconds that a file must go unchanged before it is read
EMPTY = "it is suddenly empty"
FEW = 100  # new photos that may go before the backlog

Place = tuple[str, bool]  # a directory, and whether to look below it


def trees(config: Config) -> dict[Path, Tree]:
    private = [path for path in (config.state_dir, config.sheets_dir, config.people_dir) if path]
    found = {root: Tree(root, config.exclude, private) for root in config.roots}
    return found | ({config.people_dir: Tree(config.people_dir, (), private)} if config.people_dir else {})


class Finding:
    def __init__(self, db: Database, config: Config) -> None:
        self._db = db
        self._trees = trees(config)
        photos.set_folders(db, {root: "people" if root == config.people_dir else "library" for root in self._trees})

    def rescan(self) -> None:
        unreadable = [note for folder in photos.folders(self._db) for note in self._look(folder, [("", True)], False)]
        control.tell(self._db, "folders", unreadable)

    def look(self, hints: Collection[Place]) -> None:
        for folder in photos.folders(self._db):
            tree = self._trees[folder.path]
            places = [(inner, deep) for path, deep in hints if (inner := tree.directory_of(path)) is not None]
            if places:
                self._look(folder, [("", True)] if folder.offline else places, hinted=True)
        photos.demote_flood(self._db, FEW)

    def _look(self, folder: Folder, places: list[Place], hinted: bool) -> list[str]:
        walk = _Walk(self._db, folder, self._trees[folder.path], photos.NEW if hinted else photos.BACKLOG)
        for directory, deep in sorted(places, key=lambda place: (not place[1], place[0])):
            walk.visit(directory, deep)
        offline, count = availability(folder.path), photos.count(self._db, folder)
        if offline == EMPTY and not count:
            offline = None
        elif not offline and 0 < count == len(walk.gone):
            offline = EMPTY
        if offline and offline != folder.offline:
            log.warning("%s is offline: %s. Nothing about it is forgotten.", folder.path, offline, extra=IN_STATUS)
        photos.set_offline(self._db, folder, offline)
        if offline:
            return []
        photos.remove(self._db, folder, walk.gone)
        photos.set_passed_over(self._db, folder, walk.passed_over, everywhere=("", True) in places)
        return walk.unreadable


class _Walk:
    """Records new and changed photos as it goes. Those that are gone wait until the folder proves to be online."""

    def __init__(self, db: Database, folder: Folder, tree: Tree, priority: int) -> None:
        self._db, self._folder, self._tree = db, folder, tree
        self._priority = photos.REFERENCE if folder.role == "people" else priority
        self._visited: set[bytes] = set()
        self._closed: list[bytes] = []
        self.gone: set[tuple[bytes, bytes]] = set()
        self.unreadable: list[str] = []
        self.passed_over: dict[bytes, Mapping[str, int]] = {}

    def visit(self, start: str, deep: bool) -> None:
        if os.fsencode(start) in self._visited:
            return
        queue = [] if start and os.path.islink(self._folder.path / start) else [start]
        while queue:
            directory = queue.pop()
            try:
                listing = self._tree.list(directory)
            except (FileNotFoundError, NotADirectoryError):
                deep = True
                continue
            except OSError as error:
                self._closed.append(os.fsencode(directory))
                self.unreadable.append(f"{self._folder.path / directory} cannot be read: {error.strerror}.")
                continue
            self._compare(os.fsencode(directory), listing.photos)
            self.passed_over[os.fsencode(directory)] = listing.passed_over
            queue += listing.directories if deep else []
        for known in photos.directories_under(self._db, self._folder, os.fsencode(start)) if deep else ():
            if known not in self._visited and not known.startswith(tuple(self._closed)):
                self._compare(known, [])

    def _compare(self, directory: bytes, present: list[Found]) -> None:
        self._visited.add(directory)
        recorded = photos.in_directory(self._db, self._folder, directory)
        now, changed = time.time(), []
        for found in present:
            name = os.fsencode(found.name)
            stamp = (*found.stamp, photos.encode_sidecars(found.sidecars), found.owns_stem)
            old = recorded.pop(name, None)
            # New permissions change no stamp, so an unreadable photo is always tried again.
            if old is None or old[:-1] != stamp or old[-1] == "unreadable":
                due = min(found.touched, now) + SETTLE
                changed.append((self._folder.id, directory, name, *stamp, due, self._priority))
        if changed:
            photos.set_pending(self._db, changed)
        self.gone |= {(directory, name) for name in recorded}


def availability(root: Path) -> str | None:
    """Why a folder might be offline, or None if it can be read and has something in it."""
    try:
        with os.scandir(root) as entries:
            return EMPTY if next(entries, None) is None else None
    except FileNotFoundError:
        return "it does not exist"
    except OSError as error:
        return f"it cannot be read ({error.strerror})"
