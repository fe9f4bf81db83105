"""The table of photo formats: each one's suffixes, how its content is recognised, and its decoder.

The resident daemon imports this module, so it names the decoders and does not import them or any image library.
"""

from collections.abc import Callable
from enum import Enum
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facetagd.media.decoder import Decoder

Sniffer = Callable[[bytes], bool]  # whether a file's content is of one format


def _starts_with(*signatures: bytes) -> Sniffer:
    return lambda data: data.startswith(signatures)


def _is_webp(data: bytes) -> bool:
    return data.startswith(b"RIFF") and data[8:12] == b"WEBP"


def _is_tiff(data: bytes) -> bool:
    """Match TIFF and BigTIFF in either byte order, and the two misordered headers that Pillow also reads."""
    return data.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", b"II\0*", b"MM*\0"))


def _is_avif(data: bytes) -> bool:
    return data[4:8] == b"ftyp" and b"avif" in data[8 : int.from_bytes(data[:4])]


def _is_heif(data: bytes) -> bool:
    return data[4:8] == b"ftyp" and not _is_avif(data)


class PhotoFormat(Enum):
    """A format that counts as a photo.

    Each line gives its name in messages, its suffixes, the test of its content, and its decoder in `media/formats/`.
    """

    JPEG = "JPEG", "jpg jpeg jpe jfif", _starts_with(b"\xff\xd8"), "jpg.JpegDecoder"
    HEIF = "HEIC", "heic heif hif", _is_heif, "heif.HeifDecoder"
    PNG = "PNG", "png", _starts_with(b"\x89PNG"), "png.PngDecoder"
    WEBP = "WebP", "webp", _is_webp, "webp.WebpDecoder"
    TIFF = "TIFF", "tif tiff", _is_tiff, "tiff.TiffDecoder"
    AVIF = "AVIF", "avif", _is_avif, "avif.AvifDecoder"
    # Known by suffix alone, because most RAW files look like TIFF, and one kind like HEIF.
    RAW = "RAW", "dng cr2 cr3 nef arw raf orf rw2", None, "raw.RawDecoder"

    def __init__(self, label: str, suffixes: str, sniffer: Sniffer | None, decoder: str) -> None:
        self.label = label
        self.suffixes = frozenset(suffixes.split())
        self.sniffer = sniffer
        self._decoder = decoder

    def matches(self, data: bytes) -> bool:
        """Whether a file's content has this format's signature."""
        return self.sniffer is not None and self.sniffer(data)

    def load_decoder(self) -> "Callable[[bytes], Decoder]":
        """Import and return the format's decoder class, which loads its image libraries."""
        module, name = self._decoder.split(".")
        decoder: Callable[[bytes], Decoder] = getattr(import_module(f"facetagd.media.formats.{module}"), name)
        return decoder


# All suffixes are in lower case, with no dot.
SUFFIXES = frozenset(suffix for photo_format in PhotoFormat for suffix in photo_format.suffixes)
# RAW files that are not read. They still own the sidecar `IMG.xmp`, so a JPEG beside one must leave it alone.
UNREAD_RAW_SUFFIXES = frozenset(("3fr", "crw", "erf", "iiq", "mrw", "nrw", "pef", "raw", "rwl", "sr2", "srw", "x3f"))


def format_of_content(data: bytes, named_raw: bool = False) -> PhotoFormat | None:
    """The format in which to decode a file, or None if it is in none that we know.

    The content decides, so that a misnamed photo is read. A file with a RAW suffix is RAW unless it is a JPEG.
    """
    if named_raw and not PhotoFormat.JPEG.matches(data):
        return PhotoFormat.RAW
    return next((photo_format for photo_format in PhotoFormat if photo_format.matches(data)), None)


def is_raw(name: str) -> bool:
    """Whether a file name has the suffix of a RAW format that we read, in any letter case."""
    return _suffix(name) in PhotoFormat.RAW.suffixes


def is_jpeg(name: str) -> bool:
    """Whether a file name has one of JPEG's suffixes, in any letter case."""
    return _suffix(name) in PhotoFormat.JPEG.suffixes


def _suffix(name: str) -> str:
    return name.rpartition(".")[2].lower()
