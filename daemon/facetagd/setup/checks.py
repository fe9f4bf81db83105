"""What `doctor` checks. It changes nothing, and makes no connection."""

import os
import platform
import re
import shutil
import tempfile
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from pathlib import Path
from typing import Literal, NamedTuple

from facetagd.config.schema import Config
from facetagd.domain.pack import Pack
from facetagd.errors import FacetagdError
from facetagd.fs import access, mounts
from facetagd.fs.availability import EMPTY, availability
from facetagd.media.library_trees import trees
from facetagd.pipeline.executors.process import Process
from facetagd.setup.survey import Survey, survey
from facetagd.store import database
from facetagd.vision.download import by_hand, missing_models
from facetagd.wording import plural

MB = 10**6
LEAST_FREE, FOR_EACH_PHOTO = 100 * MB, 12_000  # bytes. The second allows for two faces, and their names.
LEAST_MEMORY = 900 * MB
GLIBC = (2, 33)
X86_64_V2 = {"cx16", "lahf_lm", "popcnt", "sse4_1", "sse4_2", "ssse3"}  # what numpy is built for
WATCHES = Path("/proc/sys/fs/inotify/max_user_watches")
TIME_LIMIT = 300  # seconds


class CheckResult(NamedTuple):
    topic: str
    level: Literal["ok", "warning", "problem"]
    text: str
    remedy: str | None = None


def everything(config: Config) -> Iterator[CheckResult]:
    yield cpu(platform.machine(), Path("/proc/cpuinfo").read_text())
    yield glibc(*platform.libc_ver())
    yield memory(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    yield models(config)
    surveys = {root: survey(tree) for root, tree in trees(config).items()}
    for root, found in surveys.items():
        yield photo_folder(root, found, config)
    for key, folder in (("state_dir", config.state_dir), ("review.sheets_dir", config.sheets_dir)):
        yield own_folder(key, folder)
    yield watches(sum(found.folders for found in surveys.values()), int(WATCHES.read_text()))
    yield from network(config, {root: mounts.network_kinds(root) for root in (*surveys, config.state_dir)})
    yield from fuse(config.state_dir, mounts.kind_of(config.state_dir))
    yield from space(config, sum(found.photos for found in surveys.values()))


def cpu(machine: str, info: str) -> CheckResult:
    flags = set(" ".join(re.findall(r"(?m)^(?:flags|Features)\s*:(.*)", info)[:1]).split())
    if machine not in ("x86_64", "aarch64") or (machine == "x86_64" and not flags >= X86_64_V2):
        remedy = "Run facetagd on another machine that mounts the photos. In a virtual one, choose the CPU type host."
        return CheckResult("cpu", "problem", f"This {machine} is neither ARM64 nor x86-64 with SSE4.2.", remedy)
    quick = [flag for flag in ("avx2", "avx_vnni", "avx512_vnni", "asimddp") if flag in flags]
    return CheckResult(
        "cpu", "ok", f"{machine}, {'with ' + ', '.join(quick) if quick else 'which will be slow but works'}."
    )


def glibc(name: str, version: str) -> CheckResult:
    if name == "glibc" and tuple(map(int, version.split(".")[:2])) >= GLIBC:
        return CheckResult("glibc", "ok", f"Version {version}.")
    found = f"version {version}" if name == "glibc" else "none"
    text = f"The libraries need glibc {GLIBC[0]}.{GLIBC[1]} or later, and this system has {found}."
    return CheckResult("glibc", "problem", text, "Run facetagd in its container. See docs/containers.md.")


def memory(size: int) -> CheckResult:
    if size >= LEAST_MEMORY:
        return CheckResult("memory", "ok", f"{size / 2**30:.1f} GB.")
    text = f"The machine has {size // MB} MB, and an import takes about 400."
    return CheckResult("memory", "warning", text, "Stop other services meanwhile, or import on another machine.")


def models(config: Config) -> CheckResult:
    folder, process = config.models_dir, Process()
    try:
        if missing := missing_models(pack := config.models.load(), folder):
            if not _can_make(folder):
                remedy = "Set models.dir to a folder that this user may write."
                return CheckResult("models", "problem", f"They cannot be downloaded into {folder}.", remedy)
            text = "They are not here yet. The first scan downloads them."
            return CheckResult("models", "warning", text, f"With no connection: {by_hand(missing, folder)}")
        if process.submit(_faces_in_portrait, pack, config).result(TIME_LIMIT) != 1:
            return CheckResult("models", "problem", "They miss the face in a portrait.", "Correct the pack's manifest.")
        return CheckResult("models", "ok", f"{pack.name}, in {folder}, finds the face in a portrait.")
    except FacetagdError as error:
        return CheckResult("models", "problem", "They cannot be used.", str(error))
    except (BrokenExecutor, TimeoutError, ImportError) as error:
        remedy = "Mend what is said above of the CPU, glibc and memory, or run facetagd in its container."
        return CheckResult("models", "problem", f"Running them failed: {error!r}.", remedy)
    finally:
        process.close()


def _faces_in_portrait(pack: Pack, config: Config) -> int:
    from facetagd.media import bundled
    from facetagd.media.image_file import ImageFile
    from facetagd.vision.analyser import Analyser

    with tempfile.TemporaryDirectory() as cache:
        analyser = Analyser(pack, config.models_dir, Path(cache), config.models.providers)
    return len(analyser.faces(ImageFile(bundled.path().read_bytes()).pixels()))


def photo_folder(root: Path, found: Survey, config: Config) -> CheckResult:
    if offline := availability(root):
        level: Literal["warning", "problem"] = "warning" if offline == EMPTY else "problem"
        text = f"{root}: {offline.replace('suddenly ', '')}."
        remedy = group_remedy(root, access.READ) or "Mount it, let this user read it, or correct the config."
        return CheckResult("permissions", level, text, remedy)
    remedy = "Run facetagd as the user who owns the photos, mount them writable, or list the others under `exclude`."
    writes = root != config.people_dir and not config.write.dry_run
    for paths, needed, words in (
        (found.unreadable, access.READ, "cannot be read"),
        (found.read_only if writes else [], access.WRITE, "cannot be written, and so can get no names"),
    ):
        if paths:
            text = f"{paths[0]}{f' and {len(paths) - 1:,} more' if len(paths) > 1 else ''} {words}."
            return CheckResult("permissions", "problem", text, group_remedy(paths[0], needed) or remedy)
    return CheckResult(
        "permissions", "ok", f"{root}: {plural(found.photos, 'photo')} in {plural(found.folders, 'folder')}."
    )


def own_folder(key: str, folder: Path) -> CheckResult:
    if _can_make(folder):
        return CheckResult("permissions", "ok", f"{folder} can be written.")
    remedy = f"Run facetagd as the user who owns it, or set {key} to a folder that this user may write."
    return CheckResult(
        "permissions", "problem", f"{folder} cannot be written.", group_remedy(folder, access.WRITE) or remedy
    )


def group_remedy(path: Path, needed: int) -> str | None:
    """How to join the group that has the `needed` access to a path, if this user lacks both."""
    nearest = _existing(path)
    if nearest != path and not os.access(nearest, os.X_OK, effective_ids=True):  # a closed folder is in the way
        needed = access.SEARCH
    if os.access(nearest, needed, effective_ids=True):
        return None
    missing = access.groups_with(needed, nearest) - {0, os.getegid(), *os.getgroups()}
    if not missing:
        return None
    return (
        f"The group {min(missing)} has access to {nearest}, and this user is not in it. "
        f'In a container, put `group_add: ["{min(missing)}"]` into the compose file. Elsewhere, add the user to it.'
    )


def watches(folders: int, limit: int) -> CheckResult:
    text = f"{plural(folders, 'folder')} to watch, with a limit of {limit:,}."
    if 2 * folders <= limit:  # the user's other programs count against it too
        return CheckResult("inotify", "ok", text)
    setting = f"fs.inotify.max_user_watches={max(524288, 4 * folders)}"
    remedy = f"New photos may be noticed late. As root on the host: sysctl {setting}, and put it in /etc/sysctl.conf."
    return CheckResult("inotify", "warning", text, remedy)


def network(config: Config, kinds: dict[Path, list[str]]) -> Iterator[CheckResult]:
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
    if kind.startswith("fuse") and not kind.startswith(mounts.NETWORK):  # `network` reports those
        text = f"{state_dir} is on FUSE ({kind}), where a database can be damaged."
        if kind == "fuse.shfs":
            remedy = "On Unraid, use the pool's own path: /mnt/cache/appdata in place of /mnt/user/appdata."
        else:
            remedy = "Set state_dir to a folder that lies directly on a disk of this machine."
        yield CheckResult("mounts", "problem", text, remedy)


def space(config: Config, photos: int) -> Iterator[CheckResult]:
    used = os.path.getsize(config.state_dir / database.FILE) if database.exists(config.state_dir) else 0
    needs = dict.fromkeys(config.roots, LEAST_FREE) | {
        config.state_dir: LEAST_FREE + max(photos * FOR_EACH_PHOTO - used, 0)
    }
    for folder, needed in needs.items():
        free = shutil.disk_usage(_existing(folder)).free
        text = f"{folder} has {free // MB:,} MB free, and needs about {needed // MB:,}."
        if free < needed:
            yield CheckResult("space", "problem", text, "Free some space there.")
        elif folder == config.state_dir:
            yield CheckResult("space", "ok", text)


def _existing(path: Path) -> Path:
    return next(part for part in (path, *path.parents) if os.path.exists(part))


def _can_make(folder: Path) -> bool:
    return _existing(folder).is_dir() and os.access(_existing(folder), os.W_OK | os.X_OK)
