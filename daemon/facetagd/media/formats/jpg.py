"""JPEG, including files with further pictures after the first (MPO), such as a gain map."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import simplejpeg

from facetagd.media.containers import jpeg
from facetagd.media.pillow_decoder import PillowDecoder
from facetagd.media.pixels import Pixels


class JpegDecoder(PillowDecoder):
    format = "JPEG"

    def picture_data(self) -> Iterator[memoryview]:
        """Yield the coding tables and the first picture's scans, without APP segments, comments or trailers."""
        data, view = self._data, memoryview(self._data)
        segments = jpeg.segments(data)
        *header, scan = segments
        yield from (view[segment.start : segment.end] for segment in header if segment.marker < jpeg.APP0)
        # Editors drop trailers. Finding where they start takes a search, which a file without any is spared.
        if data.endswith(jpeg.END) and not any(segment.holds(data, jpeg.APP2, b"MPF") for segment in header):
            yield view[scan.start :]
        else:
            yield view[scan.start : jpeg.end_of_picture(data, segments)]

    def decode(self, shrink: int) -> Pixels:
        if self._image.mode != "CMYK":
            width, height = self._reduced_size(shrink)
            # simplejpeg is quicker, but refuses any flaw. Pillow forgives the harmless ones, and refuses half a file.
            with suppress(ValueError):
                return np.asarray(simplejpeg.decode_jpeg(self._data, "BGR", min_width=width, min_height=height))
        return super().decode(shrink)
