"""What a detector network gives, whatever its family."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from facetagd.media.pixels import Pixels

Floats = NDArray[np.float32]
STRIDES = (8, 16, 32)
SURE = 0.7  # the score of a face. Every network's scores are brought to this scale.
AGREEING, APART, INSIDE = 0.5, 0.3, 0.7  # overlaps
HALF_HEARTED = 0.15  # a box that scores this much less has about a third of the say


class Detection(NamedTuple):
    box: Floats  # x, y, w, h
    landmarks: Floats  # 5 x 2: the eyes, the nose and the corners of the mouth
    score: float

    @property
    def size(self) -> float:
        return float(np.sqrt(self.box[2] * self.box[3]))

    @property
    def centre(self) -> Floats:
        return self.box[:2] + self.box[2:] / np.float32(2)

    def mapped(self, origin: Floats | float, scale: float) -> "Detection":
        """From a view back to its picture, whose corner lies at `origin` in the view."""
        box = np.concatenate([self.box[:2] - origin, self.box[2:]])
        return Detection(box * scale, (self.landmarks - origin) * scale, self.score)


# Every box in a view that scores at least so much, overlapping ones too
Look = Callable[[Pixels, float], list[Detection]]


def as_planes(view: Pixels) -> Floats:
    """1 x BGR x height x width, with black added to the right and below up to a whole number of cells."""
    height, width = view.shape[:2]
    planes = np.zeros((1, 3, *(-(-side // STRIDES[-1]) * STRIDES[-1] for side in (height, width))), np.float32)
    for channel, plane in enumerate(cv2.split(np.ascontiguousarray(view))):
        planes[0, channel, :height, :width] = plane
    return planes


def agreed(found: list[Detection]) -> list[tuple[Detection, int]]:
    """Boxes that overlap, or lie one inside another, are one face: the mean of those that agree, and their number."""
    if not found:
        return []
    boxes, landmarks, scores = (np.array(part) for part in zip(*found, strict=True))
    starts, ends, areas = boxes[:, :2], boxes[:, :2] + boxes[:, 2:], boxes[:, 2] * boxes[:, 3]
    free = np.ones(len(found), bool)
    kept = []
    for best in np.argsort(-scores, kind="stable").tolist():
        if free[best]:
            shared = np.maximum(np.minimum(ends, ends[best]) - np.maximum(starts, starts[best]), 0).prod(axis=1)
            overlap = shared / (areas + areas[best] - shared)
            agree = np.flatnonzero(free & (overlap >= AGREEING))
            free &= (overlap < APART) & (shared < INSIDE * np.minimum(areas, areas[best]))
            say = np.exp(scores[agree] / HALF_HEARTED, dtype=np.float32)
            say /= say.sum()
            points = (say @ landmarks[agree].reshape(len(agree), -1)).reshape(-1, 2)
            kept.append((Detection(say @ boxes[agree], points, scores.item(best)), len(agree)))
    return kept
