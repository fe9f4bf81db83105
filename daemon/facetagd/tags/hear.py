"""What a packet says about who is who: other programs' names, their edits of ours, and our own record."""

from collections.abc import Iterator

from facetagd import names
from facetagd.geometry import Frame
from facetagd.people.labels import Heard, Label
from facetagd.tags.rdf import Packet, full
from facetagd.tags.record import WRITTEN, Entry, Record
from facetagd.tags.regions import ACDSEE, SCHEMAS, Schema, on_face
from facetagd.tags.strip import strip

SAME_ASPECT = 0.03
MAX_LABELS = 2000


def hear(packet: Packet, picture: str, frame: Frame) -> Heard:
    """The packet is used up."""
    record = Record.read(packet)
    entries = record.entries[:MAX_LABELS] if record.picture == picture else []
    ours = [label for entry in entries for label in _about_entry(packet, entry, frame)]
    strip(packet, picture)
    schemas = [schema for schema in (*SCHEMAS, ACDSEE) if schema.holder in packet]
    if all(packet.digest(schema.holder) == record.seeded.get(full(schema.holder)) for schema in schemas):
        schemas = []  # our copy of the photo's regions says nothing new
    theirs = [list(_named(packet, schema, frame, entries)) for schema in schemas]
    return Heard([ours, *theirs], bool(record.picture), bool(schemas))


def _about_entry(packet: Packet, entry: Entry, frame: Frame) -> Iterator[Label]:
    box = frame.to_upright(entry.box)
    if entry.state not in WRITTEN:
        yield from [Label("rejected", entry.person, box)] * (entry.state == "rejected")
        return
    found = [on_face(s.regions(packet), entry.box) for s in SCHEMAS if s.key in entry.added + entry.named]
    if any(region and region.name and not region.is_called(entry.person) for region in found):
        return  # it was renamed, and the new name is heard like any other
    if any(region and not region.name for region in found):
        yield Label("cleared", entry.person, box)
    elif found and names.is_usable(entry.person):
        yield Label(entry.state if found[0] else "vanished", entry.person, box)


def _named(packet: Packet, schema: Schema, frame: Frame, entries: list[Entry]) -> Iterator[Label]:
    aspect, own = schema.aspect(packet), frame.width / frame.height
    if aspect and min(abs(aspect / own - 1), abs(aspect * own - 1)) > SAME_ASPECT:
        return  # the photo was cropped, and these regions were not
    taken_back = {entry.person for entry in entries if entry.state not in WRITTEN}
    for region in schema.regions(packet)[:MAX_LABELS]:
        name, box = region.name, region.box
        if box and not name:
            yield Label("blank", "", frame.to_upright(box))
        elif box and name and names.is_usable(name):
            # A name that we took back and that is there again may be a viewer's stale copy.
            yield Label("returned" if names.veiled(name) in taken_back else "named", name, frame.to_upright(box), box)
