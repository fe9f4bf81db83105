"""Each person's prototypes, which are confirmed faces only, and how much other faces resemble them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from facetagd.domain.face import CLEAN
from facetagd.domain.pack import Tuning
from facetagd.recognition.embedding_table import EmbeddingTable
from facetagd.recognition.index import Ints, Vectors, by_label, unit
from facetagd.recognition.sampling import farthest_points

PROTOTYPES = 48  # for each person
NEAREST = 3  # prototypes that make the centre which a face is scored against


class PrototypeScores(NamedTuple):
    """How each of some faces compares with one person's prototypes."""

    scores: Vectors  # the mean of two cosines: to the nearest prototype, and to the centre of the nearest three
    centres: Vectors  # weighted by quality
    nearest: Ints  # the rows of those prototypes, the nearest first, or -1


def _choose(faces: EmbeddingTable, rows: Ints) -> Ints:
    """Pick prototypes by farthest-point sampling.

    That favours poor faces, so clean ones are used if there are enough.
    """
    clean = rows[faces.quality[rows] >= CLEAN]
    rows = clean if len(clean) >= NEAREST else rows
    return rows[farthest_points(faces.vectors[rows], PROTOTYPES)]


class Prototypes:
    """The prototypes of all people. A person is given by their position in `people`, and -1 is nobody."""

    def __init__(
        self, faces: EmbeddingTable, confirmed: Mapping[str, list[int]], born: Mapping[str, float], tuning: Tuning
    ) -> None:
        self._range = tuning.prototype_range
        self.people, self._faces = list(confirmed), faces
        self._rows = [_choose(faces, np.array(rows)) for rows in confirmed.values()]
        self._born = np.array([born.get(person, -np.inf) for person in confirmed])

    def nearest(self, rows: Ints) -> Vectors:
        """A matrix of faces by people: the cosine to that person's nearest prototype, or -1 before their birth."""
        vectors = self._faces.vectors
        table = np.array([(vectors[own] @ vectors[rows].T).max(axis=0) for own in self._rows]).T
        return np.asarray(np.where(self._faces.taken[rows, None] < self._born, -1, table), np.float32)

    def score(self, rows: Ints, people: Ints) -> PrototypeScores:
        """Score each face in `rows` against the person at the same position in `people`."""
        faces = self._faces
        scores, centres = np.zeros(len(rows), np.float32), np.zeros((len(rows), faces.vectors.shape[1]), np.float32)
        nearest = np.full((len(rows), NEAREST), -1)
        for person, positions in by_label(people):
            if person >= 0:
                own, vectors = self._rows[person], faces.vectors[rows[positions]]
                similarity = vectors @ faces.vectors[own].T
                order = np.argsort(-similarity, axis=1)[:, :NEAREST]
                near = similarity >= np.take_along_axis(similarity, order[:, -1:], axis=1)
                near &= (
                    similarity >= similarity.max(axis=1, keepdims=True) - self._range
                )  # others would blur the centre
                nearest[positions, : order.shape[1]] = own[order]
                centres[positions] = centre = unit((near * np.maximum(faces.quality[own], CLEAN)) @ faces.vectors[own])
                scores[positions] = (similarity.max(axis=1) + np.einsum("ij,ij->i", vectors, centre)) / 2
        return PrototypeScores(scores, centres, nearest)
