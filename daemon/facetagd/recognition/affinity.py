"""How surely two sets of faces are one person: their cosine, less the one that they need. Above 0, they are."""

from typing import NamedTuple

import numpy as np

from facetagd.recognition.cohort import Cohort
from facetagd.recognition.index import Vectors

YEAR = 365.25 * 24 * 3600
UNDATED = -9999.0
DRIFT = 1.3  # years apart, at which one face says half as much about another
# What is needed, beyond chance:
BASE = -0.055
BY_SIZE = 0.06  # for each e-fold of the smaller set, since averaging takes out noise. It keeps siblings apart.
SIZES = (0.5, 100)
CAUTIOUS = (0.4, 0.9)  # the weights over which the crowd's caution sets in. A poor face never scores high.
LONE = 0.06  # if the larger is a single face too, since most of those are strangers
SAME_TIME = 0.05  # if they are of one year, since photos close in time share looks


class YearlyCentroids(NamedTuple):
    """A set of faces, summed up. Each line is one year."""

    years: Vectors
    sums: Vectors  # of weighted vectors
    weights: Vectors

    @classmethod
    def of(cls, vectors: Vectors, weights: Vectors, taken: np.ndarray) -> "YearlyCentroids":
        return _by_year(years_of(taken), vectors * weights[:, None], weights)

    def plus(self, other: "YearlyCentroids") -> "YearlyCentroids":
        return _by_year(*(np.concatenate(parts) for parts in zip(self, other, strict=True)))


def _by_year(years: Vectors, sums: Vectors, weights: Vectors) -> YearlyCentroids:
    if len(years) == 1:
        return YearlyCentroids(years, sums, weights)
    distinct = np.unique(years)
    belongs = (distinct[:, None] == years).astype(np.float32)
    return YearlyCentroids(distinct, belongs @ sums, belongs @ weights)


def years_of(taken: np.ndarray) -> Vectors:
    return np.asarray(np.where(np.isnan(taken), UNDATED, np.floor(taken / YEAR)), np.float32)


def closeness(years: Vectors, others: Vectors) -> Vectors:
    """For each pair, how much one year's looks say about the other's, from 0 to 1."""
    return closeness_in_turn(years[:, None], others)


def closeness_in_turn(years: Vectors, others: Vectors) -> Vectors:
    gaps = np.where(np.minimum(years, others) == UNDATED, DRIFT, years - others)
    return np.asarray(1 / (1 + (gaps / DRIFT) ** 2), np.float32)


class Side(NamedTuple):
    """One or many sets of faces, as the crowd lets them be seen."""

    views: Vectors
    chances: Vectors
    weights: Vectors
    caution: float

    @classmethod
    def of(cls, crowd: Cohort, sums: Vectors, weights: Vectors) -> "Side":
        views = crowd.view(sums)
        return cls(views, crowd.chance(views), weights, crowd.caution)

    def at(self, positions: np.ndarray | int) -> "Side":
        return Side(self.views[positions], self.chances[positions], self.weights[positions], self.caution)


def pairwise(one: Side, other: Side, near: Vectors | float) -> Vectors:
    """Line by line. `near` is the closeness of their closest years."""
    smaller, larger = np.minimum(one.weights, other.weights), np.maximum(one.weights, other.weights)
    by_size = BY_SIZE * np.log(np.minimum(np.maximum(smaller, SIZES[0]), SIZES[1])) + LONE / np.maximum(larger, 1)
    needed = BASE + (one.chances + other.chances) / 2 + by_size + SAME_TIME * near
    needed = needed + one.caution * np.interp(smaller, CAUTIOUS, (0, 1))
    return np.asarray(np.einsum("...i,...i", one.views, other.views) - needed)


def between(crowd: Cohort, one: YearlyCentroids, other: YearlyCentroids) -> float:
    """Each is seen as they looked nearest to the other's time. So a child is followed by small steps."""
    near = closeness(one.years, other.years)
    sums = np.stack([(near @ other.weights) @ one.sums, (one.weights @ near) @ other.sums])
    both = Side.of(crowd, sums, np.array([one.weights.sum(), other.weights.sum()]))
    return float(pairwise(both.at(0), both.at(1), near.max()))
