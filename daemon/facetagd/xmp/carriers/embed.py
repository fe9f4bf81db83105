"""XMP inside a photo, in the formats where a change can be proved lossless."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from facetagd.errors import CannotEmbedError
from facetagd.media.registry import PhotoFormat
from facetagd.xmp.carriers import in_jpeg, in_png, in_webp


class Carrier(Protocol):
    """A format. Its *part* is the bytes that hold the packet, exactly as they stand in the file."""

    FORMAT: PhotoFormat

    def held(self, photo: bytes) -> bytes | None:
        """Return the file's part, or None if it has none."""

    def unwrap(self, part: bytes) -> bytes:
        """Return the XMP packet in a part."""

    def wrap(self, packet: bytes) -> bytes:
        """Return a part that holds this packet."""

    def put(self, photo: bytes, part: bytes | None) -> bytes:
        """Return the file with this part in place of its own. None removes the part."""

    def check(self, photo: bytes) -> None:
        """Refuse a file in which something would stop working if its bytes moved."""

    def kept(self, photo: bytes) -> list[bytes]:
        """All that a write must leave as it is."""


CARRIERS: tuple[Carrier, ...] = (in_jpeg, in_png, in_webp)
SUFFIXES = frozenset(f".{suffix}" for carrier in CARRIERS for suffix in carrier.FORMAT.suffixes)
_LABELS = [carrier.FORMAT.label for carrier in CARRIERS]
OTHER_FORMAT = f"only {', '.join(_LABELS[:-1])} and {_LABELS[-1]} can be changed without loss"


def held(photo: bytes) -> bytes | None:
    with _carrier(photo) as carrier:
        return carrier.held(photo)


def unwrap(photo: bytes, part: bytes | None) -> bytes | None:
    with _carrier(photo) as carrier:
        if not part:
            return None
        return carrier.unwrap(part) or None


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
    carrier = next((carrier for carrier in CARRIERS if carrier.FORMAT.matches(photo)), None)
    if carrier is None:
        raise CannotEmbedError(OTHER_FORMAT)
    try:
        yield carrier
    except (ValueError, IndexError, OverflowError) as error:
        raise CannotEmbedError(f"its structure is unusual ({error})") from None
