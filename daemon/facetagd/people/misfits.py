"""Confirmed faces that fit their person badly. They keep their name, but one mistake must not spread."""

from collections import defaultdict

import numpy as np

from facetagd.faces.face import CLEAN
from facetagd.faces.pack import Thresholds
from facetagd.people.index import Vectors
from facetagd.people.population import Population
from facetagd.people.prototypes import PROTOTYPES
from facetagd.people.shots import NEAR_COPY
from facetagd.people.spread import spread
from facetagd.people.verdicts import Verdicts


def find(faces: Population, verdicts: Verdicts, thresholds: Thresholds) -> dict[int, str | None]:
    """By face id, with the reason. What the owner told us directly is doubted only if it is plainly someone else."""
    ids, people = list(verdicts.confirmed), np.array(list(verdicts.confirmed.values()), object)
    rows = faces.rows(ids)
    vectors, members = faces.vectors[rows], defaultdict(list)
    for position, person in enumerate(people):
        members[person].append(position)
    own, rival, rival_name = np.full(len(ids), np.nan), np.zeros(len(ids)), np.empty(len(ids), object)
    for person, positions in members.items():
        prototypes = vectors[positions][spread(vectors[positions], PROTOTYPES)]
        own[positions] = _likeness(vectors[positions], prototypes)
        # Two of a rival's faces must agree, since one of them may itself be the mistake.
        other = np.sort(vectors @ prototypes.T, axis=1)[:, -2] if len(prototypes) > 1 else np.zeros(len(ids))
        better = (other > rival) & (people != person)
        rival[better], rival_name[better] = other[better], person
    misfits: dict[int, str | None] = {}
    for position, face in enumerate(ids):
        if not faces.quality[rows[position]]:
            misfits[face] = None  # rejected for its quality
        elif rival[position] >= max(thresholds.group, np.nan_to_num(own[position]) + thresholds.margin):
            misfits[face] = f"it looks more like {verdicts.registry.name_of(rival_name[position])}"
        elif face in verdicts.from_viewers and faces.quality[rows[position]] < CLEAN:
            misfits[face] = None  # too unclear to judge, or to judge by
        elif face in verdicts.from_viewers and own[position] < thresholds.match:
            misfits[face] = "it looks unlike this person's other faces"
    return misfits


def _likeness(vectors: Vectors, prototypes: Vectors) -> np.ndarray:
    """To the nearest prototype that is another shot, or NaN if there is none."""
    similarity = vectors @ prototypes.T
    best = np.where(similarity < NEAR_COPY, similarity, -np.inf).max(axis=1)
    # Where most of a person's faces are near copies, those are who the person is.
    is_usual = (similarity >= NEAR_COPY).mean(axis=1) > 0.5
    return np.where(is_usual, np.where(len(prototypes) > 1, NEAR_COPY, np.nan), best)
