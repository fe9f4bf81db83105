"""HEIC, HEIF and HIF, in which `irot` and `imir` boxes govern the orientation."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pillow_heif

from facetagd.domain.geometry import TURNS, Turn
from facetagd.media.containers import chunks, heif_tiles
from facetagd.media.decoder import Decoder
from facetagd.media.pixels import Pixels, upright

pillow_heif.options.DECODE_THREADS = 1
pillow_heif.options.THUMBNAILS = pillow_heif.options.DEPTH_IMAGES = pillow_heif.options.AUX_IMAGES = False

XMP_TYPE = "application/rdf+xml"


class HeifDecoder(Decoder):
    format = "HEIF"

    def __init__(self, data: bytes) -> None:
        self._data = data
        file = pillow_heif.open_heif(io.BytesIO(data), bgr_mode=True)
        self._image = file[file.primary_index]
        info: dict[str, Any] = self._image.info
        self.exif = info.get("exif") or b""
        self._first_mime_item: bytes = info.get("xmp") or b""
        # Depth and gain maps have packets of their own. libheif lists only those that describe this picture.
        items, transformations = self._image._c_image.metadata, self._image._c_image.transformations
        self.xmp = next((item["data"] for item in items if item["content_type"] == XMP_TYPE), b"")
        self._has_orientation_box = any(kind in ("irot", "imir") for kind, *_ in transformations)
        self.applied_orientation = _orientation(transformations)  # libheif applies the boxes itself
        self.size = self._image.size[::-1] if TURNS[self.applied_orientation].swap else self._image.size

    def orientation_and_date(self) -> tuple[int, float | None]:
        orientation, taken = super().orientation_and_date()
        if self._has_orientation_box:  # even an `irot` of 0 overrides the EXIF
            orientation = self.applied_orientation
        return orientation, taken

    def picture_data(self) -> Iterator[bytes]:
        """Yield the `mdat` boxes, less the EXIF and XMP that HEIF stores in them among the picture data."""
        bodies = [bytes(body) for kind, body in chunks.bmff(self._data) if kind == b"mdat"]
        for body in bodies or [self._data]:
            start = body.find(self.exif) if self.exif else -1  # four bytes of offset come before it
            if start >= 4:
                body = body[: start - 4] + body[start + len(self.exif) :]
            yield body.replace(self._first_mime_item, b"")

    def decode(self, shrink: int) -> Pixels:
        if shrink > 1:
            from facetagd.media.hevc import decode_halved

            with suppress(ValueError):  # a rarer kind of file, or a damaged one, is left to libheif
                return upright(decode_halved(heif_tiles.read(self._data)), self.applied_orientation)
        pixels = np.asarray(self._image)
        if pixels.dtype != np.uint8:
            pixels = (pixels >> 8).astype(np.uint8)
        return np.dstack([pixels] * 3) if pixels.ndim == 2 else pixels[..., :3]


def _orientation(transformations: list[tuple[Any, ...]]) -> int:
    """Return the EXIF orientation that has the same effect as these `irot` and `imir` boxes, applied in order."""
    swap, mirror_x, mirror_y = TURNS[1]
    for kind, value, *_ in transformations:
        if kind == "irot":
            for _ in range(value // 90):  # anticlockwise
                swap, mirror_x, mirror_y = not swap, mirror_y, not mirror_x
        elif kind == "imir":
            mirror_x, mirror_y = mirror_x != (value == 1), mirror_y != (value == 0)
    return next(number for number, turn in TURNS.items() if turn == Turn(swap, mirror_x, mirror_y))
