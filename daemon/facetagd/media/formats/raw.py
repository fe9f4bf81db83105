"""RAW files, through the preview that the camera put into them."""

import io
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC

import numpy as np
import rawpy

from facetagd.domain.geometry import TURNS
from facetagd.media.formats.raster import Raster
from facetagd.media.pixels import Pixels

ORIENTATIONS = {0: 1, 1: 2, 3: 3, 2: 4, 4: 5, 6: 6, 7: 7, 5: 8}  # EXIF's number for each of LibRaw's
SMALLEST_PREVIEW = 640  # with less on its long side, the sensor's data is developed instead


class Raw:
    exif = b""
    xmp = None

    def __init__(self, data: bytes) -> None:
        self._data, self._raw = data, rawpy.RawPy()
        self._raw.open_buffer(io.BytesIO(data))
        sizes, clock = self._raw.sizes, self._raw.other.timestamp
        self.size = sizes.crop_width or sizes.width, sizes.crop_height or sizes.height
        self.orientation = ORIENTATIONS.get(sizes.flip, 1)
        self.taken = clock.replace(tzinfo=UTC).timestamp() if clock and clock.year > 1970 else None
        self._preview, self.turned = None, 1
        with suppress(rawpy.LibRawNonFatalError):
            thumb = self._raw.extract_thumb()
            if (
                thumb.format == rawpy.ThumbFormat.JPEG
                and max((preview := Raster(bytes(thumb.data))).size) >= SMALLEST_PREVIEW
            ):
                self._preview = preview
                is_turned = (preview.size[0] < preview.size[1]) != (self.size[0] < self.size[1])
                self.turned = self.orientation if is_turned and TURNS[self.orientation].swap else 1

    @property
    def format(self) -> str:
        return "RAW, from its preview" if self._preview else "RAW, from the sensor's data"

    def picture_data(self) -> Iterator[bytes | memoryview]:
        return self._preview.picture_data() if self._preview else iter([self._data])

    def decode(self, shrink: int) -> Pixels:
        if self._preview:
            return self._preview.decode(max(shrink * max(self._preview.size) // max(self.size), 1))
        with rawpy.imread(io.BytesIO(self._data)) as raw:
            return np.ascontiguousarray(raw.postprocess(half_size=True, use_camera_wb=True, user_flip=0)[..., ::-1])
