"""Reading and writing XMP inside a photo, in the formats where a change can be proved lossless.

Every function raises CannotEmbedError for any other format, and for a file whose structure is unusual.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from facetagd.errors import CannotEmbedError
from facetagd.media.registry import PhotoFormat
from facetagd.xmp.carriers import in_jpeg, in_png, in_webp


class Carrier(Protocol):
    """A module that stores XMP in one photo format.

    A *part* is the bytes that hold the packet exactly as they stand in the file, such as a whole JPEG segment. Putting
    an earlier part back restores the file byte for byte.
    """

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
        """Raise CannotEmbedError if something in the file would stop working when its bytes move."""

    def kept(self, photo: bytes) -> list[bytes]:
        """Return all that a write must leave as it is, to be compared before and after."""


CARRIERS: tuple[Carrier, ...] = (in_jpeg, in_png, in_webp)
SUFFIXES = frozenset(f".{suffix}" for carrier in CARRIERS for suffix in carrier.FORMAT.suffixes)
_LABELS = [carrier.FORMAT.label for carrier in CARRIERS]
OTHER_FORMAT = f"only {', '.join(_LABELS[:-1])} and {_LABELS[-1]} can be changed without loss"


def held(photo: bytes) -> bytes | None:
    """Return the part of a photo that holds its XMP (see `Carrier`), or None if there is none."""
    with _carrier(photo) as carrier:
        return carrier.held(photo)


def unwrap(photo: bytes, part: bytes | None) -> bytes | None:
    """Return the XMP packet in a part, or None if it has none. `photo` only gives the format."""
    with _carrier(photo) as carrier:
        if not part:
            return None
        return carrier.unwrap(part) or None


def read_packet(photo: bytes) -> bytes | None:
    """Return a photo's XMP packet, or None if it has none."""
    return unwrap(photo, held(photo))


def with_packet(photo: bytes, packet: bytes) -> bytes:
    """Return the photo with this XMP packet in place of its own."""
    with _carrier(photo) as carrier:
        return with_part(photo, carrier.wrap(packet))


def with_part(photo: bytes, part: bytes | None) -> bytes:
    """Return the photo with this part in place of its own, or with None without one.

    The result is checked: the packet reads back, all else is equal, and where a packet is put in, putting the old part
    back gives the old file.
    """
    with _carrier(photo) as carrier:
        carrier.check(photo)
        new = carrier.put(photo, part)
        reversible = read_packet(new) is None or carrier.put(new, carrier.held(photo)) == photo
        if not reversible or carrier.kept(new) != carrier.kept(photo) or read_packet(new) != unwrap(photo, part):
            raise CannotEmbedError("the rest of the file could not be shown to stay the same")
    return new


@contextmanager
def _carrier(photo: bytes) -> Iterator[Carrier]:
    """Give the carrier for a photo's content, and turn its parsing errors into CannotEmbedError."""
    carrier = next((carrier for carrier in CARRIERS if carrier.FORMAT.matches(photo)), None)
    if carrier is None:
        raise CannotEmbedError(OTHER_FORMAT)
    try:
        yield carrier
    except (ValueError, IndexError, OverflowError) as error:
        raise CannotEmbedError(f"its structure is unusual ({error})") from None
