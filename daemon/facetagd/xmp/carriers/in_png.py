"""The carrier for PNG: XMP is one iTXt chunk. `embed.Carrier` describes the functions."""

import zlib
from collections.abc import Iterator

from facetagd.errors import CannotEmbedError
from facetagd.media.containers import chunks
from facetagd.media.registry import PhotoFormat
from facetagd.xmp.packet import MAX_BYTES

FORMAT = PhotoFormat.PNG
KEYWORD = b"XML:com.adobe.xmp\0"
AFTER_HEADER = 33  # the signature and IHDR


def held(photo: bytes) -> bytes | None:
    start, end = _place(photo)
    return photo[start:end] or None


def unwrap(part: bytes) -> bytes:
    body = part[8 + len(KEYWORD) : -4]
    _language, _translation, text = body[2:].split(b"\0", 2)
    try:
        return zlib.decompressobj().decompress(text, MAX_BYTES + 1) if body[0] else text
    except zlib.error as error:
        raise ValueError(error) from None


def wrap(packet: bytes) -> bytes:
    chunk = b"iTXt" + KEYWORD + bytes(4) + packet
    return (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)


def put(photo: bytes, part: bytes | None) -> bytes:
    start, end = _place(photo)
    return photo[:start] + (part or b"") + photo[end:]


def check(photo: bytes) -> None:
    for kind, body, start in _chunks(photo):
        if kind == b"caBX":
            raise CannotEmbedError.signed()
        if kind in (b"tEXt", b"zTXt") and bytes(body[:32]).startswith((KEYWORD, b"Raw profile type xmp")):
            raise CannotEmbedError("its XMP is in a chunk of an older kind")
        if kind == b"iDOT" and start < _place(photo)[0]:
            raise CannotEmbedError("its iDOT chunk points to data that would move")


def kept(photo: bytes) -> list[bytes]:
    return [put(photo, None)]


def _chunks(photo: bytes) -> Iterator[tuple[bytes, memoryview, int]]:
    """Yield each chunk's type, content and position in the file."""
    start = 8
    for kind, body in chunks.png(photo):
        yield kind, body, start
        start += len(body) + 12


def _place(photo: bytes) -> tuple[int, int]:
    """Return the start and end of the XMP chunk, or the empty range where a new one belongs."""
    found = [
        (start, start + len(body) + 12)
        for kind, body, start in _chunks(photo)
        if kind == b"iTXt" and body[: len(KEYWORD)] == KEYWORD
    ]
    if len(found) > 1:
        raise CannotEmbedError.two_packets()
    return found[0] if found else (AFTER_HEADER, AFTER_HEADER)
