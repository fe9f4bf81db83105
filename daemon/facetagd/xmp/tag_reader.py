"""Reading what a packet says about who is who: other programs' names, their edits of ours, and our own record."""

from collections.abc import Iterator

from facetagd.domain import names
from facetagd.domain.file_tags import FileTags, Label, Recorded, RegionVerb
from facetagd.domain.geometry import SAME_FACE, Frame
from facetagd.xmp.packet import Packet, full
from facetagd.xmp.record import Record, RecordEntry
from facetagd.xmp.regions import ACDSEE, SCHEMAS, Schema, on_face
from facetagd.xmp.strip import strip

SAME_ASPECT = 0.03  # aspect ratios that differ by a larger share mean that the photo was cropped
MAX_LABELS = 2000  # read from one list


def read_file_tags(packet: Packet, picture: str, frame: Frame) -> FileTags:
    """Read a packet's regions and our record as labels, for the picture with this fingerprint and frame.

    This changes the packet: all that we added is stripped from it, so read anything else from it first.
    """
    record = Record.read(packet)
    entries = record.entries[:MAX_LABELS]
    fates = [(entry, _fate(packet, entry)) for entry in entries]
    ours = [Label(fate, entry.person, frame.to_upright(entry.box)) for entry, fate in fates if fate]
    recorded = [
        Recorded(e.person, frame.to_upright(e.box), e.box, e.state, e.decided, e.renamed, e.former, e.claimed)
        for e, fate in fates
        if fate in (RegionVerb.OURS, RegionVerb.OVERRULED, RegionVerb.TAKEN_BACK)
    ]
    strip(packet, picture)
    schemas = [schema for schema in (*SCHEMAS, ACDSEE) if schema.holder in packet]
    is_overruled_copy = any(entry.overruled for entry in entries) and all(
        full(s.holder) in record.seeded for s in schemas
    )
    if all(packet.digest(schema.holder) == record.seeded.get(full(schema.holder)) for schema in schemas):
        schemas = []  # our copy of the photo's regions says nothing new
    theirs = [list(_named(packet, schema, frame, entries if record.picture == picture else [])) for schema in schemas]
    hides = bool(schemas) and not is_overruled_copy
    return FileTags([ours, *theirs], bool(record.picture), hides, record.picture, recorded, frame)


def _fate(packet: Packet, entry: RecordEntry) -> RegionVerb | None:
    """What became of the regions of an entry of our record. None if there is nothing to say, as after a new name."""
    if entry.overruled:
        intact = RegionVerb.OVERRULED
    elif entry.is_written:
        intact = RegionVerb.OURS
    else:
        intact = RegionVerb.TAKEN_BACK
    if not entry.is_written:
        return intact
    found = [on_face(s.regions(packet), entry.box) for s in SCHEMAS if s.key in entry.added + entry.named]
    if not found or not names.is_usable(entry.person):
        return None
    if any(region and region.name and not region.is_called(entry.person) for region in found):
        return None  # the new name is imported like any other
    if any(region and not region.name for region in found):
        return RegionVerb.CLEARED
    return intact if found[0] else RegionVerb.VANISHED


def _named(packet: Packet, schema: Schema, frame: Frame, entries: list[RecordEntry]) -> Iterator[Label]:
    """The labels of other programs' regions in one schema. Our `entries` tell which names were taken back."""
    aspect, own = schema.aspect(packet), frame.width / frame.height
    if aspect and min(abs(aspect / own - 1), abs(aspect * own - 1)) > SAME_ASPECT:
        return  # the photo was cropped, and these regions were not
    for region in schema.regions(packet)[:MAX_LABELS]:
        name, box = region.name, region.box
        if box and not name:
            yield Label(RegionVerb.BLANK, "", frame.to_upright(box))
        elif box and name and names.is_usable(name):
            # A name that we took off this face and that is there again may be a viewer's stale copy.
            here = [entry for entry in entries if entry.box.overlap(box) >= SAME_FACE]
            taken_back = {entry.person for entry in here if not entry.is_written}
            taken_back |= {digest for entry in here for _, digest in entry.overruled}
            has_returned = not taken_back.isdisjoint((names.name_hash(name), names.exact_hash(name)))
            yield Label(RegionVerb.RETURNED if has_returned else RegionVerb.NAMED, name, frame.to_upright(box), box)
