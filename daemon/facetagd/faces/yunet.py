"""One run of YuNet."""

from typing import NamedTuple

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from facetagd.photos.pixels import Pixels

Floats = NDArray[np.float32]

STRIDES = (8, 16, 32)
OUTPUTS = [f"{kind}_{stride}" for stride in STRIDES for kind in ("cls", "obj", "bbox", "kps")]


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


def look(session: onnxruntime.InferenceSession, view: Pixels, least: float) -> list[Detection]:
    """Every box that scores at least this, overlapping ones too. It sees faces of about 10 to 300 pixels."""
    height, width = view.shape[:2]
    padded = [-(-side // STRIDES[-1]) * STRIDES[-1] for side in (height, width)]
    blob = np.zeros((1, 3, *padded), np.float32)
    for channel, plane in enumerate(cv2.split(view)):
        blob[0, channel, :height, :width] = plane
    outputs = iter(session.run(OUTPUTS, {"input": blob}))
    found: list[Detection] = []
    for stride in STRIDES:
        is_face, is_object, boxes, points = (next(outputs)[0] for _ in range(4))
        scores = np.sqrt(is_face[:, 0] * is_object[:, 0])
        if not len(hits := np.flatnonzero(scores >= least)):
            continue
        cells = np.stack(np.divmod(hits, padded[1] // stride)[::-1], axis=1).astype(np.float32)
        sizes = np.exp(boxes[hits, 2:]) * stride
        corners = (cells + boxes[hits, :2]) * stride - sizes / 2
        landmarks = (cells[:, None] + points[hits].reshape(-1, 5, 2)) * stride
        found += map(Detection, np.hstack([corners, sizes]), landmarks, scores[hits].tolist())
    return found
