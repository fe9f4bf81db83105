"""The interface that each format in `media/formats/` implements."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from PIL import ExifTags, Image

from facetagd.domain.geometry import TURNS
from facetagd.media.pixels import Pixels


class Decoder(ABC):
    """One opened photo file. A subclass is made from the file's bytes, and reads only the headers at first.

    Any method may raise any exception for a damaged file. `ImageFile` turns it into a message for the owner.
    """

    format: str  # as `explain` shows it
    size: tuple[int, int]  # width and height as stored, before any turn
    applied_orientation = 1  # the EXIF orientation that `decode` applies by itself. 1 means none.
    exif = b""  # the EXIF block
    xmp: bytes | None = None  # the XMP packet, in formats where exiv2 cannot be trusted to choose it

    @abstractmethod
    def picture_data(self) -> Iterator[bytes | memoryview]:
        """Yield the bytes to fingerprint: the coded picture, without anything that an edit of metadata changes."""

    @abstractmethod
    def decode(self, shrink: int) -> Pixels:
        """Return the pixels, with each side divided by up to `shrink` if the format can do that cheaply."""

    def orientation_and_date(self) -> tuple[int, float | None]:
        """Return the file's own EXIF orientation, and the time of capture by the camera's clock, read as UTC.

        What is missing or damaged comes back as 1 or None, so that bad EXIF does not spoil a picture.
        """
        orientation, taken = 1, None
        with suppress(Exception):
            exif = Image.Exif()
            exif.load(self.exif)
            if exif.get(ExifTags.Base.Orientation) in TURNS:
                orientation = int(exif[ExifTags.Base.Orientation])
            digits = "".join(re.findall(r"\d", exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal]))
            taken = datetime.strptime(digits[:14], "%Y%m%d%H%M%S").replace(tzinfo=UTC).timestamp()
        return orientation, taken
