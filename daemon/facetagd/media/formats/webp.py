"""WebP, whose picture data is a lossy chunk, a lossless chunk, or the frames of an animation."""

from collections.abc import Iterator

from facetagd.media.containers import chunks
from facetagd.media.pillow_decoder import PillowDecoder


class WebpDecoder(PillowDecoder):
    format = "WEBP"

    def picture_data(self) -> Iterator[memoryview]:
        return (body for kind, body in chunks.riff(self._data) if kind in (b"VP8 ", b"VP8L", b"ANMF"))
