"""Listing the photos in a folder, each with its sidecars. It goes by names and `stat`, and opens no file."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from facetagd.fs.files import Stamp
from facetagd.fs.walk import Directory, FolderTree, check_searchable
from facetagd.media.registry import SUFFIXES, UNREAD_RAW_SUFFIXES, PhotoFormat

ANY_RAW_SUFFIXES = PhotoFormat.RAW.suffixes | UNREAD_RAW_SUFFIXES
SIDECAR_OWNER_SUFFIXES = SUFFIXES | UNREAD_RAW_SUFFIXES  # of the files that a sidecar may belong to


class Found(NamedTuple):
    """A photo on disk, with the names and stamps of its sidecars."""

    name: str
    stamp: Stamp
    sidecars: tuple[tuple[str, Stamp], ...]
    owns_stem: bool  # whether `IMG.xmp` is this photo's, or would be if it existed
    touched: float  # the latest change of any kind to it or a sidecar


class Listing(NamedTuple):
    """The files of one directory, sorted into photos and the rest."""

    photos: list[Found]
    passed_over: Counter[str]  # other files, by suffix
    unowned: list[str]  # XMP files that are no photo's sidecar


class Tree(FolderTree):
    """A folder tree that can tell its photos from its other files."""

    def listings(self) -> Iterator[tuple[str, Listing | OSError]]:
        """Yield every directory, with its listing or the error that keeps us from reading it."""
        return self.read_each(self._checked_listing)

    def lists(self, path: Path) -> bool:
        """Whether a scan would count the file at this absolute path as a photo. Raises OSError."""
        directory = self.directory_of(str(path.parent))
        if directory is None:
            return False
        return any(photo.name == path.name for photo in self._checked_listing(self.open(directory)).photos)

    def sort_out(self, opened: Directory) -> Listing:
        """Find the photos among a directory's files, and give each its sidecars. Raises OSError."""
        listing = Listing([], Counter(), [])
        lower_names = {entry.name.lower() for entry in opened.files}
        photos = []
        sidecars_by_stem, suffixes_by_stem = defaultdict(list), defaultdict(list)
        for entry in opened.files:
            stem, _, suffix = entry.name.lower().rpartition(".")
            if suffix == "xmp":
                sidecars_by_stem[stem].append(entry)
                continue
            if suffix in SIDECAR_OWNER_SUFFIXES:
                suffixes_by_stem[stem].append(suffix)
            if entry.name.startswith(".") or self.excludes(opened.path + entry.name):
                continue
            if suffix in SUFFIXES and entry.is_file(follow_symlinks=False):
                photos.append((entry, stem, suffix))
            else:
                listing.passed_over[_passed_over_as(entry, stem, suffix)] += 1
        for entry, stem, suffix in photos:
            sidecars = sidecars_by_stem.get(f"{stem}.{suffix}", [])
            if suffixes_by_stem[stem].count(suffix) > 1:  # two photos whose names differ only in case
                sidecars = [sidecar for sidecar in sidecars if sidecar.name[:-4] == entry.name]
            # IMG.jpg.xmp is the sidecar of IMG.jpg, even once that is gone, and never of IMG.jpg.webp.
            stem_is_a_file_name = stem in lower_names or os.path.splitext(stem)[1][1:] in SIDECAR_OWNER_SUFFIXES
            owns_stem = not stem_is_a_file_name and _owns_stem(suffix, suffixes_by_stem[stem])
            if owns_stem:
                sidecars = sidecars + sidecars_by_stem.get(stem, [])
            if found := _found(entry, sidecars, owns_stem):
                listing.photos.append(found)
        owned = {name for photo in listing.photos for name, _ in photo.sidecars}
        xmp_files = chain.from_iterable(sidecars_by_stem.values())
        listing.unowned.extend(entry.name for entry in xmp_files if entry.name not in owned)
        return listing

    def _checked_listing(self, opened: Directory) -> Listing:
        check_searchable(opened)
        return self.sort_out(opened)


def _passed_over_as(entry: os.DirEntry[str], stem: str, suffix: str) -> str:
    """The heading under which `status` counts a file that is no photo."""
    if entry.is_symlink():
        return "link"
    return suffix if stem else "other"


def _owns_stem(suffix: str, suffixes: list[str]) -> bool:
    """Whether `IMG.xmp` is this photo's, given the suffixes of all photos called IMG. RAW files have first claim."""
    claimants = [other for other in suffixes if other in ANY_RAW_SUFFIXES] or suffixes
    return claimants == [suffix]


def _found(photo: os.DirEntry[str], sidecars: list[os.DirEntry[str]], owns_stem: bool) -> Found | None:
    """Stamp a photo and its sidecars. Returns None if the photo has vanished since it was listed."""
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
