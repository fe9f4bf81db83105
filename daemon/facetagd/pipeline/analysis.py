"""The analysis of a photo, as two pure steps that open no file and no database, and so can run on any machine.

`identify` is cheap, and gives the picture's fingerprint. The caller looks up the hints for that fingerprint, and
passes them to `find_faces`. That is how a photo that was only moved, copied or retagged is never decoded again.
"""

from typing import NamedTuple

from facetagd.domain.file_tags import PhotoMetadata
from facetagd.media.image_file import ImageFile
from facetagd.media.pixels import thumbnail
from facetagd.pipeline.analysis_types import AnalysisHints, AnalysisResult, PhotoContent
from facetagd.vision.analyser import Analyser
from facetagd.xmp.photo_metadata import open_photo


class IdentifiedPhoto(NamedTuple):
    """A photo between the two steps. It holds an open decoder, so it stays in the process that made it."""

    image: ImageFile
    metadata: PhotoMetadata


def identify(content: PhotoContent) -> IdentifiedPhoto:
    """Read a photo's fingerprint and metadata, without decoding its pixels. Raises BadPhotoError."""
    return IdentifiedPhoto(*open_photo(content.data, content.sidecars, content.is_raw))


def find_faces(photo: IdentifiedPhoto, hints: AnalysisHints, analyser: Analyser) -> AnalysisResult:
    """Find the faces and make the thumbnail, unless the hints say that they are stored. Raises BadPhotoError."""
    image, metadata = photo
    if hints.is_analysed:
        return AnalysisResult(metadata, None, thumbnail(image.pixels()) if hints.lacks_thumbnail else None)
    pixels = image.pixels()
    faces = analyser.faces(pixels, metadata.named_boxes, hints.decided_faces)
    return AnalysisResult(metadata, faces, thumbnail(pixels))
