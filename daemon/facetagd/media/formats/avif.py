"""AVIF, which is AV1 in a HEIF container. Pillow decodes it, and libheif reads the container."""

from collections.abc import Iterator

from facetagd.media.formats.heif import HeifDecoder
from facetagd.media.pillow_decoder import PillowDecoder


class AvifDecoder(PillowDecoder):
    """The EXIF orientation can be trusted, because Pillow corrects it to agree with the `irot` box."""

    format = "AVIF"

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.xmp = HeifDecoder(data).xmp

    def picture_data(self) -> Iterator[bytes]:
        return HeifDecoder(self._data).picture_data()
