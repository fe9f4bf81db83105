"""The folder of contact sheets and STATUS.txt. It is as private as the config file."""

from contextlib import suppress
from pathlib import Path

from facetagd import access, files
from facetagd.errors import ChangedError

STATUS = "STATUS.txt"


class ReviewFolder:
    """Its methods raise OSError."""

    def __init__(self, path: Path, config_file: Path | None) -> None:
        self.path = path
        self._like = config_file

    def sheet(self, group: str) -> Path:
        return self.path / f"{group}.jpg"

    def write_status(self, text: str) -> None:
        data = text.encode(errors="replace")
        if not (self.path / STATUS).exists() or (self.path / STATUS).read_bytes() != data:
            self.write(self.path / STATUS, data)

    def write(self, path: Path, data: bytes) -> None:
        if not self.path.is_dir():
            self.path.mkdir(mode=0o700, parents=True)
            self.share(self.path)
        with suppress(ChangedError):  # it is written again at the next change
            files.replace(path, data, files.stamp(path), like=None)
            self.share(path)

    def share(self, path: Path) -> None:
        if self._like:
            with suppress(FileNotFoundError):  # an editor is replacing the config
                access.share(path, self._like)
