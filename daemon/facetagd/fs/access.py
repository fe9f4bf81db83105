"""Setting who may read the files that we write, so that a name is seen only by those who can see its photo."""

import errno
import hashlib
import os
import stat
from contextlib import suppress
from pathlib import Path

from facetagd.fs import synology
from facetagd.fs.posix_acl import (
    ACL,
    READ,
    SEARCH,
    WRITE,
    Permissions,
    attribute_names,
    read_permissions,
    write_permissions,
)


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
    with suppress(OSError):  # drop an ACL that was inherited from the folder
        os.removexattr(descriptor, ACL)
    for name in attribute_names(original):
        if name in synology.ATTRIBUTES or (synology_acl and name == ACL):
            continue
        value = os.getxattr(original, name)
        if name not in attribute_names(descriptor) or os.getxattr(descriptor, name) != value:
            os.setxattr(descriptor, name, value)
    if (own.st_uid, own.st_gid) != (status.st_uid, status.st_gid):
        try:
            os.fchown(descriptor, status.st_uid, status.st_gid)
        except PermissionError:
            raise PermissionError(errno.EPERM, "it belongs to another user, and would lose its owner") from None
    # Only if it differs, since file systems with one mode for all files refuse any chmod.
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
    own, model = os.stat(target), read_permissions(like)

    def usable(bits: int) -> int:
        search = SEARCH if stat.S_ISDIR(own.st_mode) and bits & READ else 0
        return bits & (READ | WRITE) | search

    # Where the owner or the group could not be kept, they get an ACL entry of their own.
    users = model.users | {own.st_uid: READ | WRITE}
    groups = model.groups | {own.st_gid: model.of_group(own.st_gid)}
    wanted = Permissions(
        {uid: usable(bits) for uid, bits in users.items()},
        {gid: usable(bits) for gid, bits in groups.items()},
        usable(model.others),
    )
    with suppress(OSError):  # some file systems have one mode for all files
        _drop_synology_acl(target)
        write_permissions(target, wanted)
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
    if not target.is_symlink():  # a link could lead to any file, so it is never changed
        try:
            _take_readers(target, like)
        except OSError as error:
            if error.errno not in (errno.EPERM, errno.EACCES, errno.EROFS, errno.ENOTSUP):
                raise
    if _has_more_readers(target, like):
        raise PermissionError(errno.EPERM, f"it has readers that {like.name} lacks, who cannot be removed", str(target))
    return True


def make_private(path: Path, owner_of: Path | None) -> None:
    """Give access to a file or folder to its owner alone, who becomes the owner of `owner_of` if we may chown."""
    if owner_of:
        with suppress(FileNotFoundError):  # an editor is replacing it
            _take_owner(path, owner_of.stat())
    mode = 0o700 if path.is_dir() else 0o600
    if stat.S_IMODE(path.stat().st_mode) != mode or synology.read(path):
        with suppress(OSError):  # some file systems have one mode for all files
            path.chmod(mode)  # which also masks every entry of a POSIX ACL


def signature(path: Path) -> str:
    """Return a short text that changes when the file's owner, group, mode or ACL does."""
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
    return {gid for gid, granted in read_permissions(path).groups.items() if granted & bits == bits}


def _has_more_readers(target: int | Path, like: Path) -> bool:
    """Whether anyone but the two owners may be able to read `target` and not `like`."""
    own_acl, model_acl = synology.read(target), synology.read(like)
    if own_acl and model_acl:
        return not synology.is_within(own_acl, model_acl)
    if own_acl:
        return not _is_public(read_permissions(like))
    own = read_permissions(target)
    return _without_extra_readers(own, _model_for(target, like)) != own


def _take_readers(target: Path, like: Path) -> None:
    """Remove from `target` the readers that `like` lacks, whichever kind of ACL each has."""
    own_acl, model_acl = synology.read(target), synology.read(like)
    if own_acl and model_acl:
        synology.restrict(target, model_acl)
        return
    if own_acl:
        _drop_synology_acl(target)
        return
    own, model = read_permissions(target), _model_for(target, like)
    if model_acl and _is_public(own):  # then the ACL can only take readers away
        synology.copy(target, model_acl)
        if synology.read(target):
            return
    if not model.others & READ:  # whoever reads as one of the others, and still may, needs an entry of their own
        users = {uid: own.of_user(uid) for uid in model.users if model.users[uid] & own.of_user(uid) & READ}
        groups = {gid: own.of_group(gid) for gid in model.groups if model.groups[gid] & own.of_group(gid) & READ}
        own = Permissions(own.users | users, own.groups | groups, own.others)
    write_permissions(target, _without_extra_readers(own, model))


def _model_for(target: int | Path, like: Path) -> Permissions:
    """The permissions of `like`, with both files' owners as readers. A Synology ACL counts as public or private."""
    if synology_acl := synology.read(like):
        model = Permissions({}, {}, READ if synology.is_public(synology_acl) else 0)
    else:
        model = read_permissions(like)
    return model._replace(users=model.users | {like.stat().st_uid: READ, os.stat(target).st_uid: READ})


def _without_extra_readers(own: Permissions, model: Permissions) -> Permissions:
    """Return `own`, with no access for any reader whom `model` does not let read."""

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


def _take_owner(target: int | Path, model: os.stat_result) -> None:
    """Give `target` the owner and group of `model`, or just the group, or neither, as far as we may."""
    own = os.stat(target)
    if (own.st_uid, own.st_gid) != (model.st_uid, model.st_gid):
        for uid in (model.st_uid, -1):  # only root may give a file away, but anyone may choose among their groups
            with suppress(OSError):
                os.chown(target, uid, model.st_gid)
                return


def _drop_synology_acl(file: int | Path) -> None:
    """Remove a Synology ACL, if there is one, by a chmod that leaves the file private."""
    if synology.read(file):
        os.chmod(file, 0o700 if stat.S_ISDIR(os.stat(file).st_mode) else 0o600)


def _acl_attributes(path: Path) -> list[str]:
    """List the extended attributes that hold an ACL of any kind but Synology's."""
    return [name for name in attribute_names(path) if "acl" in name.lower() and name not in synology.ATTRIBUTES]
