"""Which face in each of a person's reference photos is theirs."""

import numpy as np

from facetagd.domain.pack import Thresholds
from facetagd.recognition.index import Vectors


def own_faces(photos: list[Vectors], thresholds: Thresholds) -> list[int | None]:
    """Given the face vectors of each of a person's photos, the position of their face in each, or None if unclear."""
    solo_photos = [faces for faces in photos if len(faces) == 1]
    return [
        _own_face(faces, solo_photos, [p for p in photos if p is not faces and len(p)], thresholds) for faces in photos
    ]


def _own_face(faces: Vectors, solo_photos: list[Vectors], others: list[Vectors], thresholds: Thresholds) -> int | None:
    if len(faces) == 1:
        return 0
    if not len(faces) or not others:
        return None
    # A photo of the person alone settles it. Without one, theirs is the only face that recurs in most photos.
    likeness = np.array([(faces @ other.T).max(axis=1) for other in solo_photos or others])
    support = likeness.max(axis=0) if solo_photos else np.median(likeness, axis=0)
    second, best = np.sort(support)[-2:]
    clear = best >= thresholds.alike and best - second >= thresholds.margin
    return int(support.argmax()) if clear and (solo_photos or second < thresholds.look) else None
