"""Copying or linking photos into a folder, without ever replacing a file there."""

import errno
import filecmp
import json
import os
import shutil
from collections import Counter
from contextlib import suppress
from pathlib import Path

from facetagd.config.schema import Config
from facetagd.errors import FacetagdError, UsageError
from facetagd.fs import access, files
from facetagd.store.search import Hit


class NotExportedError(FacetagdError):
    """One photo cannot be exported. The others still are."""


class Export:
    """Copies or links photos into one destination, keeping their folders, and counts the results."""

    def __init__(self, destination: Path, config: Config, link: bool) -> None:
        self.destination, self._config, self._link = destination.expanduser().resolve(), config, link
        if folder := config.own_folder_around(self.destination):
            raise UsageError(f"{destination} lies in {folder}, which facetagd looks after. Export to somewhere else.")
        if self.destination.exists() and not self.destination.is_dir():
            raise UsageError(f"{destination} is a file. Give a folder.")
        self._base = Path(os.path.commonpath(config.roots))
        self._ready: set[Path] = set()
        self.counts: Counter[str] = Counter()  # of each result, and of new sidecars

    def add(self, hit: Hit, album: str) -> dict[str, str | None]:
        """Export a photo and its sidecars into an album's folder, and return a line on the result.

        A full disk raises OSError. Any other trouble costs one photo.
        """
        source = Path(hit.path)
        target = self.destination / album / os.path.relpath(source, self._base)
        try:
            result, problem = "new" if self._place(source, target) else "there", None
            # Not after a failure: beside another photo of that name, they would put names on the wrong faces.
            for name, _ in json.loads(hit.sidecars):
                if source.with_name(name).exists():
                    self.counts["sidecars"] += self._place(source.with_name(name), target.with_name(name))
        except NotExportedError as error:
            result, problem = "failed", str(error)
        self.counts[result] += 1
        return {"result": result, "path": hit.path, "target": str(target), "problem": problem}

    def _place(self, source: Path, target: Path) -> bool:
        """Copy or link one file. Returns False if it was there already."""
        if source.is_symlink() or not source.is_file() or not os.access(source, os.R_OK):
            raise NotExportedError(f"{source} cannot be read. Check that it is mounted, and run `facetagd scan`.")
        try:
            self._prepare(target.parent)
            if os.path.lexists(target):
                if target.is_file() and (target.samefile(source) or filecmp.cmp(source, target)):
                    return False
                raise NotExportedError(f"{target} differs from {source}, and is left as it is. Move it away to export.")
            if self._link:
                target.symlink_to(source)
            else:
                _copy(source, target)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT) or not os.access(self.destination, os.W_OK):
                raise
            raise NotExportedError(f"{target} cannot be made: {error.strerror}. Check its folder.") from None
        return True

    def _prepare(self, folder: Path) -> None:
        """Make a folder, after checking that it really lies in the destination."""
        if folder not in self._ready:
            real = folder.resolve()  # a link in the destination may lead anywhere, and a watched folder may lie in it
            if not real.is_relative_to(self.destination) or self._config.own_folder_around(real):
                raise NotExportedError(f"{folder} leads out of the export, into {real}. Export to a new folder.")
            folder.mkdir(parents=True, exist_ok=True)
            self._ready.add(folder)


def _copy(source: Path, target: Path) -> None:
    """Copy through a temporary file, keeping the dates and who may read it.

    An interrupted copy must not leave half a photo, which the next export would take for another file.
    """
    temporary, status = files.temporary_for(target), source.stat()
    temporary.unlink(missing_ok=True)
    try:
        temporary.touch(0o600, exist_ok=False)
        shutil.copyfile(source, temporary)
        with suppress(PermissionError):  # the owner chose the destination, which may have no ACLs
            access.share(temporary, source)
        os.utime(temporary, ns=(status.st_atime_ns, status.st_mtime_ns))
        if files.stamp(source) != files.Stamp.of(status) or os.path.lexists(target):
            raise NotExportedError(f"{source} or its copy changed meanwhile. Export again.")
        temporary.rename(target)
    finally:
        temporary.unlink(missing_ok=True)
