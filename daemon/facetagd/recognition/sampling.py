"""Choosing a few faces that stand for many."""

from collections.abc import Sequence

import numpy as np

from facetagd.recognition.index import Vectors


def farthest_points(vectors: Vectors, count: int, given: Sequence[int] = ()) -> list[int]:
    """Choose the positions of `count` varied vectors, by farthest-point sampling.

    It starts with those `given`, or else the most typical, and each time adds the one least like any chosen so far.
    """
    chosen = list(given) or [int(np.argmax(vectors @ vectors.mean(axis=0)))]
    likeness = (vectors @ vectors[chosen].T).max(axis=1)
    while len(chosen) < min(count, len(vectors)):
        likeness[chosen] = np.inf
        chosen.append(int(np.argmin(likeness)))
        likeness = np.maximum(likeness, vectors @ vectors[chosen[-1]])
    return chosen


def for_sheet(vectors: Vectors, quality: np.ndarray, taken: np.ndarray, count: int, kept: Sequence[int]) -> list[int]:
    """Choose a group's faces for a contact sheet, and return their positions, oldest first.

    The `kept` positions are chosen first. The rest are clearer faces that span the group's years and looks.
    """
    clear = quality >= np.quantile(quality, 0.25) if len(vectors) > 2 * count else np.ones(len(vectors), bool)
    clear[list(kept)] = True
    candidates = np.flatnonzero(clear)
    dated = candidates[~np.isnan(taken[candidates])]
    by_date = dated[np.argsort(taken[dated], kind="stable")]
    years = by_date[np.linspace(0, len(by_date) - 1, count // 3).astype(int)].tolist() if len(by_date) else []
    given = np.searchsorted(candidates, list(dict.fromkeys([*kept, *years]))[:count]).tolist()
    chosen = candidates[farthest_points(vectors[candidates], count, given)]
    return [int(position) for position in chosen[np.argsort(taken[chosen], kind="stable")]]
