"""Which of a photo's files must change, and to what. Nothing here writes."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from facetagd import files, names
from facetagd.errors import TagError
from facetagd.files import Stamp
from facetagd.tags import embed, exiv
from facetagd.tags.merge import Merged, Wanted, merge
from facetagd.tags.rdf import MAX_BYTES, Packet
from facetagd.tags.record import WRITTEN, Record


@dataclass(frozen=True)
class Change:
    path: Path
    embedded: bool
    stamp: Stamp | None  # None for a new sidecar
    before: bytes | None  # the whole file
    after: bytes
    packet_before: bytes | None
    merged: Merged

    @property
    def summary(self) -> str:
        before, after = set(self.merged.before), set(self.merged.after)
        steps = [f"add {name}" for name in sorted(after - before)] + [f"remove {n}" for n in sorted(before - after)]
        return ", ".join(steps) or "update"


def read_sidecar(path: Path, stamp: Stamp) -> bytes:
    if path.is_symlink():
        raise TagError("it is a link. Replace it with the file itself")
    if stamp.size > MAX_BYTES:
        raise TagError(f"it is over the limit of {MAX_BYTES // 2**20} MB. Make it smaller")
    return files.read_settled(path, stamp)


def sidecar_change(path: Path, stamp: Stamp | None, wanted: Wanted) -> Change | None:
    before = read_sidecar(path, stamp) if stamp else None
    if not (merged := merge(before, wanted, sidecar=True)):
        return None
    _check_readable(merged.packet, merged)
    return Change(path, False, stamp, before, merged.packet, before, merged)


def embedded_change(path: Path, stamp: Stamp, wanted: Wanted, only_take_back: bool) -> Change | None:
    """Raises TagError with the reason why this photo cannot hold its names itself."""
    if path.suffix.lower() not in (".jpg", ".jpeg", ".jpe", ".jfif"):
        raise TagError("it is not a JPEG")
    before = files.read_settled(path, stamp)
    packet = embed.read_packet(before)
    if only_take_back:
        written = {names.key(entry.person) for entry in Record.read(Packet(packet)).entries}
        kept = tuple(tag for tag in wanted.tags if tag.state not in WRITTEN or names.key(tag.name) in written)
        wanted = replace(wanted, tags=kept)
    if not (merged := merge(packet, wanted, sidecar=False)):
        return None
    if only_take_back and set(merged.before) == set(merged.after):
        return None
    if os.stat(path).st_nlink > 1:
        raise TagError("it has hard links, which a new file would lose")
    if files.is_being_written(path):
        raise TagError("another program has it open for writing")
    after = embed.with_packet(before, merged.packet)
    _check_readable(after, merged)
    return Change(path, True, stamp, before, after, packet, merged)


def _check_readable(file: bytes, merged: Merged) -> None:
    """Exiv2 shares no code with ours, so it is an independent witness."""
    found = {names.key(name) for name in exiv.region_names(file)}
    if any(names.key(name) not in found for name in merged.after):
        raise TagError("viewers could not read its XMP, which breaks the format's rules. Repair it, or move it away")
