"""`doctor`'s checks of the machine: its CPU, C library, memory and inotify limit."""

import re

from facetagd.setup.check_result import MB, CheckResult
from facetagd.wording import plural

LEAST_MEMORY = 900 * MB
GLIBC = (2, 33)
X86_64_V2 = {"cx16", "lahf_lm", "popcnt", "sse4_1", "sse4_2", "ssse3"}  # what numpy is built for


def cpu(machine: str, info: str) -> CheckResult:
    """Check that the CPU can run the libraries, given its architecture and the text of /proc/cpuinfo."""
    line = re.search(r"(?m)^(?:flags|Features)\s*:(.*)", info)
    flags = set(line[1].split()) if line else set()
    if machine not in ("x86_64", "aarch64") or (machine == "x86_64" and not flags >= X86_64_V2):
        remedy = "Run facetagd on another machine that mounts the photos. In a virtual one, choose the CPU type host."
        return CheckResult("cpu", "problem", f"This {machine} is neither ARM64 nor x86-64 with SSE4.2.", remedy)
    quick = [flag for flag in ("avx2", "avx_vnni", "avx512_vnni", "asimddp") if flag in flags]
    if quick:
        return CheckResult("cpu", "ok", f"{machine}, with {', '.join(quick)}.")
    return CheckResult("cpu", "ok", f"{machine}, which will be slow but works.")


def glibc(name: str, version: str) -> CheckResult:
    """Check that the C library, as `platform.libc_ver` names it, is a recent enough glibc."""
    if name == "glibc" and tuple(map(int, version.split(".")[:2])) >= GLIBC:
        return CheckResult("glibc", "ok", f"Version {version}.")
    found = f"version {version}" if name == "glibc" else "none"
    text = f"The libraries need glibc {GLIBC[0]}.{GLIBC[1]} or later, and this system has {found}."
    return CheckResult("glibc", "problem", text, "Run facetagd in its container. See docs/containers.md.")


def memory(size: int) -> CheckResult:
    """Check that this many bytes of memory are enough for an import."""
    if size >= LEAST_MEMORY:
        return CheckResult("memory", "ok", f"{size / 2**30:.1f} GB.")
    text = f"The machine has {size // MB} MB, and an import takes about 400."
    return CheckResult("memory", "warning", text, "Stop other services meanwhile, or import on another machine.")


def watches(folders: int, limit: int) -> CheckResult:
    """Check that inotify's limit of watches leaves room for this many folders."""
    text = f"{plural(folders, 'folder')} to watch, with a limit of {limit:,}."
    if 2 * folders <= limit:  # the user's other programs count against it too
        return CheckResult("inotify", "ok", text)
    setting = f"fs.inotify.max_user_watches={max(524288, 4 * folders)}"
    remedy = f"New photos may be noticed late. As root on the host: sysctl {setting}, and put it in /etc/sysctl.conf."
    return CheckResult("inotify", "warning", text, remedy)
