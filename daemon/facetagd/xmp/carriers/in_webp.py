"""The carrier for WebP: XMP is one chunk, which needs the extended header (VP8X) and a flag in it.

`embed.Carrier` describes the functions.
"""

from facetagd.errors import CannotEmbedError
from facetagd.media.containers import chunks
from facetagd.media.registry import PhotoFormat

FORMAT = PhotoFormat.WEBP
XMP, HEADER = b"XMP ", b"VP8X"
HAS_ALPHA, HAS_XMP = 0x10, 0x04

Chunks = list[tuple[bytes, bytes]]


def held(photo: bytes) -> bytes | None:
    """Return the XMP chunk together with the extended header, so that putting them back restores either's absence."""
    parts = _split(photo)[0]
    if sum(kind == XMP for kind, _ in parts) > 1:
        raise CannotEmbedError.two_packets()
    return _packed([(kind, body) for kind, body in parts if kind in (HEADER, XMP)]) or None


def unwrap(part: bytes) -> bytes:
    return dict(_split(_riff(part))[0]).get(XMP, b"").rstrip(b"\0")


def wrap(packet: bytes) -> bytes:
    return _packed([(XMP, packet)])


def put(photo: bytes, part: bytes | None) -> bytes:
    parts, trailer = _split(photo)
    given = dict(_split(_riff(part or b""))[0])
    header = bytearray(dict(parts).get(HEADER) or _header_for(*parts[0]))
    header[0] = header[0] & ~HAS_XMP | (HAS_XMP if XMP in given else 0)
    place = next((n for n, (kind, _) in enumerate(parts) if kind == XMP), len(parts))
    parts[place : place + 1] = [(XMP, given[XMP])] if XMP in given else []
    parts = [(kind, body) for kind, body in parts if kind != HEADER]
    if given or len(parts) > 1:  # a picture chunk alone needs no extended header
        parts.insert(0, (HEADER, bytes(header)))
    return _riff(_packed(parts)) + trailer


def check(photo: bytes) -> None:
    if any(kind == b"C2PA" for kind, _ in _split(photo)[0]):
        raise CannotEmbedError.signed()


def kept(photo: bytes) -> list[bytes]:
    return [put(photo, None)]


def _split(photo: bytes) -> tuple[Chunks, bytes]:
    """Return a file's chunks, and any trailer that follows them."""
    return [(kind, bytes(body)) for kind, body in chunks.riff(photo)], photo[8 + int.from_bytes(photo[4:8], "little") :]


def _packed(parts: Chunks) -> bytes:
    return b"".join(kind + len(body).to_bytes(4, "little") + body + bytes(len(body) % 2) for kind, body in parts)


def _riff(content: bytes) -> bytes:
    return b"RIFF" + (len(content) + 4).to_bytes(4, "little") + b"WEBP" + content


def _header_for(kind: bytes, body: bytes) -> bytes:
    """Build the extended header for a simple WebP, from its only chunk, which is lossy or lossless."""
    if kind == b"VP8L":
        bits = int.from_bytes(body[1:5], "little")
        width, height = (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
        flags = HAS_ALPHA if bits >> 28 & 1 else 0
    else:
        width, height = (int.from_bytes(body[n : n + 2], "little") & 0x3FFF for n in (6, 8))
        flags = 0
    return bytes([flags, 0, 0, 0]) + (width - 1).to_bytes(3, "little") + (height - 1).to_bytes(3, "little")
