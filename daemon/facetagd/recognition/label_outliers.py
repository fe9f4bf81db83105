"""Confirmed faces that fit their person badly. They keep their name, but one mistake must not spread."""

from collections import defaultdict

import numpy as np

from facetagd.domain.face import CLEAN
from facetagd.domain.label_state import LabelState
from facetagd.domain.pack import Thresholds
from facetagd.recognition.embedding_table import EmbeddingTable
from facetagd.recognition.index import Vectors
from facetagd.recognition.prototypes import PROTOTYPES
from facetagd.recognition.sampling import farthest_points


def find(faces: EmbeddingTable, label_state: LabelState, thresholds: Thresholds) -> dict[int, str | None]:
    """The ids of the confirmed faces that must not serve as evidence, each with a reason to show the owner, or None.

    A face that the owner confirmed directly is doubted only if it is plainly someone else.
    """
    ids, people = list(label_state.confirmed), np.array(list(label_state.confirmed.values()), object)
    rows = faces.rows(ids)
    vectors, members = faces.vectors[rows], defaultdict(list)
    for position, person in enumerate(people):
        members[person].append(position)
    own, rival, rival_name = np.full(len(ids), np.nan), np.zeros(len(ids)), np.empty(len(ids), object)
    for person, positions in members.items():
        prototypes = vectors[positions][farthest_points(vectors[positions], PROTOTYPES)]
        own[positions] = _own_similarity(vectors[positions], prototypes, thresholds.tuning.near_copy)
        # Two of a rival's faces must agree, since one of them may itself be the mistake.
        other = np.sort(vectors @ prototypes.T, axis=1)[:, -2] if len(prototypes) > 1 else np.zeros(len(ids))
        better = (other > rival) & (people != person)
        rival[better], rival_name[better] = other[better], person
    outliers: dict[int, str | None] = {}
    for position, face in enumerate(ids):
        if not faces.quality[rows[position]]:
            outliers[face] = None  # rejected for its quality
        elif rival[position] >= max(thresholds.group, np.nan_to_num(own[position]) + thresholds.margin):
            outliers[face] = f"it looks more like {label_state.registry.name_of(rival_name[position])}"
        elif face in label_state.from_viewers and faces.quality[rows[position]] < CLEAN:
            outliers[face] = None  # too unclear to judge, or to judge by
        elif face in label_state.from_viewers and own[position] < thresholds.match:
            outliers[face] = "it looks unlike this person's other faces"
    return outliers


def _own_similarity(vectors: Vectors, prototypes: Vectors, near_copy: float) -> np.ndarray:
    """Each face's cosine to the nearest prototype that is not a near copy of it, or NaN if there is none."""
    similarity = vectors @ prototypes.T
    best = np.where(similarity < near_copy, similarity, -np.inf).max(axis=1)
    # Where most of a person's faces are near copies, those are who the person is.
    is_usual = (similarity >= near_copy).mean(axis=1) > 0.5
    return np.where(is_usual, np.where(len(prototypes) > 1, near_copy, np.nan), best)
