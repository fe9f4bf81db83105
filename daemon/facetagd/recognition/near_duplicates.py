"""Near duplicates: faces that repeat each other, as in a burst or a second export. Together they count as one."""

import numpy as np

from facetagd.domain.face import CLEAN
from facetagd.domain.pack import Thresholds
from facetagd.recognition.embedding_table import EmbeddingTable
from facetagd.recognition.index import Ints, NeighbourPairs, Vectors

BURST = 10  # seconds


def join(faces: EmbeddingTable, duplicate_of: Ints, pairs: NeighbourPairs, thresholds: Thresholds) -> Ints:
    """Return `duplicate_of` with the near duplicates among `pairs` joined.

    It holds, for each row, the first row of its set of near duplicates.
    """
    in_burst = np.abs(faces.taken[pairs.first] - faces.taken[pairs.second]) <= BURST
    repeats = pairs.similarity >= np.where(in_burst, thresholds.same_shot, thresholds.tuning.near_copy)
    first, second = pairs.first[repeats], pairs.second[repeats]
    duplicate_of = duplicate_of.copy()
    while ((one := duplicate_of[first]) != (other := duplicate_of[second])).any():
        np.minimum.at(duplicate_of, np.maximum(one, other), np.minimum(one, other))
        while (duplicate_of != (further := duplicate_of[duplicate_of])).any():
            duplicate_of = further
    return duplicate_of


def edited_copy(thresholds: Thresholds) -> float:
    """The cosine from which two faces are copies, though one was recoloured, cropped or shrunk."""
    return (thresholds.same_shot + thresholds.tuning.near_copy) / 2


def weights(faces: EmbeddingTable, duplicate_of: Ints) -> Vectors:
    """How much each face counts in a centroid: its quality, divided by the size of its set of near duplicates."""
    return np.asarray(np.maximum(faces.quality, CLEAN) / np.bincount(duplicate_of)[duplicate_of], np.float32)
