"""What goes into the analysis of a photo, and what comes out.

All of it can be pickled, and none of it holds a path. Importing this loads no heavy library.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from facetagd.domain.face import DecidedFace, Face
from facetagd.domain.file_tags import PhotoMetadata


class PhotoContent(NamedTuple):
    """The bytes of a photo and of its sidecars."""

    data: bytes
    sidecars: Mapping[str, bytes]  # by file name, the oldest first. The names only label the result.
    is_raw: bool


class AnalysisHints(NamedTuple):
    """What the database knows of a picture. The defaults are those of a picture that it has never seen."""

    is_analysed: bool = False  # with the model pack in use, so its faces need not be found again
    lacks_thumbnail: bool = False  # it is analysed, but a thumbnail must still be made
    decided_faces: tuple[DecidedFace, ...] = ()  # named under another pack, and kept even if this one misses them


class AnalysisResult(NamedTuple):
    """All that is stored of a photo."""

    metadata: PhotoMetadata
    faces: list[Face] | None  # None if the picture was analysed before
    thumbnail: bytes | None


AnalysisOutcome = AnalysisResult | BaseException  # the error is why the photo could not be analysed
HintLookup = Callable[[list[str]], list[AnalysisHints]]  # from fingerprints to the hints for each, in order
