"""The carrier for JPEG: XMP is one APP1 segment. Every other byte is kept, and every pointer stays true.

`embed.Carrier` describes the functions that all carriers have.
"""

import re
import struct
from collections.abc import Iterator
from itertools import islice

from facetagd.errors import CannotEmbedError
from facetagd.media.containers import jpeg
from facetagd.media.registry import PhotoFormat

FORMAT = PhotoFormat.JPEG
XMP = b"http://ns.adobe.com/xap/1.0/\0"
EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"
MAX_BODY = 0xFFFF - 2
MP_ENTRIES = 0xB002  # the tag of the list of pictures in an MPF index


def held(photo: bytes) -> bytes | None:
    found = _xmp_segment(photo, jpeg.segments(photo))
    return photo[found.start : found.end] if found else None


def unwrap(part: bytes) -> bytes:
    return part[4 + len(XMP) :].rstrip(b"\0")


def wrap(packet: bytes) -> bytes:
    return segment(jpeg.APP1, XMP + packet)


def put(photo: bytes, part: bytes | None) -> bytes:
    segments = jpeg.segments(photo)
    return splice(photo, _xmp_segment(photo, segments) or gap_after(photo, segments, jpeg.APP0), part or b"")


def check(photo: bytes) -> None:
    """Refuse a file that is signed, has names in Extended XMP, or has pointers that we cannot correct."""
    segments = jpeg.segments(photo)
    if any(s.marker == jpeg.APP11 and b"c2pa" in photo[s.body : s.end] for s in segments):
        raise CannotEmbedError.signed()
    extension = b"".join(
        photo[s.body + len(EXTENDED_XMP) + 40 : s.end] for s in segments if s.holds(photo, jpeg.APP1, EXTENDED_XMP)
    )
    if re.search(rb":(Regions|RegionInfo|subject|PersonInImage|TagsList|hierarchicalSubject)\b", extension):
        raise CannotEmbedError("its regions or keywords are in Extended XMP")
    if _has_pointer_past_picture(photo, segments):
        raise CannotEmbedError("its maker notes or its trailer point to data that would move")


def kept(photo: bytes) -> list[bytes]:
    """Return the file without its XMP segment and MPF's sizes and offsets, and the pictures that those point to."""
    segments = jpeg.segments(photo)
    rest, pictures = bytearray(photo), []
    for position, order, base in _mpf_entries(photo, segments):
        size, offset = struct.unpack_from(f"{order}II", photo, position)
        pictures.append(photo[base + offset : base + offset + size] if offset else b"")
        rest[position : position + 8] = bytes(8)
    if xmp := _xmp_segment(photo, segments):
        del rest[xmp.start : xmp.end]
    return [bytes(rest), *pictures]


def segment(marker: int, body: bytes) -> bytes:
    """Build a JPEG segment. Raises CannotEmbedError if the body is too long for one."""
    if len(body) > MAX_BODY:
        raise CannotEmbedError("its metadata would not fit in a JPEG segment")
    return bytes([0xFF, marker]) + (2 + len(body)).to_bytes(2) + body


def gap_after(photo: bytes, segments: list[jpeg.Segment], last: int) -> jpeg.Segment:
    """Return an empty segment where a new one belongs: after EXIF, and the leading APP segments up to `last`."""
    start = next(
        s.start for s in segments if not jpeg.APP0 <= s.marker <= last and not s.holds(photo, jpeg.APP1, b"Exif")
    )
    return jpeg.Segment(0, start, start)


def splice(photo: bytes, old: jpeg.Segment, new: bytes) -> bytes:
    """Replace a segment, and correct the MPF index for what that moves."""
    growth = len(new) - (old.end - old.start)
    result = bytearray(photo)
    for position, order, base in _mpf_entries(photo, jpeg.segments(photo)):
        size, offset = struct.unpack_from(f"{order}II", photo, position)
        if offset == 0:  # this picture itself
            size += growth if size else 0
        elif base < old.start:
            offset += growth
        struct.pack_into(f"{order}II", result, position, size % 2**32, offset % 2**32)
    result[old.start : old.end] = new
    return bytes(result)


def _has_pointer_past_picture(photo: bytes, segments: list[jpeg.Segment]) -> bool:
    """Whether something in the file may hold the position of data after the picture, which a write would move.

    Some cameras put a preview after the picture, and its position in their maker notes, in a layout of their own. So
    the EXIF block is searched for any number that would be such a position.
    """
    if photo[-12:-9] == b"AXS":  # an AFCP trailer, whose positions count from the start of the file
        return True
    end = jpeg.end_of_picture(photo, segments)
    previews = re.compile(rb"\xff\xd8\xff[\xdb\xc4\xe0-\xef]").finditer(photo, end)
    targets = [preview.start() for preview in islice(previews, 8)]
    if end < len(photo):
        targets.append(end)
    return any(
        struct.pack(order, target - base) in photo[exif.body : exif.end]
        for exif in segments
        if exif.holds(photo, jpeg.APP1, b"Exif")
        for target in targets
        for base in (0, exif.body + 6)
        for order in ("<I", ">I")
    )


def _xmp_segment(photo: bytes, segments: list[jpeg.Segment]) -> jpeg.Segment | None:
    found = [segment for segment in segments if segment.holds(photo, jpeg.APP1, XMP)]
    if len(found) > 1:
        raise CannotEmbedError.two_packets()
    return found[0] if found else None


def _mpf_entries(photo: bytes, segments: list[jpeg.Segment]) -> Iterator[tuple[int, str, int]]:
    """Yield an entry for each picture in the Multi-Picture Format index, such as a gain map.

    It gives the position of the picture's size and offset, their byte order, and where the offset counts from.
    """
    for segment in segments:
        if not segment.holds(photo, jpeg.APP2, b"MPF\0"):
            continue
        base = segment.body + 4
        index = photo[base : segment.end]
        order = "<" if index.startswith(b"II") else ">"
        try:
            (directory,) = struct.unpack_from(f"{order}I", index, 4)
            (count,) = struct.unpack_from(f"{order}H", index, directory)
            fields = [struct.unpack_from(f"{order}HHII", index, directory + 2 + 12 * n) for n in range(count)]
            for length, first in ((length, first) for tag, _, length, first in fields if tag == MP_ENTRIES):
                for entry in range(first, first + length, 16):
                    struct.unpack_from("16x", index, entry)  # raises if the entry is cut short
                    yield base + entry + 4, order, base
        except struct.error:
            raise CannotEmbedError("its index of further pictures (MPF) is damaged") from None
