"""Finding faces of every size at little cost: a quick pass over the whole picture, then closer views of its hints.

A view is a scaled copy of the picture, or of a part of it, that the network is run on. A hint is a box whose score or
size is too low to trust.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from facetagd.domain.geometry import SAME_FACE, Box
from facetagd.media.pixels import Pixels, shrunk, warped
from facetagd.vision.detection import SURE, Detection, RunNetwork, merge_overlapping

MAX_FACES = 500
# Pixels in a view of the whole picture: the first pass, and the finer one that a crowd gets
QUICK, CROWD = 640 * 480, 1024 * 768
# Scores
FAINT = 0.05  # a hint of a face, in a large picture that has other small faces
HINT = 0.12  # worth a closer view
LIKELY = 0.5  # a candidate
PLAIN = 0.86  # a face that needs no second check
# Sizes of faces in a view, in pixels
TINY = 20  # under this, the first pass's box is only a hint
FAIR = 36  # under this, a face gets a closer view
IDEAL = 44  # what a closer view zooms a face to
CLOSER_VIEW, MOST_ZOOM = 96, 1.5  # the side of a closer view in pixels, and its greatest zoom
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
    """Chooses the views of a picture that a detector network is run on, and combines the results."""

    def __init__(self, run_network: RunNetwork) -> None:
        self._network = run_network

    def detect(self, pixels: Pixels, named: Sequence[Box] = ()) -> list[Detection]:
        """Find the faces, in pixels of the picture, the surest first. Inside a `named` box, a lower score will do."""
        found = [face for face, votes in merge_overlapping(self._search(pixels)) if self._is_face(pixels, face, votes)]
        for box in (np.array(box, np.float32) * np.tile(pixels.shape[1::-1], 2) for box in named[:MAX_FACES]):
            if box[2:].min() > 1 and not any(Box(*face.box).overlap(Box(*box)) >= SAME_FACE for face in found):
                faint = merge_overlapping(self._closer(pixels, Detection(box, box, 0), LIKELY))
                there = [face for face, _ in faint if Box(*face.box).overlap(Box(*box)) >= SAME_FACE]
                if there:
                    found = [face for face, _ in merge_overlapping(found + there)]
        return found[:MAX_FACES]

    def _search(self, pixels: Pixels) -> list[Detection]:
        """Collect candidate boxes from all views. Several may overlap on one face."""
        # Half the size is enough for a hint of the smallest face, and halving is quick and clean.
        view, scale = _view(pixels, QUICK, 0.5)
        if max(view.shape) <= SMALL_VIEW:
            seen = self._framed(view, scale, HINT)
        else:
            small, smaller = _view(view, QUICK, CLOSE_UP_VIEW / max(view.shape))
            close_ups = self._framed(small, scale * smaller, LIKELY)
            seen = self._hints(view, scale) + [face for face in close_ups if face.size >= FAIR * scale * smaller]
        found = [face for face in seen if face.score >= LIKELY and face.size >= TINY * scale]
        doubtful = [hint for hint, _ in merge_overlapping(seen) if hint.score < PLAIN or hint.size < FAIR * scale]
        if len(doubtful) > (MANY_HINTS if scale > SMALL_PICTURE else SOME_HINTS):
            return found + self._in_view(*_view(pixels, CROWD, 1), LIKELY)
        return found + [face for hint in doubtful for face in self._closer(pixels, hint, LIKELY)]

    def _hints(self, view: Pixels, scale: float) -> list[Detection]:
        """Run the quick pass. A small face seldom comes alone, so in a large picture with one, fainter hints count."""
        seen = self._in_view(view, scale, FAINT if scale > SMALL_PICTURE else HINT)
        has_small_face = any(face.score >= SURE and face.size < FAIR * scale for face in seen)
        return seen if has_small_face else [face for face in seen if face.score >= HINT]

    def _is_face(self, pixels: Pixels, face: Detection, votes: int) -> bool:
        """Whether to keep a candidate. A doubtful one is judged by its votes, its mirror image and its size too."""
        if face.score >= PLAIN:
            return True
        if face.size < SMALLEST:
            return False
        mirrored = self._near_centre(_around(pixels, face)[0][:, ::-1], HINT)
        in_mirror = max((other.score for other in mirrored), default=0)
        gain = BY_VOTE * (min(votes, MOST_VOTES) - USUAL_VOTES) + BY_MIRROR * (in_mirror - USUAL_MIRROR)
        score = face.score + gain
        if face.size >= FILLING * min(pixels.shape[:2]):
            score += BY_FILLING
        return bool(score >= SURE)

    def _closer(self, pixels: Pixels, hint: Detection, least: float) -> list[Detection]:
        """Detect again in a closer view around a hint, and return boxes in pixels of the picture."""
        view, origin, zoom = _around(pixels, hint)
        return [face.mapped(origin, 1 / zoom) for face in self._near_centre(view, least)]

    def _near_centre(self, view: Pixels, least: float) -> list[Detection]:
        """The boxes in the middle of a closer view, in pixels of that view."""
        return [face for face in self._network(view, least) if np.abs(face.centre / CLOSER_VIEW - 0.5).max() < 0.25]

    def _framed(self, view: Pixels, scale: float, least: float) -> list[Detection]:
        """Detect in a view with a black border added, which a face that fills the picture needs."""
        side = CLOSE_UP_BORDER
        framed = np.asarray(cv2.copyMakeBorder(view, side, side, side, side, cv2.BORDER_CONSTANT), np.uint8)
        return [face.mapped(CLOSE_UP_BORDER, scale) for face in self._network(framed, least)]

    def _in_view(self, view: Pixels, scale: float, least: float) -> list[Detection]:
        """Detect in a view that is `scale` times smaller than the picture, and return boxes in the picture's pixels."""
        return [face.mapped(0, scale) for face in self._network(view, least)]


def _view(pixels: Pixels, most: int, largest: float) -> tuple[Pixels, float]:
    """Shrink a picture to about `most` pixels, at a scale of about `largest` at most.

    Returns the view, and how many times smaller it is.
    """
    height, width = pixels.shape[:2]
    scale = min(largest, (most / (width * height)) ** 0.5)
    view = shrunk(pixels, next((exact for exact in (1, 0.5) if 0.9 < exact / scale < 1.1), scale))
    return view, max(height, width) / max(view.shape[:2])


def _around(pixels: Pixels, face: Detection) -> tuple[Pixels, np.ndarray, float]:
    """Cut a closer view around a face. Returns it, where the picture's corner lies in it, and its zoom."""
    zoom = min(IDEAL / face.size, MOST_ZOOM)
    x, y = origin = CLOSER_VIEW / 2 - zoom * face.centre
    return warped(pixels, np.array([[zoom, 0, x], [0, zoom, y]]), CLOSER_VIEW), origin, zoom
