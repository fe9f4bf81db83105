"""Decoding HEIF tiles with FFmpeg must give what libheif gives."""

import cv2
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image

from facetagd.media.containers import heif_tiles
from facetagd.media.formats.heif import HeifDecoder
from facetagd.media.hevc import decode_halved
from support import save, scene


@pytest.mark.parametrize("name", ["iphone7_tiled", "iphone8plus_tiled_rotated", "samsung_s24_exif6_no_irot"])
def test_ffmpeg_gives_libheifs_picture_at_half_size(samples, name):
    data = (samples / f"{name}.heic").read_bytes()
    half, whole = HeifDecoder(data).decode(2), HeifDecoder(data).decode(1)
    assert half.shape == (whole.shape[0] // 2, whole.shape[1] // 2, 3)
    assert cv2.absdiff(half, cv2.resize(whole, half.shape[1::-1], interpolation=cv2.INTER_AREA)).mean() < 1


def test_a_heic_of_a_rarer_kind_is_left_to_libheif(tmp_path):
    data = save(scene("grace").resize((401, 321), Image.Resampling.BICUBIC), tmp_path / "odd.heic").read_bytes()
    with pytest.raises(ValueError, match="cropped"):
        heif_tiles.read(data)
    assert HeifDecoder(data).decode(2).shape == (321, 401, 3)


@pytest.fixture(scope="module")
def tiled(samples):
    return (samples / "iphone7_tiled.heic").read_bytes()


@given(st.dictionaries(st.integers(0, 4000), st.integers(0, 255), max_size=4), st.sampled_from([None, 3000, 500_000]))
@example({}, None)
def test_a_damaged_table_of_tiles_is_read_or_refused(tiled, changes, cut):
    data = bytearray(tiled[:cut])
    for position, value in changes.items():
        data[position % len(data)] = value
    try:
        tiles = heif_tiles.read(bytes(data))
    except ValueError:
        assert changes or cut
    else:
        assert len(tiles.parts) % tiles.columns == 0 and sum(map(len, tiles.parts)) <= len(data)


def test_tiles_that_are_missing_or_cut_short_are_refused(tiled):
    tiles = heif_tiles.read(tiled)
    for parts in (tiles.parts[:8], [part[:200] for part in tiles.parts]):
        with pytest.raises(ValueError):
            decode_halved(tiles._replace(parts=parts))
