"""The base class for formats that Pillow can open."""

import io

import numpy as np
from PIL import Image

from facetagd.media.decoder import Decoder
from facetagd.media.pixels import Pixels

Image.MAX_IMAGE_PIXELS = None  # image_file.MAX_PIXELS is the limit


class PillowDecoder(Decoder):
    """Opens and decodes a file with Pillow. A subclass sets `format` to Pillow's name, and adds `picture_data`."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._image = Image.open(io.BytesIO(data), formats=[self.format])
        self.exif = self._image.info.get("exif") or b""
        self.size = self._image.size

    def decode(self, shrink: int) -> Pixels:
        self._image.draft("RGB", self._reduced_size(shrink))
        if self._image.mode.startswith("I"):  # 16-bit grey, which convert() would clip to white
            return np.dstack([(np.asarray(self._image) >> 8).astype(np.uint8)] * 3)
        image = self._image if self._image.mode == "RGB" else self._image.convert("RGB")
        return np.frombuffer(image.tobytes("raw", "BGR"), np.uint8).reshape(image.height, image.width, 3)

    def _reduced_size(self, shrink: int) -> tuple[int, int]:
        width, height = self._image.size
        return max(width // shrink, 1), max(height // shrink, 1)
