"""The walk of a folder, which leaves out what the config excludes and what other programs keep for themselves."""

import marshal
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

import xxhash
from pathspec import GitIgnoreSpec

from facetagd.domain import names

# What NAS systems, desktops and photo programs keep among the photos. Names that start with a dot are skipped too.
HOUSEKEEPING = frozenset(
    name.lower()
    for name in (
        *("@eaDir", "@tmp", "#recycle", "#snapshot", "@Recycle", "@Recently-Snapshot", "@__thumb", "@Transcode"),
        *("$RECYCLE.BIN", "System Volume Information", "lost+found", "__MACOSX"),
    )
)
BUNDLES = (".lrdata", ".photoslibrary")  # other programs' private stores

T = TypeVar("T")


class Directory(NamedTuple):
    """The entries of one directory. Links are not followed, so a link to a directory counts as a file."""

    path: str  # relative to the tree's root
    files: list[os.DirEntry[str]]  # excluded ones too
    subdirectories: list[str]  # those that belong to the tree, relative to its root


class FolderTree:
    """A root folder and all below it, except what matches the gitignore `patterns` or lies in a `private` folder.

    A directory is given relative to the root: it is empty for the root itself, and otherwise ends in a slash.
    """

    def __init__(self, root: Path, patterns: Iterable[str], private: Iterable[Path]) -> None:
        self.root = root
        self._base = os.path.join(root, "")
        self._patterns = [names.key(pattern.removeprefix(str(root))) for pattern in patterns]
        self._spec = GitIgnoreSpec.from_lines(self._patterns) if self._patterns else None
        self._private = {f"{path.relative_to(root)}/" for path in private if root in path.parents}

    def read_each(
        self, read: Callable[[Directory], T], start: str = "", deep: bool = True
    ) -> Iterator[tuple[str, T | OSError]]:
        """Yield `start` and, if `deep`, each directory below it, with what `read` returns for it.

        If a directory cannot be opened or `read` raises OSError, the error is yielded in place of the result, and
        nothing below that directory is visited.
        """
        stack = [start]
        while stack:
            directory = stack.pop()
            try:
                opened = self.open(directory)
                result = read(opened)
            except OSError as error:
                yield directory, error
                continue
            if deep:
                stack += opened.subdirectories
            yield directory, result

    def walk(self) -> Iterator[tuple[str, Directory | OSError]]:
        """Yield every directory, with its entries or the error that keeps us from listing or examining them."""
        return self.read_each(_with_stat)

    def open(self, directory: str) -> Directory:
        """List one directory, without a `stat` of its files. Raises OSError."""
        files, subdirectories = [], []
        with os.scandir(self._base + directory) as entries:
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    files.append(entry)
                elif self._enters(directory, entry.name):
                    subdirectories.append(f"{directory}{entry.name}/")
        return Directory(directory, files, subdirectories)

    def digest(self, opened: Directory) -> str:
        """Hash the files' names, sizes and times, and the patterns, so that a rescan can skip an unchanged directory.

        Returns an empty text if a file has vanished since it was listed. Raises OSError.
        """
        try:
            statuses = [file.stat(follow_symlinks=False) for file in opened.files]
        except FileNotFoundError:
            return ""
        stamps = [(status.st_ctime_ns, status.st_size, status.st_mtime_ns) for status in statuses]
        file_names = [file.name for file in opened.files]
        return xxhash.xxh3_128_hexdigest(marshal.dumps((self._patterns, file_names, stamps), 2))

    def directory_of(self, path: str) -> str | None:
        """Make a directory's absolute path relative to the root. Returns None if it is outside or left out."""
        path = os.path.join(path, "")
        if not path.startswith(self._base):
            return None
        directory = ""
        for name in path.removeprefix(self._base).split("/")[:-1]:
            if not self._enters(directory, name):
                return None
            directory += f"{name}/"
        return directory

    def excludes(self, path: str) -> bool:
        """Whether one of the patterns matches this relative path."""
        return self._spec is not None and self._spec.match_file(names.key(path))

    def _enters(self, directory: str, name: str) -> bool:
        path, lower = f"{directory}{name}/", name.lower()
        if name.startswith(".") or lower in HOUSEKEEPING or lower.endswith(BUNDLES) or path in self._private:
            return False
        return not self.excludes(path)


def check_searchable(opened: Directory) -> None:
    """Raise OSError if a directory's files cannot be examined, as when it may be listed but not searched."""
    with suppress(FileNotFoundError):  # it is changing
        for file in opened.files:
            file.stat(follow_symlinks=False)


def _with_stat(opened: Directory) -> Directory:
    check_searchable(opened)
    return opened
