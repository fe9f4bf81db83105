"""Where sorted scores stop being one person."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetagd.recognition import knee


@pytest.mark.parametrize(("own", "others"), [(1, 30), (12, 150), (300, 200), (15, 50_000), (20_000, 300_000), (40, 0)])
def test_the_knee_parts_a_person_from_the_rest_in_a_library_of_any_size(pack, own, others):
    rng = np.random.default_rng(0)
    scores = np.sort([*rng.normal(0.7, 0.05, own), *rng.normal(0.15, 0.07, others)])[::-1].round(3)
    assert knee.find(scores, pack.thresholds).sure == pytest.approx(own, rel=0.02)
    assert knee.find(scores[own:], pack.thresholds) is None


def test_one_stranger_who_stands_out_from_the_rest_is_not_taken_in(pack):
    scores = np.array([*np.linspace(0.75, 0.57, 10), 0.4, *np.linspace(0.3, 0.1, 130)]).round(3)
    assert knee.find(scores, pack.thresholds).sure == 10


@given(st.lists(st.floats(-0.99, 1, width=64)))
def test_the_knee_never_parts_equal_scores_or_takes_in_an_unlike_face(pack, scores):
    scores = np.sort(scores)[::-1].round(2)
    count = found.sure if (found := knee.find(scores, pack.thresholds)) else 0
    assert all(scores[:count] >= pack.thresholds.alike) and not {*scores[:count]} & {*scores[count:]}
