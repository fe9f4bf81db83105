import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetagd.domain.geometry import Box, Frame
from facetagd.media.pixels import upright
from support import area_box, exiftool

fractions = st.floats(0.01, 0.49)
boxes = st.builds(Box, fractions, fractions, fractions, fractions)
frames = st.builds(Frame, st.integers(1, 9000), st.integers(1, 9000), st.integers(1, 8))


@given(boxes, frames)
def test_a_box_comes_back_from_the_stored_frame(box, frame):
    assert frame.to_upright(frame.to_stored(box)) == pytest.approx(box)


@given(st.integers(0, 39), st.integers(0, 29), st.integers(1, 8))
def test_a_box_turns_with_its_pixels(x, y, orientation):
    stored = np.zeros((30, 40, 3), np.uint8)
    stored[y, x] = 255
    turned = upright(stored, orientation)
    (row,), (column,) = np.nonzero(turned[..., 0])
    box = Frame(40, 30, orientation).to_upright(Box(x / 40, y / 30, 1 / 40, 1 / 30))
    assert (box.x * turned.shape[1], box.y * turned.shape[0]) == pytest.approx((column, row), abs=1e-6)


@given(boxes, frames)
def test_a_whole_pixel_box_is_inside_the_picture_and_close(box, frame):
    whole = frame.whole_pixels(box)
    pixels = np.array(whole) * (frame.width, frame.height, frame.width, frame.height)
    assert pixels == pytest.approx(pixels.round())
    assert min(whole.x, whole.y) >= 0 and max(whole.x + whole.w, whole.y + whole.h) <= 1 + 1e-9
    assert min(pixels[2:]) > 0.99
    assert abs(whole.x - box.x) <= 1 / frame.width


@given(boxes, boxes)
def test_overlap_is_symmetric_and_bounded(a, b):
    assert 0 <= a.overlap(b) == pytest.approx(b.overlap(a))
    assert a.overlap(b) <= a.overlap(a) + 1e-9 == pytest.approx(1)


@pytest.mark.viewer
@pytest.mark.parametrize("orientation", range(1, 9))
def test_the_stored_frame_is_lightrooms(samples, orientation):
    first, turned = (
        area_box(exiftool(samples / f"lightroom_orientation_{n}.jpg")[0]["RegionInfo"]["RegionList"][0])
        for n in (1, orientation)
    )
    assert Frame(1, 1, orientation).to_stored(first) == pytest.approx(turned, abs=1e-4)
