"""XMP inside a photo, in the formats where a change can be proved lossless."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from facetagd.errors import CannotEmbedError
from facetagd.media.containers import jpeg
from facetagd.xmp.carriers import in_jpeg, in_png, in_webp

SUFFIXES = (".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp")
OTHER_FORMAT = "only JPEG, PNG and WebP can be changed without loss"


class Carrier(Protocol):
    """A format. Its *part* is the bytes that hold the packet, exactly as they stand in the file."""

    def held(self, photo: bytes) -> bytes | None: ...
    def unwrap(self, part: bytes) -> bytes: ...
    def wrap(self, packet: bytes) -> bytes: ...
    def put(self, photo: bytes, part: bytes | None) -> bytes: ...

    def check(self, photo: bytes) -> None:
        """Refuse a file in which something would stop working if its bytes moved."""

    def kept(self, photo: bytes) -> list[bytes]:
        """All that a write must leave as it is."""


def held(photo: bytes) -> bytes | None:
    with _carrier(photo) as carrier:
        return carrier.held(photo)


def unwrap(photo: bytes, part: bytes | None) -> bytes | None:
    with _carrier(photo) as carrier:
        return (part and carrier.unwrap(part)) or None


def read_packet(photo: bytes) -> bytes | None:
    return unwrap(photo, held(photo))


def with_packet(photo: bytes, packet: bytes) -> bytes:
    with _carrier(photo) as carrier:
        return with_part(photo, carrier.wrap(packet))


def with_part(photo: bytes, part: bytes | None) -> bytes:
    """The proof: all else is equal, and where a packet is put in, putting the old part back gives the old file."""
    with _carrier(photo) as carrier:
        carrier.check(photo)
        new = carrier.put(photo, part)
        reversible = read_packet(new) is None or carrier.put(new, carrier.held(photo)) == photo
        if not reversible or carrier.kept(new) != carrier.kept(photo) or read_packet(new) != unwrap(photo, part):
            raise CannotEmbedError("the rest of the file could not be shown to stay the same")
    return new


@contextmanager
def _carrier(photo: bytes) -> Iterator[Carrier]:
    try:
        if photo.startswith(jpeg.START):
            yield in_jpeg
        elif photo.startswith(b"\x89PNG"):
            yield in_png
        elif photo.startswith(b"RIFF") and photo[8:12] == b"WEBP":
            yield in_webp
        else:
            raise CannotEmbedError(OTHER_FORMAT)
    except (ValueError, IndexError, OverflowError) as error:
        raise CannotEmbedError(f"its structure is unusual ({error})") from None
