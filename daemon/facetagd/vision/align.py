"""Five-point alignment: cutting a face out in the pose that embedders were trained on.

Points are complex numbers, for which the least-squares rotation and scale are one division.
"""

import numpy as np
from numpy.typing import NDArray

from facetagd.media.pixels import Pixels, warped
from facetagd.vision.detection import Floats

Points = NDArray[np.complex128]

SIDE = 112
AS_COMPLEX = np.array([1, 1j])
# Where ArcFace and its descendants expect the eyes, the nose and the corners of the mouth.
TEMPLATE: Points = (
    np.array([[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]])
    @ AS_COMPLEX
)


def aligned(pixels: Pixels, landmarks: Floats, zoom: float = 1.0) -> Pixels:
    """Cut out a face as a square of SIDE pixels, with its landmarks on the template.

    A `zoom` under 1 takes in more of the head.
    """
    middle = SIDE / 2 * (1 + 1j)
    factor, shift = _fit(landmarks @ AS_COMPLEX, (TEMPLATE - middle) * zoom + middle)
    matrix = np.array([[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]])
    return warped(pixels, matrix, SIDE)


def fitted(landmarks: Floats) -> Points:
    """Where the landmarks lie in the aligned face."""
    points = landmarks @ AS_COMPLEX
    factor, shift = _fit(points, TEMPLATE)
    return np.asarray(factor * points + shift)


def _fit(points: Points, targets: Points) -> tuple[complex, complex]:
    """The least-squares similarity transform from points to targets, as `factor * point + shift`."""
    centre, target = points.sum() / len(points), targets.sum() / len(targets)
    offsets = points - centre
    factor = complex(np.vdot(offsets, targets - target) / max(np.vdot(offsets, offsets).real, 1e-6))
    return factor, complex(target - factor * centre)
