"""The find stage: compare the recorded photos with those on disk, and record the difference."""

import logging
import os
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from facetagd.config.schema import Config
from facetagd.fs import files
from facetagd.fs.availability import EMPTY, availability
from facetagd.logs import IN_STATUS
from facetagd.media.library_trees import trees
from facetagd.media.listing import Found, Tree
from facetagd.store import leftovers, notices, photos, retagging
from facetagd.store.database import Database
from facetagd.store.notices import Topic
from facetagd.store.photos import Folder

log = logging.getLogger(__name__)

SETTLE = 1.5  # seconds that a file must go unchanged before it is read
FEW = 100  # new photos that may go before the backlog

Place = tuple[str, bool]  # a directory, and whether to look below it


class Discovery:
    def __init__(self, db: Database, config: Config) -> None:
        self._db = db
        self._trees = trees(config)
        roles = {root: "people" if root == config.people_dir else "library" for root in self._trees}
        _follow_moves(db, roles)
        photos.set_folders(db, roles)

    def rescan(self) -> None:
        unreadable = [note for folder in photos.folders(self._db) for note in self._look(folder, [("", True)], False)]
        notices.tell(self._db, Topic.FOLDERS, unreadable)

    def look(self, hints: Collection[Place]) -> None:
        for folder in photos.folders(self._db):
            tree = self._trees[folder.path]
            places = [(inner, deep) for path, deep in hints if (inner := tree.directory_of(path)) is not None]
            if places:
                self._look(folder, [("", True)] if folder.offline else places, hinted=True)
        photos.demote_flood(self._db, FEW)

    def follow_emptied(self) -> None:
        """Once all photos are read: of a folder that is suddenly empty, drop those that were plainly moved out.

        That is so if it is still the directory that it was, and no mount point that was left bare, and if the photo
        has turned up in another folder or has left its sidecar behind.
        """
        db = self._db
        for folder in photos.folders(db):
            if (
                folder.offline == EMPTY
                and folder.role == "library"
                and photos.identity(db, folder) == _identity(folder.path)
            ):
                moved = [
                    os.fsencode(photo.path.relative_to(folder.path)).rpartition(b"/")
                    for photo in photos.in_folder(db, folder)
                    if photos.is_seen_elsewhere(db, photo)
                    or any(photo.path.with_name(n).exists() for n, _ in photo.sidecars)
                ]
                photos.remove(db, folder, [(directory + slash, name) for directory, slash, name in moved])
                if not photos.count(db, folder):
                    photos.set_offline(db, folder, None)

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
        if folder.offline:
            retagging.resume(self._db, folder)
        photos.set_identity(self._db, folder, _identity(folder.path))
        photos.remove(self._db, folder, walk.gone)
        photos.set_digests(self._db, folder, walk.digests)
        photos.set_passed_over(self._db, folder, walk.passed_over, everywhere=("", True) in places)
        return walk.unreadable


def _follow_moves(db: Database, roles: Mapping[Path, str]) -> None:
    """A folder with a new path, as on another machine, keeps its records, so its photos are not even read again."""
    known = photos.folders(db)
    new = [path for path in roles if path not in {folder.path for folder in known}]
    for folder in (folder for folder in known if folder.path not in roles):
        samples = photos.samples(db, folder)
        for path in (path for path in new if roles[path] == folder.role):
            if 2 * sum(_size(path / inner) == size for inner, size in samples) > len(samples):
                photos.move_folder(db, folder, path)
                new.remove(path)
                break


def _identity(folder: Path) -> str:
    try:
        return f"{folder.stat().st_dev} {folder.stat().st_ino}"
    except OSError:
        return ""


def _size(path: Path) -> int | None:
    try:
        return path.lstat().st_size
    except OSError:
        return None


class _Walk:
    """Records new and changed photos as it goes. Those that are gone wait until the folder proves to be online."""

    def __init__(self, db: Database, folder: Folder, tree: Tree, priority: int) -> None:
        self._db, self._folder, self._tree = db, folder, tree
        self._priority = photos.REFERENCE if folder.role == "people" else priority
        self._visited: set[bytes] = set()
        self._closed: list[bytes] = []
        self.gone: set[tuple[bytes, bytes]] = set()
        self.unreadable: list[str] = []
        self.passed_over: dict[bytes, Mapping[str, int] | None] = {}
        self.digests: dict[bytes, str] = {}

    def visit(self, start: str, deep: bool) -> None:
        if os.fsencode(start) in self._visited:
            return
        queue = [] if start and os.path.islink(self._folder.path / start) else [start]
        while queue:
            directory = queue.pop()
            try:
                opened, key = self._tree.open(directory), os.fsencode(directory)
                same = opened.digest and opened.digest == photos.digest(self._db, self._folder, key)
                listing = None if same else self._tree.sort_out(directory, opened.files)
            except (FileNotFoundError, NotADirectoryError):
                deep = True
                continue
            except OSError as error:
                self._closed.append(os.fsencode(directory))
                self.unreadable.append(f"{self._folder.path / directory} cannot be read: {error.strerror}.")
                continue
            self._visited.add(key)
            if listing:
                self._compare(key, listing.photos)
                self._note_unowned(directory, listing.unowned)
                self.digests[key] = opened.digest
            self.passed_over[key] = listing.passed_over if listing else None
            queue += opened.directories if deep else []
        for known in photos.directories_under(self._db, self._folder, os.fsencode(start)) if deep else ():
            if known not in self._visited and not known.startswith(tuple(self._closed)):
                self._compare(known, [])

    def _note_unowned(self, directory: str, names: list[str]) -> None:
        for path in (self._folder.path / directory / name for name in names if self._folder.role == "library"):
            with suppress(OSError):
                leftovers.add_if_changed(self._db, path, files.stamp(path))

    def _compare(self, directory: bytes, present: list[Found]) -> None:
        self._visited.add(directory)
        recorded = photos.in_directory(self._db, self._folder, directory)
        now, changed, restamped = time.time(), [], []
        for found in present:
            name, sidecars = os.fsencode(found.name), photos.encode_sidecars(found.sidecars)
            stamp, old = (*found.stamp, sidecars, found.owns_stem), recorded.pop(name, None)
            if old and old[-1] != "unreadable" and old[:-1] == stamp:
                continue
            if old and old[-1] != "unreadable" and _lacks_only_ctimes(old, found):
                restamped.append((found.stamp.ctime_ns, sidecars, self._folder.id, directory, name))
            else:  # a folder's permissions change no stamp, so an unreadable photo is always tried again
                due = min(found.touched, now) + SETTLE
                changed.append((self._folder.id, directory, name, *stamp, due, self._priority))
        if changed:
            photos.set_pending(self._db, changed)
        if restamped:
            photos.set_ctimes(self._db, restamped)
        self.gone |= {(directory, name) for name in recorded}


def _lacks_only_ctimes(recorded: tuple[int, int, int, str, bool, str], found: Found) -> bool:
    """As after an upgrade, or a move to another machine."""
    size, mtime_ns, ctime_ns, sidecars, owns_stem, _ = recorded
    old, new = (
        [(name, stamp[:2]) for name, stamp in own] for own in (photos.decode_sidecars(sidecars), found.sidecars)
    )
    return not ctime_ns and (size, mtime_ns, owns_stem, old) == (*found.stamp[:2], found.owns_stem, new)
