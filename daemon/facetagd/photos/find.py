"""Listing the photos in a folder, each with its sidecars. No file is opened."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from facetagd import names
from facetagd.files import Stamp

SUFFIXES = frozenset(["jpg", "jpeg", "jpe", "jfif", "heic", "heif", "hif", "png", "webp", "tif", "tiff", "avif"])
RAW_SUFFIXES = frozenset(
    ("arw", "cr2", "cr3", "crw", "dng", "nef", "nrw", "orf", "pef", "raf", "raw", "rw2", "rwl", "sr2", "srw", "x3f")
)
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
    touched: float  # the latest change of any kind to it or a sidecar


class Listing(NamedTuple):
    photos: list[Found]
    directories: list[str]


class Tree:
    """A folder, less what is excluded. Directories are relative to it: empty, or ending in a slash."""

    def __init__(self, root: Path, patterns: Iterable[str], private: Iterable[Path]) -> None:
        self.root = root
        self._base = os.path.join(root, "")
        lines = [names.key(pattern.removeprefix(str(root))) for pattern in patterns]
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

    def list(self, directory: str) -> Listing:
        """Links are not followed. Raises OSError."""
        photos, directories = [], []
        sidecars = defaultdict(list)
        stems: Counter[str] = Counter()
        with os.scandir(self._base + directory) as entries:
            for entry in entries:
                stem, _, suffix = entry.name.lower().rpartition(".")
                if entry.is_dir(follow_symlinks=False):
                    directories += [f"{directory}{entry.name}/"] if self._enters(directory, entry.name) else []
                elif suffix == "xmp":
                    sidecars[stem].append(entry)
                elif suffix in SUFFIXES or suffix in RAW_SUFFIXES:
                    stems[stem] += 1
                    if suffix in SUFFIXES and self._takes(directory, entry):
                        photos.append((entry, stem))
        found = []
        for entry, stem in photos:
            own = [s for s in sidecars.get(entry.name.lower(), ()) if stems[stem] == 1 or s.name[:-4] == entry.name]
            # `IMG.xmp` is this photo's only if no other could claim it.
            found.append(_found(entry, own + sidecars.get(stem, []) if stems[stem] == 1 else own))
        return Listing([photo for photo in found if photo], directories)

    def _enters(self, directory: str, name: str) -> bool:
        path, lower = f"{directory}{name}/", name.lower()
        if name.startswith(".") or lower in HOUSEKEEPING or lower.endswith(BUNDLES) or path in self._private:
            return False
        return not self._excludes(path)

    def _takes(self, directory: str, entry: os.DirEntry[str]) -> bool:
        visible = not entry.name.startswith(".") and entry.is_file(follow_symlinks=False)
        return visible and not self._excludes(directory + entry.name)

    def _excludes(self, path: str) -> bool:
        return self._spec is not None and self._spec.match_file(names.key(path))


def _found(photo: os.DirEntry[str], sidecars: list[os.DirEntry[str]]) -> Found | None:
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
    return Found(photo.name, Stamp.of(status), tuple(sorted(stamps)), touched)
