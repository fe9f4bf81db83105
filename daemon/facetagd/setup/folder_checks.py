"""`doctor`'s checks of the config's folders: their permissions, file systems and free space."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from facetagd.config.schema import Config
from facetagd.fs import access, mounts
from facetagd.fs.availability import EMPTY, availability
from facetagd.fs.posix_acl import READ, SEARCH, WRITE
from facetagd.setup.check_result import MB, CheckResult
from facetagd.setup.survey import Survey
from facetagd.store import database
from facetagd.wording import plural

LEAST_FREE = 100 * MB
FOR_EACH_PHOTO = 12_000  # bytes in the database, which allows for two faces and their names


def photo_folder(root: Path, found: Survey, config: Config) -> CheckResult:
    """Check that a folder of photos is online and readable, and writable if names are to be written there."""
    if offline := availability(root):
        level: Literal["warning", "problem"] = "warning" if offline == EMPTY else "problem"
        text = f"{root}: {offline.replace('suddenly ', '')}."
        remedy = group_remedy(root, READ) or "Mount it, let this user read it, or correct the config."
        return CheckResult("permissions", level, text, remedy)
    remedy = "Run facetagd as the user who owns the photos, mount them writable, or list the others under `exclude`."
    writes = root != config.people_dir and not config.write.dry_run
    for paths, needed, words in (
        (found.unreadable, READ, "cannot be read"),
        (found.read_only if writes else [], WRITE, "cannot be written, and so can get no names"),
    ):
        if paths:
            more = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
            text = f"{paths[0]}{more} {words}."
            return CheckResult("permissions", "problem", text, group_remedy(paths[0], needed) or remedy)
    return CheckResult(
        "permissions", "ok", f"{root}: {plural(found.photos, 'photo')} in {plural(found.folders, 'folder')}."
    )


def own_folder(key: str, folder: Path) -> CheckResult:
    """Check that this user can write or create a folder of ours. `key` is the config key that sets it."""
    if can_make(folder):
        return CheckResult("permissions", "ok", f"{folder} can be written.")
    remedy = f"Run facetagd as the user who owns it, or set {key} to a folder that this user may write."
    return CheckResult("permissions", "problem", f"{folder} cannot be written.", group_remedy(folder, WRITE) or remedy)


def group_remedy(path: Path, needed: int) -> str | None:
    """If this user lacks the `needed` access to a path and a group has it, return advice on joining that group."""
    nearest = _nearest_existing(path)
    if nearest != path and not os.access(nearest, os.X_OK, effective_ids=True):  # a closed folder is in the way
        needed = SEARCH
    if os.access(nearest, needed, effective_ids=True):
        return None
    missing = access.groups_with(needed, nearest) - {0, os.getegid(), *os.getgroups()}
    if not missing:
        return None
    return (
        f"The group {min(missing)} has access to {nearest}, and this user is not in it. "
        f'In a container, put `group_add: ["{min(missing)}"]` into the compose file. Elsewhere, add the user to it.'
    )


def network(config: Config, kinds: dict[Path, list[str]]) -> Iterator[CheckResult]:
    """Report the folders that are on network shares, given the kinds of share under each folder."""
    for folder, found in kinds.items():
        if found and folder == config.state_dir:
            text = f"{folder} is on {found[0]}, where a database can be damaged."
            yield CheckResult("mounts", "problem", text, "Set state_dir to a folder on a disk of this machine.")
        elif found:
            text = f"{folder} has photos on {found[0]}. What other machines change there waits for the daily rescan."
            yield CheckResult("mounts", "warning", text, "Run facetagd on the machine that has the disks, if you can.")
    if not any(kinds.values()):
        yield CheckResult("mounts", "ok", "No folder is on a network share.")


def fuse(state_dir: Path, kind: str) -> Iterator[CheckResult]:
    """Report a state folder on a local FUSE file system, given the kind of file system that holds it."""
    if kind.startswith("fuse") and not kind.startswith(mounts.NETWORK):  # `network` reports those
        text = f"{state_dir} is on FUSE ({kind}), where a database can be damaged."
        if kind == "fuse.shfs":
            remedy = "On Unraid, use the pool's own path: /mnt/cache/appdata in place of /mnt/user/appdata."
        else:
            remedy = "Set state_dir to a folder that lies directly on a disk of this machine."
        yield CheckResult("mounts", "problem", text, remedy)


def space(config: Config, photos: int) -> Iterator[CheckResult]:
    """Check the free space beside the photos, and for a database of this many photos."""
    used = os.path.getsize(config.state_dir / database.FILE) if database.exists(config.state_dir) else 0
    needs = dict.fromkeys(config.roots, LEAST_FREE) | {
        config.state_dir: LEAST_FREE + max(photos * FOR_EACH_PHOTO - used, 0)
    }
    for folder, needed in needs.items():
        free = shutil.disk_usage(_nearest_existing(folder)).free
        text = f"{folder} has {free // MB:,} MB free, and needs about {needed // MB:,}."
        if free < needed:
            yield CheckResult("space", "problem", text, "Free some space there.")
        elif folder == config.state_dir:
            yield CheckResult("space", "ok", text)


def _nearest_existing(path: Path) -> Path:
    return next(part for part in (path, *path.parents) if os.path.exists(part))


def can_make(folder: Path) -> bool:
    """Whether this user can write the folder, or create it if it does not exist."""
    return _nearest_existing(folder).is_dir() and os.access(_nearest_existing(folder), os.W_OK | os.X_OK)
