"""Reading and writing a file's mode and POSIX ACL as one set of permissions."""

import os
import struct
from contextlib import suppress
from functools import reduce
from operator import and_, or_
from pathlib import Path
from typing import NamedTuple

ACL = "system.posix_acl_access"
# The kinds of entry in a POSIX ACL, in the order in which Linux wants them.
OWNER, USER, OWNING_GROUP, GROUP, MASK, OTHERS = 1, 2, 4, 8, 16, 32
NOBODY = 0xFFFFFFFF  # the id in an entry that names no user or group
READ, WRITE, SEARCH = 4, 2, 1


class Permissions(NamedTuple):
    """The effective permission bits that a mode and a POSIX ACL give, by uid and gid."""

    users: dict[int, int]  # includes the owner
    groups: dict[int, int]  # includes the owning group
    others: int

    def of_user(self, uid: int) -> int:
        """Return the bits that this user is sure to have, whichever groups they are in."""
        return self.users.get(uid, self._least())

    def of_group(self, gid: int) -> int:
        """Return the bits that this group's members are sure to have, unless they are in `users`."""
        return self.groups.get(gid, self._least())

    def _least(self) -> int:
        return reduce(and_, self.groups.values(), self.others)


def read_permissions(file: int | Path) -> Permissions:
    """Return the effective permissions of a path or descriptor, with its ACL's mask applied."""
    status = os.stat(file)
    owner, mask, others = status.st_mode >> 6 & 7, status.st_mode >> 3 & 7, status.st_mode & 7
    if not mask or ACL not in attribute_names(file):  # Linux ignores an ACL whose mask is empty
        return Permissions({status.st_uid: owner}, {status.st_gid: mask}, others)
    users: dict[int, int] = {}
    groups: dict[int, int] = {}
    for kind, bits, who in struct.iter_unpack("<HHI", os.getxattr(file, ACL)[4:]):
        if kind == USER:
            users[who] = bits & mask
        elif kind in (OWNING_GROUP, GROUP):
            gid = status.st_gid if kind == OWNING_GROUP else who
            groups[gid] = groups.get(gid, 0) | bits & mask
    return Permissions(users | {status.st_uid: owner}, groups, others)


def write_permissions(file: int | Path, permissions: Permissions) -> None:
    """Set permissions as an ACL if one is needed and possible, and otherwise as a mode with no further readers."""
    status = os.stat(file)
    owner, group, others = permissions.users[status.st_uid], permissions.groups[status.st_gid], permissions.others
    users = [(USER, uid, bits) for uid, bits in permissions.users.items() if uid != status.st_uid]
    groups = [(GROUP, gid, bits) for gid, bits in permissions.groups.items() if gid != status.st_gid]
    entries = [(OWNER, NOBODY, owner), (OWNING_GROUP, NOBODY, group), (OTHERS, NOBODY, others), *users, *groups]
    if named := [bits for _, _, bits in users + groups]:
        entries.append((MASK, NOBODY, reduce(or_, named, group) or others))
    with suppress(OSError):
        packed = b"".join(struct.pack("<HHI", kind, bits, who) for kind, who, bits in sorted(entries))
        os.setxattr(file, ACL, struct.pack("<I", 2) + packed)
        if named:
            return
    # A mode cannot shut anyone out by name, so it shuts out the class that they might fall into.
    if any(not bits & READ for _, _, bits in users):
        group = 0
    if any(not bits & READ for bits in named):
        others = 0
    os.chmod(file, owner << 6 | group << 3 | others)


def attribute_names(file: int | Path) -> list[str]:
    """List a file's extended attributes. The list is empty if they are unsupported or cannot be read."""
    with suppress(OSError):
        return os.listxattr(file)
    return []
