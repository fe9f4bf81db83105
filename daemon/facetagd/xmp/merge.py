"""Merging names into an XMP packet, whatever carries it.

A merge takes out everything that our record says we added, and then adds what should be there now.
So adding, correcting and taking back are one operation, and what remains in between is other programs'.
"""

import itertools
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from facetagd.domain import names
from facetagd.domain.geometry import SAME_FACE, Box, Frame
from facetagd.domain.viewers import IPTC
from facetagd.errors import TagError
from facetagd.xmp import keywords, overrule, seed, taken_back
from facetagd.xmp.overrule import Overruled
from facetagd.xmp.packet import Packet
from facetagd.xmp.record import EntryState, Record, RecordEntry
from facetagd.xmp.regions import DIMENSIONS, MWG, SCHEMAS, Region, Schema, on_face
from facetagd.xmp.strip import adopt, names_to_clear, read_record, strip
from facetagd.xmp.wanted import Tag, Wanted


class Holder(Enum):
    """What kind of file holds the packet."""

    SIDECAR = auto()
    PHOTO = auto()
    # These two get no further names, but those that they have are kept right.
    PHOTO_LEFT_ALONE = auto()  # names go into sidecars, but this photo has some of ours
    LEFTOVER = auto()  # a sidecar that belongs to no photo that we can read


class Merged(NamedTuple):
    """The result of a merge: the new packet, and what the ledger needs to know of the change."""

    packet: bytes
    before: Record  # the record that the file had
    record: Record
    originals: dict[str, str]  # other programs' texts that are overruled in it, by hash
    cleared: list[str]  # names that must also leave the photo's IPTC keywords


def merge(
    existing: bytes | None,
    wanted: Wanted,
    holder: Holder,
    older: Sequence[str] = (),
    in_iptc: Sequence[str] | None = None,
) -> Merged | None:
    """Merge the wanted names into the `existing` packet. Returns None if it already says the right thing.

    `older` are the photo's own IPTC and EXIF keywords. If `in_iptc`, its present IPTC keywords, is given, the record
    also lists the names to add there. Raises TagError if the merge could not be undone without loss.
    """
    packet = Packet(existing)
    untouched = packet.digests()
    adopt(packet, wanted.history)
    old = read_record(packet)
    standing = [entry.box for entry in old.entries if on_face(MWG.regions(packet), entry.box)]
    parents = {entry.box: keywords.parents_of(list(keywords.named(packet, entry.person))) for entry in old.entries}
    originals = _originals(old, wanted)
    staying = [tag.name for tag in wanted.tags if tag.is_written and not tag.only_to_overrule]
    strip(packet, wanted.picture, originals, older, staying)
    cleared = names_to_clear(packet, old, staying)
    older = [text for text in older if names.key(text) not in map(names.key, cleared)]

    record, frame = _begin(packet, old, wanted, holder, is_new=not existing)
    theirs = packet.digests()
    tags = [_kept_if_original_is_lost(tag, old, originals) for tag in _tags_for(holder, old, wanted, frame)]
    overruled = overrule.clear_names(packet, tags, older)
    texts = {names.exact_hash(text): text for found in overruled for _, text in found.texts}
    older = [text for text in older if text not in texts.values()]
    schemas = [s for s in SCHEMAS if s is MWG or s.holder in packet or s.holder in wanted.needed]
    _add_names(packet, tags, overruled, schemas, frame, record)
    for entry in record.entries:
        entry.introduced = _is_introduced(entry, packet, old, older)
    if old.picture == wanted.picture:
        record.entries += taken_back.entries(old, tags, record, wanted.allowed_hashes)
    elif old.picture:
        record.entries += taken_back.from_other_files(wanted, tags, record)
    _note_overruled(record, old, overruled, originals, wanted)
    _leave_last_box(packet, record, standing)
    if not record.entries and not old.picture:
        return None

    _add_dimensions(packet, frame, record)
    parents |= {found.tag.box: found.parents for found in overruled if found.parents}
    _add_keywords(packet, record, wanted.needed, older, in_iptc, parents)
    _keep_later_times(record, old)
    record.write(packet)
    if packet.digests() == untouched:
        return None
    result = packet.serialise()
    _check_reversible(result, wanted.picture, theirs, texts, older, record.names)
    return Merged(result, old, record, texts, cleared)


def _originals(old: Record, wanted: Wanted) -> dict[str, str]:
    """The overruled texts to put back, by hash. On the face of someone who is forgotten, no earlier name returns."""
    forgotten = [wanted.frame.to_stored(tag.box) for tag in wanted.tags if tag.state == EntryState.FORGOTTEN]
    entries = [entry for entry in old.entries if all(entry.box.overlap(box) < SAME_FACE for box in forgotten)]
    known = wanted.history.originals
    return {digest: known[digest] for entry in entries for _, digest in entry.overruled if digest in known}


def _begin(packet: Packet, old: Record, wanted: Wanted, holder: Holder, is_new: bool) -> tuple[Record, Frame]:
    """Start the new record, and find the frame in which the packet's regions are read. This seeds a sidecar."""
    record = Record(wanted.picture)
    if holder in (Holder.PHOTO, Holder.PHOTO_LEFT_ALONE):  # in a photo, nothing counts as our copy
        return record, wanted.frame
    record.seeded, record.from_older = dict(old.seeded), list(old.from_older)
    if is_new or seed.SIDECAR in old.made:
        record.made.append(seed.SIDECAR)
    if holder is Holder.SIDECAR:
        seed.refresh(packet, record, wanted, old.picture)
    return record, seed.frame_of(packet, wanted.frame)


def _tags_for(holder: Holder, old: Record, wanted: Wanted, frame: Frame) -> list[Tag]:
    """The tags that this file gets, with their boxes in its stored frame."""
    tags = [tag._replace(box=frame.whole_pixels(frame.to_stored(tag.box))) for tag in wanted.tags]
    if holder in (Holder.SIDECAR, Holder.PHOTO):
        return tags
    held = [entry for entry in old.entries if entry.is_written or entry.overruled]
    if old.picture != wanted.picture:  # the boxes say nothing of this picture's faces
        return [tag for tag in tags if tag.is_written and any(entry.person == tag.name for entry in held)]
    # A box that once had a name takes one again, so that an undo reaches the file too.
    boxes = [entry.box for entry in old.entries]
    return [tag for tag in tags if any(tag.box.overlap(box) >= SAME_FACE for box in boxes)]


def _kept_if_original_is_lost(tag: Tag, old: Record, originals: dict[str, str]) -> Tag:
    """A name that only replaces another program's must stay if that one's text was lost with the state folder.

    There is nothing left for it to overrule, and without it the face would have no name at all.
    """
    here = (entry for entry in old.entries if entry.box.overlap(tag.box) >= SAME_FACE)
    is_lost = any(digest not in originals for entry in here for _, digest in entry.overruled)
    return tag._replace(only_to_overrule=False) if is_lost else tag


def _add_names(
    packet: Packet, tags: list[Tag], overruled: list[Overruled], schemas: list[Schema], frame: Frame, record: Record
) -> None:
    """Put each name on its face's region, adding one where there is none, and note in the record what was done."""
    theirs = {schema: schema.regions(packet) for schema in schemas}
    written = [tag for tag in tags if tag.is_written]
    for tag in written:
        if tag.only_to_overrule and all(found.tag != tag for found in overruled):
            continue
        here = {schema: region for schema in schemas if (region := on_face(theirs[schema], tag.box))}
        is_named = any(region.name for region in here.values())
        elsewhere = [schema for schema in schemas if _named_elsewhere(theirs[schema], tag, written)]
        if any(region.name and not region.is_called(tag.name) for region in here.values()):
            continue  # another program's name for this face stands
        if elsewhere and not is_named and all(found.tag != tag for found in overruled):
            continue
        # digiKam shows a face twice if the schemas differ by a pixel. So an existing box is used for both,
        # and where even that could be rounded two ways, only a region that cannot be done without is added.
        entry = RecordEntry(tag.name, next((region.box for region in here.values() if region.box), tag.box), tag.state)
        entry.decided, entry.renamed, entry.former = tag.decided, tag.renamed, sorted(tag.former)
        entry.claimed = tag.claimed
        entry.theirs = [s.key for s in schemas if (here[s].name if s in here else s in elsewhere)]
        essential = [] if is_named else [MWG]
        addable = schemas if frame.rounds_surely(entry.box) else essential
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


def _is_introduced(entry: RecordEntry, packet: Packet, old: Record, older: Sequence[str]) -> bool:
    """Whether the name is in the file through us alone. Our own keywords must not be in the packet yet."""
    if any(names.key(own.person) == names.key(entry.person) and own.introduced for own in old.entries):
        return True
    in_older = names.key(entry.person) in map(names.key, older)
    return not (entry.theirs or in_older or any(keywords.named(packet, entry.person)))


def _note_overruled(
    record: Record, old: Record, overruled: list[Overruled], originals: dict[str, str], wanted: Wanted
) -> None:
    """Note in the record what was overruled now, and keep the earlier notes whose text the ledger has lost."""
    for found in overruled:
        tag = found.tag
        person = tag.name if tag.is_written else tag.digest
        own = [e for e in record.entries if e.person == person and e.box.overlap(tag.box) >= SAME_FACE]
        if not own:
            state = EntryState.WITHDRAWN if tag.is_written else tag.state
            own = [RecordEntry(tag.digest, tag.box, state, decided=tag.decided)]
            record.entries += own
        own[0].overruled += found.hashes
    if old.picture != wanted.picture or wanted.allowed_hashes is not None:
        return
    for earlier in old.entries:
        lost = [(where, digest) for where, digest in earlier.overruled if digest not in originals]
        if heir := next((entry for entry in record.entries if entry.box.overlap(earlier.box) >= SAME_FACE), None):
            heir.overruled += lost


def _leave_last_box(packet: Packet, record: Record, standing: list[Box]) -> None:
    """Keep one region with no name if the last name was taken back.

    Immich and PhotoPrism keep a face whose region merely disappears. Only a box that is still `standing` in the file is
    kept, so one that was deleted in a viewer is not brought back.
    """
    gone = (entry for entry in record.entries if not entry.is_written and entry.box in standing)
    if (last := next(gone, None)) and not MWG.regions(packet):
        _add_region(packet, MWG, last, record)


def _add_region(packet: Packet, schema: Schema, entry: RecordEntry, record: Record) -> Region:
    """Add a region with no name, and note in the entry and the record what was made for it."""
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


def _add_keywords(
    packet: Packet,
    record: Record,
    needed: frozenset[str],
    older: Sequence[str],
    in_iptc: Sequence[str] | None,
    parents: dict[Box, list[str] | None],
) -> None:
    """Add the record's names as keywords.

    A face's new name takes the place in a hierarchy that its old one had, which `parents` gives for each box.
    """
    by_name = {
        entry.person: path
        for entry in record.entries
        for box, path in parents.items()
        if path and entry.box.overlap(box) >= SAME_FACE
    }
    people = sorted(set(record.names))
    keywords.add(packet, people, needed, record, older, by_name)
    if in_iptc is not None:
        record.keywords += [(IPTC, name) for name in people if names.key(name) not in map(names.key, in_iptc)]


def _keep_later_times(record: Record, old: Record) -> None:
    """Keep the file's times of decision and renaming where they are later, as when the state folder is older."""
    for entry, earlier in itertools.product(record.entries, old.entries):
        says_the_same = (entry.person, entry.state) == (earlier.person, earlier.state)
        if says_the_same and entry.box.overlap(earlier.box) >= SAME_FACE:
            if earlier.decided >= entry.decided:
                entry.claimed = earlier.claimed
            entry.decided, entry.renamed = max(entry.decided, earlier.decided), max(entry.renamed, earlier.renamed)


def _check_reversible(
    result: bytes,
    picture: str,
    theirs: list[tuple[str, str]],
    originals: dict[str, str],
    older: Sequence[str],
    ours: list[str],
) -> None:
    """Raise TagError unless stripping our names from the result leaves all that was `theirs` before."""
    packet = Packet(result)
    strip(packet, picture, originals, older, staying=ours)
    if lost := sorted(name for name, _ in set(theirs) - set(packet.digests())):
        raise TagError(f"adding names would change its {lost[0]}, so it is left alone. Please report this")
