"""Turning and shrinking arrays of pixels."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facetagd.domain.geometry import TURNS

Pixels = NDArray[np.uint8]  # height x width x BGR


def upright(pixels: Pixels, orientation: int) -> Pixels:
    """Turn and mirror stored pixels as this EXIF orientation says."""
    turn = TURNS[orientation]
    turned = cv2.transpose(pixels) if turn.swap else pixels
    if turn.mirror_x or turn.mirror_y:
        turned = cv2.flip(turned, -1 if turn.mirror_x and turn.mirror_y else int(turn.mirror_x))
    return np.asarray(turned, np.uint8)


def shrunk(pixels: Pixels, scale: float) -> Pixels:
    """Resize a picture by `scale`.

    It is halved for as long as possible first, since that is much quicker than averaging by any other factor.
    """
    height, width = pixels.shape[:2]
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    small: cv2.typing.MatLike = pixels
    while small.shape[1] >= 2 * size[0] and small.shape[0] >= 2 * size[1]:
        small = cv2.resize(small, (small.shape[1] // 2, small.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    if small.shape[1::-1] != size:
        small = cv2.resize(small, size, interpolation=cv2.INTER_LINEAR)
    return np.asarray(small, np.uint8)


def thumbnail(pixels: Pixels) -> bytes:
    """Reduce a picture to 16 x 16 grey values, which an edit of colour, size or format leaves much as they were."""
    step = max(min(pixels.shape[:2]) // 128, 1)
    small = cv2.resize(pixels[::step, ::step], (16, 16), interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(small, cv2.COLOR_BGR2GRAY).tobytes()


def warped(pixels: Pixels, matrix: NDArray[np.float64], side: int) -> Pixels:
    """Cut out a square of `side` pixels by a 2 x 3 similarity transform. What lies beyond the picture is black."""
    # Warping skips pixels where it shrinks, so the square is cut larger and then averaged down.
    oversize = 2 ** int(np.clip(-np.log2(max(np.hypot(*matrix[0, :2]), 1e-6)), 0, 3))
    square = cv2.warpAffine(pixels, matrix * oversize, (side * oversize, side * oversize))
    return shrunk(np.asarray(square, np.uint8), 1 / oversize)
