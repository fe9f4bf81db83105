"""TIFF, which Pillow turns upright while it decodes."""

from collections.abc import Iterator

from PIL import ExifTags, TiffImagePlugin

from facetagd.domain.geometry import TURNS
from facetagd.media.pillow_decoder import PillowDecoder

STRIP_TAGS, TILE_TAGS = (273, 279), (324, 325)  # each pair gives where the parts start, and how long they are


class TiffDecoder(PillowDecoder):
    format = "TIFF"
    _image: TiffImagePlugin.TiffImageFile

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.exif = data  # an EXIF block has the layout of a TIFF file
        orientation = self._image.getexif().get(ExifTags.Base.Orientation)
        if orientation in TURNS:
            self.applied_orientation = orientation
        if TURNS[self.applied_orientation].swap:  # Pillow gives the upright size
            self.size = self.size[::-1]

    def picture_data(self) -> Iterator[memoryview]:
        tags, view = self._image.tag_v2, memoryview(self._data)
        starts_tag, sizes_tag = TILE_TAGS if TILE_TAGS[0] in tags else STRIP_TAGS
        for start, size in zip(tags[starts_tag], tags[sizes_tag], strict=True):
            yield view[start : start + size]
