"""JPEG, PNG, WebP, TIFF and AVIF."""

import io
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import simplejpeg
from PIL import ExifTags, Image

from facetagd.domain.geometry import TURNS
from facetagd.media.fingerprint import picture_data
from facetagd.media.formats.heif import Heif
from facetagd.media.pixels import Pixels

Image.MAX_IMAGE_PIXELS = None  # picture.py has the limit
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "AVIF")


class Raster:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._image = image = Image.open(io.BytesIO(data), formats=FORMATS)
        self.exif: bytes = image.info.get("exif") or b""  # of an AVIF, Pillow corrects it to agree with `irot`
        self.xmp = Heif(data).xmp if image.format == "AVIF" else None
        self.turned, self.size, self.format = 1, image.size, str(image.format).replace("MPO", "JPEG")
        if image.format == "TIFF":  # it is its own EXIF block, and Pillow turns it while decoding
            self.exif = data
            orientation = image.getexif().get(ExifTags.Base.Orientation)
            self.turned = orientation if orientation in TURNS else 1
            self.size = image.size[::-1] if TURNS[self.turned].swap else image.size

    def picture_data(self) -> Iterator[bytes | memoryview]:
        return picture_data(self._data, self._image)

    def decode(self, shrink: int) -> Pixels:
        width, height = (max(side // shrink, 1) for side in self._image.size)
        if self.format == "JPEG" and self._image.mode != "CMYK":
            # The quick decoder refuses any flaw. Pillow forgives the harmless ones, and refuses half a file.
            with suppress(ValueError):
                return np.asarray(simplejpeg.decode_jpeg(self._data, "BGR", min_width=width, min_height=height))
        self._image.draft("RGB", (width, height))
        if self._image.mode.startswith("I"):  # 16-bit grey, which convert() would clip to white
            return np.dstack([(np.asarray(self._image) >> 8).astype(np.uint8)] * 3)
        image = self._image if self._image.mode == "RGB" else self._image.convert("RGB")
        return np.frombuffer(image.tobytes("raw", "BGR"), np.uint8).reshape(image.height, image.width, 3)
