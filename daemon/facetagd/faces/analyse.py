"""From a picture's pixels to its faces."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from facetagd.faces.align import aligned
from facetagd.faces.detect import Detector
from facetagd.faces.embed import Embedder
from facetagd.faces.face import Face
from facetagd.faces.pack import Pack
from facetagd.faces.quality import quality
from facetagd.faces.session import open_session
from facetagd.faces.yunet import Detection
from facetagd.geometry import Box
from facetagd.photos.pixels import Pixels

CROP_ZOOM = 0.62
CROP_QUALITY = 80


class Analyser:
    def __init__(self, pack: Pack, folder: Path, cache: Path) -> None:
        self._detector = Detector(open_session(pack.detector, folder, cache), pack.detector.min_score)
        self._embedder = Embedder(open_session(pack.embedder, folder, cache), pack.embedder)

    def faces(self, pixels: Pixels, named: Sequence[Box] = ()) -> list[Face]:
        return [face for found in self._detector.detect(pixels, named) if (face := self._describe(pixels, found))]

    def _describe(self, pixels: Pixels, found: Detection) -> Face | None:
        height, width = pixels.shape[:2]
        corners = np.clip(np.array([found.box[:2], found.box[:2] + found.box[2:]], float) / (width, height), 0, 1)
        box = Box(*np.concatenate([corners[0], corners[1] - corners[0]]).round(6).tolist())
        if not box.w * box.h:
            return None
        crop = aligned(pixels, found.landmarks, CROP_ZOOM)
        return Face(
            box,
            (found.landmarks / (width, height)).astype("<f4").tobytes(),
            round(found.score, 3),
            round(quality(found, width, height), 3),
            self._embedder.embed(aligned(pixels, found.landmarks)).astype("<f4").tobytes(),
            cv2.imencode(".jpg", crop, [cv2.IMWRITE_JPEG_QUALITY, CROP_QUALITY])[1].tobytes(),
        )
