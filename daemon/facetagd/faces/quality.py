"""How far a face's vector can be trusted, from 0 to 1."""

import numpy as np

from facetagd.faces.yunet import Detection


def quality(face: Detection, width: int, height: int) -> float:
    """The weakest of: the detector's certainty, the face's size in pixels, and how much of it is in the picture."""
    certainty = np.interp(face.score, (0.6, 0.95), (0, 1))
    size = np.interp(face.size, (12, 32, 80), (0, 0.5, 1))
    inside = ((face.landmarks >= 0) & (face.landmarks <= (width, height))).all(axis=1).mean()
    return float(min(certainty, size, inside**4))
