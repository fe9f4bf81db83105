"""Synology's own kind of ACL. A file that has one shows a mode that means nothing, and `chmod` removes it."""

import os
import struct
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

# A file's own entries can be set. The other attribute is computed, and adds those of the folders above.
OWN, EFFECTIVE = ATTRIBUTES = "system.syno_acl_self", "system.syno_acl_inherit"
HEADER, ENTRY = struct.pack("<H2x", 1), struct.Struct("<H2xIH2xII")
DENY, ALLOW, GROUP, EVERYONE = 0x01, 0x02, 0x08, 0x10  # in an entry's tag
WRITE, READ = 0x02, 0x04  # in its permissions
INHERIT_ONLY = 0x01  # in its flags: the entry applies to a folder's contents, and not to the folder
ADMINISTRATORS = 101  # the group through which shares usually grant access

Acl = dict[str, bytes | None]  # by attribute. None stands for a value that we may not read.


class AclEntry(NamedTuple):
    """One entry of an ACL, which allows or denies some permissions to a user, a group or everyone."""

    tag: int
    permissions: int
    flags: int
    id: int
    level: int  # how many folders up it was set


def read(file: int | Path) -> Acl:
    """Return a file's Synology ACL, which is empty if it has none.

    Its attributes may be readable but not listed, or listed but not readable, so both ways are tried.
    """
    acl: Acl = {}
    with suppress(OSError):
        acl = dict.fromkeys(name for name in os.listxattr(file) if name in ATTRIBUTES)
    for name in ATTRIBUTES:
        try:
            acl[name] = os.getxattr(file, name)
        except PermissionError:
            acl[name] = None
        except OSError:
            continue
    return acl


def copy(target: int | Path, model: Acl) -> None:
    """Give `target` the entries of `model`, as far as we may. It keeps those that it inherits."""
    if is_same(read(target), model):
        return
    with suppress(OSError):
        if own := model.get(OWN):
            os.setxattr(target, OWN, own)
        else:
            os.removexattr(target, OWN)
    if not is_same(read(target), model) and (entries := _entries(model)):  # it does not inherit the rest
        _write(target, entries)


def restrict(target: Path, model: Acl) -> None:
    """Take from the entries of `target` the readers that `model` lacks, as far as we may."""
    own, wanted = _parse(read(target).get(OWN, HEADER)), _entries(model)
    if own is None or wanted is None:
        return
    denials = [entry for entry in wanted if entry.tag & DENY and entry.permissions & READ]
    _write(target, denials + [entry for entry in own if entry not in denials and not _exceeds(entry, wanted)])


def is_same(acl: Acl, model: Acl) -> bool:
    """Whether two ACLs grant and deny the same, whether their entries are the file's own or inherited."""
    if acl == model and None not in acl.values():
        return True
    entries, wanted = _entries(acl), _entries(model)
    return entries is not None and wanted is not None and set(entries) == set(wanted)


def is_within(acl: Acl, model: Acl) -> bool:
    """Whether it is certain that `acl` lets nobody read whom `model` does not."""
    entries, wanted = _entries(acl), _entries(model)
    if entries is None or wanted is None:
        return is_same(acl, model)
    keeps_denials = _subjects(wanted, DENY, READ) <= _subjects(entries, DENY, READ)
    return keeps_denials and not any(_exceeds(entry, wanted) for entry in entries)


def is_public(acl: Acl) -> bool:
    """Whether the ACL lets everyone read, and denies that to nobody."""
    entries = _entries(acl) or []
    return _allows_everyone(entries) and not _subjects(entries, DENY, READ)


def writing_groups(acl: Acl) -> set[int]:
    """Return the groups that may write. For an ACL that we cannot read, assume the administrators."""
    entries = _entries(acl)
    if entries is None:
        return {ADMINISTRATORS}
    return {number for kind, number in _subjects(entries, ALLOW, WRITE) if kind == GROUP}


def _exceeds(entry: AclEntry, model: list[AclEntry]) -> bool:
    """Whether the entry allows a reader whom `model` does not allow."""
    return not _allows_everyone(model) and not _subjects([entry], ALLOW, READ) <= _subjects(model, ALLOW, READ)


def _allows_everyone(entries: list[AclEntry]) -> bool:
    return any(kind == EVERYONE for kind, _ in _subjects(entries, ALLOW, READ))


def _subjects(entries: list[AclEntry], verdict: int, permission: int) -> set[tuple[int, int]]:
    """The kind and id of each user or group that is allowed, or denied, the permission."""
    return {
        (entry.tag & ~verdict, entry.id) for entry in entries if entry.tag & verdict and entry.permissions & permission
    }


def _entries(acl: Acl) -> list[AclEntry] | None:
    """Return all entries that apply to the file, inherited ones too, or None if they cannot be read."""
    return _parse(acl.get(EFFECTIVE, acl.get(OWN)))


def _parse(value: bytes | None) -> list[AclEntry] | None:
    """The entries as they would be set on a file itself, or None if the layout is not the known one."""
    if value is None or not value.startswith(HEADER) or (len(value) - len(HEADER)) % ENTRY.size:
        return None
    entries = map(AclEntry._make, ENTRY.iter_unpack(value[len(HEADER) :]))
    return [entry._replace(flags=0, level=0) for entry in entries if not entry.flags & INHERIT_ONLY]


def _write(target: int | Path, entries: list[AclEntry]) -> None:
    with suppress(OSError):  # callers check the outcome
        os.setxattr(target, OWN, HEADER + b"".join(ENTRY.pack(*entry) for entry in entries))
