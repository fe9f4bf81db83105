"""Opening a photo of any format from its bytes, within limits of size, with errors that the owner can act on."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import xxhash
from PIL import UnidentifiedImageError

from facetagd.domain.geometry import Frame
from facetagd.errors import BadPhotoError
from facetagd.media.decoder import Decoder
from facetagd.media.pixels import Pixels, shrunk, upright
from facetagd.media.registry import PhotoFormat, format_of_content

# Loaded now, so that a library that cannot be imported is not mistaken for a damaged photo.
DECODERS = {photo_format: photo_format.load_decoder() for photo_format in PhotoFormat}

MAX_BYTES = 2**30
MAX_PIXELS = 260_000_000
WORKING_PIXELS = 1_750_000  # a picture is halved while this many remain, so a phone's 4000 x 1800 is halved once


def check_size(size: int) -> None:
    """Raise BadPhotoError if a file of this many bytes is too large to read into memory."""
    if size > MAX_BYTES:
        raise BadPhotoError(f"it is over the limit of {MAX_BYTES // 2**30} GB. Put a smaller copy beside it")


class ImageFile:
    """An opened photo. Its frame, date and fingerprint are read at once, and its pixels on demand."""

    def __init__(self, data: bytes, orientation: int | None = None, raw: bool = False) -> None:
        """Open a file's content, or raise BadPhotoError.

        `orientation` is a sidecar's. It overrides the photo's EXIF, but not a turn that the decoder applies itself.
        `raw` says that the file has a RAW suffix.
        """
        if not data:
            raise BadPhotoError("it is empty. Copy it again")
        photo_format = format_of_content(data, named_raw=raw)
        if photo_format is None:
            raise _unknown_format()
        with _decoding():
            self._decoder = decoder = DECODERS[photo_format](data)
            width, height = decoder.size
            if width * height > MAX_PIXELS:
                raise BadPhotoError(
                    f"it has {width} x {height} pixels, and the limit is {MAX_PIXELS // 10**6} megapixels. "
                    "Put a smaller copy beside it"
                )
            own_orientation, self.taken = decoder.orientation_and_date()
            self._is_decoded_upright = decoder.applied_orientation != 1
            if self._is_decoded_upright:
                orientation = decoder.applied_orientation
            self.frame = Frame(width, height, orientation or own_orientation)
            self.fingerprint = _fingerprint(decoder, self.frame)
        self.format = decoder.format
        # In HEIF and AVIF, the primary picture's XMP packet, or b"" if it has none. None in other formats.
        self.xmp = decoder.xmp
        self.turned_by = "file" if self._is_decoded_upright or self.frame.orientation == own_orientation else "sidecar"

    def pixels(self) -> Pixels:
        """Decode the picture upright, reduced towards WORKING_PIXELS. Raises BadPhotoError."""
        width, height, orientation = self.frame
        shrink = 1
        while width * height >= WORKING_PIXELS * (2 * shrink) ** 2:
            shrink *= 2
        with _decoding():
            pixels = self._decoder.decode(shrink)
        scale = max(width, height) / shrink / max(pixels.shape[:2])
        if scale < 0.6:  # few formats can be decoded small
            pixels = shrunk(pixels, scale)
        return pixels if self._is_decoded_upright else upright(pixels, orientation)


def _fingerprint(decoder: Decoder, frame: Frame) -> str:
    """Hash the picture data, size and orientation. This identifies a picture through any edit of other metadata."""
    digest = xxhash.xxh3_128(b"%d %d %d" % frame)
    for part in decoder.picture_data():
        digest.update(part)
    return digest.hexdigest()


def _unknown_format() -> BadPhotoError:
    *others, last = (photo_format.label for photo_format in PhotoFormat if photo_format.sniffer)
    return BadPhotoError(f"it is not a {', '.join(others)} or {last} picture. Copy it again")


@contextmanager
def _decoding() -> Iterator[None]:
    """Turn any exception into BadPhotoError, since decoders raise all kinds for a damaged file. Hide warnings."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except BadPhotoError:
        raise
    except UnidentifiedImageError:
        raise _unknown_format() from None
    except MemoryError:
        raise BadPhotoError("there is not enough memory to decode it. Put a smaller copy beside it") from None
    except Exception as error:
        raise BadPhotoError(f"it is damaged or incomplete ({str(error).strip()}). Copy it again") from error
