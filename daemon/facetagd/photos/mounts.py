"""Noticing that a file system was mounted or unmounted, which gives no file event."""

import os
import re
import select
from collections.abc import Callable, Iterable
from pathlib import Path

TABLE = Path("/proc/self/mountinfo")


def follow(on_change: Callable[[], None]) -> None:
    """Never returns. It sleeps in the kernel until the table of mounts changes."""
    with TABLE.open("rb") as table:
        changes = select.poll()
        changes.register(table, select.POLLPRI)
        while changes.poll():
            on_change()


def around(folders: Iterable[Path]) -> list[bytes]:
    """The table's lines for mounts at, above or below these folders."""
    folders = list(folders)
    lines = [(line, _mount_point(line)) for line in TABLE.read_bytes().splitlines()]
    return [line for line, point in lines if any(f.is_relative_to(point) or point.is_relative_to(f) for f in folders)]


def _mount_point(line: bytes) -> Path:
    return Path(os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda escape: bytes([int(escape[1], 8)]), line.split(b" ")[4])))
