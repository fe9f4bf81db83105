"""Taking out of a packet what our record says we put in."""

from facetagd.tags import keywords
from facetagd.tags.rdf import Packet
from facetagd.tags.record import WRITTEN, Entry, Record
from facetagd.tags.regions import DIMENSIONS, MWG, SCHEMAS, Schema, on_face

UNMOVED = 0.999  # the overlap of a box with itself after rounding
RESAVED = 0.95  # and after a viewer has saved it in its own way


def strip(packet: Packet, picture: str) -> None:
    """A region that was since edited stays, and loses only our name. `picture` is what the photo shows now."""
    record = Record.read(packet)
    for schema in SCHEMAS:
        for entry in record.entries:
            # When digiKam saves a photo, it repeats our regions in the other schema. The name there is still ours.
            if schema.key in entry.added or (entry.state in WRITTEN and schema.key not in entry.theirs):
                _strip_region(packet, schema, entry, record.picture != picture)
        if not (holder := packet.struct(schema.holder)):
            continue
        is_shared = schema.listing in record.made and schema.regions(packet)  # others' regions now rely on it
        if DIMENSIONS in record.made and not is_shared:
            holder.remove(DIMENSIONS)
        if schema.listing in record.made and not schema.regions(packet):
            holder.remove(schema.listing)
        if schema.holder in record.made and not holder.names():
            packet.remove(schema.holder)
    keywords.strip(packet, record)
    Record.remove(packet)


def adopt(packet: Packet, last: Record | None) -> None:
    """Some programs keep our regions and drop our record. The regions are still ours, so it is put back."""
    if last is None or Record.read(packet).picture:
        return
    entries = [entry for entry in last.entries if MWG.key in entry.added + entry.named]
    if any(r.is_called(e.person) and r.overlap(e.box) >= RESAVED for r in MWG.regions(packet) for e in entries):
        last.write(packet)


def _strip_region(packet: Packet, schema: Schema, entry: Entry, reframed: bool) -> None:
    written = entry.state in WRITTEN
    ours = [r for r in schema.regions(packet) if (r.is_called(entry.person) if written else r.name is None)]
    # An editor that turns or crops a picture may move the regions with it.
    region = on_face(ours, entry.box) or (ours[0] if ours and written and reframed else None)
    if region is None:
        return
    if schema.key not in entry.named and (reframed or (region.is_plain and region.overlap(entry.box) >= UNMOVED)):
        region.remove()
    elif written:
        region.set_name(None)
