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
AGREEING = 0.5  # the intersection over union from which a box is averaged into the best one
APART = 0.3  # the intersection over union under which a box is another face
INSIDE = 0.7  # unless this share of the smaller box lies inside the other
VOTE_TEMPERATURE = 0.15  # a box that scores this much less has about a third of the weight in the mean


class Detection(NamedTuple):
    """One box that a detector network found, in pixels."""

    box: Floats  # x, y, w, h
    landmarks: Floats  # 5 x 2: the eyes, the nose and the corners of the mouth
    score: float

    @property
    def size(self) -> float:
        """The side of a square with the box's area."""
        return float(np.sqrt(self.box[2] * self.box[3]))

    @property
    def centre(self) -> Floats:
        return self.box[:2] + self.box[2:] / np.float32(2)

    def mapped(self, origin: Floats | float, scale: float) -> "Detection":
        """Convert from a view's pixels to its picture's. The picture's corner lies at `origin` in the view."""
        box = np.concatenate([self.box[:2] - origin, self.box[2:]])
        return Detection(box * scale, (self.landmarks - origin) * scale, self.score)


# One run of a network: every box in a view that reaches the given score, overlapping ones too
RunNetwork = Callable[[Pixels, float], list[Detection]]


def as_planes(view: Pixels) -> Floats:
    """Turn a view into a network's input, of 1 x BGR x height x width.

    Black is added to the right and below, up to a whole number of cells.
    """
    height, width = view.shape[:2]
    planes = np.zeros((1, 3, *(-(-side // STRIDES[-1]) * STRIDES[-1] for side in (height, width))), np.float32)
    for channel, plane in enumerate(cv2.split(np.ascontiguousarray(view))):
        planes[0, channel, :height, :width] = plane
    return planes


def merge_overlapping(found: list[Detection]) -> list[tuple[Detection, int]]:
    """Non-maximum suppression with box voting: boxes that overlap, or lie one inside another, become one face.

    Returns each face as the weighted mean of the boxes that agree on it, with their number.
    """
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
            weights = np.exp(scores[agree] / VOTE_TEMPERATURE, dtype=np.float32)
            weights /= weights.sum()
            points = (weights @ landmarks[agree].reshape(len(agree), -1)).reshape(-1, 2)
            kept.append((Detection(weights @ boxes[agree], points, scores.item(best)), len(agree)))
    return kept
