"""Finding faces of every size at little cost: a quick look at the whole picture, then closer ones where it hints."""

from collections.abc import Sequence

import cv2
import numpy as np

from facetagd.domain.geometry import SAME_FACE, Box
from facetagd.media.pixels import Pixels, shrunk, warped
from facetagd.vision.detection import SURE, Detection, Look, agreed

MAX_FACES = 500
# Pixels in a view of the whole picture
QUICK, CROWD = 640 * 480, 1024 * 768
# Scores
FAINT, HINT, LIKELY, PLAIN = 0.05, 0.12, 0.5, 0.86
# Sizes of faces in a view, in pixels
TINY, FAIR, IDEAL = 20, 36, 44
CLOSER_VIEW, MOST_ZOOM = 96, 1.5
# Past so many doubtful hints, one finer look at everything is cheaper. In a small picture, it also finds more.
MANY_HINTS, SOME_HINTS = 40, 6
SMALL_PICTURE = 2.5  # times the quick view
# A face that fills the picture is seen only in a small view, with room around it.
CLOSE_UP_VIEW, CLOSE_UP_BORDER = 96, 16
SMALL_VIEW = 128  # a quick view of no more than this does that job too
SMALLEST = 18  # pixels of the picture. Nobody can be recognised by fewer, and most such boxes are false.
# What moves the score of a doubtful face: the boxes that agree, its score in a mirror, and filling the picture
BY_VOTE, USUAL_VOTES, MOST_VOTES = 0.01, 6, 8
BY_MIRROR, USUAL_MIRROR = 0.2, 0.48
BY_FILLING, FILLING = 0.15, 0.5


class Detector:
    def __init__(self, look: Look) -> None:
        self._network = look

    def detect(self, pixels: Pixels, named: Sequence[Box] = ()) -> list[Detection]:
        """In pixels of the picture, the surest first. Where a person has `named` a box, less certainty will do."""
        found = [face for face, votes in agreed(self._search(pixels)) if self._holds_up(pixels, face, votes)]
        for box in (np.array(box, np.float32) * np.tile(pixels.shape[1::-1], 2) for box in named[:MAX_FACES]):
            if box[2:].min() > 1 and not any(Box(*face.box).overlap(Box(*box)) >= SAME_FACE for face in found):
                faint = agreed(self._closer(pixels, Detection(box, box, 0), LIKELY))
                there = [face for face, _ in faint if Box(*face.box).overlap(Box(*box)) >= SAME_FACE]
                found = [face for face, _ in agreed(found + there)] if there else found
        return found[:MAX_FACES]

    def _search(self, pixels: Pixels) -> list[Detection]:
        # Half the size is enough for a hint of the smallest face, and halving is quick and clean.
        view, scale = _view(pixels, QUICK, 0.5)
        if max(view.shape) <= SMALL_VIEW:
            seen = self._framed(view, scale, HINT)
        else:
            small, smaller = _view(view, QUICK, CLOSE_UP_VIEW / max(view.shape))
            close_ups = self._framed(small, scale * smaller, LIKELY)
            seen = self._hints(view, scale) + [face for face in close_ups if face.size >= FAIR * scale * smaller]
        found = [face for face in seen if face.score >= LIKELY and face.size >= TINY * scale]
        doubtful = [hint for hint, _ in agreed(seen) if hint.score < PLAIN or hint.size < FAIR * scale]
        if len(doubtful) > (MANY_HINTS if scale > SMALL_PICTURE else SOME_HINTS):
            return found + self._look(*_view(pixels, CROWD, 1), LIKELY)
        return found + [face for hint in doubtful for face in self._closer(pixels, hint, LIKELY)]

    def _hints(self, view: Pixels, scale: float) -> list[Detection]:
        """A small face seldom comes alone. So in a large picture that has one, fainter hints count."""
        seen = self._look(view, scale, FAINT if scale > SMALL_PICTURE else HINT)
        in_company = any(face.score >= SURE and face.size < FAIR * scale for face in seen)
        return seen if in_company else [face for face in seen if face.score >= HINT]

    def _holds_up(self, pixels: Pixels, face: Detection, votes: int) -> bool:
        if face.score >= PLAIN or face.size < SMALLEST:
            return face.score >= PLAIN
        mirrored = self._near_centre(_around(pixels, face)[0][:, ::-1], HINT)
        in_mirror = max((other.score for other in mirrored), default=0)
        gain = BY_VOTE * (min(votes, MOST_VOTES) - USUAL_VOTES) + BY_MIRROR * (in_mirror - USUAL_MIRROR)
        return bool(face.score + gain + BY_FILLING * (face.size >= FILLING * min(pixels.shape[:2])) >= SURE)

    def _closer(self, pixels: Pixels, hint: Detection, least: float) -> list[Detection]:
        view, origin, zoom = _around(pixels, hint)
        return [face.mapped(origin, 1 / zoom) for face in self._near_centre(view, least)]

    def _near_centre(self, view: Pixels, least: float) -> list[Detection]:
        return [face for face in self._network(view, least) if np.abs(face.centre / CLOSER_VIEW - 0.5).max() < 0.25]

    def _framed(self, view: Pixels, scale: float, least: float) -> list[Detection]:
        side = CLOSE_UP_BORDER
        framed = np.asarray(cv2.copyMakeBorder(view, side, side, side, side, cv2.BORDER_CONSTANT), np.uint8)
        return [face.mapped(CLOSE_UP_BORDER, scale) for face in self._network(framed, least)]

    def _look(self, view: Pixels, scale: float, least: float) -> list[Detection]:
        return [face.mapped(0, scale) for face in self._network(view, least)]


def _view(pixels: Pixels, most: int, largest: float) -> tuple[Pixels, float]:
    """With about so many pixels at most, and at no more than this scale. And how much smaller it is."""
    height, width = pixels.shape[:2]
    scale = min(largest, (most / (width * height)) ** 0.5)
    view = shrunk(pixels, next((exact for exact in (1, 0.5) if 0.9 < exact / scale < 1.1), scale))
    return view, max(height, width) / max(view.shape[:2])


def _around(pixels: Pixels, face: Detection) -> tuple[Pixels, np.ndarray, float]:
    """A closer view, where the picture's corner lies in it, and its zoom."""
    zoom = min(IDEAL / face.size, MOST_ZOOM)
    x, y = origin = CLOSER_VIEW / 2 - zoom * face.centre
    return warped(pixels, np.array([[zoom, 0, x], [0, zoom, y]]), CLOSER_VIEW), origin, zoom
