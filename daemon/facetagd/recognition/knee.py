"""Where a falling curve of scores stops being one person, and flattens into everybody else."""

from typing import NamedTuple

import numpy as np

from facetagd.domain.pack import Thresholds

WIDTH = 1.5  # of the whole curve, in units of score
STEPS, SMOOTHING = 200, 5  # points along it, and the blur's standard deviation in those
CLEAR = 0.8  # margins above the knee, which is itself the nearest of the others
FEWEST_OTHERS = 100  # from which their spread can be told


class Knee(NamedTuple):
    rank: float  # from 1
    score: float
    sure: int  # how many scores stand clear above it


def find(scores: np.ndarray, thresholds: Thresholds) -> Knee | None:
    """Of descending scores. None if even the best is no clear match."""
    chance = _best_by_chance(scores, thresholds)
    if not len(scores) or scores[0] < max(thresholds.group, chance + thresholds.margin):
        return None
    rank, score = float(len(scores)), float(scores[-1])
    if len(scores) > 1 and score < thresholds.group:
        rank, score = _sharpest_bend(scores, thresholds.group)
    cut = min(max(score + CLEAR * thresholds.margin, thresholds.alike), thresholds.group)
    return Knee(rank, score, int((scores >= max(cut, chance)).sum()))


def _sharpest_bend(scores: np.ndarray, highest: float) -> tuple[float, float]:
    """Points are complex numbers. Ranks are logarithmic, so that ten photos show among a million."""
    stretch = WIDTH / np.log(len(scores))
    points = stretch * np.log1p(np.arange(len(scores))) + 1j * scores
    lengths = np.concatenate([[0], np.cumsum(np.abs(np.diff(points)))])
    even = np.interp(np.linspace(0, lengths[-1], STEPS), lengths, points)
    blur = np.exp(-0.5 * np.linspace(-3, 3, 6 * SMOOTHING + 1) ** 2)
    smooth = np.convolve(np.pad(even, 3 * SMOOTHING, "reflect", reflect_type="odd"), blur / blur.sum(), "valid")
    direction = np.gradient(smooth)
    curvature = (direction.conj() * np.gradient(direction)).imag / np.abs(direction) ** 3  # above 0 where it flattens
    best = smooth[np.where(smooth.imag < highest, curvature, -np.inf).argmax()]
    return float(np.exp(best.real / stretch)), float(best.imag)


def _best_by_chance(scores: np.ndarray, thresholds: Thresholds) -> float:
    """What the nearest of so many strangers should score, by the spread of their lower half."""
    others = scores[scores < thresholds.group]
    if len(others) < FEWEST_OTHERS:
        return 0
    lower, middle = np.quantile(others, [0.16, 0.5])
    expected = middle + (middle - lower) * (np.sqrt(2 * np.log(len(others))) - 0.5)
    return min(float(expected), thresholds.same_shot - 2 * thresholds.margin)
