"""Giving a packet back as it was before our first write, with the edits that others have made since."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from facetagd.errors import TagError
from facetagd.xmp import seed
from facetagd.xmp.merge import Holder
from facetagd.xmp.packet import Packet
from facetagd.xmp.record import Record
from facetagd.xmp.regions import SCHEMAS
from facetagd.xmp.strip import adopt, names_to_clear, read_record, strip
from facetagd.xmp.wanted import Wanted


class Restored(NamedTuple):
    """A packet with all of ours taken out, and what that was."""

    packet: Packet  # with no properties, if nothing in it was anyone else's
    record: Record  # what was taken out
    cleared: list[str]  # names that must also leave the photo's IPTC keywords


def restore(existing: bytes | None, wanted: Wanted, holder: Holder, older: Sequence[str] = ()) -> Restored | None:
    """Take all of ours out of a packet, and put back what we overruled. None if it has no record of ours."""
    packet = Packet(existing)
    adopt(packet, wanted.history)
    record = read_record(packet)
    if not record.picture:
        return None
    # Where the ledger has lost the name that a region had, the owner's correction is all that is left, and it stays.
    corrected = {
        digest: entry.person
        for entry in record.entries
        for where, digest in entry.overruled
        if entry.is_written and any(where == schema.key for schema in SCHEMAS)
    }
    strip(packet, wanted.picture, corrected | dict(wanted.history.originals), older)
    cleared = names_to_clear(packet, record, staying=())
    if holder in (Holder.PHOTO, Holder.PHOTO_LEFT_ALONE):  # in a photo, nothing counts as our copy
        return Restored(packet, record, cleared)
    copy = replace(record, seeded=dict(record.seeded))
    if holder is Holder.SIDECAR:
        seed.refresh(packet, copy, wanted, record.picture)
    else:  # the photo cannot show that it still has these values
        copy.seeded = {name: digest for name, digest in record.seeded.items() if name == seed.ORIENTATION}
    with_seed = packet.serialise()
    seed.remove(packet, copy)
    if packet.names() and seed.SIDECAR in record.made:  # it stays, so it still hides the photo's description
        return Restored(Packet(with_seed), record, cleared)
    return Restored(packet, record, cleared)


def is_only_a_copy(existing: bytes, wanted: Wanted | None) -> bool:
    """Whether a sidecar holds nothing but our names and a copy of its photo's description.

    `wanted` is that of the photo where it is now, or None if it was deleted.
    """
    packet = Packet(existing)
    record = read_record(packet)
    if seed.SIDECAR not in record.made or any(entry.overruled for entry in record.entries if not wanted):
        return False
    strip(packet, record.picture, wanted.history.originals if wanted else {})
    if wanted:
        seed.refresh(packet, record, wanted, wanted.picture)
    seed.remove(packet, record)
    return not packet.names()


def earlier_form(packet: Packet, earlier: Iterable[bytes], unwrap: Callable[[bytes], bytes | None]) -> bytes | None:
    """The first of a file's `earlier` forms whose XMP says just what this packet says, or None.

    Writing that form back restores the file byte for byte. `unwrap` gives the XMP that is in a form.
    """
    for form in earlier:
        with suppress(TagError):
            if Packet(unwrap(form)).digests() == packet.digests():
                return form
    return None
