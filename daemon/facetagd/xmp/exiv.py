"""Reading metadata with Exiv2, the library that digiKam and darktable use. It is only given bytes, never a path."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

import pyexiv2

from facetagd.xmp.carriers.iptc import decoded

pyexiv2.set_log_level(4)  # otherwise it prints, and raises one file's warnings on the next

NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


@dataclass
class Metadata:
    """A photo's raw XMP, and its IPTC and EXIF fields, as Exiv2 reads them."""

    xmp: bytes = b""
    is_valid: bool = False  # whether viewers can read that XMP
    older: dict[str, str | list[str]] = field(default_factory=dict)  # IPTC and EXIF, as Latin-1

    def values(self, key: str) -> list[str]:
        """The non-empty texts of an IPTC or EXIF key, decoded, without characters that XML forbids."""
        found = self.older.get(key) or []
        texts = [found] if isinstance(found, str) else found
        if not key.startswith("Exif.Image.XP"):  # those are UTF-16, and come decoded
            texts = [decoded(text.encode("latin-1")) for text in texts]
        return [text for text in (NOT_IN_XML.sub("", text).strip() for text in texts) if text]


def read(photo: bytes) -> Metadata:
    """Whatever metadata Exiv2 can read. Damage to it raises nothing, since the picture may still decode."""
    found = Metadata()
    with suppress(RuntimeError), pyexiv2.ImageData(photo) as image:
        found.xmp = image.read_raw_xmp("latin-1").encode("latin-1").rstrip(b"\0")
        found.is_valid = bool(image.read_xmp("latin-1"))
        for reader in (image.read_iptc, image.read_exif):
            with suppress(RuntimeError, ValueError):
                found.older |= reader("latin-1")
    return found


def can_read(packet: bytes) -> bool:
    """Whether Exiv2 finds any property in this XMP packet."""
    with suppress(RuntimeError), pyexiv2.ImageData(packet) as image:
        return bool(image.read_xmp("latin-1"))
    return False


def region_names(file: bytes) -> set[str]:
    """The names that a viewer built on Exiv2 finds in this photo or sidecar."""
    with suppress(RuntimeError), pyexiv2.ImageData(file) as image:
        return {str(text) for key, text in image.read_xmp().items() if key.endswith(":Name")}
    return set()
