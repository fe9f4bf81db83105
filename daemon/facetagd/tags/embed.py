"""Putting an XMP packet into a JPEG, with every other byte kept."""

import struct
from collections.abc import Iterator

from facetagd import jpeg
from facetagd.errors import TagError

XMP = b"http://ns.adobe.com/xap/1.0/\0"
MAX_PACKET = 0xFFFF - 2 - len(XMP)
MP_ENTRIES = 0xB002


class CannotEmbedError(TagError):
    """The names go into a sidecar instead. The message says why."""


def read_packet(photo: bytes) -> bytes | None:
    found = _xmp_segment(photo, _segments(photo))
    return found and photo[found.body + len(XMP) : found.end].rstrip(b"\0")


def with_packet(photo: bytes, packet: bytes) -> bytes:
    segments = _segments(photo)
    if any(s.marker == jpeg.APP11 and b"c2pa" in photo[s.body : s.end] for s in segments):
        raise CannotEmbedError("it is signed with C2PA, which any change would break")
    if len(packet) > MAX_PACKET:
        raise CannotEmbedError("its XMP would not fit in a JPEG segment")
    if old := _xmp_segment(photo, segments):
        start, end = old.start, old.end
    else:  # JFIF and EXIF must stay first
        start = end = next(
            s.start for s in segments if s.marker != jpeg.APP0 and not s.holds(photo, jpeg.APP1, b"Exif")
        )
    segment = bytes([0xFF, jpeg.APP1]) + (2 + len(XMP) + len(packet)).to_bytes(2) + XMP + packet
    growth = len(segment) - (end - start)
    result = bytearray(photo)
    for position, order, base in _pictures(photo, segments):
        size, offset = struct.unpack_from(f"{order}II", photo, position)
        if offset == 0:  # this picture itself
            size += growth if size else 0
        elif base < start:
            offset += growth
        struct.pack_into(f"{order}II", result, position, max(size, 0), offset)
    result[start:end] = segment
    new = bytes(result)
    if read_packet(new) != packet or _outside_xmp(new) != _outside_xmp(photo):
        raise CannotEmbedError("the rest of the file could not be shown to stay the same")
    return new


def _segments(photo: bytes) -> list[jpeg.Segment]:
    try:
        return jpeg.segments(photo)
    except ValueError as error:
        raise CannotEmbedError(str(error)) from None


def _xmp_segment(photo: bytes, segments: list[jpeg.Segment]) -> jpeg.Segment | None:
    found = [segment for segment in segments if segment.holds(photo, jpeg.APP1, XMP)]
    if len(found) > 1:
        raise CannotEmbedError("it has two XMP packets, and viewers differ in which they read")
    return found[0] if found else None


def _pictures(photo: bytes, segments: list[jpeg.Segment]) -> Iterator[tuple[int, str, int]]:
    """For each picture of an MPF index, such as a gain map: where its size and offset stand,
    their byte order, and the place that the offset counts from."""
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
                    struct.unpack_from("16x", index, entry)
                    yield base + entry + 4, order, base
        except struct.error:
            raise CannotEmbedError("its index of further pictures (MPF) is damaged") from None


def _outside_xmp(photo: bytes) -> list[bytes]:
    """What a write must keep: every byte but the packet and MPF's numbers, and what those numbers point to."""
    segments = _segments(photo)
    rest, pictures = bytearray(photo), []
    for position, order, base in _pictures(photo, segments):
        size, offset = struct.unpack_from(f"{order}II", photo, position)
        pictures.append(photo[base + offset : base + offset + size] if offset else b"")
        rest[position : position + 8] = bytes(8)
    if xmp := _xmp_segment(photo, segments):
        del rest[xmp.start : xmp.end]
    return [bytes(rest), *pictures]
