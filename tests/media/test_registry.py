"""The table of formats."""

import subprocess
import sys

import pytest

from facetagd.media.registry import SUFFIXES, UNREAD_RAW_SUFFIXES, PhotoFormat, is_jpeg
from support import save, scene


def test_each_suffix_belongs_to_one_format():
    assert sum(len(photo_format.suffixes) for photo_format in PhotoFormat) == len(SUFFIXES)
    assert not SUFFIXES & UNREAD_RAW_SUFFIXES


@pytest.mark.parametrize("suffix", ["jpg", "heic", "png", "webp", "tif", "avif"])
def test_a_files_content_matches_its_own_format_and_no_other(tmp_path, suffix):
    data = save(scene(), tmp_path / f"a.{suffix}").read_bytes()
    (found,) = (photo_format for photo_format in PhotoFormat if photo_format.matches(data))
    assert suffix in found.suffixes


def test_a_jpeg_is_known_by_its_last_suffix_in_any_letter_case():
    assert [is_jpeg(name) for name in ("a.JPG", "a.jfif", "a.jpg.webp")] == [True, True, False]


def test_listing_and_watching_load_no_image_library():
    code = "import sys, facetagd.media.watch; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert {"facetagd.media.registry", "facetagd.media.listing"} <= loaded
    assert not {"numpy", "PIL", "cv2", "rawpy", "pillow_heif", "pyexiv2", "av"} & loaded
