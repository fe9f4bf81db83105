"""A sidecar hides the photo's own description from viewers, so ours carries a copy of it: the seed."""

import re
from collections.abc import Mapping
from contextlib import suppress

from facetagd.errors import TagError
from facetagd.geometry import TURNS, Frame
from facetagd.tags import exiv, keywords
from facetagd.tags.rdf import Packet, full
from facetagd.tags.record import PROPERTY, Record
from facetagd.tags.regions import SCHEMAS
from facetagd.tags.strip import adopt, strip
from facetagd.tags.viewers import IPTC

ORIENTATION = full("tiff:Orientation")
SIDECAR = "sidecar"  # in a record's `made`: the whole file is ours
# Another program's sidecar gets only what our own properties would newly hide.
HIDDEN_BY_US = {ORIENTATION, *map(full, keywords.FIELDS), *(full(schema.holder) for schema in SCHEMAS)}
# Dates would override the photo's own. The rest describe its file, its camera or how it is developed.
NOT_DESCRIPTIVE = re.compile(
    r"\}.*(Date|Time[sS]tamp)"
    r"|^\{https?://(ns\.google\.com|ns\.apple\.com|ns\.samsung\.com|cipa\.jp|www\.dji\.com|darktable\.sf\.net)/"
    r"|^\{http://ns\.adobe\.com/(xmp/note|xap/1\.0/(mm|g)|hdr-gain-map|camera-raw-[a-z-]+|tiff|exif/1\.0/aux)/"
    r"|^\{http://ns\.adobe\.com/exif/1\.0/\}(?!GPS|UserComment)"
    r"|\}(format|date|Thumbnails|DocumentAncestors|ICCProfile|ColorMode|LegacyIPTCDigest)$"
)
# Where XMP has no value, the first of these that has one: the kind of array, and the keys in Exiv2.
OLDER_FIELDS: Mapping[str, tuple[str | None, tuple[str, ...]]] = {
    "dc:title": ("Alt", ("Iptc.Application2.ObjectName", "Exif.Image.XPTitle")),
    "dc:description": ("Alt", ("Iptc.Application2.Caption", "Exif.Image.ImageDescription", "Exif.Image.XPComment")),
    "dc:creator": ("Seq", ("Iptc.Application2.Byline", "Exif.Image.Artist", "Exif.Image.XPAuthor")),
    "dc:rights": ("Alt", ("Iptc.Application2.Copyright", "Exif.Image.Copyright")),
    "xmp:Rating": (None, ("Exif.Image.Rating",)),
    "photoshop:Headline": (None, ("Iptc.Application2.Headline",)),
    "photoshop:Credit": (None, ("Iptc.Application2.Credit",)),
    "photoshop:Source": (None, ("Iptc.Application2.Source",)),
    "photoshop:City": (None, ("Iptc.Application2.City",)),
    "photoshop:State": (None, ("Iptc.Application2.ProvinceState",)),
    "photoshop:Country": (None, ("Iptc.Application2.CountryName",)),
    "Iptc4xmpCore:Location": (None, ("Iptc.Application2.SubLocation",)),
}


def embedded_packet(metadata: exiv.Metadata, last_record: Record | None) -> Packet:
    """XMP that does not parse is hidden from viewers already, and counts as none."""
    with suppress(TagError):
        packet = Packet(metadata.xmp)
        adopt(packet, last_record)
        return packet
    return Packet()


def build(metadata: exiv.Metadata, picture: str, last_record: Record | None) -> bytes | None:
    """The seed, from a photo's XMP, IPTC and EXIF, less our own names."""
    seed, embedded = Packet(), embedded_packet(metadata, last_record)
    ours = {text for field, text in Record.read(embedded).keywords if field == IPTC}
    strip(embedded, picture)
    for name in embedded.names() if metadata.is_valid else ():  # or the sidecar would be unreadable too
        if PROPERTY.fullmatch(name) and not NOT_DESCRIPTIVE.search(name):
            seed.copy(name, embedded)
    for name, (kind, keys) in OLDER_FIELDS.items():
        values = next(filter(None, map(metadata.values, keys)), None)
        if not values or any(seed.texts(name)):
            continue
        seed.remove(name)
        if kind:
            _extend(seed, name, values, kind)
        else:
            seed.set_text(name, values[0])
    windows = [word.strip() for text in metadata.values("Exif.Image.XPKeywords") for word in text.split(";")]
    _extend(
        seed,
        keywords.SUBJECT,
        [word for word in metadata.values("Iptc.Application2.Keywords") if word not in ours] + windows,
        "Bag",
    )
    return seed.serialise() if seed.names() else None


def refresh(sidecar: Packet, seed: Packet, record: Record) -> None:
    """Bring the copy up to date. A value that was edited in the sidecar stays, and lists are united."""
    for name in dict.fromkeys([*seed.names(), *record.seeded]):
        copied, current, fresh = record.seeded.get(name), sidecar.digest(name), seed.digest(name)
        if fresh == copied:
            continue
        if SIDECAR not in record.made and copied is None and (current or name not in HIDDEN_BY_US):
            continue
        if current == copied:
            sidecar.copy(name, seed)
        elif name in map(full, keywords.FIELDS):
            _extend(sidecar, name, seed.texts(name), "Bag")
        if fresh and (current == copied or name != ORIENTATION):  # a turn made in the sidecar is never ours
            record.seeded[name] = fresh
        else:
            record.seeded.pop(name, None)


def remove(sidecar: Packet, record: Record) -> None:
    """Take out the copies that nobody has edited."""
    for name, digest in record.seeded.items():
        if sidecar.digest(name) == digest:
            sidecar.remove(name)


def frame_of(sidecar: Packet, photo: Frame) -> Frame:
    """The frame in which viewers read a sidecar's regions: that of its own orientation."""
    width, height, turn = photo
    own = orientation(sidecar) or turn
    return Frame(width, height, own) if TURNS[own].swap == TURNS[turn].swap else Frame(height, width, own)


def orientation(sidecar: Packet) -> int | None:
    text = (sidecar.text(ORIENTATION) or "").strip()
    return next((number for number in TURNS if text == str(number)), None)


def chosen_orientation(sidecar: Packet) -> int | None:
    """A turn that another program recorded in the sidecar, as digiKam does when it may not change the photo."""
    ours = sidecar.digest(ORIENTATION) == Record.read(sidecar).seeded.get(ORIENTATION)
    return None if ours or orientation(sidecar) == 1 else orientation(sidecar)


def _extend(packet: Packet, name: str, values: list[str], kind: str) -> None:
    present = set(packet.texts(name))
    for text in dict.fromkeys(values):
        if text and text not in present:
            packet.make_array(name, kind).add_text(text)
