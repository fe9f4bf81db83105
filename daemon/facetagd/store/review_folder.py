"""The folder of contact sheets and STATUS.txt.

By default it is private to the config file's owner. In a folder that the owner chose, they have that file's readers.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from facetagd.errors import ChangedError
from facetagd.fs import access, files

if TYPE_CHECKING:
    from facetagd.config.schema import Config

STATUS = "STATUS.txt"


class ReviewFolder:
    """Writes and removes our files in the review folder, with the right permissions. Writing may raise OSError."""

    def __init__(
        self, path: Path, config_file: Path | None, state_dir: Path | None = None, is_chosen: bool = False
    ) -> None:
        self.path = path
        self._config_file, self._is_chosen = config_file, is_chosen
        # A sheet says which library drew it, so that no other file is ever taken for ours and deleted.
        self.signature = b"facetagd " + hashlib.sha256(os.fsencode(state_dir or "")).hexdigest()[:16].encode()

    @classmethod
    def of(cls, config: "Config") -> "ReviewFolder":
        return cls(config.sheets_dir, config.file, config.state_dir, is_chosen=config.review.sheets_dir is not None)

    def sheet(self, group: str) -> Path:
        """The path of a group's contact sheet, whether or not it exists."""
        return self.path / f"{group}.jpg"

    def sheets(self) -> set[str]:
        """The groups that have a file here."""
        with suppress(OSError):
            return {name.removesuffix(".jpg") for name in os.listdir(self.path) if name.endswith(".jpg")}
        return set()

    def remove_sheet(self, group: str) -> None:
        """Delete a group's contact sheet, but only if it carries this library's signature."""
        if self._is_ours(self.sheet(group)):
            with suppress(OSError):
                self.sheet(group).unlink()

    def clear_up(self) -> None:
        """Remove what a crash left, and make the default folder and our files in it private."""
        files.clear_temporaries(self.path)
        if self._is_chosen:
            return
        sheets = filter(self._is_ours, map(self.sheet, self.sheets()))
        for path in (self.path, self.path / STATUS, *sheets):
            with suppress(OSError):
                if not path.is_symlink():
                    access.make_private(path, self._config_file)

    def write_status(self, text: str) -> None:
        data = text.encode(errors="replace")
        if not (self.path / STATUS).exists() or (self.path / STATUS).read_bytes() != data:
            self.write(self.path / STATUS, data)

    def write(self, path: Path, data: bytes) -> None:
        """Replace a file atomically and set who may read it. The folder is created if it is missing."""
        if not self.path.is_dir():
            self.path.mkdir(mode=0o700, parents=True)
            self._set_readers(self.path)
        with suppress(ChangedError):  # it is written again at the next change
            files.replace(path, data, files.stamp(path), like=None)
            self._set_readers(path)

    def _is_ours(self, sheet: Path) -> bool:
        with suppress(OSError), sheet.open("rb") as file:
            return self.signature in file.read(200)
        return False

    def _set_readers(self, path: Path) -> None:
        if self._is_chosen and self._config_file:
            # An editor may be replacing the config, or its Synology ACL may not fit this folder.
            with suppress(FileNotFoundError, PermissionError):
                access.share(path, self._config_file)
                return
        access.make_private(path, self._config_file)
