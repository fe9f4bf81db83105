"""Noticing that a file system was mounted or unmounted, which gives no file event."""

import os
import re
import select
from collections.abc import Callable, Iterable
from pathlib import Path

TABLE = Path("/proc/self/mountinfo")
NETWORK = ("nfs", "cifs", "smb", "9p", "afs", "ceph", "fuse.sshfs", "fuse.rclone", "fuse.glusterfs")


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


def network_kinds(folder: Path, table: Path = TABLE) -> list[str]:
    """The kinds of network file system that hold this folder, or lie within it."""
    within = {kind for point, kind in _kinds(table).items() if point.is_relative_to(folder)}
    return sorted(kind for kind in within | {kind_of(folder, table)} if kind.startswith(NETWORK))


def kind_of(folder: Path, table: Path = TABLE) -> str:
    """The kind of file system that holds this folder, such as ext4 or fuse.shfs. Empty if the table does not say."""
    kinds, real = _kinds(table), folder.resolve()
    return next((kinds[part] for part in (real, *real.parents) if part in kinds), "")


def _kinds(table: Path) -> dict[Path, str]:
    lines = [line for line in table.read_bytes().splitlines() if b" - " in line]
    return {_mount_point(line): os.fsdecode(line.partition(b" - ")[2].split()[0]) for line in lines}


def _mount_point(line: bytes) -> Path:
    return Path(os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda escape: bytes([int(escape[1], 8)]), line.split(b" ")[4])))
