"""The seed: a copy of the photo's description in its sidecar, because a sidecar hides the photo's own from viewers.

The copy follows changes in the photo. But once a value has left the photo, the copy is the last one, and it is the
owner's. Only a location, which people strip on purpose, leaves a sidecar that no other program has touched.
"""

import re

from facetagd.domain.geometry import TURNS, Frame
from facetagd.xmp import keywords
from facetagd.xmp.description import FROM_OLDER
from facetagd.xmp.packet import Packet, full
from facetagd.xmp.record import Record
from facetagd.xmp.regions import SCHEMAS
from facetagd.xmp.strip import adopt, strip
from facetagd.xmp.wanted import History, Wanted

ORIENTATION = full("tiff:Orientation")
SIDECAR = "sidecar"  # in a record's `made`: the whole file is ours
LISTS = set(map(full, keywords.FIELDS))
# Another program's sidecar gets only what our own properties would newly hide.
HIDDEN_BY_US = {ORIENTATION, *LISTS, *(full(schema.holder) for schema in SCHEMAS)}
LOCATION = re.compile(r"\}(GPS\w*|City|State|Country|CountryCode|Location|LocationCreated|LocationShown)$")


def of(wanted: Wanted) -> tuple[Packet, list[str]]:
    """Build the seed, which is the photo's description without our names, and with its orientation.

    Also returns the seed's properties that come from IPTC or EXIF.
    """
    packet, history = Packet(wanted.description), wanted.history
    from_older = packet.texts(FROM_OLDER)
    if wanted.description:
        adopt(packet, History(None, history.other_records))
        strip(packet, wanted.picture, history.originals)
        for name in LISTS:
            if not packet.texts(name):
                packet.remove(name)
    packet.set_text(ORIENTATION, str(wanted.frame.orientation))
    return packet, from_older


def refresh(sidecar: Packet, record: Record, wanted: Wanted, seeded_from: str) -> None:
    """Bring the copy up to date in a sidecar that is stripped of our names. A value that was edited in it stays.

    `seeded_from` is the picture that the copy was made of.
    """
    seed, from_older = of(wanted)
    if seeded_from not in (wanted.picture, *wanted.edited_from):  # another photo has taken the file's name
        remove(sidecar, record)
        record.seeded.clear()
    is_touched = _is_touched(sidecar, record)
    for name in dict.fromkeys([*seed.names(), *record.seeded]):
        copied, current, fresh = record.seeded.get(name), sidecar.digest(name), seed.digest(name)
        if fresh == copied:
            continue
        if SIDECAR not in record.made and copied is None and (current or name not in HIDDEN_BY_US):
            continue
        # A value in IPTC or EXIF that shows once the XMP has gone is no newer than the one that went.
        uncovered = name in from_older and name not in record.from_older
        has_left = copied and (fresh is None or uncovered or _has_only_lost_items(name, sidecar, seed))
        follows = current == copied and (not has_left or (LOCATION.search(name) and not is_touched))
        if follows:
            sidecar.copy(name, seed)
        elif name in LISTS:
            sidecar.extend(name, seed.texts(name))
        if fresh and (follows or name != ORIENTATION):  # a turn made in the sidecar is never ours
            record.seeded[name] = fresh
        else:
            record.seeded.pop(name, None)
    record.from_older = [name for name in from_older if name in record.seeded]


def remove(sidecar: Packet, record: Record) -> None:
    """Remove from a sidecar the seeded properties that nobody has edited."""
    for name, digest in record.seeded.items():
        if sidecar.digest(name) == digest:
            sidecar.remove(name)


def frame_of(sidecar: Packet, photo: Frame) -> Frame:
    """The frame in which viewers read a sidecar's regions: that of its own orientation."""
    width, height, turn = photo
    own = orientation(sidecar) or turn
    return Frame(width, height, own) if TURNS[own].swap == TURNS[turn].swap else Frame(height, width, own)


def orientation(sidecar: Packet) -> int | None:
    """The EXIF orientation, 1 to 8, that a sidecar states, or None."""
    text = (sidecar.text(ORIENTATION) or "").strip()
    return next((number for number in TURNS if text == str(number)), None)


def chosen_orientation(sidecar: Packet) -> int | None:
    """The orientation that another program set in the sidecar. None if it is our copy, absent or 1.

    digiKam turns a photo in this way when it may not change the photo itself.
    """
    ours = sidecar.digest(ORIENTATION) == Record.read(sidecar).seeded.get(ORIENTATION)
    return None if ours or orientation(sidecar) == 1 else orientation(sidecar)


def _is_touched(sidecar: Packet, record: Record) -> bool:
    """Whether another program has made, saved or edited the sidecar."""
    is_our_copy = all(record.seeded.get(name) == digest for name, digest in sidecar.digests())
    return SIDECAR not in record.made or sidecar.names_its_writer or not is_our_copy


def _has_only_lost_items(name: str, sidecar: Packet, seed: Packet) -> bool:
    """Whether a keyword list in the photo has lost items, and gained none, compared with the sidecar's."""
    return name in LISTS and set(seed.texts(name)) < set(sidecar.texts(name))
