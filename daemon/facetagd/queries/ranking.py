"""Scoring the whole library against a few faces."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from facetagd.domain.pack import Thresholds
from facetagd.recognition import knee
from facetagd.recognition.embedding_table import as_vectors
from facetagd.recognition.index import Ints, Vectors
from facetagd.recognition.knee import Knee
from facetagd.store import search
from facetagd.store.database import Database

FACELESS = -1.0
DIGITS = 3


class Ranking(NamedTuple):
    """Pictures and their scores, the best first, with the knee at which the clear matches end."""

    pictures: Ints
    scores: np.ndarray
    knee: Knee | None  # None with no clear match
    doubtful_from: float

    @property
    def sure(self) -> int:
        """How many pictures are clear matches."""
        return self.knee.sure if self.knee else 0

    @property
    def doubtful(self) -> int:
        """How many lie after the knee, and may still show the person."""
        return int((self.scores[self.sure :] >= self.doubtful_from).sum())

    def window(self, least: float | None, most: float | None) -> dict[int, float]:
        """The scores from `least` to `most`, by picture. With neither, those up to the knee.

        Only a `least` of -1 takes in the pictures with no face.
        """
        if least is None and most is None:
            inside = np.arange(len(self.scores)) < self.sure
        else:
            inside = self.scores > FACELESS if least is None else self.scores >= least
            inside &= self.scores <= (1 if most is None else most)
        return dict(zip(self.pictures[inside].tolist(), self.scores[inside].tolist(), strict=True))


def rank(db: Database, references: Vectors, pictures: Collection[int], thresholds: Thresholds) -> Ranking:
    """Rank pictures by the score of their best face against the best reference."""
    wanted = np.sort(np.fromiter(pictures, np.int64))
    best = np.full(wanted.max(initial=0) + 1, FACELESS)
    for _, owners, table in _cosines(db, references):
        known = owners < len(best)
        np.maximum.at(best, owners[known], table.max(axis=1)[known].clip(FACELESS + 10**-DIGITS, 1))
    order = wanted[np.argsort(-best[wanted], kind="stable")]
    scores = best[order].round(DIGITS)
    return Ranking(order, scores, knee.find(scores[scores > FACELESS], thresholds), thresholds.look)


def nearest(db: Database, vectors: Vectors, count: int, except_picture: int | None) -> list[list[tuple[int, float]]]:
    """For each vector, the ids and scores of the most similar faces outside one picture."""
    faces, scores = np.empty((0, len(vectors)), np.int64), np.empty((0, len(vectors)))
    for block_faces, pictures, table in _cosines(db, vectors):
        others = pictures != except_picture
        faces = np.vstack([faces, np.repeat(block_faces[others, None], len(vectors), axis=1)])
        scores = np.vstack([scores, table[others]])
        if len(scores) > count:
            kept = np.argpartition(-scores, count, axis=0)[:count]
            faces, scores = np.take_along_axis(faces, kept, 0), np.take_along_axis(scores, kept, 0)
    return [
        sorted(((face, score) for face, score in zip(*column, strict=True) if score > 0), key=lambda pair: -pair[1])
        for column in zip(faces.T.tolist(), scores.T.round(DIGITS).tolist(), strict=True)
    ]


def _cosines(db: Database, vectors: Vectors) -> Iterator[tuple[Ints, Ints, Vectors]]:
    """For each block of stored faces: their ids, their pictures, and their cosines with `vectors` (a row a face)."""
    for block in search.vector_blocks(db):
        faces, pictures, blobs = zip(*block, strict=True)
        yield np.array(faces), np.array(pictures), as_vectors(blobs, vectors.shape[1]) @ vectors.T
