"""The report files that commands make. A mistyped name can overwrite nothing but an earlier report."""

import os
from collections.abc import Sequence
from pathlib import Path

from facetagd.config.schema import Config
from facetagd.errors import UsageError
from facetagd.media.registry import SUFFIXES

SIGNATURE = "A facetagd report"
PICTURES = (".png", ".jpg", ".jpeg", ".svg", ".pdf")
ENDS = 8192  # bytes at each end of a file, within which the signature lies


def check(file: Path | None, config: Config, suffixes: Sequence[str] = PICTURES) -> None:
    """Raise UsageError unless a report may be written to this file. Call it before doing the work."""
    if file is None:
        return
    if file.suffix.lower() not in suffixes or not file.parent.is_dir():
        raise UsageError(
            f"Cannot write {file}. Give a file ending in {' or '.join(suffixes)}, in a folder that exists."
        )
    if file.suffix[1:].lower() in SUFFIXES and (folder := config.own_folder_around(file.parent.resolve())):
        raise UsageError(f"{file} would lie in {folder}, and be taken for one of its pictures. Put it elsewhere.")
    if not is_free(file):
        raise UsageError(f"{file} exists, and is no report of facetagd's. Give another name.")


def is_free(file: Path) -> bool:
    """Whether nothing is at this path, or only an earlier report of ours."""
    if file.is_symlink() or not file.is_file():
        return not os.path.lexists(file)
    with file.open("rb") as stream:
        start = stream.read(ENDS)
        stream.seek(max(file.stat().st_size - ENDS, 0))
        return SIGNATURE.encode() in start + stream.read()


def write(file: Path, data: bytes) -> None:
    """Write the file, unless it already has this content."""
    if not file.exists() or file.read_bytes() != data:
        file.write_bytes(data)
