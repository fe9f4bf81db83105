"""RAW files, decoded from the JPEG preview that the camera embeds, or failing that from the sensor's data."""

import io
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC

import numpy as np
import rawpy

from facetagd.domain.geometry import TURNS
from facetagd.media.decoder import Decoder
from facetagd.media.formats.jpg import JpegDecoder
from facetagd.media.pixels import Pixels

ORIENTATIONS = {0: 1, 1: 2, 3: 3, 2: 4, 4: 5, 6: 6, 7: 7, 5: 8}  # EXIF's number for each of LibRaw's
SMALLEST_PREVIEW = 640  # with less on its long side, the sensor's data is developed instead


class RawDecoder(Decoder):
    def __init__(self, data: bytes) -> None:
        self._data, self._raw = data, rawpy.RawPy()
        self._raw.open_buffer(io.BytesIO(data))
        sizes, clock = self._raw.sizes, self._raw.other.timestamp
        self.size = sizes.crop_width or sizes.width, sizes.crop_height or sizes.height
        self._orientation = ORIENTATIONS.get(sizes.flip, 1)
        self._taken = clock.replace(tzinfo=UTC).timestamp() if clock and clock.year > 1970 else None
        self._preview = self._usable_preview()
        self.format = "RAW, from its preview" if self._preview else "RAW, from the sensor's data"
        if self._preview and TURNS[self._orientation].swap and _is_portrait(self._preview) != _is_portrait(self):
            self.applied_orientation = self._orientation  # the camera has turned the preview upright already

    def orientation_and_date(self) -> tuple[int, float | None]:
        return self._orientation, self._taken

    def picture_data(self) -> Iterator[bytes | memoryview]:
        return self._preview.picture_data() if self._preview else iter([self._data])

    def decode(self, shrink: int) -> Pixels:
        if self._preview:
            return self._preview.decode(max(shrink * max(self._preview.size) // max(self.size), 1))
        with rawpy.imread(io.BytesIO(self._data)) as raw:
            return np.ascontiguousarray(raw.postprocess(half_size=True, use_camera_wb=True, user_flip=0)[..., ::-1])

    def _usable_preview(self) -> JpegDecoder | None:
        with suppress(rawpy.LibRawNonFatalError):
            thumbnail = self._raw.extract_thumb()
            if thumbnail.format == rawpy.ThumbFormat.JPEG:
                preview = JpegDecoder(bytes(thumbnail.data))
                if max(preview.size) >= SMALLEST_PREVIEW:
                    return preview
        return None


def _is_portrait(picture: Decoder) -> bool:
    width, height = picture.size
    return width < height
