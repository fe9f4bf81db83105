"""A picture's identity: a hash of its picture data and orientation, which metadata does not change."""

from collections.abc import Iterable, Iterator

import xxhash
from PIL import Image, TiffImagePlugin

from facetagd.domain.geometry import Frame
from facetagd.media.containers import chunks, jpeg
from facetagd.media.formats.heif import Heif

STRIPS, TILES = (273, 279), (324, 325)  # TIFF tags: where the parts start, and how long they are


def fingerprint(parts: Iterable[bytes | memoryview], frame: Frame) -> str:
    digest = xxhash.xxh3_128(b"%d %d %d" % frame)
    for part in parts:
        digest.update(part)
    return digest.hexdigest()


def picture_data(data: bytes, image: Image.Image) -> Iterator[bytes | memoryview]:
    view = memoryview(data)
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        starts, sizes = (image.tag_v2[tag] for tag in (TILES if TILES[0] in image.tag_v2 else STRIPS))
        yield from (view[start : start + size] for start, size in zip(starts, sizes, strict=True))
    elif image.format == "PNG":
        yield from (body for kind, body in chunks.png(data) if kind in (b"IHDR", b"PLTE", b"IDAT"))
    elif image.format == "WEBP":
        yield from (body for kind, body in chunks.riff(data) if kind in (b"VP8 ", b"VP8L", b"ANMF"))
    elif image.format == "AVIF":
        yield from Heif(data).picture_data()
    else:
        *header, scan = segments = jpeg.segments(data)
        yield from (view[s.start : s.end] for s in header if s.marker < jpeg.APP0)
        # Editors drop trailers. Finding where they start takes a search, which a plain file is spared.
        plain = data.endswith(jpeg.END) and not any(s.holds(data, jpeg.APP2, b"MPF") for s in header)
        yield view[scan.start : len(data) if plain else jpeg.end_of_picture(data, segments)]
