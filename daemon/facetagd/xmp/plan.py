"""Planning a write: each function reads a photo or sidecar, and returns its new content as a FileChange.

They return None if the file needs no change. Nothing here writes.
"""

import os
import stat
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from facetagd.domain import names
from facetagd.domain.viewers import IPTC
from facetagd.errors import CannotEmbedError, TagError
from facetagd.fs import files
from facetagd.fs.files import Stamp
from facetagd.media.containers import jpeg
from facetagd.xmp import description, exiv
from facetagd.xmp.carriers import embed, iptc
from facetagd.xmp.merge import Holder, Merged, merge
from facetagd.xmp.packet import MAX_BYTES, NAMESPACES, Packet
from facetagd.xmp.record import Record
from facetagd.xmp.restore import earlier_form, is_only_a_copy, restore
from facetagd.xmp.strip import adopt, read_record
from facetagd.xmp.wanted import Wanted


@dataclass(frozen=True)
class FileChange:
    """A planned change to one file: its content and our record in it, before and after."""

    path: Path
    stamp: Stamp | None  # None for a new sidecar
    before: bytes | None  # the whole file
    after: bytes | None  # None to delete a sidecar
    record_before: Record
    record: Record = field(default_factory=Record)
    replaced: bytes | None = None  # the part of the file that held its XMP, if that had nothing of ours yet
    originals: dict[str, str] = field(default_factory=dict)  # other programs' texts that are overruled, by hash

    @property
    def takes_back(self) -> bool:
        """Whether the change removes or overrules something, so that the file is wrong until it is made."""
        is_emptied = bool(self.record_before.picture) and not self.record.picture
        gone = _mentions(self.record_before) - _mentions(self.record)
        newly_overruled = self.originals.keys() - _mentions(self.record_before)
        return is_emptied or bool(gone or newly_overruled)

    @property
    def summary(self) -> str:
        """The change in a few words, such as "add Ann, remove Bea"."""
        before, after = set(self.record_before.names), set(self.record.names)
        steps = [f"add {name}" for name in sorted(after - before)] + [f"remove {n}" for n in sorted(before - after)]
        if self.after is None:
            steps.append("delete it")
        return ", ".join(steps) or "update"


def read_sidecar(path: Path, stamp: Stamp) -> bytes:
    """A sidecar's bytes. Raises TagError for a link or an oversized file, and ChangedError for a wrong stamp."""
    if os.path.lexists(path) and not stat.S_ISREG(path.lstat().st_mode):
        raise TagError("it is a link, or not an ordinary file. Replace it with the file itself")
    if stamp.size > MAX_BYTES:
        raise TagError(f"it is over the limit of {MAX_BYTES // 2**20} MB. Make it smaller")
    return files.read_settled(path, stamp)


def tag_sidecar(path: Path, stamp: Stamp | None, wanted: Wanted, holder: Holder = Holder.SIDECAR) -> FileChange | None:
    """Plan to merge the wanted names into a sidecar. With no `stamp`, the sidecar is new."""
    before = read_sidecar(path, stamp) if stamp else None
    if not (merged := merge(before, wanted, holder)):
        return None
    _check_readable(merged.packet, merged.record)
    replaced = None if merged.before.picture else before
    return FileChange(path, stamp, before, merged.packet, merged.before, merged.record, replaced, merged.originals)


def untag_sidecar(
    path: Path, stamp: Stamp, wanted: Wanted, earlier: Sequence[bytes], holder: Holder = Holder.SIDECAR
) -> FileChange | None:
    """Plan to take all of ours out of a sidecar, and to delete it if nothing else is in it.

    If one of its `earlier` forms says the same as what is left, that form comes back byte for byte.
    """
    before = read_sidecar(path, stamp)
    if not (restored := restore(before, wanted, holder)):
        return None
    after = earlier_form(restored.packet, earlier, lambda form: form)
    if after is None and restored.packet.names():
        after = restored.packet.serialise()
    return FileChange(path, stamp, before, after, restored.record)


def delete_if_only_a_copy(path: Path, stamp: Stamp, moved_photo: Wanted | None) -> FileChange | None:
    """Plan to delete a left-behind sidecar, if it holds only our names and a copy of its photo's description."""
    before = read_sidecar(path, stamp)
    if not is_only_a_copy(before, moved_photo):
        return None
    return FileChange(path, stamp, before, None, Record.read(Packet(before)))


def tag_photo(path: Path, stamp: Stamp, wanted: Wanted, holder: Holder) -> FileChange | None:
    """Plan to merge the wanted names into the photo itself. Raises TagError with the reason if it cannot hold them."""
    before = _read_photo(path, stamp)
    packet = embed.read_packet(before)
    old = _record_in(packet, wanted)
    if holder is Holder.PHOTO_LEFT_ALONE and not old.picture:
        return None
    base = _without_our_iptc(before, old, wanted)
    older = description.older_keywords(exiv.read(base), old)
    has_iptc = IPTC in wanted.needed if holder is Holder.PHOTO else bool(_in_iptc(old))
    in_iptc = iptc.keywords(base) if has_iptc and base.startswith(jpeg.START) else None
    merged = merge(packet, wanted, holder, older, in_iptc)
    if not merged or (holder is Holder.PHOTO_LEFT_ALONE and not _is_urgent(merged)):
        return None
    _check_replaceable(path)
    base = iptc.without_names(base, merged.cleared + _overruled_in_iptc(merged.record, merged.originals))
    after = iptc.with_keywords(embed.with_packet(base, merged.packet), _in_iptc(merged.record))
    _check_readable(after, merged.record)
    replaced = None if old.picture else embed.held(before)
    return FileChange(path, stamp, before, after, merged.before, merged.record, replaced, merged.originals)


def untag_photo(path: Path, stamp: Stamp, wanted: Wanted, earlier: Sequence[bytes]) -> FileChange | None:
    """Plan to take all of ours out of a photo. `earlier` are the former parts that held its XMP, to reuse if equal."""
    before = _read_photo(path, stamp)
    packet = embed.read_packet(before)
    if not (old := _record_in(packet, wanted)).picture:
        return None
    base = _without_our_iptc(before, old, wanted)
    restored = restore(packet, wanted, Holder.PHOTO, description.older_keywords(exiv.read(base), old))
    assert restored
    _check_replaceable(path)
    base = iptc.without_names(base, restored.cleared)
    part = earlier_form(restored.packet, earlier, lambda form: embed.unwrap(before, form))
    if part is None and restored.packet.names():
        after = embed.with_packet(base, restored.packet.serialise())
    else:
        after = embed.with_part(base, part)
    return FileChange(path, stamp, before, after, restored.record)


def record_in_sidecar(path: Path, stamp: Stamp) -> Record:
    return Record.read(Packet(read_sidecar(path, stamp)))


def packet_with_record(path: Path, stamp: Stamp, has_history: bool) -> Packet:
    """The XMP of a sidecar or a photo. It is empty if neither the file nor the ledger shows a sign of us."""
    is_sidecar = path.suffix.lower() == ".xmp"
    data = read_sidecar(path, stamp) if is_sidecar else files.read_settled(path, stamp)
    if not has_history and not _mentions_our_namespace(data):
        return Packet()
    return Packet(data if is_sidecar else embed.read_packet(data))


def mentions_our_namespace(path: Path) -> bool:
    """Whether a file shows a sign of our record. It is not parsed, so this works for broken XMP too."""
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return _mentions_our_namespace(file.read(MAX_BYTES) or b"")


def _mentions_our_namespace(data: bytes) -> bool:
    return any(NAMESPACES["facetagd"].encode(encoding) in data for encoding in ("utf-8", "utf-16-le"))


def can_embed(path: Path) -> bool:
    return path.suffix.lower() in embed.SUFFIXES


def _mentions(record: Record) -> set[str]:
    """The names and the hashes in a record."""
    hashes = {digest for entry in record.entries for digest in (*entry.former, *dict(entry.overruled).values())}
    return hashes | {entry.person for entry in record.entries}


def _is_urgent(merged: Merged) -> bool:
    """Whether a change is worth touching a photo for, though names go into sidecars."""
    return _mentions(merged.before) != _mentions(merged.record) or merged.before.version != merged.record.version


def _record_in(data: bytes | None, wanted: Wanted) -> Record:
    """Our record in this XMP, or the ledger's if another program has dropped it."""
    packet = Packet(data)
    adopt(packet, wanted.history)
    return read_record(packet)


def _in_iptc(record: Record) -> list[str]:
    """The names that the record says we added to the IPTC keywords."""
    return [text for where, text in record.keywords if where == IPTC]


def _overruled_in_iptc(record: Record, originals: Mapping[str, str]) -> list[str]:
    """Other programs' IPTC keywords that the record says we removed."""
    pairs = (pair for entry in record.entries for pair in entry.overruled)
    return [originals[digest] for where, digest in pairs if where == IPTC and digest in originals]


def _without_our_iptc(photo: bytes, record: Record, wanted: Wanted) -> bytes:
    """The photo with the IPTC keywords that it had before we wrote to it."""
    base = iptc.without_keywords(photo, _in_iptc(record))
    if overruled := _overruled_in_iptc(record, wanted.history.originals):
        return iptc.with_keywords(base, [text for text in overruled if text not in iptc.keywords(base)])
    return base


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
    """Raise TagError unless Exiv2 finds every name. It shares no code with ours, so the check is independent."""
    found = {names.key(name) for name in exiv.region_names(file)}
    if any(names.key(name) not in found for name in record.names):
        raise TagError("viewers could not read its XMP, which breaks the format's rules. Repair it, or move it away")
