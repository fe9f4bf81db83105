"""Choosing between floats and 8-bit integers, by trying both on this processor.

Without VNNI or dot-product instructions, integers are often slower, and their sums can overflow.
"""

import logging
import time
from typing import NamedTuple

import cv2
import numpy as np
import onnx

from facetagd.domain.pack import DetectorModel, EmbedderModel, Model
from facetagd.media import bundled
from facetagd.media.pixels import Pixels
from facetagd.vision.align import aligned
from facetagd.vision.detection import Floats
from facetagd.vision.embedder import Embedder
from facetagd.vision.networks import graph_rewrites, inference, int8, layer_chain

log = logging.getLogger(__name__)

FAITHFUL = 0.975  # the cosine to the float vector that every trial face must reach
FASTER = 0.85  # of the floats' time


class Trial(NamedTuple):
    """The vectors that a graph gave for the trial faces, and its best CPU time for one."""

    vectors: Floats
    seconds: float


def best_graph(model: Model, published: bytes, try_int8: bool) -> bytes:
    """Rewrite a published model for speed. With `try_int8`, an embedder is quantised if that passes a trial here."""
    try:
        layers = layer_chain.read(onnx.load_from_string(published))
    except layer_chain.NoChainError:
        return graph_rewrites.prepared(
            onnx.load_from_string(published), model.family if isinstance(model, DetectorModel) else None
        )
    if try_int8 and isinstance(model, EmbedderModel) and (model.mean, model.scale) == (0, 1):
        # The dense layer has most of the weights. Outside the graph, no copies of them are made for the trial.
        dense, faces = layers.layers[-1], trial_faces()
        features = _run(graph_rewrites.prepared(layers.graph(with_dense=False)), model, faces)
        floats = features._replace(vectors=features.vectors @ dense.weights.reshape(len(dense.bias), -1).T + dense.bias)
        quantised = int8.graph(layers).SerializeToString()
        del layers, dense
        if passes(_run(quantised, model, faces), floats):
            return bytes(quantised)
        return best_graph(model, published, try_int8=False)
    return graph_rewrites.prepared(layers.graph())


def passes(quantised: Trial, floats: Trial) -> bool:
    """Whether the quantised graph is both faithful enough and fast enough to replace the float one."""
    cosine = float((_unit(quantised.vectors) * _unit(floats.vectors)).sum(axis=1).min())
    share = quantised.seconds / floats.seconds
    log.debug("On this processor, int8 takes %.2f of the time, with a cosine of %.3f", share, cosine)
    return cosine >= FAITHFUL and share <= FASTER


def trial_faces() -> list[Pixels]:
    """Three aligned faces: a plain one, a bright one with hard contrasts, and one that the picture's edge cuts."""
    pixels, landmarks = np.asarray(cv2.imread(str(bundled.path())), np.uint8), np.array(bundled.LANDMARKS, np.float32)
    bright = np.asarray(cv2.convertScaleAbs(pixels, alpha=1.5), np.uint8)
    return [aligned(version, landmarks) for version in (pixels, bright, pixels[:, : int(landmarks[:, 0].max()) + 20])]


def _run(candidate: bytes, model: EmbedderModel, faces: list[Pixels]) -> Trial:
    embedder, vectors, seconds = Embedder(inference.start(candidate), model), [], []
    for face in faces:
        started = time.thread_time()
        vectors.append(embedder.embed(face))
        seconds.append(time.thread_time() - started)
    return Trial(np.array(vectors), max(min(seconds), 1e-6))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
