"""XMP inside a JPEG."""

import io
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from facetagd import jpeg
from facetagd.geometry import Box, Frame
from facetagd.tags import embed, exiv
from facetagd.tags.merge import Tag, Wanted, merge
from support import SHARED, exiftool, need_program, scene

WANTED = Wanted("p", Frame(100, 100, 1), (Tag("Zoë", Box(0.9, 0.9, 0.05, 0.05), "matched"),))
MOVING = ("MPImageStart", "MPImageLength", "PreviewImageStart", "ThumbnailOffset")


def with_name(photo):
    return embed.with_packet(photo, merge(embed.read_packet(photo), WANTED, sidecar=False).packet)


def plain(**options):
    output = io.BytesIO()
    scene().save(output, **{"format": "JPEG"} | options)
    return output.getvalue()


@pytest.mark.parametrize("name", [path.name for path in sorted(SHARED.glob("data/samples/*.jpg"))] or ["absent"])
def test_a_camera_file_keeps_all_else(samples, tmp_path, name):
    before = (samples / name).read_bytes()
    after = with_name(before)
    (tmp_path / name).write_bytes(after)
    assert "Zoë" in exiv.region_names(after)
    assert after.endswith(before[jpeg.segments(before)[-1].start :])
    old, new = exiftool("-a", "-G1", "-b", "--File:all", "--ExifTool:all", samples / name, tmp_path / name)
    changed = {tag for tag in old if old[tag] != new.get(tag) and not tag.endswith(MOVING)} - {"SourceFile"}
    ours = ("XMP-mwg-rs:RegionInfo", "XMP-MP:RegionInfoMP", "XMP-dc:Subject", "XMP-iptcExt:PersonInImage")
    assert changed <= {*ours, "XMP-digiKam:TagsList", "XMP-lr:HierarchicalSubject"}


@pytest.mark.parametrize("name", ["apple_gainmap_mpf.jpg", "ultrahdr_pixel.jpg"])
def test_a_gain_map_is_still_found(samples, name):
    need_program("exiftool")
    before = (samples / name).read_bytes()
    old, new = (
        subprocess.run(["exiftool", "-b", "-MPImage2", "-"], input=data, capture_output=True).stdout
        for data in (before, with_name(before))
    )
    assert old.startswith(jpeg.START) and new == old


@given(st.binary(min_size=1, max_size=300).map(lambda data: data + b">"), st.booleans())
def test_further_pictures_stay_readable_for_any_packet(packet, twice):
    photo = embed.with_packet(plain(format="MPO", save_all=True, append_images=[Image.new("RGB", (8, 8))]), packet)
    photo = embed.with_packet(photo, packet[-5:]) if twice else photo
    opened = Image.open(io.BytesIO(photo))
    opened.seek(1)
    assert opened.convert("RGB").size == (8, 8)


@given(st.lists(st.tuples(st.integers(2, 400), st.integers(0, 255)), max_size=4))
def test_a_damaged_header_is_refused_or_keeps_its_picture_data(damage):
    photo = bytearray(plain(format="MPO", save_all=True, append_images=[Image.new("RGB", (8, 8))]))
    for position, value in damage:
        photo[position] = value
    with suppress(embed.CannotEmbedError):
        result = embed.with_packet(bytes(photo), b"<a/>")
        assert embed.read_packet(result) == b"<a/>"
        assert result.endswith(photo[401:])


def test_a_signed_photo_and_an_oversized_packet_are_refused():
    photo = plain()
    with pytest.raises(embed.CannotEmbedError, match="C2PA"):
        with_name(photo[:2] + b"\xff\xeb\x00\x10JP\0\0jumbc2pa\0\0" + photo[2:])
    with pytest.raises(embed.CannotEmbedError, match="would not fit"):
        embed.with_packet(photo, bytes(70_000))
