"""Limiting what the work takes of a small machine: its priority, its memory and the number of workers."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

CGROUPS = Path("/sys/fs/cgroup")
MEMORY_FOR_EACH = 2**30  # a worker takes a quarter of this on ordinary photos, and the NAS has other work
MOST_WORKERS = 8


def yield_to_others() -> None:
    """Give this process the lowest priority for the processor and the disks. Children inherit it."""
    import psutil

    os.nice(19)
    with suppress(OSError, psutil.Error):  # a sandbox may refuse
        psutil.Process().ionice(psutil.IOPRIO_CLASS_IDLE)


def release_memory() -> None:
    """Return freed memory to the system after a large job. glibc otherwise keeps it."""
    ctypes.CDLL(None).malloc_trim(0)


def default_workers(cgroups: Path = CGROUPS, membership: Path = Path("/proc/self/cgroup")) -> int:
    """The number of workers if the config names none: half of the usable cores, if there is memory for them."""
    cores = [float(len(os.sched_getaffinity(0)))]
    memory = [float(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))]
    for folder in _own_cgroups(cgroups, membership):
        memory += _numbers(folder / "memory.max") + _numbers(folder / "memory.high")
        memory += _numbers(folder / "memory.limit_in_bytes")
        quota = _numbers(folder / "cpu.max") + _numbers(folder / "cpu.cfs_quota_us", folder / "cpu.cfs_period_us")
        if len(quota) == 2:
            cores.append(quota[0] / quota[1])
    return max(1, int(min(min(cores) / 2, min(memory) / MEMORY_FOR_EACH, MOST_WORKERS)))


def _own_cgroups(root: Path, membership: Path) -> Iterator[Path]:
    """The folders of this process's cgroups (version 1 or 2) and of their ancestors, whose limits hold too."""
    with suppress(OSError):
        for line in membership.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            inner = Path(path.lstrip("/"))
            yield from (root / controllers / folder for folder in (inner, *inner.parents))


def _numbers(*files: Path) -> list[float]:
    """The numbers in these cgroup files, without `max` and `-1`, which mean no limit. Empty if one is missing."""
    try:
        return [float(word) for file in files for word in file.read_text().split() if word.isdigit()]
    except OSError:
        return []
