"""Counting who appears with whom."""

import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetagd.recognition import cooccurrence


def as_dict(pairs):
    return {(a, b): (photos, weight) for a, b, photos, weight in zip(*(p.tolist() for p in pairs), strict=True)}


@given(st.lists(st.lists(st.integers(-1, 5), min_size=1, max_size=6), max_size=12))
def test_pairs_are_those_that_a_plain_count_gives(pictures):
    photos, weights = Counter(), Counter()
    for people in pictures:
        for pair in itertools.combinations(sorted({*people} - {-1}), 2):
            photos[pair] += 1
            weights[pair] += 1 / (len(people) - 1)
    owners, people = np.array([(n, who) for n, own in enumerate(pictures) for who in own], int).reshape(-1, 2).T
    found = as_dict(cooccurrence.pairs(owners, people, np.arange(len(people))))
    assert found == {pair: (count, pytest.approx(weights[pair])) for pair, count in photos.items()}


def test_a_burst_counts_once_even_if_one_face_changes():
    pictures, people, shots = np.array([[0, 0, 1, 1, 2, 2, 3, 3], [0, 1] * 4, [0, 1, 0, 1, 0, 5, 6, 7]])
    assert as_dict(cooccurrence.pairs(pictures, people, shots)) == {(0, 1): (2, 2)}
