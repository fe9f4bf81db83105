"""Grouping and matching, on vectors whose similarities are set by hand."""

import itertools
import math

import numpy as np
import pytest

from facetagd import ids
from facetagd.people import groups, index
from facetagd.people.cluster import Constraints, link
from facetagd.people.match import Matcher, Rules
from facetagd.people.population import Population
from facetagd.people.references import own_faces
from facetagd.people.spread import for_sheet
from facetagd.people.verdicts import Verdicts, fold

AXES = np.eye(128, dtype=np.float32)


def faces_like(centre, count, alike=0.7, seed=0):
    """Any two have a cosine of about `alike`."""
    noise = np.random.default_rng(seed).normal(size=(count, 128))
    vectors = alike**0.5 * centre + (1 - alike) ** 0.5 * noise / np.linalg.norm(noise, axis=1, keepdims=True)
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def towards(cosine, axis=1):
    return cosine * AXES[0] + math.sqrt(1 - cosine**2) * AXES[axis]


def population(vectors, pictures=None, quality=1.0, taken=None):
    faces = Population(128)
    faces.extend([(n, pictures[n] if pictures else n, quality, taken, v.tobytes()) for n, v in enumerate(vectors)])
    return faces


def recluster(pack, faces, old=None, verdicts=None):
    return groups.recluster(faces, old or [None] * len(faces), verdicts or Verdicts(), pack.thresholds, ids.new_group)


def states(pack, faces, verdicts, group=None, matched=(), rules=Rules(True, -math.inf)):  # noqa: B008
    everyone = dict.fromkeys(verdicts.confirmed.values(), rules)
    matcher = Matcher(faces, group or ["g"] * len(faces), verdicts, everyone, pack.thresholds)
    return [outcome.state for _, outcome in sorted(matcher.conclude(np.arange(len(faces)), dict(matched)).items())]


def test_a_chain_of_look_alikes_does_not_join_two_people(pack):
    bridge = [towards(cosine) for cosine in (0.9, 0.7, 0.45)]
    found = recluster(pack, population([*faces_like(AXES[0], 30), *faces_like(AXES[1], 30, seed=1), *bridge]))
    assert len(set(found[:30])) == len(set(found[30:60])) == 1
    assert found[0] != found[30]


def test_bursts_of_one_person_are_one_group(pack):
    bursts = [faces_like(look, 25, alike=0.99, seed=n) for n, look in enumerate(faces_like(AXES[0], 6))]
    assert len(set(recluster(pack, population(np.concatenate(bursts))))) == 1


def test_twins_who_share_photos_stay_apart(pack):
    twins = [*faces_like(AXES[0], 10, 0.8), *faces_like(towards(0.75), 10, 0.8, seed=1)]
    assert len(set(recluster(pack, population(twins)))) == 1
    assert len(set(recluster(pack, population(twins, pictures=[*range(10), *range(10)])))) == 2


def test_one_collage_does_not_split_a_person(pack):
    looks = [*faces_like(AXES[0], 30, 0.8), *faces_like(towards(0.75), 30, 0.8, seed=1)]
    assert len(set(recluster(pack, population(looks, pictures=[*range(30), *range(29, 59)])))) == 1


def test_decisions_keep_faces_apart(pack):
    faces = population(faces_like(AXES[0], 6))
    found = recluster(pack, faces, verdicts=Verdicts({0: "Ann", 1: "Ann", 2: "Bea"}))
    assert found[0] == found[1] != found[2]
    found = recluster(pack, faces, verdicts=Verdicts({0: "Ann"}, {3: {"Ann"}}))
    assert found[0] != found[3]


def test_a_rejection_takes_no_other_face_away_from_its_person(pack):
    faces = population([towards(0.8), *faces_like(AXES[0], 20, 0.9)])
    found = recluster(pack, faces, verdicts=Verdicts({0: "Ann"}, {1: {"Ann"}}))
    assert found[1] is None and set(found[2:]) == {found[0]}


def test_ids_last_through_growth_and_reclustering(pack):
    vectors = np.concatenate([faces_like(AXES[n], 20, seed=n) for n in range(3)]).reshape(3, 20, 128).swapaxes(0, 1)
    vectors = vectors.reshape(60, 128)
    first = recluster(pack, population(vectors[:9]))
    faces, old = population(vectors), [*first, *[None] * 51]
    grown = groups.extend(faces, old, np.arange(9, 60), Verdicts(), pack.thresholds, ids.new_group)
    assert grown == recluster(pack, faces, grown) == recluster(pack, faces, old) == first[:3] * 20


def test_approximate_search_finds_the_same_groups(monkeypatch):
    people = faces_like(AXES[0], 100, alike=0)
    vectors = np.concatenate([faces_like(centre, 15, seed=n + 1) for n, centre in enumerate(people)])
    monkeypatch.setattr(index, "EXACT_WORK", 1000**2)
    clusters = link(vectors, np.arange(1500), [Constraints() for _ in vectors], 0.42).reshape(100, 15)
    assert (clusters == clusters[:, :1]).all() and len(set(clusters[:, 0])) == 100


def test_a_match_needs_a_score_a_lead_a_group_and_quality(pack):
    ann = Verdicts({0: "Ann"})
    assert states(pack, population([AXES[0], *map(towards, (0.6, 0.47, 0.2))]), ann)[1:] == [
        "matched",
        "suggested",
        "unknown",
    ]
    assert states(pack, population([AXES[0], AXES[1], towards(0.72)]), Verdicts({0: "Ann", 1: "Bea"}))[2] == "suggested"
    assert states(pack, population([AXES[0], towards(0.6)]), ann, group=["ann", "sister"])[1] == "suggested"
    assert states(pack, population([AXES[0], towards(0.6)], quality=0.1), ann)[1] == "suggested"


def test_a_written_match_lasts_until_a_lower_threshold(pack):
    faces = population([AXES[0], towards(0.47), towards(0.4)])
    assert states(pack, faces, Verdicts({0: "Ann"}), matched={1: "Ann", 2: "Ann"})[1:] == ["matched", "suggested"]


def test_a_matched_face_is_no_evidence(pack):
    faces = population([AXES[0], towards(0.7), AXES[1]])
    assert states(pack, faces, Verdicts({0: "Ann"}), matched={1: "Ann"})[1:] == ["matched", "unknown"]


def test_a_person_is_matched_once_in_a_photo(pack):
    def together(*cosines):
        return states(pack, population([AXES[0], *map(towards, cosines)], [0, 1, 1]), Verdicts({0: "Ann"}))[1:]

    assert together(0.8, 0.55) == ["matched", "unknown"]
    assert together(0.62, 0.6) == ["suggested", "unknown"]
    assert states(pack, population([AXES[0], towards(0.9)], [0, 0]), Verdicts({0: "Ann"}))[1] == "unknown"


def test_nobody_is_matched_before_their_birth_or_against_the_config(pack):
    faces, ann = population([AXES[0], towards(0.9)], taken=1000.0), Verdicts({0: "Ann"})
    assert states(pack, faces, ann, rules=Rules(True, 2000))[1] == "unknown"
    assert states(pack, faces, ann, rules=Rules(False, 0))[1] == "suggested"


def test_the_latest_decision_wins_and_spellings_are_one_person():
    said = [
        ("confirm", "Zoë", 1),
        ("confirm", "ZOE\u0308", 2),
        ("reject", "zoë", 1),
        ("confirm", "Al", 3),
        ("ignore", None, 4),
    ]
    said += [("reject", "Al", 5), ("confirm", "Alan", 5)]
    verdicts = fold(
        [(n, kind, "command", name, None, face) for n, (kind, name, face) in enumerate(said)], {"al": "Alan"}
    )
    assert verdicts.confirmed == {2: "Zoë", 3: "Alan", 5: "Alan"}
    assert (verdicts.rejected[1], verdicts.rejected[5], verdicts.ignored) == ({"Zoë"}, set(), {4})


@pytest.mark.parametrize(
    ("photos", "expected"),
    [
        ([[0], [1, 0]], [0, 1]),
        ([[1, 0], [0, 2], [3, 0]], [1, 0, 1]),
        ([[0, 1], [1, 0]], [None, None]),
        ([[0, 1]], [None]),
        ([[0], [1, 2], []], [0, None, None]),
        ([[0], [0, 1], [1, 0]], [0, 0, 1]),
    ],
)
def test_a_reference_photo_gives_the_face_that_its_folder_shares(pack, photos, expected):
    seeds = itertools.count()
    vectors = [
        np.array([faces_like(AXES[who], 1, seed=next(seeds))[0] for who in photo]).reshape(-1, 128) for photo in photos
    ]
    assert own_faces(vectors, pack.thresholds) == expected


def test_a_sheet_spans_the_years_and_the_looks():
    vectors = np.concatenate([faces_like(AXES[0], 97, 0.9), faces_like(towards(0.6), 3, 0.9)])
    taken = np.roll(np.arange(100.0), 50)
    chosen = for_sheet(vectors, np.ones(100), taken, 12, kept=[7])
    assert len(set(chosen)) == 12 and 7 in chosen and max(chosen) >= 97
    assert (taken[chosen[0]], taken[chosen[-1]]) == (0, 99)
