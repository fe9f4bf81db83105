"""Merging names into an XMP packet, whatever carries it.

A merge takes out everything that our record says we added, and then adds what should be there now.
So adding, correcting and taking back are one operation, and what remains in between is other programs'.
"""

from dataclasses import dataclass
from typing import NamedTuple

from facetagd.errors import TagError
from facetagd.geometry import SAME_FACE, TURNS, Box, Frame
from facetagd.tags import keywords, seed
from facetagd.tags.rdf import Packet
from facetagd.tags.record import WRITTEN, Entry, Record, veiled
from facetagd.tags.regions import DIMENSIONS, MWG, SCHEMAS, Region, Schema

UNMOVED = 0.999  # the overlap of a box with itself after rounding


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


class Merged(NamedTuple):
    packet: bytes
    before: list[str]  # our names in the file
    after: list[str]


def merge(existing: bytes | None, wanted: Wanted, sidecar: bool) -> Merged | None:
    """None if the packet already says the right thing."""
    packet = Packet(existing)
    original, old = packet.digests(), Record.read(packet)
    strip(packet)
    record = Record(wanted.picture, seeded=dict(old.seeded))
    frame = wanted.frame
    if sidecar:
        record.made = [seed.SIDECAR] if existing is None or seed.SIDECAR in old.made else []
        frame = _seed(packet, wanted, record)
    theirs = packet.digests()

    tags = [tag._replace(box=frame.whole_pixels(frame.to_stored(tag.box))) for tag in wanted.tags]
    schemas = [s for s in SCHEMAS if s is MWG or s.holder in packet or s.holder in wanted.needed]
    _add_names(packet, [tag for tag in tags if tag.state in WRITTEN], schemas, record)
    if old.picture == wanted.picture:
        _note_taken_back(packet, old, [tag for tag in tags if tag.state not in WRITTEN], record)
    if not record.entries and not old.picture:
        return None
    _add_dimensions(packet, frame, record)
    keywords.add(packet, sorted(set(_names(record))), wanted.needed, record)
    record.write(packet)
    if packet.digests() == original:
        return None
    result = packet.serialise()
    _check_reversible(result, theirs)
    return Merged(result, _names(old), _names(record))


def strip(packet: Packet) -> None:
    """Take out our names and our record. A region that was since edited stays, and loses only our name."""
    record = Record.read(packet)
    for schema in SCHEMAS:
        for entry in record.entries:
            _strip_region(packet, schema, entry)
        if not (holder := packet.struct(schema.holder)):
            continue
        if DIMENSIONS in record.made:
            holder.remove(DIMENSIONS)
        if schema.listing in record.made and not schema.regions(packet):
            holder.remove(schema.listing)
        if schema.holder in record.made and not holder.names():
            packet.remove(schema.holder)
    keywords.strip(packet, record)
    Record.remove(packet)


def _strip_region(packet: Packet, schema: Schema, entry: Entry) -> None:
    if schema.key not in entry.added + entry.named:
        return
    ours = [
        region
        for region in schema.regions(packet)
        if (region.is_called(entry.person) if entry.state in WRITTEN else region.name is None)
    ]
    if region := _on_face(ours, entry.box):
        untouched = region.is_plain and _overlap(region, entry.box) >= UNMOVED
        if schema.key in entry.added and untouched:
            region.remove()
        elif entry.state in WRITTEN:
            region.set_name(None)


def _seed(packet: Packet, wanted: Wanted, record: Record) -> Frame:
    """Returns the frame in which viewers read this sidecar's regions: that of its own orientation."""
    description = Packet(wanted.description)
    width, height, orientation = wanted.frame
    description.set_text(seed.ORIENTATION, str(orientation))
    seed.refresh(packet, description, record)
    own = seed.orientation(packet) or orientation
    return Frame(width, height, own) if TURNS[own].swap == TURNS[orientation].swap else Frame(height, width, own)


def _add_names(packet: Packet, tags: list[Tag], schemas: list[Schema], record: Record) -> None:
    theirs = {schema: schema.regions(packet) for schema in schemas}
    for tag in tags:
        here = {schema: _on_face(regions, tag.box) for schema, regions in theirs.items()}
        found = [region for region in here.values() if region]
        if any(region.name and not region.is_called(tag.name) for region in found):
            continue  # another program's name for this face stands
        if not any(region.name for region in found) and _named_elsewhere(theirs, tag, tags):
            continue
        # digiKam shows a face twice if the schemas differ by a pixel, so an existing box is used for both.
        entry = Entry(tag.name, next((region.box for region in found if region.box), tag.box), tag.state)
        for schema, region in here.items():
            if region is None:
                _add_region(packet, schema, entry, record).set_name(tag.name)
                continue
            theirs[schema].remove(region)
            if region.name is None:
                region.set_name(tag.name)
                entry.named.append(schema.key)
        if entry.added or entry.named:
            record.entries.append(entry)


def _named_elsewhere(theirs: dict[Schema, list[Region]], tag: Tag, tags: list[Tag]) -> bool:
    """Whether another program has this name on a box that is none of ours. Ours would show the person twice."""
    boxes = [other.box for other in tags if other.name == tag.name]
    return any(
        region.is_called(tag.name) and region.box and all(_overlap(region, box) < SAME_FACE for box in boxes)
        for regions in theirs.values()
        for region in regions
    )


def _note_taken_back(packet: Packet, old: Record, rejections: list[Tag], record: Record) -> None:
    gone = []
    for entry in old.entries:
        person = veiled(entry.person) if entry.state in WRITTEN else entry.person
        if not _has(person, entry.box, [Tag(kept.person, kept.box, kept.state) for kept in record.entries]):
            gone.append(Entry(person, entry.box, "rejected" if _has(person, entry.box, rejections) else "withdrawn"))
    # Immich and PhotoPrism keep a face whose region merely disappears, so the last box stays, with no name.
    if gone and not MWG.regions(packet):
        _add_region(packet, MWG, gone[0], record)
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


def _on_face(regions: list[Region], box: Box) -> Region | None:
    """A named region counts before a nameless one, and then the one that overlaps most."""
    close = [region for region in regions if _overlap(region, box) >= SAME_FACE]
    return max(close, key=lambda region: (region.name is not None, _overlap(region, box)), default=None)


def _overlap(region: Region, box: Box) -> float:
    own = region.box
    return own.overlap(box) if own else 0.0


def _names(record: Record) -> list[str]:
    return [entry.person for entry in record.entries if entry.state in WRITTEN]


def _check_reversible(result: bytes, theirs: list[tuple[str, str]]) -> None:
    """Taking our names out of the result must leave what was there."""
    packet = Packet(result)
    strip(packet)
    if lost := sorted(name for name, _ in set(theirs) - set(packet.digests())):
        raise TagError(f"adding names would change its {lost[0]}, so it is left alone. Please report this")
