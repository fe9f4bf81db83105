"""Five-point alignment: cutting a face out in the pose that embedders were trained on."""

import numpy as np

from facetagd.faces.yunet import Floats
from facetagd.photos.pixels import Pixels, warped

SIDE = 112
# Where ArcFace and its descendants expect the eyes, the nose and the corners of the mouth.
TEMPLATE = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)


def aligned(pixels: Pixels, landmarks: Floats, zoom: float = 1.0) -> Pixels:
    """A `zoom` under 1 takes in more of the head."""
    # As complex numbers, the least-squares rotation and scale are one division.
    points = landmarks @ np.array([1, 1j])
    targets = ((TEMPLATE - SIDE / 2) * zoom + SIDE / 2) @ np.array([1, 1j])
    spread = points - points.mean()
    factor = np.vdot(spread, targets - targets.mean()) / max(np.vdot(spread, spread).real, 1e-6)
    shift = targets.mean() - factor * points.mean()
    matrix = np.array([[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]])
    return warped(pixels, matrix, SIDE)
