"""Finding faces with YuNet."""

from typing import NamedTuple

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from facetagd.photos.pixels import Pixels, shrunk

Floats = NDArray[np.float32]

STRIDES = (8, 16, 32)
OUTPUTS = [f"{kind}_{stride}" for stride in STRIDES for kind in ("cls", "obj", "bbox", "kps")]
# YuNet sees faces of about 10 to 300 pixels. So one look is for groups, and a much smaller one for close-ups.
GROUP_PIXELS = 1024 * 768
CLOSE_UP_SIDE = 192
CLOSE_UP_BORDER = 16  # a face that fills the picture needs room around it
CLOSE_UP_FACE = 32  # smaller faces are left to the first look
MAX_FACES = 500


class Detection(NamedTuple):
    """In pixels of the picture that was given."""

    box: Floats  # x, y, w, h
    landmarks: Floats  # 5 x 2: the eyes, the nose and the corners of the mouth
    score: float


class Detector:
    def __init__(self, session: onnxruntime.InferenceSession, min_score: float) -> None:
        self._session = session
        self._min_score = min_score

    def detect(self, pixels: Pixels) -> list[Detection]:
        """The surest first."""
        height, width = pixels.shape[:2]
        scale = min(1.0, (GROUP_PIXELS / (width * height)) ** 0.5)
        view = shrunk(pixels, next((quick for quick in (1, 0.5) if abs(quick / scale - 1) < 0.1), scale))
        found = self._look(view, width / view.shape[1], border=0)
        view = shrunk(view, min(1.0, CLOSE_UP_SIDE / max(view.shape)))
        scale = width / view.shape[1]
        found += [face for face in self._look(view, scale, CLOSE_UP_BORDER) if face.box[3] >= CLOSE_UP_FACE * scale]
        return _distinct(found)[:MAX_FACES]

    def _look(self, view: Pixels, scale: float, border: int) -> list[Detection]:
        height, width = view.shape[:2]
        padded = [-(-(side + 2 * border) // STRIDES[-1]) * STRIDES[-1] for side in (height, width)]
        blob = np.zeros((1, 3, *padded), np.float32)
        for channel, plane in enumerate(cv2.split(view)):
            blob[0, channel, border : border + height, border : border + width] = plane
        outputs = iter(self._session.run(OUTPUTS, {"input": blob}))
        found: list[Detection] = []
        for stride in STRIDES:
            is_face, is_object, boxes, points = (next(outputs)[0] for _ in range(4))
            scores = np.sqrt(is_face[:, 0] * is_object[:, 0])
            hits = np.flatnonzero(scores >= self._min_score)
            cells = np.stack(np.divmod(hits, padded[1] // stride)[::-1], axis=1).astype(np.float32)
            sizes = np.exp(boxes[hits, 2:]) * stride
            corners = (cells + boxes[hits, :2]) * stride - sizes / 2 - border
            landmarks = (cells[:, None] + points[hits].reshape(-1, 5, 2)) * stride - border
            found += map(Detection, np.hstack([corners, sizes]) * scale, landmarks * scale, scores[hits].tolist())
        return found


def _distinct(found: list[Detection]) -> list[Detection]:
    """Of boxes that overlap, or lie one inside the other, keep the surest."""
    found = sorted(found, key=lambda face: -face.score)
    boxes = np.array([face.box for face in found]).reshape(-1, 4)
    starts, ends, areas = boxes[:, :2], boxes[:, :2] + boxes[:, 2:], boxes[:, 2] * boxes[:, 3]
    free = np.ones(len(found), bool)
    kept = []
    for i, face in enumerate(found):
        if free[i]:
            shared = np.clip(np.minimum(ends, ends[i]) - np.maximum(starts, starts[i]), 0, None).prod(axis=1)
            free &= (shared < 0.3 * (areas + areas[i] - shared)) & (shared < 0.7 * np.minimum(areas, areas[i]))
            kept.append(face)
    return kept
