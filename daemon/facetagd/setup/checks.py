"""The list of checks that `doctor` runs. They change nothing, and make no connection."""

import os
import platform
from collections.abc import Iterator
from pathlib import Path

from facetagd.config.schema import Config
from facetagd.fs import mounts
from facetagd.media.library_trees import trees
from facetagd.setup import folder_checks, machine_checks, model_check
from facetagd.setup.check_result import CheckResult
from facetagd.setup.survey import survey

WATCHES = Path("/proc/sys/fs/inotify/max_user_watches")


def everything(config: Config) -> Iterator[CheckResult]:
    """Run every check on this machine and config, and yield the results in the order in which they are shown."""
    yield machine_checks.cpu(platform.machine(), Path("/proc/cpuinfo").read_text())
    yield machine_checks.glibc(*platform.libc_ver())
    yield machine_checks.memory(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    yield model_check.models(config)
    surveys = {root: survey(tree) for root, tree in trees(config).items()}
    for root, found in surveys.items():
        yield folder_checks.photo_folder(root, found, config)
    for key, folder in (("state_dir", config.state_dir), ("review.sheets_dir", config.sheets_dir)):
        yield folder_checks.own_folder(key, folder)
    yield machine_checks.watches(sum(found.folders for found in surveys.values()), int(WATCHES.read_text()))
    yield from folder_checks.network(
        config, {root: mounts.network_kinds(root) for root in (*surveys, config.state_dir)}
    )
    yield from folder_checks.fuse(config.state_dir, mounts.kind_of(config.state_dir))
    yield from folder_checks.space(config, sum(found.photos for found in surveys.values()))
