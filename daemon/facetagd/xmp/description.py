"""A photo's description: its caption, keywords, rating and the like from XMP, IPTC and EXIF, as one XMP packet.

New sidecars start as a copy of it (see seed.py). Throughout this package, "older" means IPTC and EXIF.
"""

import re
from collections.abc import Mapping

from facetagd.domain import names
from facetagd.domain.viewers import IPTC
from facetagd.xmp import exiv, keywords
from facetagd.xmp.packet import Packet, full
from facetagd.xmp.record import OURS, PROPERTY, Record
from facetagd.xmp.strip import read_record

FROM_OLDER = "facetagd:FromOlder"  # lists the properties that came from IPTC or EXIF
# The properties that are left out. Dates would override the photo's own. The rest describe its file, its camera or
# how it is developed.
NOT_DESCRIPTIVE = re.compile(
    r"\}.*(Date|Time[sS]tamp)"
    r"|^\{https?://(ns\.google\.com|ns\.apple\.com|ns\.samsung\.com|cipa\.jp|www\.dji\.com|darktable\.sf\.net)/"
    r"|^\{http://ns\.adobe\.com/(xmp/note|xap/1\.0/(mm|g)|hdr-gain-map|camera-raw-[a-z-]+|tiff|exif/1\.0/aux)/"
    r"|^\{http://ns\.adobe\.com/exif/1\.0/\}(?!GPS|UserComment)"
    r"|\}(format|date|Thumbnails|DocumentAncestors|ICCProfile|ColorMode|LegacyIPTCDigest)$"
)
# For an XMP property with no value: its kind of array, and the Exiv2 keys to try instead, in order.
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


def build(metadata: exiv.Metadata, embedded: Packet) -> bytes | None:
    """Serialise the description of a photo, given its parsed XMP as `embedded`. None if there is nothing to say.

    Names of ours in the photo are included with their record, which tells how to take them out.
    """
    packet = Packet()
    if metadata.is_valid:  # a copy of invalid XMP would make the sidecar unreadable too
        for name in embedded.names():
            if name.startswith(OURS) or (PROPERTY.fullmatch(name) and not NOT_DESCRIPTIVE.search(name)):
                packet.copy(name, embedded)
    for name, (kind, keys) in OLDER_FIELDS.items():
        values = next(filter(None, map(metadata.values, keys)), None)
        if not values or any(packet.texts(name)):
            continue
        packet.remove(name)
        packet.make_array(FROM_OLDER).add_text(full(name))
        if kind:
            packet.extend(name, values, kind)
        else:
            packet.set_text(name, values[0])
    record = read_record(embedded)
    if words := older_keywords(metadata, record):
        if not set(packet.texts(keywords.SUBJECT)) - _added_to(keywords.SUBJECT, record):
            packet.make_array(FROM_OLDER).add_text(full(keywords.SUBJECT))
        packet.extend(keywords.SUBJECT, words)
    return packet.serialise() if packet.names() else None


def older_keywords(metadata: exiv.Metadata, record: Record) -> list[str]:
    """The keywords in a photo's IPTC and EXIF, without our names and a viewer's copies of them."""
    ours = _added_to(IPTC, record) | {entry.person for entry in record.entries if entry.introduced}
    windows = [word.strip() for text in metadata.values("Exif.Image.XPKeywords") for word in text.split(";")]
    words = dict.fromkeys(metadata.values("Iptc.Application2.Keywords") + windows)
    return [word for word in words if word and names.key(word) not in map(names.key, ours)]


def _added_to(field: str, record: Record) -> set[str]:
    """The keywords that the record says we put into this field."""
    return {text for where, text in (*record.keywords, *record.copies) if where == field}
