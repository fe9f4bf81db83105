"""The work's share of the machine."""

import os

import psutil
import pytest

from facetagd.pipeline import machine
from support import eventually


@pytest.mark.parametrize(
    ("line", "files", "workers"),
    [
        ("0::/a/b", {}, 8),
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "600000 100000", "a/b/memory.max": "max"}, 3),
        ("0::/", {"memory.max": str(2 * 2**30)}, 2),
        ("0::/", {"cpu.max": "50000 100000", "memory.max": str(2**28)}, 1),
        ("3:cpu,cpuacct:/a", {"cpu,cpuacct/cpu.cfs_quota_us": "400000", "cpu,cpuacct/cpu.cfs_period_us": "100000"}, 2),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
    ],
)
def test_the_number_of_workers_follows_the_cgroup(tmp_path, monkeypatch, line, files, workers):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(32))
    monkeypatch.setattr(os, "sysconf", lambda _: 2**18)
    for name, text in (files | {"own": line}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert machine.default_workers(tmp_path, tmp_path / "own") == workers


def test_the_work_has_the_lowest_priorities(named):
    daemon = psutil.Process(named.start().pid)
    named.add("new.jpg", "grace")
    eventually(lambda: "new.jpg.xmp" in named.tags())
    children = daemon.children(recursive=True)
    assert {(child.nice(), child.ionice().ioclass) for child in children} == {(19, psutil.IOPRIO_CLASS_IDLE)}
