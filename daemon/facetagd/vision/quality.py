"""How far a face's vector can be trusted, from 0 to 1, and which flaws limit that.

Each measure has a gate of three values: where the face is rejected, where it is just clean, and where the
measure no longer matters. The first two lie where portraits that were blurred, shrunk, dimmed or washed
out begin to resemble each other more than themselves. A face's quality is that of its weakest measure.
"""

import cv2
import numpy as np

from facetagd.domain.face import CLEAN
from facetagd.media.pixels import Pixels
from facetagd.vision.align import TEMPLATE, fitted
from facetagd.vision.detection import Detection

Gate = tuple[float, float, float]
Ratings = dict[str, float]  # by the name of the flaw that a low rating means

GATES: dict[str, Gate] = {
    "uncertain": (0.4, 0.75, 0.95),  # the detector's score
    "small": (14, 26, 80),  # pixels
    "clipped": (0.4, 0.9, 1),  # the share of landmarks within the picture
    "blurred": (0.15, 0.3, 0.7),  # fine detail over contrast
    "dark": (6, 18, 60),  # the mean grey
    "bright": (246, 230, 200),
    "flat": (3.5, 8, 20),  # the standard deviation of grey
    "turned": (0.9, 0.5, 0.1),  # how far the nose is off the midline, over the height from eyes to mouth
    "distorted": (24, 13, 3),  # the landmarks' distance from the template, in aligned pixels
}


def rate(face: Detection, crop: Pixels, width: int, height: int) -> Ratings:
    """Rate a detection by each gate. `crop` is the aligned face, and `width` and `height` are the picture's."""
    grey = cv2.cvtColor(crop[32:104, 24:88], cv2.COLOR_BGR2GRAY)
    light, contrast = (value.item() for value in cv2.meanStdDev(grey))
    detail = cv2.meanStdDev(cv2.Laplacian(cv2.resize(grey, (32, 36)), cv2.CV_16S))[1].item()
    points = fitted(face.landmarks)
    eyes, nose, mouth = points[:2].mean(), points[2], points[3:].mean()
    measures = {
        "uncertain": face.score,
        "small": face.size,
        "clipped": ((face.landmarks >= 0) & (face.landmarks <= (width, height))).all(axis=1).mean(),
        "blurred": detail / max(contrast, 1),
        "dark": light,
        "bright": light,
        "flat": contrast,
        "turned": abs(((nose - eyes) / (mouth - eyes or 1)).imag),
        "distorted": np.linalg.norm(points - TEMPLATE) / len(points) ** 0.5,
    }
    return {reason: rating(value, GATES[reason]) for reason, value in measures.items()}


def rating(value: float, gate: Gate) -> float:
    """Map a measure through its gate: 0 where it is rejected, CLEAN where it is just clean, and 1 at best."""
    rejected, clean, best = gate
    way = best - rejected  # positive or negative
    return round(float(np.interp((value - rejected) / way, (0, (clean - rejected) / way, 1), (0, CLEAN, 1))), 3)


def reasons(ratings: Ratings) -> str:
    """The measures that keep a face from being clean, the worst first."""
    return " ".join(sorted((reason for reason, value in ratings.items() if value < CLEAN), key=ratings.__getitem__))
