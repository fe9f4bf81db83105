"""Faces that repeat each other, as in a burst or a second export. Together they count as one."""

import numpy as np

from facetagd.domain.face import CLEAN
from facetagd.domain.pack import Thresholds
from facetagd.recognition.embedding_table import EmbeddingTable
from facetagd.recognition.index import Ints, NeighbourPairs, Vectors

NEAR_COPY = 0.92
BURST = 10  # seconds


def join(faces: EmbeddingTable, shots: Ints, pairs: NeighbourPairs, same_shot: float) -> Ints:
    """Each row's shot is the first row in it. Returns them with the repeats among `pairs` joined."""
    in_burst = np.abs(faces.taken[pairs.first] - faces.taken[pairs.second]) <= BURST
    repeats = pairs.similarity >= np.where(in_burst, same_shot, NEAR_COPY)
    first, second, shots = pairs.first[repeats], pairs.second[repeats], shots.copy()
    while ((one := shots[first]) != (other := shots[second])).any():
        np.minimum.at(shots, np.maximum(one, other), np.minimum(one, other))
        while (shots != (further := shots[shots])).any():
            shots = further
    return shots


def edited_copy(thresholds: Thresholds) -> float:
    """The cosine from which two faces are one shot, though one was recoloured, cropped or shrunk."""
    return (thresholds.same_shot + NEAR_COPY) / 2


def weights(faces: EmbeddingTable, shots: Ints) -> Vectors:
    """How much each face counts: by its quality, and shared within its shot."""
    return np.asarray(np.maximum(faces.quality, CLEAN) / np.bincount(shots)[shots], np.float32)
