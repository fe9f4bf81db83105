"""Listing the photos in a folder, each with its sidecars. No file is opened."""

import marshal
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import xxhash
from pathspec import GitIgnoreSpec

from facetagd.domain import names
from facetagd.fs.files import Stamp
from facetagd.media.registry import OTHER_RAW, RAW_SUFFIXES, SUFFIXES

# These are not read, but `IMG.xmp` is theirs.
# What NAS systems, desktops and photo programs keep among the photos. Names that start with a dot are skipped too.
HOUSEKEEPING = frozenset(
    name.lower()
    for name in (
        *("@eaDir", "@tmp", "#recycle", "#snapshot", "@Recycle", "@Recently-Snapshot", "@__thumb", "@Transcode"),
        *("$RECYCLE.BIN", "System Volume Information", "lost+found", "__MACOSX"),
    )
)
BUNDLES = (".lrdata", ".photoslibrary")  # other programs' private stores


class Found(NamedTuple):
    name: str
    stamp: Stamp
    sidecars: tuple[tuple[str, Stamp], ...]
    owns_stem: bool
    touched: float  # the latest change of any kind to it or a sidecar


class Directory(NamedTuple):
    files: list[os.DirEntry[str]]
    directories: list[str]
    digest: str  # of the files' names, sizes and times, and of what is excluded


class Listing(NamedTuple):
    photos: list[Found]
    passed_over: Counter[str]  # other files, by suffix
    unowned: list[str]  # XMP files that are no photo's sidecar


class Tree:
    """A folder, less what is excluded. Directories are relative to it: empty, or ending in a slash."""

    def __init__(self, root: Path, patterns: Iterable[str], private: Iterable[Path]) -> None:
        self.root = root
        self._base = os.path.join(root, "")
        self._lines = lines = [names.key(pattern.removeprefix(str(root))) for pattern in patterns]
        self._spec = GitIgnoreSpec.from_lines(lines) if lines else None
        self._private = {f"{path.relative_to(root)}/" for path in private if root in path.parents}

    def directory_of(self, path: str) -> str | None:
        """None if this absolute path is not a directory of the tree."""
        path = os.path.join(path, "")
        if not path.startswith(self._base):
            return None
        directory = ""
        for name in path.removeprefix(self._base).split("/")[:-1]:
            if not self._enters(directory, name):
                return None
            directory += f"{name}/"
        return directory

    def open(self, directory: str) -> Directory:
        """Links are not followed. Raises OSError."""
        with os.scandir(self._base + directory) as listed:
            entries = list(listed)
        files = [entry for entry in entries if not entry.is_dir(follow_symlinks=False)]
        inner = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)] if files != entries else []
        try:
            stamps = [(s.st_ctime_ns, s.st_size, s.st_mtime_ns) for s in [f.stat(follow_symlinks=False) for f in files]]
            digest = xxhash.xxh3_128_hexdigest(marshal.dumps((self._lines, [f.name for f in files], stamps), 2))
        except FileNotFoundError:  # it is changing
            digest = ""
        return Directory(files, [f"{directory}{name}/" for name in inner if self._enters(directory, name)], digest)

    def walk(self) -> Iterator[tuple[str, Directory | OSError]]:
        """Each directory, with what it holds or the reason why that cannot be read."""
        queue = [""]
        while queue:
            directory = queue.pop()
            try:
                opened = self.open(directory)
            except OSError as error:
                yield directory, error
            else:
                queue += opened.directories
                yield directory, opened

    def sort_out(self, directory: str, files: list[os.DirEntry[str]]) -> Listing:
        listing, photos, taken = Listing([], Counter(), []), [], {entry.name.lower() for entry in files}
        sidecars, namesakes = defaultdict(list), defaultdict(list)
        for entry in files:
            stem, _, suffix = entry.name.lower().rpartition(".")
            if suffix == "xmp":
                sidecars[stem].append(entry)
                continue
            if suffix in SUFFIXES or suffix in OTHER_RAW:
                namesakes[stem].append(suffix)
            if entry.name.startswith(".") or self._excludes(directory + entry.name):
                continue
            if suffix in SUFFIXES and entry.is_file(follow_symlinks=False):
                photos.append((entry, stem, suffix))
            else:
                listing.passed_over["link" if entry.is_symlink() else suffix if stem else "other"] += 1
        for entry, stem, suffix in photos:
            # Names that differ only in case may be two photos.
            alone = namesakes[stem].count(suffix) == 1
            own = [s for s in sidecars.get(f"{stem}.{suffix}", ()) if alone or s.name[:-4] == entry.name]
            # IMG.jpg.xmp is the sidecar of IMG.jpg, even once that is gone, and never of IMG.jpg.webp.
            is_long_name = stem in taken or os.path.splitext(stem)[1][1:] in SUFFIXES | OTHER_RAW
            owns_stem = not is_long_name and _owns_stem(suffix, namesakes[stem])
            if found := _found(entry, own + sidecars.get(stem, []) if owns_stem else own, owns_stem):
                listing.photos.append(found)
        owned = {name for photo in listing.photos for name, _ in photo.sidecars}
        listing.unowned.extend(entry.name for own in sidecars.values() for entry in own if entry.name not in owned)
        return listing

    def lists(self, path: Path) -> bool:
        if (directory := self.directory_of(str(path.parent))) is None:
            return False
        return any(photo.name == path.name for photo in self.sort_out(directory, self.open(directory).files).photos)

    def _enters(self, directory: str, name: str) -> bool:
        path, lower = f"{directory}{name}/", name.lower()
        if name.startswith(".") or lower in HOUSEKEEPING or lower.endswith(BUNDLES) or path in self._private:
            return False
        return not self._excludes(path)

    def _excludes(self, path: str) -> bool:
        return self._spec is not None and self._spec.match_file(names.key(path))


def _owns_stem(suffix: str, namesakes: list[str]) -> bool:
    """Whether `IMG.xmp` is this photo's. A RAW file has the first claim."""
    return ([other for other in namesakes if other in RAW_SUFFIXES or other in OTHER_RAW] or namesakes) == [suffix]


def _found(photo: os.DirEntry[str], sidecars: list[os.DirEntry[str]], owns_stem: bool) -> Found | None:
    try:
        status = photo.stat(follow_symlinks=False)
    except FileNotFoundError:
        return None
    stamps, touched = [], status.st_ctime
    for sidecar in sidecars:
        try:
            own = sidecar.stat(follow_symlinks=False)
        except FileNotFoundError:
            continue
        stamps.append((sidecar.name, Stamp.of(own)))
        touched = max(touched, own.st_ctime)
    return Found(photo.name, Stamp.of(status), tuple(sorted(stamps)), owns_stem, touched)
