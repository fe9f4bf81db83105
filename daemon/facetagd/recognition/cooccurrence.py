"""Co-occurrence: which people appear in photos together, and how much that says."""

from typing import NamedTuple

import numpy as np

from facetagd.recognition.index import Ints


class Cooccurrences(NamedTuple):
    """One entry for each pair of people, with the number of photos that they share and the weight of those."""

    first: Ints  # people, the lower number first
    second: Ints
    photos: Ints
    weights: np.ndarray


def pairs(pictures: Ints, people: Ints, duplicate_of: Ints) -> Cooccurrences:
    """Count and weigh the pairs of people who share pictures, given each face's picture, person and near duplicates.

    The person -1 is anybody else, who only adds to the number of faces in the picture. A picture of n faces gives
    each pair in it 1 / (n - 1), so everyone has the same weight to share out in every picture.
    """
    share = 1 / np.maximum(np.bincount(pictures) - 1, 1)
    count = int(people.max(initial=0)) + 1
    rows = np.flatnonzero(people >= 0)
    rows = rows[np.unique(pictures[rows] * count + people[rows], return_index=True)[1]]  # a mirror adds nobody
    pictures, people, duplicate_of = pictures[rows], people[rows], duplicate_of[rows]
    first, second = _within_pictures(pictures)
    keys, weights = people[first] * count + people[second], share[pictures[first]]
    # If either face repeats one from another picture of the same two, as in a burst, the pair counts once,
    # by the picture with the fewest faces.
    kept = np.argsort(-weights, kind="stable")
    for member in (first, second):
        marks = keys[kept] * (duplicate_of.max(initial=0) + 1) + duplicate_of[member[kept]]
        kept = kept[np.sort(np.unique(marks, return_index=True)[1])]
    distinct, positions, photos = np.unique(keys[kept], return_inverse=True, return_counts=True)
    return Cooccurrences(*np.divmod(distinct, count), photos, np.bincount(positions, weights[kept]))


def _within_pictures(pictures: Ints) -> tuple[Ints, Ints]:
    """Every pair of positions that have the same value in an ascending array."""
    later = np.searchsorted(pictures, pictures, side="right") - np.arange(len(pictures)) - 1
    first = np.repeat(np.arange(len(pictures)), later)
    return first, first + 1 + np.arange(len(first)) - np.repeat(np.cumsum(later) - later, later)
