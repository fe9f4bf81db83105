"""HEIC, HEIF and HIF, in which `irot` and `imir` boxes govern the orientation."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pillow_heif

from facetagd.domain.geometry import TURNS, Turn
from facetagd.media.containers import chunks, heif_tiles
from facetagd.media.pixels import Pixels, upright

pillow_heif.options.DECODE_THREADS = 1
pillow_heif.options.THUMBNAILS = pillow_heif.options.DEPTH_IMAGES = pillow_heif.options.AUX_IMAGES = False

XMP_TYPE = "application/rdf+xml"


def is_heif(data: bytes) -> bool:
    return data[4:8] == b"ftyp" and b"avif" not in data[8 : int.from_bytes(data[:4])]


class Heif:
    format = "HEIF"

    def __init__(self, data: bytes) -> None:
        self._data = data
        file = pillow_heif.open_heif(io.BytesIO(data), bgr_mode=True)
        self._image = file[file.primary_index]
        info: dict[str, Any] = self._image.info
        self.exif: bytes = info.get("exif") or b""
        self._first_mime_item: bytes = info.get("xmp") or b""
        # Depth and gain maps have packets of their own. libheif lists only those that describe this picture.
        items, transformations = self._image._c_image.metadata, self._image._c_image.transformations
        self.xmp: bytes = next((item["data"] for item in items if item["content_type"] == XMP_TYPE), b"")
        self.has_orientation_box = any(kind in ("irot", "imir") for kind, *_ in transformations)
        self.turned = _orientation(transformations)  # the decoder applies this itself
        self.size: tuple[int, int] = self._image.size[::-1] if TURNS[self.turned].swap else self._image.size

    def picture_data(self) -> Iterator[bytes]:
        """HEIF keeps its metadata among the picture data, so that is cut out."""
        bodies = [bytes(body) for kind, body in chunks.bmff(self._data) if kind == b"mdat"]
        for body in bodies or [self._data]:
            start = body.find(self.exif) if self.exif else -1  # four bytes of offset come before it
            rest = body[: start - 4] + body[start + len(self.exif) :] if start >= 4 else body
            yield rest.replace(self._first_mime_item, b"")

    def decode(self, shrink: int) -> Pixels:
        if shrink > 1:
            from facetagd.media.hevc import decode_halved

            with suppress(ValueError):  # it is of a rarer kind, or damaged
                return upright(decode_halved(heif_tiles.read(self._data)), self.turned)
        pixels = np.asarray(self._image)
        if pixels.dtype != np.uint8:
            pixels = (pixels >> 8).astype(np.uint8)
        return np.dstack([pixels] * 3) if pixels.ndim == 2 else pixels[..., :3]


def _orientation(transformations: list[tuple[Any, ...]]) -> int:
    """The EXIF orientation that equals these boxes, applied in order."""
    swap, mirror_x, mirror_y = TURNS[1]
    for kind, value, *_ in transformations:
        if kind == "irot":
            for _ in range(value // 90):  # anticlockwise
                swap, mirror_x, mirror_y = not swap, mirror_y, not mirror_x
        elif kind == "imir":
            mirror_x, mirror_y = mirror_x != (value == 1), mirror_y != (value == 0)
    return next(number for number, turn in TURNS.items() if turn == Turn(swap, mirror_x, mirror_y))
