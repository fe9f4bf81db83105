"""The discover stage: compare the recorded photos with those on disk, and record the difference."""

import logging
import os
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from facetagd.config.schema import Config
from facetagd.fs import files
from facetagd.fs.availability import EMPTY, availability
from facetagd.fs.walk import Directory
from facetagd.logs import IN_STATUS
from facetagd.media.library_trees import trees
from facetagd.media.listing import Found, Listing, Tree
from facetagd.store import leftovers, listings, notices, photo_queue, photos, retagging
from facetagd.store.database import Database
from facetagd.store.notices import Topic
from facetagd.store.photos import Folder, PhotoStatus, Role

log = logging.getLogger(__name__)

SETTLE = 1.5  # seconds that a file must go unchanged before it is read
FEW = 100  # up to this many new photos are analysed before the backlog. More join it.

Place = tuple[str, bool]  # a directory, and whether to look below it
WHOLE_FOLDER: Place = ("", True)


class Discovery:
    """Keeps the store's list of photos in step with the config's folders. Making one records those folders."""

    def __init__(self, db: Database, config: Config) -> None:
        self._db = db
        self._trees = trees(config)
        roles = {root: Role.PEOPLE if root == config.people_dir else Role.LIBRARY for root in self._trees}
        _follow_moves(db, roles)
        photos.set_folders(db, roles)

    def rescan(self) -> None:
        """Scan every folder in full, and leave a notice for each directory that cannot be read."""
        problems = []
        for folder in photos.folders(self._db):
            problems += self._scan(folder, [WHOLE_FOLDER], photos.BACKLOG)
        notices.tell(self._db, Topic.FOLDERS, problems)

    def look(self, hints: Collection[Place]) -> None:
        """Scan only the directories, given by absolute path, in which the watcher saw a change."""
        for folder in photos.folders(self._db):
            tree = self._trees[folder.path]
            places = [(inner, deep) for path, deep in hints if (inner := tree.directory_of(path)) is not None]
            if places:
                self._scan(folder, [WHOLE_FOLDER] if folder.offline else places, photos.NEW)
        photo_queue.demote_new_if_many(self._db, FEW)

    def follow_emptied(self) -> None:
        """Drop the photos that were plainly moved out of a folder that is suddenly empty.

        Call it once all photos are analysed. The folder must still be the same directory, and not a mount point that
        was left bare. The photo must have turned up in another folder, or have left its sidecar behind.
        """
        db = self._db
        for folder in photos.folders(db):
            if folder.offline != EMPTY or folder.role != Role.LIBRARY:
                continue
            if photos.identity(db, folder) != _identity(folder.path):
                continue
            moved = []
            for photo in photos.in_folder(db, folder):
                if photos.is_seen_elsewhere(db, photo) or _has_sidecar_on_disk(photo):
                    directory, slash, name = os.fsencode(photo.path.relative_to(folder.path)).rpartition(b"/")
                    moved.append((directory + slash, name))
            photos.remove(db, folder, moved)
            if not photos.count(db, folder):
                photos.set_offline(db, folder, None)

    def _scan(self, folder: Folder, places: list[Place], priority: int) -> list[str]:
        """Scan these places of one folder, and return a message for each directory that cannot be read.

        If the folder proves to be offline, that is recorded, and none of its photos is removed.
        """
        scan = _FolderScan(self._db, folder, self._trees[folder.path], priority)
        # Deep places go first, and parents before children, so that no directory is read twice.
        for directory, deep in sorted(places, key=lambda place: (not place[1], place[0])):
            scan.visit(directory, deep)
        offline, count = availability(folder.path), photos.count(self._db, folder)
        if offline == EMPTY and not count:
            offline = None  # it never had photos
        elif not offline and 0 < count == len(scan.gone):
            offline = EMPTY  # every photo has vanished at once
        if offline and offline != folder.offline:
            log.warning("%s is offline: %s. Nothing about it is forgotten.", folder.path, offline, extra=IN_STATUS)
        photos.set_offline(self._db, folder, offline)
        if offline:
            return []
        if folder.offline:
            retagging.resume(self._db, folder)
        photos.set_identity(self._db, folder, _identity(folder.path))
        photos.remove(self._db, folder, scan.gone)
        listings.set_digests(self._db, folder, scan.digests)
        listings.set_passed_over(self._db, folder, scan.passed_over, everywhere=WHOLE_FOLDER in places)
        return scan.problems


def _follow_moves(db: Database, roles: Mapping[Path, str]) -> None:
    """Give a folder's records to its new path, as on another machine, so that its photos are not read again."""
    known = photos.folders(db)
    new = [path for path in roles if path not in {folder.path for folder in known}]
    for folder in known:
        if folder.path in roles:
            continue
        samples = photos.samples(db, folder)
        for path in new:
            if roles[path] == folder.role and _holds_most(path, samples):
                photos.move_folder(db, folder, path)
                new.remove(path)
                break


def _holds_most(folder: Path, samples: Collection[tuple[str, int]]) -> bool:
    """Whether more than half of the sampled photos, as (relative path, size), are in this folder."""
    return 2 * sum(_size(folder / inner) == size for inner, size in samples) > len(samples)


def _has_sidecar_on_disk(photo: photos.Photo) -> bool:
    return any(photo.path.with_name(name).exists() for name, _ in photo.sidecars)


def _identity(folder: Path) -> str:
    """The device and inode of a folder, which change if a disk is mounted or unmounted there. Empty if unknown."""
    try:
        return f"{folder.stat().st_dev} {folder.stat().st_ino}"
    except OSError:
        return ""


def _size(path: Path) -> int | None:
    try:
        return path.lstat().st_size
    except OSError:
        return None


class _FolderScan:
    """One scan of all or part of a folder.

    New and changed photos are recorded as they are found. Missing ones are only collected in `gone`, because the folder
    may prove to be offline.
    """

    def __init__(self, db: Database, folder: Folder, tree: Tree, priority: int) -> None:
        self._db, self._folder, self._tree = db, folder, tree
        self._priority = photos.REFERENCE if folder.role == Role.PEOPLE else priority
        self._visited: set[bytes] = set()
        self._unreadable_directories: list[bytes] = []
        self.gone: set[tuple[bytes, bytes]] = set()
        self.problems: list[str] = []
        self.passed_over: dict[bytes, Mapping[str, int] | None] = {}
        self.digests: dict[bytes, str] = {}

    def visit(self, start: str, deep: bool) -> None:
        """Compare the directory `start` with its records, and if `deep` all that lie below it."""
        if os.fsencode(start) in self._visited:
            return
        is_link = bool(start) and os.path.islink(self._folder.path / start)  # only the root may be a link
        if not is_link:
            for directory, result in self._tree.read_each(self._list_if_changed, start, deep):
                if isinstance(result, FileNotFoundError | NotADirectoryError):
                    deep = True  # all that was recorded below it is gone too
                elif isinstance(result, OSError):
                    self._unreadable_directories.append(os.fsencode(directory))
                    self.problems.append(f"{self._folder.path / directory} cannot be read: {result.strerror}.")
                else:
                    self._record(directory, *result)
        if deep:
            self._note_vanished_directories(start)

    def _list_if_changed(self, opened: Directory) -> tuple[str, Listing | None]:
        """Return a directory's digest, and its listing unless the digest is the recorded one."""
        digest = self._tree.digest(opened)
        if digest and digest == listings.digest(self._db, self._folder, os.fsencode(opened.path)):
            return digest, None
        return digest, self._tree.sort_out(opened)

    def _record(self, directory: str, digest: str, listing: Listing | None) -> None:
        key = os.fsencode(directory)
        self._visited.add(key)
        if listing is None:
            self.passed_over[key] = None
            return
        self._compare(key, listing.photos)
        if self._folder.role == Role.LIBRARY:
            for name in listing.unowned:
                path = self._folder.path / directory / name
                with suppress(OSError):
                    leftovers.add_if_changed(self._db, path, files.stamp(path))
        self.digests[key] = digest
        self.passed_over[key] = listing.passed_over

    def _note_vanished_directories(self, start: str) -> None:
        """Count as gone the photos of each recorded directory that was not found, unless it could not be read."""
        for known in photos.directories_under(self._db, self._folder, os.fsencode(start)):
            if known not in self._visited and not known.startswith(tuple(self._unreadable_directories)):
                self._visited.add(known)
                self._compare(known, [])

    def _compare(self, directory: bytes, present: list[Found]) -> None:
        """Queue a directory's new and changed photos for analysis, and add its missing ones to `gone`."""
        recorded = photos.in_directory(self._db, self._folder, directory)
        now, changed, restamped = time.time(), [], []
        for found in present:
            name, sidecars = os.fsencode(found.name), photos.encode_sidecars(found.sidecars)
            stamp, old = (*found.stamp, sidecars, found.owns_stem), recorded.pop(name, None)
            if old and old[-1] == PhotoStatus.UNREADABLE:
                old = None  # a folder's permissions change no stamp, so an unreadable photo is always tried again
            if old and old[:-1] == stamp:
                continue
            if old and _lacks_only_ctimes(old, found):
                restamped.append((found.stamp.ctime_ns, sidecars, self._folder.id, directory, name))
            else:
                due = min(found.touched, now) + SETTLE
                changed.append((self._folder.id, directory, name, *stamp, due, self._priority))
        if changed:
            photo_queue.set_pending(self._db, changed)
        if restamped:
            photos.set_ctimes(self._db, restamped)
        self.gone |= {(directory, name) for name in recorded}


def _lacks_only_ctimes(recorded: tuple[int, int, int, str, bool, str], found: Found) -> bool:
    """Whether a record matches the file but has no ctimes, as after an upgrade or a move to another machine."""
    size, mtime_ns, ctime_ns, sidecars, owns_stem, _ = recorded
    old = [(name, stamp[:2]) for name, stamp in photos.decode_sidecars(sidecars)]
    new = [(name, stamp[:2]) for name, stamp in found.sidecars]
    return not ctime_ns and (size, mtime_ns, owns_stem, old) == (*found.stamp[:2], found.owns_stem, new)
