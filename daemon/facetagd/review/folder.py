"""The folder of contact sheets and STATUS.txt. It is as private as the config file."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from facetagd import access, files
from facetagd.errors import ChangedError

if TYPE_CHECKING:
    from facetagd.config.schema import Config

STATUS = "STATUS.txt"


class ReviewFolder:
    """Writing raises OSError."""

    def __init__(self, path: Path, config_file: Path | None, state_dir: Path | None = None) -> None:
        self.path = path
        self._like = config_file
        # A sheet says which library drew it, so that no other file is ever taken for ours and deleted.
        self.signature = b"facetagd " + hashlib.sha256(os.fsencode(state_dir or "")).hexdigest()[:16].encode()

    @classmethod
    def of(cls, config: "Config") -> "ReviewFolder":
        return cls(config.sheets_dir, config.file, config.state_dir)

    def sheet(self, group: str) -> Path:
        return self.path / f"{group}.jpg"

    def sheets(self) -> set[str]:
        """The groups that have a file here."""
        with suppress(OSError):
            return {name.removesuffix(".jpg") for name in os.listdir(self.path) if name.endswith(".jpg")}
        return set()

    def remove_sheet(self, group: str) -> None:
        with suppress(OSError), self.sheet(group).open("rb") as file:
            if self.signature in file.read(200):
                self.sheet(group).unlink()

    def clear_up(self) -> None:
        files.clear_temporaries(self.path)

    def write_status(self, text: str) -> None:
        data = text.encode(errors="replace")
        if not (self.path / STATUS).exists() or (self.path / STATUS).read_bytes() != data:
            self.write(self.path / STATUS, data)

    def write(self, path: Path, data: bytes) -> None:
        if not self.path.is_dir():
            self.path.mkdir(mode=0o700, parents=True)
            self._share(self.path)
        with suppress(ChangedError):  # it is written again at the next change
            files.replace(path, data, files.stamp(path), like=None)
            self._share(path)

    def _share(self, path: Path) -> None:
        if self._like:
            with suppress(FileNotFoundError):  # an editor is replacing the config
                access.share(path, self._like)
