"""Taking out of a packet what our record says we put in, and putting back what we took out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from facetagd.domain import names
from facetagd.xmp import keywords
from facetagd.xmp.packet import Packet
from facetagd.xmp.record import Record, RecordEntry
from facetagd.xmp.regions import DIMENSIONS, MWG, SCHEMAS, Region, Schema, on_face
from facetagd.xmp.wanted import History

# The least overlap of a box with the one that we wrote:
UNMOVED = 0.999  # after rounding to six decimals
COPIED = 0.99  # after a viewer has copied it to another file. No other detector would come so close.
RESAVED = 0.95  # after a viewer has saved it in its own way


def read_record(packet: Packet) -> Record:
    """Our record in a packet, with `introduced` filled in for records of 0.2.0, which lack it."""
    record = Record.read(packet)
    for entry in record.entries:
        entry.introduced = keywords.was_introduced(packet, record, entry)
    return record


def strip(
    packet: Packet,
    picture: str,
    originals: Mapping[str, str] | None = None,
    older: Sequence[str] = (),
    staying: Collection[str] = (),
) -> None:
    """Undo what the packet's record lists. A region that was edited since stays, and loses only our name.

    `picture` is what the photo shows now, and `older` are its IPTC and EXIF keywords. A viewer's copies of our
    keywords go too, except for the names in `staying`: the viewer would only write those again. `originals` are
    the overruled texts to put back, by hash.
    """
    record, originals = read_record(packet), originals or {}
    for schema in SCHEMAS:
        for entry in record.entries:
            # When digiKam saves a photo, it repeats our regions in the other schema. The name there is still ours.
            is_ours = schema.key in entry.added or (entry.is_written and schema.key not in entry.theirs)
            if is_ours or schema.key in dict(entry.overruled):
                _strip_region(packet, schema, entry, originals, reframed=record.picture != picture)
        _strip_containers(packet, schema, record)
    for name in names_to_clear(packet, record, staying):
        keywords.remove_name(packet, name, lasting=[field for field, _ in record.keywords])
    keywords.strip(packet, record, older)
    for field, digest in (pair for entry in record.entries for pair in entry.overruled):
        if digest in originals:
            keywords.put_back(packet, field, originals[digest])
    Record.remove(packet)


def names_to_clear(stripped: Packet, record: Record, staying: Collection[str]) -> list[str]:
    """The names that we brought into the file, and that neither we nor another program's region need any more."""
    needed = {names.key(region.name or "") for schema in SCHEMAS for region in schema.regions(stripped)}
    needed |= {names.key(name) for name in staying}
    introduced = (entry.person for entry in record.entries if entry.is_written and entry.introduced)
    return [name for name in introduced if names.key(name) not in needed]


def adopt(packet: Packet, history: History) -> None:
    """Put our record back from the ledger into a packet that has our regions without it.

    Some programs drop the record when they save, and some copy the regions from a sidecar into its photo.
    """
    if "facetagd:Picture" in packet or not (regions := [r for r in MWG.regions(packet) if r.name]):
        return
    for record in (history.last_record, *history.other_records):
        same_file = record is history.last_record
        if record and any(
            is_our_region(r.name or "", r.overlap(e.box), e, same_file) for r in regions for e in record.entries
        ):
            entries = [_with_name(entry, regions) for entry in record.entries]
            replace(record, entries=entries, copies=record.copies if same_file else []).write(packet)
            return


def is_our_region(name: str, overlap: float, entry: RecordEntry, same_file: bool) -> bool:
    """Whether a region with this name, which overlaps an entry of the ledger by so much, is the one that we wrote."""
    if not entry.is_written or (entry.person and names.key(name) != names.key(entry.person)):
        return False
    if same_file:
        return overlap >= RESAVED and MWG.key in (*entry.added, *entry.named, *dict(entry.overruled))
    # Where the box came from another program, that program may well have put the same name on it.
    return overlap >= COPIED and MWG.key in entry.added and not (entry.named or entry.theirs or entry.overruled)


def _with_name(entry: RecordEntry, regions: list[Region]) -> RecordEntry:
    """The entry, with the name from its region if the ledger has lost it because the person was forgotten."""
    region = on_face(regions, entry.box) if entry.is_written and not entry.person else None
    return replace(entry, person=region.name or "", introduced=True) if region else entry


def _strip_region(
    packet: Packet, schema: Schema, entry: RecordEntry, originals: Mapping[str, str], reframed: bool
) -> None:
    """Undo one entry in one schema: restore the overruled name, remove our region, or remove only our name."""
    ours = [r for r in schema.regions(packet) if (r.is_called(entry.person) if entry.is_written else r.name is None)]
    # An editor that turns or crops a picture may move the regions with it.
    region = on_face(ours, entry.box) or (ours[0] if ours and entry.is_written and reframed else None)
    if region is None:
        return
    if schema.key in dict(entry.overruled):
        region.set_name(originals.get(dict(entry.overruled)[schema.key]))
    elif schema.key not in entry.named and (reframed or (region.is_plain and region.overlap(entry.box) >= UNMOVED)):
        region.remove()
    elif entry.is_written:
        region.set_name(None)


def _strip_containers(packet: Packet, schema: Schema, record: Record) -> None:
    """Remove the lists and structs that we made for regions, unless other programs' regions now need them."""
    if not (holder := packet.struct(schema.holder)):
        return
    is_shared = schema.listing in record.made and schema.regions(packet)  # others' regions now rely on it
    if DIMENSIONS in record.made and not is_shared:
        holder.remove(DIMENSIONS)
    if schema.listing in record.made and not schema.regions(packet):
        holder.remove(schema.listing)
    if schema.holder in record.made and not holder.names():
        packet.remove(schema.holder)
