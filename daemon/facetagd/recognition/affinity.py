"""Affinity: how surely two sets of faces are one person.

It is their cosine, less the cosine required of two such sets in this library. Above 0, they count as one person.
"""

from typing import NamedTuple

import numpy as np

from facetagd.recognition.cohort import Cohort
from facetagd.recognition.index import Vectors

YEAR = 365.25 * 24 * 3600
UNDATED = -9999.0
DRIFT = 1.3  # the gap in years at which one face says half as much about another
SIZE_RANGE = (0.5, 100)  # the weights of a set between which the size penalty grows
PENALTY_RAMP = (0.4, 0.9)  # the weights over which the small-library penalty sets in. A poor face never scores high.


class YearlyCentroids(NamedTuple):
    """A set of faces as one weighted sum of vectors for each year."""

    years: Vectors
    sums: Vectors  # of weighted vectors
    weights: Vectors

    @classmethod
    def of(cls, vectors: Vectors, weights: Vectors, taken: np.ndarray) -> "YearlyCentroids":
        return _by_year(years_of(taken), vectors * weights[:, None], weights)

    def plus(self, other: "YearlyCentroids") -> "YearlyCentroids":
        """The centroids of both sets together."""
        return _by_year(*(np.concatenate(parts) for parts in zip(self, other, strict=True)))


def _by_year(years: Vectors, sums: Vectors, weights: Vectors) -> YearlyCentroids:
    """Add up the entries that have the same year."""
    if len(years) == 1:
        return YearlyCentroids(years, sums, weights)
    distinct = np.unique(years)
    belongs = (distinct[:, None] == years).astype(np.float32)
    return YearlyCentroids(distinct, belongs @ sums, belongs @ weights)


def years_of(taken: np.ndarray) -> Vectors:
    """Turn seconds since 1970 into whole years since then, and NaN into UNDATED."""
    return np.asarray(np.where(np.isnan(taken), UNDATED, np.floor(taken / YEAR)), np.float32)


def closeness_table(years: Vectors, others: Vectors) -> Vectors:
    """The closeness of each of `years` to each of `others`, as a matrix."""
    return closeness(years[:, None], others)


def closeness(years: Vectors, others: Vectors) -> Vectors:
    """How much a face of one year says about a face of another, from 0 to 1, element by element."""
    gaps = np.where(np.minimum(years, others) == UNDATED, DRIFT, years - others)
    return np.asarray(1 / (1 + (gaps / DRIFT) ** 2), np.float32)


class NormalisedSets(NamedTuple):
    """One or many sets of faces, normalised against a cohort and ready to be compared."""

    vectors: Vectors  # each set's whitened centroid
    impostor_scores: Vectors  # the cosine that the closest stranger is expected to reach
    weights: Vectors

    @classmethod
    def of(cls, cohort: Cohort, sums: Vectors, weights: Vectors) -> "NormalisedSets":
        """Normalise sets, given each one's sum of vectors and total weight."""
        vectors = cohort.whiten(sums)
        return cls(vectors, cohort.impostor_score(vectors), weights)

    def at(self, positions: np.ndarray | int) -> "NormalisedSets":
        return NormalisedSets(self.vectors[positions], self.impostor_scores[positions], self.weights[positions])


def pairwise(cohort: Cohort, one: NormalisedSets, other: NormalisedSets, near: Vectors | float) -> Vectors:
    """The affinity of each set in `one` to the set at the same position in `other`.

    `near` is the closeness of their closest years.
    """
    tuning = cohort.tuning
    smaller, larger = np.minimum(one.weights, other.weights), np.maximum(one.weights, other.weights)
    size = np.minimum(np.maximum(smaller, SIZE_RANGE[0]), SIZE_RANGE[1])
    by_size = tuning.size_penalty * np.log(size) + tuning.single_face_penalty / np.maximum(larger, 1)
    impostor_score = (one.impostor_scores + other.impostor_scores) / 2
    required = tuning.base_offset + impostor_score + by_size + tuning.same_year_penalty * near
    required = required + cohort.small_library_penalty * np.interp(smaller, PENALTY_RAMP, (0, 1))
    return np.asarray(np.einsum("...i,...i", one.vectors, other.vectors) - required)


def between(cohort: Cohort, one: YearlyCentroids, other: YearlyCentroids) -> float:
    """The affinity of two sets, each weighted towards the other's years, so that a child is followed by small steps."""
    near = closeness_table(one.years, other.years)
    sums = np.stack([(near @ other.weights) @ one.sums, (one.weights @ near) @ other.sums])
    both = NormalisedSets.of(cohort, sums, np.array([one.weights.sum(), other.weights.sum()]))
    return float(pairwise(cohort, both.at(0), both.at(1), near.max()))
