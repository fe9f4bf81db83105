"""The quality gates, on a real portrait that is spoiled in one way at a time."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetagd.domain.face import CLEAN, DecidedFace, grade
from facetagd.vision.align import TEMPLATE, aligned
from facetagd.vision.detection import Detection, merge_overlapping
from facetagd.vision.quality import GATES, rate, rating, reasons
from support import scene


@pytest.fixture(scope="module")
def portrait(analyser):
    pixels = np.asarray(scene("grace"))[..., ::-1].copy()
    (face,) = analyser.faces(pixels)
    assert (grade(face.quality), face.flaws) == ("clean", "")
    return pixels, face


@pytest.mark.parametrize(
    ("spoil", "flaw"),
    [
        (lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 9), "blurred"),
        (lambda pixels: pixels // 10, "dark"),
        (lambda pixels: cv2.convertScaleAbs(pixels, alpha=5), "bright"),
        (lambda pixels: pixels // 10 + 110, "flat"),
        (lambda pixels: cv2.resize(pixels, None, fx=0.22, fy=0.22, interpolation=cv2.INTER_AREA), "small"),
    ],
)
def test_a_spoiled_face_is_not_clean_and_says_why(analyser, portrait, spoil, flaw):
    pixels, face = portrait
    (spoiled,) = analyser.faces(spoil(pixels), known=[DecidedFace(face.box, face.landmarks, face.detector_score)])
    assert spoiled.quality < CLEAN and flaw in spoiled.flaws.split()


@pytest.mark.parametrize(
    ("moves", "score", "flaw"),
    [({2: 32}, 0.9, "turned"), ({0: 35j, 4: -45j}, 0.9, "distorted"), ({}, 0.6, "uncertain")],
)
def test_odd_landmarks_and_a_low_score_are_flaws(portrait, moves, score, flaw):
    points = TEMPLATE + [moves.get(number, 0) for number in range(5)]
    face = Detection(np.array([10, 10, 90, 100]), np.stack([points.real, points.imag], axis=1), score)
    crop = aligned(portrait[0], np.frombuffer(portrait[1].landmarks, "f4").reshape(5, 2) * portrait[0].shape[1::-1])
    assert flaw in reasons(rate(face, crop, 200, 200)).split()
    assert "clipped" in reasons(rate(face, crop, 60, 200)).split()


def test_a_rejected_face_has_no_vector_and_can_still_be_named(library, portrait):
    library.reference("Grace", "grace")
    library.add("a.jpg", "grace")
    library.scan()
    with library.database() as db:
        db.execute("UPDATE faces SET quality = 0, flaws = 'small dark' WHERE id = 2")
        db.execute("UPDATE vectors SET vector = zeroblob(512) WHERE face_id = 2")
    library.add("b.jpg", "grace")
    library.command("name", library.face("a.jpg")["id"], "Tiny")
    library.scan()
    assert [library.face("a.jpg")[key] for key in ("grade", "flaws", "group")] == ["reject", ["small", "dark"], None]
    assert library.tags() == {"a.jpg.xmp": ["Tiny"], "b.jpg.xmp": ["Grace"]}


def test_a_face_that_is_rejected_at_sight_is_not_embedded(analyser, portrait):
    pixels, face = portrait
    (black,) = analyser.faces(pixels // 100, known=[DecidedFace(face.box, face.landmarks, face.detector_score)])
    assert grade(black.quality) == "reject" and not any(black.vector)


@given(st.sampled_from(list(GATES.values())), st.floats(-1, 2), st.floats(-1, 2))
def test_a_rating_rises_through_its_gate(gate, one, other):
    assert [rating(value, gate) for value in gate] == [0, CLEAN, 1]
    worse, better = (rating(gate[0] + share * (gate[2] - gate[0]), gate) for share in sorted((one, other)))
    assert 0 <= worse <= better <= 1


@given(st.lists(st.tuples(st.integers(0, 3), st.floats(-1, 1), st.floats(0.1, 1)), max_size=12))
def test_boxes_that_agree_are_one_face_between_them(boxes):
    found = [
        Detection(np.array([100 * place + shift, 0, 40, 40], "f4"), np.full((5, 2), shift, "f4"), score)
        for place, shift, score in boxes
    ]
    faces = merge_overlapping(found)
    assert sorted(round(face.box[0] / 100) for face, _ in faces) == sorted({place for place, *_ in boxes})
    assert sum(votes for _, votes in faces) == len(boxes)
    assert all(face.landmarks[0, 0] == pytest.approx((face.box[0] + 50) % 100 - 50, abs=1e-3) for face, _ in faces)
