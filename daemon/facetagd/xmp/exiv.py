"""Exiv2, the library that digiKam and darktable read with. It only ever sees bytes in memory."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

import pyexiv2

from facetagd.errors import TagError
from facetagd.xmp.carriers.iptc import decoded
from facetagd.xmp.packet import Packet

pyexiv2.set_log_level(4)  # otherwise it prints, and raises one file's warnings on the next

NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


@dataclass
class Metadata:
    xmp: bytes = b""
    is_valid: bool = False  # whether viewers can read that XMP
    older: dict[str, str | list[str]] = field(default_factory=dict)  # IPTC and EXIF, as Latin-1

    def values(self, key: str) -> list[str]:
        found = self.older.get(key) or []
        texts = [found] if isinstance(found, str) else found
        if not key.startswith("Exif.Image.XP"):  # those are UTF-16, and come decoded
            texts = [decoded(text.encode("latin-1")) for text in texts]
        return [text for text in (NOT_IN_XML.sub("", text).strip() for text in texts) if text]


def read(photo: bytes, own_xmp: bytes | None = None) -> Metadata:
    """Whatever is readable. The picture decodes, so damaged metadata is no reason to pass it over.

    Of a HEIF's packets Exiv2 returns the last, which may be a depth map's. So there the caller gives the `own_xmp`.
    """
    found = Metadata()
    with suppress(RuntimeError), pyexiv2.ImageData(photo) as image:
        found.xmp = image.read_raw_xmp("latin-1").encode("latin-1").rstrip(b"\0")
        found.is_valid = bool(image.read_xmp("latin-1"))
        for reader in (image.read_iptc, image.read_exif):
            with suppress(RuntimeError, ValueError):
                found.older |= reader("latin-1")
    if own_xmp is not None:
        found.xmp, found.is_valid = own_xmp.rstrip(b"\0"), False
        with suppress(RuntimeError, TagError), pyexiv2.ImageData(Packet(found.xmp).serialise()) as image:
            found.is_valid = bool(image.read_xmp("latin-1"))
    return found


def region_names(file: bytes) -> set[str]:
    """The names that a viewer built on Exiv2 finds in this photo or sidecar."""
    with suppress(RuntimeError), pyexiv2.ImageData(file) as image:
        return {str(text) for key, text in image.read_xmp().items() if key.endswith(":Name")}
    return set()
