"""PNG, whose picture data is its header, palette and data chunks."""

from collections.abc import Iterator

from facetagd.media.containers import chunks
from facetagd.media.pillow_decoder import PillowDecoder


class PngDecoder(PillowDecoder):
    format = "PNG"

    def picture_data(self) -> Iterator[memoryview]:
        return (body for kind, body in chunks.png(self._data) if kind in (b"IHDR", b"PLTE", b"IDAT"))
