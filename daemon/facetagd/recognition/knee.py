"""Cutting off a ranked search: where a falling curve of scores stops being one person, and flattens."""

from typing import NamedTuple

import numpy as np

from facetagd.domain.pack import Thresholds

STEPS = 200  # points at which the curve is resampled
SMOOTHING = 5  # the standard deviation of the blur, in those points
FEWEST_OTHERS = 100  # scores of other people that are needed to estimate their distribution


class Knee(NamedTuple):
    """The point at which a curve of scores flattens."""

    rank: float  # from 1
    score: float
    sure: int  # how many scores stand clear above it


def find(scores: np.ndarray, thresholds: Thresholds) -> Knee | None:
    """The knee of scores in descending order, or None if even the best is no clear match."""
    impostor_score = _best_impostor_score(scores, thresholds)
    if not len(scores) or scores[0] < max(thresholds.group, impostor_score + thresholds.margin):
        return None
    rank, score = float(len(scores)), float(scores[-1])
    if len(scores) > 1 and score < thresholds.group:
        rank, score = _sharpest_bend(scores, thresholds.group, thresholds.tuning.knee_width)
    # The knee is itself the nearest of the other people, so the cut lies above it.
    cut = min(max(score + thresholds.tuning.knee_clearance * thresholds.margin, thresholds.alike), thresholds.group)
    return Knee(rank, score, int((scores >= max(cut, impostor_score)).sum()))


def _sharpest_bend(scores: np.ndarray, highest: float, width: float) -> tuple[float, float]:
    """The rank and score of the greatest curvature below the score `highest`.

    Points are complex numbers. Ranks are logarithmic, so that ten photos show among a million.
    """
    stretch = width / np.log(len(scores))
    points = stretch * np.log1p(np.arange(len(scores))) + 1j * scores
    lengths = np.concatenate([[0], np.cumsum(np.abs(np.diff(points)))])
    even = np.interp(np.linspace(0, lengths[-1], STEPS), lengths, points)
    blur = np.exp(-0.5 * np.linspace(-3, 3, 6 * SMOOTHING + 1) ** 2)
    smooth = np.convolve(np.pad(even, 3 * SMOOTHING, "reflect", reflect_type="odd"), blur / blur.sum(), "valid")
    direction = np.gradient(smooth)
    curvature = (direction.conj() * np.gradient(direction)).imag / np.abs(direction) ** 3  # above 0 where it flattens
    best = smooth[np.where(smooth.imag < highest, curvature, -np.inf).argmax()]
    return float(np.exp(best.real / stretch)), float(best.imag)


def _best_impostor_score(scores: np.ndarray, thresholds: Thresholds) -> float:
    """What the nearest of so many strangers should score, estimated from the lower half of their scores."""
    others = scores[scores < thresholds.group]
    if len(others) < FEWEST_OTHERS:
        return 0
    lower, middle = np.quantile(others, [0.16, 0.5])
    expected = middle + (middle - lower) * (np.sqrt(2 * np.log(len(others))) - 0.5)
    return min(float(expected), thresholds.same_shot - 2 * thresholds.margin)
