"""Giving a packet back as it was before our first write, with the edits that others have made since."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from facetagd.errors import TagError
from facetagd.tags import seed
from facetagd.tags.rdf import Packet
from facetagd.tags.record import Record
from facetagd.tags.strip import adopt, strip


class Restored(NamedTuple):
    packet: Packet  # with no properties, if nothing in it was anyone else's
    record: Record  # what was taken out


def restore(existing: bytes | None, picture: str, last_record: Record | None) -> Restored | None:
    """None if nothing in it is ours."""
    packet = Packet(existing)
    adopt(packet, last_record)
    record = Record.read(packet)
    if not record.picture:
        return None
    strip(packet, picture)
    stripped = packet.serialise()
    seed.remove(packet, record)
    if packet.names() and seed.SIDECAR in record.made:  # it stays, so it still hides the photo's description
        return Restored(Packet(stripped), record)
    return Restored(packet, record)


def earlier_form(packet: Packet, earlier: Iterable[bytes], unwrap: Callable[[bytes], bytes | None]) -> bytes | None:
    """The first of the forms that a file once had that says just what this packet says."""
    for form in earlier:
        with suppress(TagError):
            if Packet(unwrap(form)).digests() == packet.digests():
                return form
    return None
