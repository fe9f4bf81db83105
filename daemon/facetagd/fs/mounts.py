"""The kernel's table of mounts: which file system holds a file, and when one is mounted or unmounted."""

import os
import re
import select
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

TABLE = Path("/proc/self/mountinfo")
NETWORK = ("nfs", "cifs", "smb", "9p", "afs", "ceph", "fuse.sshfs", "fuse.rclone", "fuse.glusterfs")


class Mount(NamedTuple):
    """One line of the table. Its fields are parsed on demand, as proc_pid_mountinfo(5) describes them."""

    line: bytes

    @property
    def device(self) -> int:
        """The `st_dev` of its files."""
        major, minor = self.line.split(b" ")[2].split(b":")
        return os.makedev(int(major), int(minor))

    @property
    def point(self) -> Path:
        """Where it is mounted. The table writes spaces and the like as octal escapes."""
        escaped = self.line.split(b" ")[4]
        return Path(os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda escape: bytes([int(escape[1], 8)]), escaped)))

    @property
    def kind(self) -> str:
        """The type of file system, such as ext4 or fuse.shfs."""
        return os.fsdecode(self.line.partition(b" - ")[2].split()[0])


def read_table(table: Path = TABLE) -> list[Mount]:
    """Return all mounts. Of two at the same point, the later one hides the earlier."""
    return [Mount(line) for line in table.read_bytes().splitlines() if b" - " in line]


def follow(on_change: Callable[[], None]) -> None:
    """Call `on_change` after each mount or unmount, which gives no file event. Sleeps between, and never returns."""
    with TABLE.open("rb") as table:
        changes = select.poll()
        changes.register(table, select.POLLPRI)
        while changes.poll():
            on_change()


def around(folders: Iterable[Path]) -> list[bytes]:
    """Return the table's lines for mounts at, above or below these folders, to be compared with later ones."""
    folders = list(folders)
    lines = []
    for mount in read_table():
        point = mount.point
        if any(folder.is_relative_to(point) or point.is_relative_to(folder) for folder in folders):
            lines.append(mount.line)
    return lines


def network_kinds(folder: Path, table: Path = TABLE) -> list[str]:
    """The kinds of network file system that hold this folder, or lie within it."""
    within = {kind for point, kind in _kinds_by_point(table).items() if point.is_relative_to(folder)}
    return sorted(kind for kind in within | {kind_of(folder, table)} if kind.startswith(NETWORK))


def kind_of(folder: Path, table: Path = TABLE) -> str:
    """The kind of file system that holds this folder, such as ext4 or fuse.shfs. Empty if the table does not say."""
    kinds, real = _kinds_by_point(table), folder.resolve()
    return next((kinds[part] for part in (real, *real.parents) if part in kinds), "")


def _kinds_by_point(table: Path) -> dict[Path, str]:
    return {mount.point: mount.kind for mount in read_table(table)}
