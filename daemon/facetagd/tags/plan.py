"""What a file's new content must be. Nothing here writes."""

import os
import stat
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from facetagd import files, jpeg, names
from facetagd.errors import CannotEmbedError, TagError
from facetagd.files import Stamp
from facetagd.tags import embed, exiv, iptc
from facetagd.tags.merge import Wanted, merge
from facetagd.tags.rdf import MAX_BYTES, Packet
from facetagd.tags.record import WRITTEN, Record
from facetagd.tags.restore import earlier_form, restore
from facetagd.tags.seed import SIDECAR
from facetagd.tags.viewers import IPTC


@dataclass(frozen=True)
class Change:
    path: Path
    stamp: Stamp | None  # None for a new sidecar
    before: bytes | None  # the whole file
    after: bytes | None  # None to delete a sidecar
    replaced: bytes | None  # the part of it that held the XMP
    names_before: list[str]
    record: Record

    @property
    def summary(self) -> str:
        before, after = set(self.names_before), set(self.record.names)
        steps = [f"add {name}" for name in sorted(after - before)] + [f"remove {n}" for n in sorted(before - after)]
        return ", ".join(steps + ["delete it"] * (self.after is None)) or "update"


def read_sidecar(path: Path, stamp: Stamp) -> bytes:
    if os.path.lexists(path) and not stat.S_ISREG(path.lstat().st_mode):
        raise TagError("it is a link, or not an ordinary file. Replace it with the file itself")
    if stamp.size > MAX_BYTES:
        raise TagError(f"it is over the limit of {MAX_BYTES // 2**20} MB. Make it smaller")
    return files.read_settled(path, stamp)


def tag_sidecar(path: Path, stamp: Stamp | None, wanted: Wanted) -> Change | None:
    before = read_sidecar(path, stamp) if stamp else None
    if not (merged := merge(before, wanted, sidecar=True)):
        return None
    _check_readable(merged.packet, merged.record)
    return Change(path, stamp, before, merged.packet, before, merged.before, merged.record)


def untag_sidecar(path: Path, stamp: Stamp, wanted: Wanted, earlier: Sequence[bytes]) -> Change | None:
    before = read_sidecar(path, stamp)
    if not (restored := restore(before, wanted.picture, wanted.last_record)):
        return None
    after = earlier_form(restored.packet, earlier, lambda form: form)
    if after is None and restored.packet.names():
        after = restored.packet.serialise()
    return Change(path, stamp, before, after, before, restored.record.names, Record())


def delete_if_ours(path: Path, stamp: Stamp, picture: str) -> Change | None:
    before = read_sidecar(path, stamp)
    restored = restore(before, picture, None)
    if not restored or restored.packet.names() or SIDECAR not in restored.record.made:
        return None
    return Change(path, stamp, before, None, before, restored.record.names, Record())


def tag_photo(path: Path, stamp: Stamp, wanted: Wanted, only_take_back: bool) -> Change | None:
    """Raises TagError with the reason why this photo cannot hold its names itself."""
    before = _read_photo(path, stamp)
    packet = embed.read_packet(before)
    old = Record.read(Packet(packet))
    if only_take_back:
        written = set(map(names.key, old.names))
        wanted = replace(
            wanted, tags=tuple(t for t in wanted.tags if t.state not in WRITTEN or names.key(t.name) in written)
        )
    base = iptc.without_keywords(before, _in_iptc(old))
    in_iptc = iptc.keywords(base) if IPTC in wanted.needed and base.startswith(jpeg.START) else None
    merged = merge(packet, wanted, sidecar=False, in_iptc=in_iptc)
    if not merged or (only_take_back and set(merged.before) == set(merged.record.names)):
        return None
    _check_replaceable(path)
    after = iptc.with_keywords(embed.with_packet(base, merged.packet), _in_iptc(merged.record))
    _check_readable(after, merged.record)
    return Change(path, stamp, before, after, embed.held(before), merged.before, merged.record)


def untag_photo(path: Path, stamp: Stamp, wanted: Wanted, earlier: Sequence[bytes]) -> Change | None:
    before = _read_photo(path, stamp)
    if not (restored := restore(embed.read_packet(before), wanted.picture, wanted.last_record)):
        return None
    _check_replaceable(path)
    base = iptc.without_keywords(before, _in_iptc(restored.record))
    part = earlier_form(restored.packet, earlier, lambda form: embed.unwrap(before, form))
    if part is None and restored.packet.names():
        after = embed.with_packet(base, restored.packet.serialise())
    else:
        after = embed.with_part(base, part)
    return Change(path, stamp, before, after, embed.held(before), restored.record.names, Record())


def can_embed(path: Path) -> bool:
    return path.suffix.lower() in embed.SUFFIXES


def _in_iptc(record: Record) -> list[str]:
    return [text for field, text in record.keywords if field == IPTC]


def _read_photo(path: Path, stamp: Stamp) -> bytes:
    if not can_embed(path):
        raise CannotEmbedError(embed.OTHER_FORMAT)
    return files.read_settled(path, stamp)


def _check_replaceable(path: Path) -> None:
    if os.stat(path).st_nlink > 1:
        raise CannotEmbedError("it has hard links, which a new file would lose")
    if files.is_being_written(path):
        raise CannotEmbedError("another program has it open for writing")


def _check_readable(file: bytes, record: Record) -> None:
    """Exiv2 shares no code with ours, so it is an independent witness."""
    found = {names.key(name) for name in exiv.region_names(file)}
    if any(names.key(name) not in found for name in record.names):
        raise TagError("viewers could not read its XMP, which breaks the format's rules. Repair it, or move it away")
