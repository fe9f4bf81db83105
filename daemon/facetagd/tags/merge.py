"""Merging names into an XMP packet, whatever carries it.

A merge takes out everything that our record says we added, and then adds what should be there now.
So adding, correcting and taking back are one operation, and what remains in between is other programs'.
"""

from dataclasses import dataclass
from typing import NamedTuple

from facetagd.errors import TagError
from facetagd.geometry import SAME_FACE, Box, Frame
from facetagd.names import key, veiled
from facetagd.tags import keywords, seed
from facetagd.tags.rdf import Packet
from facetagd.tags.record import WRITTEN, Entry, Record
from facetagd.tags.regions import DIMENSIONS, MWG, SCHEMAS, Region, Schema, on_face
from facetagd.tags.strip import adopt, strip
from facetagd.tags.viewers import IPTC


class Tag(NamedTuple):
    name: str
    box: Box  # upright
    state: str  # confirmed, matched or rejected


@dataclass(frozen=True)
class Wanted:
    """What a photo's XMP should say."""

    picture: str
    frame: Frame
    tags: tuple[Tag, ...]
    description: bytes | None = None  # the seed for its sidecars
    needed: frozenset[str] = frozenset()  # the optional properties that a chosen viewer needs
    last_record: Record | None = None  # what we last wrote, for a packet from which a program dropped our record


class Merged(NamedTuple):
    packet: bytes
    before: list[str]  # our names in the file
    record: Record


def merge(existing: bytes | None, wanted: Wanted, sidecar: bool, in_iptc: list[str] | None = None) -> Merged | None:
    """None if the packet already says the right thing. With the keywords `in_iptc`, the record lists those to add."""
    packet = Packet(existing)
    original = packet.digests()
    adopt(packet, wanted.last_record)
    old = Record.read(packet)
    standing = [entry.box for entry in old.entries if on_face(MWG.regions(packet), entry.box)]
    strip(packet, wanted.picture)
    record = Record(wanted.picture, seeded=dict(old.seeded))
    frame = wanted.frame
    if sidecar:
        record.made = [seed.SIDECAR] if not existing or seed.SIDECAR in old.made else []
        frame = _seed(packet, wanted, record)
    theirs = packet.digests()

    tags = [tag._replace(box=frame.whole_pixels(frame.to_stored(tag.box))) for tag in wanted.tags]
    schemas = [s for s in SCHEMAS if s is MWG or s.holder in packet or s.holder in wanted.needed]
    _add_names(packet, [tag for tag in tags if tag.state in WRITTEN], schemas, frame, record)
    if old.picture == wanted.picture:
        _note_taken_back(packet, old, standing, [tag for tag in tags if tag.state not in WRITTEN], record)
    if not record.entries and not old.picture:
        return None
    _add_dimensions(packet, frame, record)
    people = sorted(set(record.names))
    keywords.add(packet, people, wanted.needed, record)
    if in_iptc is not None:
        record.keywords += [(IPTC, name) for name in people if key(name) not in map(key, in_iptc)]
    record.write(packet)
    if packet.digests() == original:
        return None
    result = packet.serialise()
    _check_reversible(result, wanted.picture, theirs)
    return Merged(result, old.names, record)


def _seed(packet: Packet, wanted: Wanted, record: Record) -> Frame:
    description = Packet(wanted.description)
    description.set_text(seed.ORIENTATION, str(wanted.frame.orientation))
    seed.refresh(packet, description, record)
    return seed.frame_of(packet, wanted.frame)


def _add_names(packet: Packet, tags: list[Tag], schemas: list[Schema], frame: Frame, record: Record) -> None:
    theirs = {schema: schema.regions(packet) for schema in schemas}
    for tag in tags:
        here = {schema: region for schema in schemas if (region := on_face(theirs[schema], tag.box))}
        is_named = any(region.name for region in here.values())
        elsewhere = [schema for schema in schemas if _named_elsewhere(theirs[schema], tag, tags)]
        if any(region.name and not region.is_called(tag.name) for region in here.values()):
            continue  # another program's name for this face stands
        if elsewhere and not is_named:
            continue
        # digiKam shows a face twice if the schemas differ by a pixel. So an existing box is used for both,
        # and where even that could be rounded two ways, only a region that cannot be done without is added.
        entry = Entry(tag.name, next((region.box for region in here.values() if region.box), tag.box), tag.state)
        entry.theirs = [
            schema.key for schema in schemas if schema in elsewhere or (schema in here and here[schema].name)
        ]
        addable = schemas if frame.rounds_surely(entry.box) else [MWG] * (not is_named)
        for schema in schemas:
            if region := here.get(schema):
                theirs[schema].remove(region)
                if region.name is None:
                    region.set_name(tag.name)
                    entry.named.append(schema.key)
            elif schema in addable and schema not in elsewhere:
                _add_region(packet, schema, entry, record).set_name(tag.name)
        if entry.added or entry.named:
            record.entries.append(entry)


def _named_elsewhere(regions: list[Region], tag: Tag, tags: list[Tag]) -> bool:
    """Whether another program has this name on a box that is none of ours. Ours would show the person twice."""
    boxes = [other.box for other in tags if other.name == tag.name]
    return any(
        region.is_called(tag.name) and region.box and all(region.overlap(box) < SAME_FACE for box in boxes)
        for region in regions
    )


def _note_taken_back(packet: Packet, old: Record, standing: list[Box], rejections: list[Tag], record: Record) -> None:
    gone = []
    for entry in old.entries:
        person = veiled(entry.person) if entry.state in WRITTEN else entry.person
        if not _has(person, entry.box, [Tag(kept.person, kept.box, kept.state) for kept in record.entries]):
            gone.append(Entry(person, entry.box, "rejected" if _has(person, entry.box, rejections) else "withdrawn"))
    # Immich and PhotoPrism keep a face whose region merely disappears, so the last box stays, with no name.
    # One that was deleted in a viewer is not brought back.
    if (last := next((entry for entry in gone if entry.box in standing), None)) and not MWG.regions(packet):
        _add_region(packet, MWG, last, record)
    record.entries += gone


def _has(veil: str, box: Box, tags: list[Tag]) -> bool:
    return any(veiled(tag.name) == veil and tag.box.overlap(box) >= SAME_FACE for tag in tags)


def _add_region(packet: Packet, schema: Schema, entry: Entry, record: Record) -> Region:
    if schema.holder not in packet:
        record.made.append(schema.holder)
    if schema.listing not in packet.make_struct(schema.holder):
        record.made.append(schema.listing)
    entry.added.append(schema.key)
    return schema.add(packet, entry.box)


def _add_dimensions(packet: Packet, frame: Frame, record: Record) -> None:
    if MWG.regions(packet) and DIMENSIONS not in packet.make_struct(MWG.holder):
        record.made.append(DIMENSIONS)
        MWG.write_dimensions(packet, frame)


def _check_reversible(result: bytes, picture: str, theirs: list[tuple[str, str]]) -> None:
    """Taking our names out of the result must leave what was there."""
    packet = Packet(result)
    strip(packet, picture)
    if lost := sorted(name for name, _ in set(theirs) - set(packet.digests())):
        raise TagError(f"adding names would change its {lost[0]}, so it is left alone. Please report this")
