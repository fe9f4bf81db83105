"""Who may read the files that we write."""

import errno
import os
import stat
import struct
from contextlib import suppress
from pathlib import Path

ACL = "system.posix_acl_access"
# The kinds of entry in a POSIX ACL, in the order in which Linux wants them.
OWNER, USER, OWNING_GROUP, GROUP, MASK, OTHERS = 1, 2, 4, 8, 16, 32
NOBODY = 0xFFFFFFFF


def keep(descriptor: int, original: Path) -> None:
    """Give a replacement the owner, mode, ACL and extended attributes of its original, or raise OSError."""
    status, own = original.stat(), os.fstat(descriptor)
    if not os.access(original, os.W_OK, effective_ids=True):
        raise PermissionError(errno.EACCES, "it is read-only")
    with suppress(OSError):  # inherited from the folder
        os.removexattr(descriptor, ACL)
    for name in _attributes(original):
        value = os.getxattr(original, name)
        if name not in _attributes(descriptor) or os.getxattr(descriptor, name) != value:
            os.setxattr(descriptor, name, value)
    if (own.st_uid, own.st_gid) != (status.st_uid, status.st_gid):
        try:
            os.fchown(descriptor, status.st_uid, status.st_gid)
        except PermissionError:
            raise PermissionError(errno.EPERM, "it belongs to another user, and would lose its owner") from None
    if os.fstat(descriptor).st_mode != status.st_mode:  # some file systems have one mode for all, and refuse
        os.fchmod(descriptor, stat.S_IMODE(status.st_mode))


def share(target: int | Path, like: Path) -> None:
    """Give a new file or folder the readers of `like`, and no others."""
    status = like.stat()
    for owner in (status.st_uid, -1):  # only root may give a file away, but anyone may choose among their groups
        with suppress(OSError):
            os.chown(target, owner, status.st_gid)
            break
    own = os.stat(target)
    entries = _acl_of(like, status.st_mode)
    # Where the owner or the group could not be kept, they get their access by name.
    if own.st_uid != status.st_uid:
        entries[USER, status.st_uid] = entries[OWNER, NOBODY]
    if own.st_gid != status.st_gid:
        entries[GROUP, status.st_gid] = entries[OWNING_GROUP, NOBODY]
        entries[OWNING_GROUP, NOBODY] = entries[OTHERS, NOBODY]
    entries[OWNER, NOBODY] = 6
    is_folder = stat.S_ISDIR(own.st_mode)
    entries = {who: bits & 6 | (is_folder and bits >= 4) for who, bits in entries.items()}
    with suppress(OSError):
        os.chmod(target, entries[OWNER, NOBODY] << 6 | entries[OWNING_GROUP, NOBODY] << 3 | entries[OTHERS, NOBODY])
    if len(entries) > 3:
        entries[MASK, NOBODY] = 6 | is_folder
    with suppress(OSError):  # a file system without ACLs has only the mode
        packed = b"".join(struct.pack("<HHI", kind, bits, who) for (kind, who), bits in sorted(entries.items()))
        os.setxattr(target, ACL, struct.pack("<I", 2) + packed)
    for name in (name for name in _attributes(like) if "acl" in name.lower() and name != ACL):  # NFSv4, Samba
        with suppress(OSError):
            os.setxattr(target, name, os.getxattr(like, name))


def _acl_of(path: Path, mode: int) -> dict[tuple[int, int], int]:
    """Each entry's effective permissions, without the mask."""
    if ACL not in _attributes(path):
        return {(OWNER, NOBODY): mode >> 6 & 7, (OWNING_GROUP, NOBODY): mode >> 3 & 7, (OTHERS, NOBODY): mode & 7}
    entries = {(kind, who): bits for kind, bits, who in struct.iter_unpack("<HHI", os.getxattr(path, ACL)[4:])}
    mask = entries.pop((MASK, NOBODY), 7)
    return {(kind, who): bits if kind in (OWNER, OTHERS) else bits & mask for (kind, who), bits in entries.items()}


def _attributes(file: int | Path) -> list[str]:
    with suppress(OSError):
        return os.listxattr(file)
    return []
