"""Reading photos from this machine's disks, and passing their content through the steps of analysis.py."""

from collections import deque
from contextlib import suppress

from facetagd.errors import BadPhotoError, FacetagdError, TagError
from facetagd.fs import files
from facetagd.media.image_file import check_size
from facetagd.media.registry import is_raw
from facetagd.pipeline.analysis import IdentifiedPhoto, find_faces, identify
from facetagd.pipeline.analysis_types import AnalysisHints, AnalysisOutcome, AnalysisResult, HintLookup, PhotoContent
from facetagd.store.photos import Photo
from facetagd.vision.analyser import Analyser
from facetagd.xmp.photo_metadata import read_description
from facetagd.xmp.plan import read_sidecar

RECENT = 24  # pictures whose faces are remembered: the batch in hand and the one before, which may not be stored yet


class Examiner:
    """Analyses batches of local photos with one set of models."""

    def __init__(self, analyser: Analyser, look_up: HintLookup) -> None:
        self._analyser, self._look_up = analyser, look_up
        self._recent: dict[str, AnalysisResult] = {}  # by fingerprint, the oldest first

    def examine(self, photos: list[Photo]) -> list[AnalysisOutcome]:
        """The result or the error of each photo, in order. The hints are looked up once for the whole batch."""
        waiting = deque(_read_and_identify(photo) for photo in photos)
        fingerprints = [photo.metadata.fingerprint for photo in waiting if isinstance(photo, IdentifiedPhoto)]
        hints = dict(zip(fingerprints, self._look_up(fingerprints), strict=True))
        outcomes: list[AnalysisOutcome] = []
        while waiting:
            photo = waiting.popleft()  # so that the decoder's buffers are freed photo by photo
            if not isinstance(photo, IdentifiedPhoto):
                outcomes.append(photo)
                continue
            try:
                outcomes.append(self._find_faces_once(photo, hints[photo.metadata.fingerprint]))
            except Exception as error:
                outcomes.append(_picklable(error))
        return outcomes

    def _find_faces_once(self, photo: IdentifiedPhoto, hints: AnalysisHints) -> AnalysisResult:
        """Reuse a recent result for a copy that comes before its original is stored, which the hints cannot show."""
        if hints.is_analysed:
            return find_faces(photo, hints, self._analyser)
        fingerprint = photo.metadata.fingerprint
        if fingerprint not in self._recent:
            self._recent[fingerprint] = find_faces(photo, hints, self._analyser)
            if len(self._recent) > RECENT:
                del self._recent[next(iter(self._recent))]
        return self._recent[fingerprint]._replace(metadata=photo.metadata)


def read_content(photo: Photo) -> PhotoContent:
    """Read a photo and its sidecars. Raises ChangedError if one has changed since it was listed.

    A sidecar that cannot be read is left out. It is reported if a name is to be written to it.
    """
    check_size(photo.stamp.size)
    data = files.read_settled(photo.path, photo.stamp)
    sidecars = {}
    for name, stamp in sorted(photo.sidecars, key=lambda sidecar: sidecar[1].mtime_ns):
        with suppress(TagError, OSError):
            sidecars[name] = read_sidecar(photo.path.with_name(name), stamp)
    return PhotoContent(data, sidecars, is_raw(photo.path.name))


def describe(photo: Photo) -> bytes | None:
    """Read the description (see xmp/description.py) from the file of a photo that has been analysed before."""
    return read_description(files.read_settled(photo.path, photo.stamp), is_raw(photo.path.name))


def _read_and_identify(photo: Photo) -> IdentifiedPhoto | Exception:
    try:
        return identify(read_content(photo))
    except Exception as error:
        return _picklable(error)


def _picklable(error: Exception) -> Exception:
    """The error in a form that can be sent to the engine. Not every library's exceptions can."""
    if isinstance(error, FacetagdError | OSError):
        return error.with_traceback(None)
    return BadPhotoError(f"analysing it failed ({error!r}). Please report this")
