"""One run of YuNet, which sees faces of about 10 to 300 pixels."""

import numpy as np
import onnxruntime

from facetagd.media.pixels import Pixels
from facetagd.vision.detection import STRIDES, Detection, as_planes

HEADS = ("cls", "obj", "bbox", "kps")  # of 1, 1, 4 and 10 channels, which graph_rewrites.py joins for each stride
OUTPUTS = [f"heads_{stride}" for stride in STRIDES]


def detect(session: onnxruntime.InferenceSession, view: Pixels, least: float) -> list[Detection]:
    """Decode every box that scores at least `least` in a BGR view, overlapping ones too."""
    found: list[Detection] = []
    for stride, (heads,) in zip(STRIDES, session.run(OUTPUTS, {"input": as_planes(view)}), strict=True):
        denominators = 1 + np.exp(-heads[:2].clip(-30))
        scores = 1 / np.sqrt(denominators[0] * denominators[1])  # the geometric mean of two sigmoids
        down, across = np.nonzero(scores >= least)
        if not len(down):
            continue
        cells, values = np.array([across, down], np.float32).T, heads[2:, down, across].T
        sizes = np.exp(values[:, 2:4]) * stride
        corners = (cells + values[:, :2]) * stride - sizes / 2
        landmarks = (cells[:, None] + values[:, 4:].reshape(-1, 5, 2)) * stride
        found += map(Detection, np.concatenate([corners, sizes], axis=1), landmarks, scores[down, across].tolist())
    return found
