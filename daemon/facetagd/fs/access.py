"""Who may read the files that we write."""

import errno
import hashlib
import os
import stat
import struct
from contextlib import suppress
from functools import reduce
from operator import and_, or_
from pathlib import Path
from typing import NamedTuple

from facetagd.fs import synology

ACL = "system.posix_acl_access"
# The kinds of entry in a POSIX ACL, in the order in which Linux wants them.
OWNER, USER, OWNING_GROUP, GROUP, MASK, OTHERS = 1, 2, 4, 8, 16, 32
NOBODY = 0xFFFFFFFF
READ, WRITE, SEARCH = 4, 2, 1


class Permissions(NamedTuple):
    """The effective permission bits that a mode and a POSIX ACL give, by uid and gid."""

    users: dict[int, int]  # the owner is one of them
    groups: dict[int, int]  # and the owning group one of these
    others: int

    def of_user(self, uid: int) -> int:
        """What the user has for certain, whichever groups they are in."""
        return self.users.get(uid, self._least())

    def of_group(self, gid: int) -> int:
        """What the group's members have for certain, unless they are in `users`."""
        return self.groups.get(gid, self._least())

    def _least(self) -> int:
        return reduce(and_, self.groups.values(), self.others)


def keep(descriptor: int, original: Path) -> None:
    """Give a replacement the owner, mode, ACL and extended attributes of its original, or raise OSError."""
    status, own = original.stat(), os.fstat(descriptor)
    if not os.access(original, os.W_OK, effective_ids=True):
        raise PermissionError(errno.EACCES, "it is read-only")
    if synology_acl := synology.read(original):
        synology.copy(descriptor, synology_acl)
        if not synology.is_same(synology.read(descriptor), synology_acl):
            raise PermissionError(errno.EPERM, "it would lose its Synology permissions")
    else:
        _drop_synology_acl(descriptor)
    with suppress(OSError):  # inherited from the folder
        os.removexattr(descriptor, ACL)
    for name in _attributes(original):
        if name in synology.ATTRIBUTES or (synology_acl and name == ACL):
            continue
        value = os.getxattr(original, name)
        if name not in _attributes(descriptor) or os.getxattr(descriptor, name) != value:
            os.setxattr(descriptor, name, value)
    if (own.st_uid, own.st_gid) != (status.st_uid, status.st_gid):
        try:
            os.fchown(descriptor, status.st_uid, status.st_gid)
        except PermissionError:
            raise PermissionError(errno.EPERM, "it belongs to another user, and would lose its owner") from None
    # Some file systems have one mode for all, and refuse.
    if not synology_acl and os.fstat(descriptor).st_mode != status.st_mode:
        os.fchmod(descriptor, stat.S_IMODE(status.st_mode))


def share(target: int | Path, like: Path) -> None:
    """Give a new or existing file or folder the readers of `like`, and no others.

    Raises PermissionError if `like` has a Synology ACL and `target` is left with readers beyond it.
    """
    status = like.stat()
    if synology_acl := synology.read(like):
        synology.copy(target, synology_acl)  # first, while the file is still ours
        _take_owner(target, status)
        if _has_more_readers(target, like):
            raise PermissionError(errno.EPERM, f"it cannot be given the Synology permissions of {like.name}")
        return
    _take_owner(target, status)
    own, model = os.stat(target), _permissions(like)

    def usable(bits: int) -> int:
        search = SEARCH if stat.S_ISDIR(own.st_mode) and bits & READ else 0
        return bits & (READ | WRITE) | search

    # Where the owner or the group could not be kept, they get their access by name.
    users = model.users | {own.st_uid: READ | WRITE}
    groups = model.groups | {own.st_gid: model.of_group(own.st_gid)}
    wanted = Permissions(
        {uid: usable(bits) for uid, bits in users.items()},
        {gid: usable(bits) for gid, bits in groups.items()},
        usable(model.others),
    )
    with suppress(OSError):  # some file systems have one mode for all
        _drop_synology_acl(target)
        _set_permissions(target, wanted)
    for name in _acl_attributes(like):
        if name != ACL:  # NFSv4, Samba
            with suppress(OSError):
                os.setxattr(target, name, os.getxattr(like, name))


def narrow(target: Path, like: Path) -> bool:
    """Take from `target` every reader that `like` does not have, and return whether there was one.

    It never adds a reader. The two files' owners keep their access, since they may change permissions anyway.
    Raises PermissionError if there is a reader who cannot be taken.
    """
    if not _has_more_readers(target, like):
        return False
    if not target.is_symlink():  # which could lead to any file
        try:
            _take_readers(target, like)
        except OSError as error:
            if error.errno not in (errno.EPERM, errno.EACCES, errno.EROFS, errno.ENOTSUP):
                raise
    if _has_more_readers(target, like):
        raise PermissionError(errno.EPERM, f"it has readers that {like.name} lacks, who cannot be removed", str(target))
    return True


def make_private(path: Path, owner_of: Path | None) -> None:
    """Leave a file or folder to its owner alone. Where we may, that becomes the owner of `owner_of`."""
    if owner_of:
        with suppress(FileNotFoundError):  # an editor is replacing it
            _take_owner(path, owner_of.stat())
    mode = 0o700 if path.is_dir() else 0o600
    if stat.S_IMODE(path.stat().st_mode) != mode or synology.read(path):
        with suppress(OSError):  # some file systems have one mode for all
            path.chmod(mode)  # which also masks every entry of a POSIX ACL


def signature(path: Path) -> str:
    """A short text that changes when the file's owner, group, mode or ACL does."""
    status = path.stat()
    acls = synology.read(path)
    for name in _acl_attributes(path):
        with suppress(OSError):
            acls[name] = os.getxattr(path, name)
    text = f"{status.st_uid}:{status.st_gid}:{stat.S_IMODE(status.st_mode):o}"
    return f"{text}:{hashlib.sha256(repr(sorted(acls.items())).encode()).hexdigest()[:16]}" if acls else text


def groups_with(bits: int, path: Path) -> set[int]:
    """The groups whose members have these permission bits. Under a Synology ACL, those who may write."""
    if synology_acl := synology.read(path):
        return synology.writing_groups(synology_acl)
    return {gid for gid, granted in _permissions(path).groups.items() if granted & bits == bits}


def _has_more_readers(target: int | Path, like: Path) -> bool:
    """Whether anyone but the two owners may be able to read `target` and not `like`."""
    own_acl, model_acl = synology.read(target), synology.read(like)
    if own_acl and model_acl:
        return not synology.is_within(own_acl, model_acl)
    if own_acl:
        return not _is_public(_permissions(like))
    own = _permissions(target)
    return _without_extra_readers(own, _model_for(target, like)) != own


def _take_readers(target: Path, like: Path) -> None:
    own_acl, model_acl = synology.read(target), synology.read(like)
    if own_acl and model_acl:
        synology.restrict(target, model_acl)
        return
    if own_acl:
        _drop_synology_acl(target)
        return
    own, model = _permissions(target), _model_for(target, like)
    if model_acl and _is_public(own):  # then the ACL can only take readers away
        synology.copy(target, model_acl)
        if synology.read(target):
            return
    if not model.others & READ:  # whoever reads as one of the others, and still may, needs an entry of their own
        users = {uid: own.of_user(uid) for uid in model.users if model.users[uid] & own.of_user(uid) & READ}
        groups = {gid: own.of_group(gid) for gid in model.groups if model.groups[gid] & own.of_group(gid) & READ}
        own = Permissions(own.users | users, own.groups | groups, own.others)
    _set_permissions(target, _without_extra_readers(own, model))


def _model_for(target: int | Path, like: Path) -> Permissions:
    """The permissions of `like`, with both files' owners as readers. A Synology ACL counts as public or private."""
    if synology_acl := synology.read(like):
        model = Permissions({}, {}, READ if synology.is_public(synology_acl) else 0)
    else:
        model = _permissions(like)
    return model._replace(users=model.users | {like.stat().st_uid: READ, os.stat(target).st_uid: READ})


def _without_extra_readers(own: Permissions, model: Permissions) -> Permissions:
    def limited(bits: int, allowed: int) -> int:
        return 0 if bits & READ and not allowed & READ else bits

    users = {uid: limited(bits, model.of_user(uid)) for uid, bits in own.users.items()}
    groups = {gid: limited(bits, model.of_group(gid)) for gid, bits in own.groups.items()}
    others = limited(own.others, model.others)
    # Those whom the model shuts out by name must not get in through a wider entry.
    if any(bits & READ for bits in (others, *groups.values())):
        users = {uid: 0 for uid, bits in model.users.items() if not bits & READ} | users
    if others & READ:
        groups = {gid: 0 for gid, bits in model.groups.items() if not bits & READ} | groups
    return Permissions(users, groups, others)


def _is_public(permissions: Permissions) -> bool:
    return all(bits & READ for bits in (*permissions.users.values(), *permissions.groups.values(), permissions.others))


def _permissions(file: int | Path) -> Permissions:
    status = os.stat(file)
    owner, mask, others = status.st_mode >> 6 & 7, status.st_mode >> 3 & 7, status.st_mode & 7
    if not mask or ACL not in _attributes(file):  # Linux passes over an ACL whose mask is empty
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


def _set_permissions(file: int | Path, permissions: Permissions) -> None:
    """As an ACL where one is needed and possible, and otherwise as a mode that has no further readers."""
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


def _take_owner(target: int | Path, model: os.stat_result) -> None:
    own = os.stat(target)
    if (own.st_uid, own.st_gid) != (model.st_uid, model.st_gid):
        for uid in (model.st_uid, -1):  # only root may give a file away, but anyone may choose among their groups
            with suppress(OSError):
                os.chown(target, uid, model.st_gid)
                return


def _drop_synology_acl(file: int | Path) -> None:
    if synology.read(file):
        os.chmod(file, 0o700 if stat.S_ISDIR(os.stat(file).st_mode) else 0o600)


def _acl_attributes(path: Path) -> list[str]:
    """Of every kind of ACL but Synology's."""
    return [name for name in _attributes(path) if "acl" in name.lower() and name not in synology.ATTRIBUTES]


def _attributes(file: int | Path) -> list[str]:
    with suppress(OSError):
        return os.listxattr(file)
    return []
