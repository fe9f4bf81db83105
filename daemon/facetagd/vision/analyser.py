"""From a picture's pixels to its faces."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from facetagd.domain.face import DecidedFace, Face
from facetagd.domain.geometry import SAME_FACE, Box
from facetagd.domain.pack import Model, Pack
from facetagd.errors import ModelsError
from facetagd.media.pixels import Pixels
from facetagd.vision import quality
from facetagd.vision.align import SIDE, aligned
from facetagd.vision.backends import scrfd, yunet
from facetagd.vision.detection import SURE, Detection
from facetagd.vision.detector import Detector
from facetagd.vision.embedder import Embedder
from facetagd.vision.networks import inference
from facetagd.vision.networks.session_cache import open_session

CROP_ZOOM = 0.62
CROP_QUALITY = 80
FAMILIES = {"yunet": yunet.detect, "scrfd": scrfd.detect}


class Analyser:
    """A pack's detector and embedder, loaded and ready to analyse pictures."""

    def __init__(self, pack: Pack, folder: Path, cache: Path, providers: Sequence[str] = ()) -> None:
        """Load the models from `folder`, and try each once. `cache` holds prepared graphs. Raises ModelsError."""
        providers = inference.find_providers(providers)
        self._pack, self._detector = pack, Detector(self._run_detector)
        # Raising a raw score to this power maps the pack's `min_score` to SURE.
        self._power = math.log(SURE) / math.log(pack.detector.min_score)
        blank = np.zeros((SIDE, SIDE, 3), np.uint8)
        with _explaining_failure(
            pack.detector, f"a detector of the {pack.detector.family} family, with five landmarks"
        ):
            self._network = open_session(pack.detector, folder, cache, providers)
            self._run_detector(blank, 0.01)
        with _explaining_failure(
            pack.embedder, f"an embedder of {SIDE} x {SIDE} pixels and {pack.embedder.dimensions} dimensions"
        ):
            self._embedder = Embedder(open_session(pack.embedder, folder, cache, providers), pack.embedder)
            if (found := len(self._embedder.embed(blank))) != pack.embedder.dimensions:
                raise ValueError(f"it gives {found} values")

    def faces(self, pixels: Pixels, named: Sequence[Box] = (), known: Sequence[DecidedFace] = ()) -> list[Face]:
        """Detect, rate and embed the faces in an upright BGR picture.

        `named` are the regions that have a name in the file, where a fainter face is accepted. `known` faces are kept
        even if they are not detected.
        """
        found, size = self._detector.detect(pixels, named), np.array(pixels.shape[1::-1], np.float32)
        for box, landmarks, score in known:
            points = np.frombuffer(landmarks, "<f4").reshape(-1, 2) * size
            old = Detection(np.array(box, np.float32) * np.tile(size, 2), points, score)
            if not any(Box(*face.box).overlap(Box(*old.box)) >= SAME_FACE for face in found):
                found.append(old)
        return [face for detection in found if (face := self._describe(pixels, detection))]

    def _run_detector(self, view: Pixels, least: float) -> list[Detection]:
        """Run the detector network once, with `least` and the scores on the scale that all packs share."""
        found = FAMILIES[self._pack.detector.family](self._network, view, least ** (1 / self._power))
        return found if self._power == 1 else [face._replace(score=face.score**self._power) for face in found]

    def _describe(self, pixels: Pixels, found: Detection) -> Face | None:
        """Rate, embed and crop one detection. Returns None if it lies outside the picture."""
        (height, width), model = pixels.shape[:2], self._pack.embedder
        corners = np.clip(np.array([found.box[:2], found.box[:2] + found.box[2:]], float) / (width, height), 0, 1)
        box = Box(*np.concatenate([corners[0], corners[1] - corners[0]]).round(6).tolist())
        if box.w == 0 or box.h == 0:
            return None
        face = aligned(pixels, found.landmarks)
        ratings, vector = quality.rate(found, face, width, height), np.zeros(model.dimensions, np.float32)
        if min(ratings.values()) > 0:
            vector = self._embedder.embed(face)
            length = float(np.linalg.norm(vector))
            vector /= length or 1
            if model.strength:
                ratings["indistinct"] = quality.rating(length, model.strength)
        crop = aligned(pixels, found.landmarks, CROP_ZOOM)
        return Face(
            box,
            (found.landmarks / (width, height)).astype("<f4").tobytes(),
            round(found.score, 3),
            min(ratings.values()),
            quality.reasons(ratings),
            vector.astype("<f4").tobytes(),
            cv2.imencode(".jpg", crop, [cv2.IMWRITE_JPEG_QUALITY, CROP_QUALITY])[1].tobytes(),
        )


@contextmanager
def _explaining_failure(model: Model, expected: str) -> Iterator[None]:
    """Turn a model's failure to load or run into a ModelsError that says what was `expected` of it."""
    try:
        yield
    except (ModelsError, OSError, MemoryError):
        raise
    except Exception as error:  # onnx and onnxruntime have kinds of their own
        cause = " ".join(str(error).split())[:200]
        raise ModelsError(f"{model.file} does not work as {expected}: {cause}. Correct the pack's manifest.") from None
