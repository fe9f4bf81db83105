"""One run of an SCRFD network with landmarks, as InsightFace exports them."""

import numpy as np
import onnxruntime

from facetagd.media.pixels import Pixels
from facetagd.vision.detection import STRIDES, Detection, as_planes

ANCHORS = 2  # in each cell


def detect(session: onnxruntime.InferenceSession, view: Pixels, least: float) -> list[Detection]:
    """Decode every box that scores at least `least` in a BGR view, overlapping ones too."""
    planes = (as_planes(view)[:, ::-1] - np.float32(127.5)) / np.float32(128)
    # Scores, boxes and landmarks, each for every stride. Their names differ from export to export.
    outputs = session.run(None, {session.get_inputs()[0].name: planes})
    found: list[Detection] = []
    for level, stride in enumerate(STRIDES):
        scores, sides, points = (output.reshape(-1, output.shape[-1]) for output in outputs[level :: len(STRIDES)])
        hits = np.flatnonzero((scores[:, 0] >= least) & ((sides[:, :2] + sides[:, 2:]).min(axis=1) > 0))
        cells = np.stack(np.divmod(hits // ANCHORS, planes.shape[3] // stride)[::-1], axis=1).astype(np.float32)
        boxes = np.hstack([cells - sides[hits, :2], sides[hits, :2] + sides[hits, 2:]]) * stride
        landmarks = (cells[:, None] + points[hits].reshape(-1, 5, 2)) * stride
        found += map(Detection, boxes, landmarks, scores[hits, 0].tolist())
    return found
