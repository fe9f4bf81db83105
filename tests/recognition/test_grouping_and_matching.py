"""Grouping and matching, on vectors whose similarities are set by hand."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetagd.domain.decision import NameChange
from facetagd.domain.label_state import LabelState, fold
from facetagd.domain.person import People
from facetagd.recognition import group_ids, index, near_duplicates
from facetagd.recognition.affinity import YEAR
from facetagd.recognition.grouper import Grouper, Grouping
from facetagd.recognition.match import Rules
from facetagd.recognition.other_methods import METHODS
from facetagd.recognition.sampling import for_sheet
from facetagd.recognition.shared_face import own_faces
from made_up_faces import AXES, faces_like, named, outcomes, population, recluster, states, towards


def group_count(groups):
    """Faces that are in no group must not pass for one more group."""
    assert None not in groups
    return len(set(groups))


def test_a_chain_of_look_alikes_does_not_join_two_people(pack):
    bridge = [towards(cosine) for cosine in (0.9, 0.7, 0.45)]
    found = recluster(pack, population([*faces_like(AXES[0], 30), *faces_like(AXES[1], 30, seed=1), *bridge]))
    assert group_count(found[:30]) == group_count(found[30:60]) == 1
    assert found[0] != found[30]


def test_bursts_of_one_person_are_one_group(pack):
    bursts = [faces_like(look, 25, alike=0.99, seed=n) for n, look in enumerate(faces_like(AXES[0], 6))]
    assert group_count(recluster(pack, population(np.concatenate(bursts)))) == 1


def test_twins_who_share_photos_stay_apart(pack):
    twins = [*faces_like(AXES[0], 10, 0.8), *faces_like(towards(0.75), 10, 0.8, seed=1)]
    assert group_count(recluster(pack, population(twins))) == 1
    assert group_count(recluster(pack, population(twins, pictures=[*range(10), *range(10)]))) == 2


def test_one_collage_does_not_split_a_person(pack):
    looks = [*faces_like(AXES[0], 30, 0.8), *faces_like(towards(0.75), 30, 0.8, seed=1)]
    assert group_count(recluster(pack, population(looks, pictures=[*range(30), *range(29, 59)]))) == 1


def test_decisions_keep_faces_apart(pack):
    faces = population(faces_like(AXES[0], 6))
    found = recluster(pack, faces, label_state=LabelState({0: "Ann", 1: "Ann", 2: "Bea"}))
    assert found[0] == found[1] != found[2]
    found = recluster(pack, faces, label_state=LabelState({0: "Ann"}, {3: {"Ann"}}))
    assert found[0] != found[3]


def test_a_rejection_takes_no_other_face_away_from_its_person(pack):
    faces = population([towards(0.8), *faces_like(AXES[0], 20, 0.9)])
    found = recluster(pack, faces, label_state=LabelState({0: "Ann"}, {1: {"Ann"}}))
    assert found[1] is None and set(found[2:]) == {found[0]} != {None}


def test_a_rejected_face_of_the_person_holds_up_no_other_match_except_its_own_copies(pack):
    own = faces_like(AXES[0], 30, 0.65)
    found = states(
        pack, population([*own, *faces_like(own[29], 1, 0.98)]), LabelState({0: "Ann", 1: "Ann"}, {29: {"Ann"}})
    )
    assert set(found[2:29]) == {"matched"} and found[30] != "matched"


def test_a_young_library_is_slow_to_take_a_look_alike_for_someone(pack):
    def state(strangers):
        vectors = [*faces_like(AXES[0], 3, 0.8), towards(0.6), *AXES[10 : 10 + strangers]]
        return states(pack, population(vectors), LabelState(dict.fromkeys(range(3), "Ann")))[3]

    assert state(5) != "matched" and state(100) == "matched"


def test_ids_last_through_growth_and_reclustering(pack):
    vectors = np.concatenate([faces_like(AXES[n], 20, seed=n) for n in range(3)]).reshape(3, 20, 128).swapaxes(0, 1)
    vectors = vectors.reshape(60, 128)
    first = recluster(pack, population(vectors[:9]))
    faces, old = population(vectors), [*first, *[None] * 51]
    known = Grouping(group_ids.as_labels(old), np.arange(60), [])
    grown = named(Grouper(faces, LabelState(), pack.thresholds).extended(known, np.arange(9, 60)), old)
    assert grown == recluster(pack, faces, grown) == recluster(pack, faces, old) == first[:3] * 20
    assert group_count(grown) == 3


def test_approximate_search_finds_the_same_groups(pack, monkeypatch):
    people = faces_like(AXES[0], 100, alike=0)
    vectors = np.concatenate([faces_like(centre, 15, seed=n + 1) for n, centre in enumerate(people)])
    monkeypatch.setattr(index, "EXACT_WORK", 1000**2)
    monkeypatch.setattr(index, "BLOCK", 400)
    monkeypatch.setattr(index, "FEW_QUERIES", 400)
    clusters = np.array(recluster(pack, population(vectors))).reshape(100, 15)
    assert (clusters == clusters[:, :1]).all() and group_count(clusters[:, 0].tolist()) == 100


def test_a_match_needs_a_score_a_lead_a_group_and_quality(pack):
    def state(vectors, people=("Ann",), group=None, quality=1.0):
        faces = population(vectors, quality=[1] * len(people) + [quality])
        return states(pack, faces, LabelState(dict(enumerate(people))), group)[-1]

    assert state([AXES[0], towards(0.7)]) == "matched"
    assert state([AXES[0], towards(0.2)]) == "unknown"
    assert state([AXES[0], AXES[1], towards(0.72)], ("Ann", "Bea")) == "suggested"
    assert state([AXES[0], towards(0.7)], group=["ann", "sister"]) == "suggested"
    assert state([AXES[0], towards(0.6)], quality=0.1) == "suggested"
    assert state([AXES[0], towards(0.6)], quality=0) == "unknown"


def test_a_written_match_lasts_until_a_lower_threshold(pack):
    def lowest(matched):
        ann = LabelState({0: "Ann"})
        found = {
            c: states(pack, population([AXES[0], towards(c / 100)]), ann, ["g", "g"], matched) for c in range(20, 80)
        }
        return min(cosine for cosine, (_, state) in found.items() if state == "matched")

    assert 100 * pack.thresholds.keep <= lowest({1: "Ann"}) < lowest({})


def test_a_matched_face_is_no_prototype(pack):
    chain = [AXES[0], *faces_like(towards(0.7), 9, 0.9), *faces_like(AXES[1], 9, 0.9, seed=1)]
    found = states(pack, population(chain), LabelState({0: "Ann"}), ["g"] * 19, dict.fromkeys(range(1, 10), "Ann"))
    assert set(found[1:10]) == {"matched"} and "matched" not in found[10:]


def test_a_pack_without_thresholds_of_its_own_only_suggests(pack):
    faces = population(faces_like(AXES[0], 5))
    assert states(pack, faces, LabelState({0: "Ann"}), calibrated=False)[1:] == ["suggested"] * 4


@pytest.mark.parametrize("count", [12, 40, 300])
def test_an_unnamed_sibling_inherits_no_name_even_if_they_share_no_photo(pack, count):
    siblings = [*faces_like(AXES[0], count, 0.65), *faces_like(towards(0.45), count, 0.65, seed=1)]
    found = states(pack, population(siblings), LabelState(dict.fromkeys(range(3), "Ann")))
    assert set(found[3:count]) == {"matched"} and set(found[count:]) == {"unknown"}


def test_a_child_is_followed_through_the_years_by_small_steps(pack):
    ages = np.repeat(np.arange(16), 4)
    looks = [np.cos(age / 9) * AXES[0] + np.sin(age / 9) * AXES[1] for age in range(16)]  # in the end, unlike
    vectors = np.concatenate([faces_like(look, 4, 0.62, seed=age) for age, look in enumerate(looks)])
    assert len(set(recluster(pack, population(vectors)))) > 1
    assert group_count(recluster(pack, population(vectors, taken=ages * YEAR))) == 1


def test_nobody_is_grouped_with_faces_from_before_their_birth(pack):
    faces = population(
        [*faces_like(AXES[0], 8, 0.8), *faces_like(towards(0.75), 8, 0.8, seed=1)], taken=[9] * 8 + [1] * 8
    )
    assert group_count(recluster(pack, faces, label_state=LabelState({0: "Ann"}))) == 1
    assert group_count(recluster(pack, faces, label_state=LabelState({0: "Ann"}), born={"Ann": 5})) == 2


def test_poor_faces_neither_seed_nor_bridge_a_group_and_are_attached_afterwards(pack):
    ends = [*faces_like(AXES[0], 5, 0.8), *faces_like(towards(0.2), 5, 0.8, seed=1)]
    poor = [*faces_like(towards(0.8), 30, 0.8, seed=2), *faces_like(AXES[9], 5, 0.8, seed=3)]
    assert group_count(recluster(pack, population([*ends, *poor]))[:10]) == 1
    faces = population([*ends, *poor], quality=[1] * 10 + [0.2] * 35)
    found = recluster(pack, faces)
    assert (
        group_count([found[0], found[5]]) == 2
        and set(found[10:40]) <= {found[0], found[5]}
        and set(found[40:]) == {None}
    )
    assert set(recluster(pack, faces, assign_outliers=False)[10:]) == {None}


def test_copies_and_bursts_count_once(pack):
    vectors = [*faces_like(AXES[0], 20, 0.97), *faces_like(AXES[1], 5, 0.85), *faces_like(AXES[2], 5, 0.85)]
    faces = population(vectors, taken=[None] * 20 + [0, 1, 2, 3, 4] + [0, 100, 200, 300, 400])
    found = Grouper(faces, LabelState(), pack.thresholds).afresh().duplicate_of
    assert found.tolist() == [0] * 20 + [20] * 5 + [25, 26, 27, 28, 29]
    assert near_duplicates.weights(faces, found).sum() == pytest.approx(7)


@pytest.mark.parametrize(
    ("backers", "others", "alike", "suggested"), [(2, 2, 0.8, 2), (2, 3, 0.8, 0), (1, 1, 0.8, 0), (5, 1, 0.98, 0)]
)
def test_a_group_gets_a_suggestion_only_if_two_and_half_of_its_distinct_faces_support_it(
    pack, backers, others, alike, suggested
):
    vectors = [AXES[0], *faces_like(towards(0.7), backers, alike), *faces_like(AXES[1], others, 0.8, seed=1)]
    found = states(pack, population(vectors), LabelState({0: "Ann"}), ["ann"] + ["other"] * (backers + others))
    assert found.count("suggested") == suggested


def test_groups_that_one_collage_keeps_apart_are_proposed_as_one(pack):
    def proposals(pictures, label_state=None):
        looks = population([*faces_like(AXES[0], 6, 0.8), *faces_like(towards(0.75), 6, 0.8, seed=1)], pictures)
        return len(Grouper(looks, label_state or LabelState(), pack.thresholds).afresh().merges)

    assert proposals([*range(6), *range(5, 11)]) == 1
    assert proposals([*range(6), *range(6)]) == proposals([*range(6), *range(5, 11)], LabelState({0: "A", 6: "B"})) == 0


@pytest.mark.parametrize("method", ["linkage", "hdbscan", "kmeans", "threshold-graph"])
def test_every_method_finds_the_people_and_honours_decisions(pack, method):
    faces = population([v for person in range(4) for v in faces_like(AXES[person], 8, 0.7, seed=person)] + [AXES[9]])
    found = recluster(pack, faces, method=method)
    assert [len(set(found[start : start + 8])) for start in range(0, 32, 8)] == [1] * 4
    assert group_count(found[:32]) == 4 and found[32] is None
    found = recluster(pack, faces, label_state=LabelState({0: "Ann", 1: "Bea", 8: "Cy"}, {9: {"Cy"}}), method=method)
    assert found[0] != found[1] and found[9] != found[8] == found[10]


@given(st.data())
def test_no_grouping_breaks_a_decision_however_the_faces_arrived(pack, data):
    count = data.draw(st.integers(1, 14))

    def each(values):
        return data.draw(st.lists(st.sampled_from(values), min_size=count, max_size=count))

    vectors = [faces_like(AXES[who], 1, 0.8, seed=n)[0] for n, who in enumerate(each([0, 0, 1]))]
    faces = population(vectors, each(range(9)), each([0.2, 0.5, 1]), each([None, 0, 9 * YEAR]))
    confirmed = {face: name for face, name in enumerate(each([None, None, "Ann", "Bea"])) if name}
    rejected = {face: {"Ann"} for face, no in enumerate(each([0, 0, 1])) if no and confirmed.get(face) != "Ann"}
    label_state = LabelState(confirmed, rejected)
    grouping = Grouping(np.empty(0, int), np.empty(0, int), [])
    for size in range(1, count + 1):
        so_far = LabelState(
            *({face: said for face, said in part.items() if face < size} for part in (confirmed, rejected))
        )
        known = Grouping(
            np.append(group_ids.as_labels(named(grouping)), -1), np.append(grouping.duplicate_of, size - 1), []
        )
        grouping = Grouper(faces.only(np.arange(size)), so_far, pack.thresholds).extended(known, np.array([size - 1]))
    for labels in (grouping.labels, Grouper(faces, label_state, pack.thresholds).afresh().labels):
        for label in set(labels) - {-1}:
            rows = np.flatnonzero(labels == label).tolist()
            people = {confirmed[row] for row in rows if row in confirmed}
            assert len(people) <= 1 and not ("Ann" in people and rejected.keys() & rows)
            assert len(set(faces.pictures[rows])) == len(rows) or sum(row in confirmed for row in rows) > 1
    for face, outcome in enumerate(outcomes(pack, faces, label_state)):
        assert outcome.person not in rejected.get(face, ())


def test_a_person_is_matched_once_in_a_photo(pack):
    def together(*cosines):
        return states(pack, population([AXES[0], *map(towards, cosines, (1, 2))], [0, 1, 1]), LabelState({0: "Ann"}))[
            1:
        ]

    assert together(0.8, 0.55) == ["matched", "unknown"]
    assert together(0.75, 0.72) == ["suggested", "unknown"]
    assert states(pack, population([AXES[0], towards(0.9)], [0, 0]), LabelState({0: "Ann"}))[1] == "unknown"


def test_nobody_is_matched_before_their_birth_or_against_the_config(pack):
    faces, ann = population([AXES[0], towards(0.9)], taken=1000.0), LabelState({0: "Ann"})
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
    ids = {"Zoë": "z", "ZOE\u0308": "z2", "zoë": "z", "Al": "a", "Alan": "a2"}
    changes = [
        NameChange(n, n, None, person, name)
        for n, (name, person) in enumerate([("ZOË", "z2"), ("Zoë", "z"), ("Al", "a"), ("Alan", "a2")])
    ]
    registry = People([*changes, NameChange(9, 9, "merge", "a", "Alan", "a2", is_alias=True)])
    label_state = fold(
        [(n, kind, "command", name and ids[name], face) for n, (kind, name, face) in enumerate(said)], registry
    )
    assert {face: registry.name_of(own) for face, own in label_state.confirmed.items()} == {
        2: "Zoë",
        3: "Alan",
        5: "Alan",
    }
    assert (label_state.rejected[1], label_state.rejected[5], label_state.ignored) == ({"z"}, set(), {4})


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


def test_a_face_like_one_look_is_matched_although_the_other_references_are_unlike_it(pack):
    baby, adult = faces_like(AXES[0], 2, 0.9), faces_like(AXES[1], 2, 0.9, seed=1)
    assert (
        states(pack, population([*adult, *baby]), LabelState(dict.fromkeys(range(3), "Ann")), ["g"] * 4)[3] == "matched"
    )


def test_an_outlier_that_is_assigned_upsets_no_proposal(pack, monkeypatch):
    monkeypatch.setitem(METHODS, "hdbscan", lambda *_: np.array([0] * 8 + [1] * 8 + [-1]))
    ann, ben = faces_like(towards(0, 1), 9, 0.8, seed=1), faces_like(towards(0, 2), 8, 0.8, seed=2)
    grouping = Grouper(population([*ben, *ann]), LabelState(), pack.thresholds, method="hdbscan").afresh()
    assert grouping.labels[-1] == grouping.labels[8] != grouping.labels[0]
    assert not grouping.merges
