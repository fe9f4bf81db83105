"""Finding faces of every size at little cost: a quick look at the whole picture, then closer ones where it hints."""

from collections.abc import Sequence

import numpy as np
import onnxruntime

from facetagd.faces import yunet
from facetagd.faces.yunet import Detection
from facetagd.geometry import SAME_FACE, Box
from facetagd.photos.pixels import Pixels, shrunk, warped

MAX_FACES = 500
# Pixels in a view of the whole picture
QUICK, CROWD = 640 * 480, 1024 * 768
# Scores in the quick look
HINT, LIKELY, PLAIN = 0.15, 0.5, 0.88
# Sizes of faces in a view, in pixels
TINY, FAIR, IDEAL = 20, 36, 56
CLOSER_VIEW = 128
# Past so many hints, or tiny likely faces, one finer look at everything is cheaper and finds more.
MANY_HINTS, MANY_TINY = 24, 3
# A face that fills the picture is seen only in a small view, with room around it.
CLOSE_UP_VIEW, CLOSE_UP_BORDER = 160, 16


class Detector:
    def __init__(self, session: onnxruntime.InferenceSession, min_score: float) -> None:
        self._session = session
        self._min_score = min_score

    def detect(self, pixels: Pixels, named: Sequence[Box] = ()) -> list[Detection]:
        """In pixels of the picture, the surest first. Where a person has `named` a box, less certainty will do."""
        view, scale = _view(pixels, QUICK)
        found = self._look(view, 1, self._min_score) if scale == 1 else self._search(pixels, view, scale)
        found += self._close_ups(view, scale)
        for box in (np.array(box, np.float32) * np.tile(pixels.shape[1::-1], 2) for box in named[:MAX_FACES]):
            if box[2:].min() > 1 and not any(Box(*face.box).overlap(Box(*box)) >= SAME_FACE for face in found):
                faint = self._closer(pixels, Detection(box, box, 0), LIKELY)
                found += [face for face in faint if Box(*face.box).overlap(Box(*box)) >= SAME_FACE]
        return _distinct(found)[:MAX_FACES]

    def _search(self, pixels: Pixels, view: Pixels, scale: float) -> list[Detection]:
        hints = _distinct(self._look(view, scale, HINT))
        tiny = sum(hint.score >= LIKELY and hint.size < TINY * scale for hint in hints)
        found = [hint for hint in hints if hint.score >= self._min_score and hint.size >= TINY * scale]
        if len(hints) > MANY_HINTS or tiny > MANY_TINY:
            return found + self._look(*_view(pixels, CROWD), self._min_score)
        doubtful = [hint for hint in hints if hint.score < PLAIN or hint.size < FAIR * scale]
        return found + [face for hint in doubtful for face in self._closer(pixels, hint, self._min_score)]

    def _closer(self, pixels: Pixels, hint: Detection, least: float) -> list[Detection]:
        zoom = min(IDEAL / hint.size, 1)
        x, y = origin = CLOSER_VIEW / 2 - zoom * hint.centre
        view = warped(pixels, np.array([[zoom, 0, x], [0, zoom, y]]), CLOSER_VIEW)
        found = yunet.look(self._session, view, least)
        central = [face for face in found if np.abs(face.centre / CLOSER_VIEW - 0.5).max() < 0.25]
        return [face.mapped(origin, 1 / zoom) for face in central]

    def _close_ups(self, view: Pixels, scale: float) -> list[Detection]:
        small = shrunk(view, min(1, CLOSE_UP_VIEW / max(view.shape)))
        scale *= max(view.shape[:2]) / max(small.shape[:2])
        framed = np.pad(small, [(CLOSE_UP_BORDER,) * 2] * 2 + [(0, 0)])
        found = yunet.look(self._session, framed, self._min_score)
        return [face.mapped(CLOSE_UP_BORDER, scale) for face in found if face.size >= FAIR]

    def _look(self, view: Pixels, scale: float, least: float) -> list[Detection]:
        return [face.mapped(0, scale) for face in yunet.look(self._session, view, least)]


def _view(pixels: Pixels, most: int) -> tuple[Pixels, float]:
    """With about so many pixels at most, and how much smaller than the picture it is."""
    height, width = pixels.shape[:2]
    scale = min(1, (most / (width * height)) ** 0.5)
    view = shrunk(pixels, next((exact for exact in (1, 0.5) if abs(exact / scale - 1) < 0.1), scale))
    return view, max(height, width) / max(view.shape[:2])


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
