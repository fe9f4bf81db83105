"""A photo's bytes as a picture: its frame, date and fingerprint at once, and its pixels on demand."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from PIL import ExifTags, Image, UnidentifiedImageError

from facetagd.domain.geometry import TURNS, Frame
from facetagd.errors import BadPhotoError
from facetagd.media.containers import jpeg
from facetagd.media.fingerprint import fingerprint
from facetagd.media.formats.heif import Heif, is_heif
from facetagd.media.formats.raster import Raster
from facetagd.media.formats.raw import Raw
from facetagd.media.pixels import Pixels, shrunk, upright

MAX_BYTES = 2**30
MAX_PIXELS = 260_000_000
WORKING_PIXELS = 1_750_000  # a picture is halved for as long as this many remain, as of a phone's 4000 x 1800


def check_size(size: int) -> None:
    """Before a file is read."""
    if size > MAX_BYTES:
        raise BadPhotoError(f"it is over the limit of {MAX_BYTES // 2**30} GB. Put a smaller copy beside it")


class ImageFile:
    def __init__(self, data: bytes, orientation: int | None = None, raw: bool = False) -> None:
        """`orientation` is a sidecar's, and overrides the photo's EXIF."""
        if not data:
            raise BadPhotoError("it is empty. Copy it again")
        self.taken: float | None
        with _decoding():
            self._source = source = _open(data, raw)
            width, height = source.size
            if width * height > MAX_PIXELS:
                raise BadPhotoError(
                    f"it has {width} x {height} pixels, and the limit is {MAX_PIXELS // 10**6} megapixels. "
                    "Put a smaller copy beside it"
                )
            own, self.taken = (source.orientation, source.taken) if isinstance(source, Raw) else _read_exif(source.exif)
            if isinstance(source, Heif) and source.has_orientation_box:  # even `irot` 0 beats the EXIF
                own = source.turned
            self.frame = Frame(width, height, source.turned if source.turned != 1 else orientation or own)
            self.fingerprint = fingerprint(source.picture_data(), self.frame)
        self.format = source.format
        # In HEIF and AVIF, the primary picture's XMP packet, or b"" if it has none. None in other formats.
        self.xmp: bytes | None = source.xmp
        self.turned_by = "file" if source.turned != 1 or self.frame.orientation == own else "sidecar"

    def pixels(self) -> Pixels:
        """Upright, and at the working size."""
        width, height, orientation = self.frame
        shrink = 1
        while width * height >= WORKING_PIXELS * (2 * shrink) ** 2:
            shrink *= 2
        with _decoding():
            pixels = self._source.decode(shrink)
        scale = max(width, height) / shrink / max(pixels.shape[:2])
        if scale < 0.6:  # few formats can be decoded small
            pixels = shrunk(pixels, scale)
        return pixels if self._source.turned != 1 else upright(pixels, orientation)


def _open(data: bytes, raw: bool) -> Raw | Heif | Raster:
    """By content, except that most RAW files look like TIFF, and one kind like HEIF."""
    if raw and not data.startswith(jpeg.START):
        return Raw(data)
    return Heif(data) if is_heif(data) else Raster(data)


@contextmanager
def _decoding() -> Iterator[None]:
    """Decoders meet a damaged file with every kind of exception."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except BadPhotoError:
        raise
    except UnidentifiedImageError:
        raise BadPhotoError("it is not a JPEG, HEIC, PNG, WebP, TIFF or AVIF picture. Copy it again") from None
    except MemoryError:
        raise BadPhotoError("there is not enough memory to decode it. Put a smaller copy beside it") from None
    except Exception as error:
        raise BadPhotoError(f"it is damaged or incomplete ({str(error).strip()}). Copy it again") from error


def _read_exif(block: bytes) -> tuple[int, float | None]:
    """The orientation, and the time of capture by the camera's clock. Damaged EXIF spoils no picture."""
    orientation, taken = 1, None
    with suppress(Exception):
        exif = Image.Exif()
        exif.load(block)
        if exif.get(ExifTags.Base.Orientation) in TURNS:
            orientation = int(exif[ExifTags.Base.Orientation])
        digits = "".join(re.findall(r"\d", exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal]))
        taken = datetime.strptime(digits[:14], "%Y%m%d%H%M%S").replace(tzinfo=UTC).timestamp()
    return orientation, taken
