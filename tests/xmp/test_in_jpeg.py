"""XMP inside a JPEG."""

import io
import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image

from facetagd.domain.geometry import Box, Frame
from facetagd.errors import CannotEmbedError, TagError
from facetagd.media.containers import jpeg
from facetagd.xmp import exiv
from facetagd.xmp.carriers import embed, iptc
from facetagd.xmp.merge import Holder, merge
from facetagd.xmp.wanted import Tag, Wanted
from support import SHARED, exiftool, need_program, scene

WANTED = Wanted("p", Frame(100, 100, 1), (Tag("Zoë", Box(0.9, 0.9, 0.05, 0.05), "matched"),))
MOVING = ("MPImageStart", "MPImageLength", "PreviewImageStart", "ThumbnailOffset")


def with_name(photo):
    return embed.with_packet(photo, merge(embed.read_packet(photo), WANTED, Holder.PHOTO).packet)


def plain(**options):
    output = io.BytesIO()
    scene().save(output, **{"format": "JPEG"} | options)
    return output.getvalue()


@pytest.mark.viewer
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


@pytest.mark.viewer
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


def test_a_damaged_header_is_refused_or_keeps_its_picture_data():
    sound = plain(format="MPO", save_all=True, append_images=[Image.new("RGB", (8, 8))])
    tables = [s for s in jpeg.segments(sound) if s.marker in (0xDB, 0xC4)]  # quantisation and Huffman
    harmless = {position for table in tables for position in range(table.body, table.end)}

    @given(st.lists(st.tuples(st.integers(2, 400), st.integers(0, 255)), max_size=4))
    @example([])
    @example([(min(harmless), 0xFF)])
    def check(damage):
        photo = bytearray(sound)
        for position, value in damage:
            photo[position] = value
        try:
            result = embed.with_packet(bytes(photo), b"<a/>")
        except CannotEmbedError:
            assert any(position not in harmless for position, _ in damage)
            return
        assert embed.read_packet(result) == b"<a/>"
        assert result.endswith(photo[401:])

    check()


def test_a_signed_photo_and_an_oversized_packet_are_refused():
    photo = plain()
    with pytest.raises(CannotEmbedError, match="C2PA"):
        with_name(photo[:2] + b"\xff\xeb\x00\x10JP\0\0jumbc2pa\0\0" + photo[2:])
    with pytest.raises(CannotEmbedError, match="would not fit"):
        embed.with_packet(photo, bytes(70_000))


@pytest.mark.parametrize("name", ["lightroom_regions.png", "rgb_16bit.png", "exif.webp"])
def test_a_real_png_or_webp_keeps_its_pixels_and_comes_back_exactly(samples, name):
    before = (samples / name).read_bytes()
    after = with_name(before)
    assert "Zoë" in exiv.region_names(after)
    old, new = (Image.open(io.BytesIO(data)) for data in (before, after))
    assert (new.tobytes(), new.getexif(), new.info.get("icc_profile")) == (
        old.tobytes(),
        old.getexif(),
        old.info.get("icc_profile"),
    )
    assert embed.with_part(after, embed.held(before)) == before


@pytest.mark.parametrize("options", [{}, {"lossless": True}, {"save_all": True, "append_images": [scene(seed=1)]}])
@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_every_kind_of_webp_takes_a_packet(options, mode):
    picture, output = scene().convert(mode), io.BytesIO()
    picture.putpixel((0, 0), (1, 2, 3, 4)[: len(mode)])
    picture.save(output, "WEBP", **options)
    before = output.getvalue()
    after = Image.open(io.BytesIO(with_name(before)))
    assert "Zoë".encode() in after.info["xmp"] and after.tobytes() == Image.open(output).tobytes()
    assert embed.with_part(with_name(before), embed.held(before)) == before


def test_a_preview_that_maker_notes_point_to_is_never_moved():
    exif = Image.Exif()
    exif[0x927C] = b"Maker\0PLACE"
    photo = plain(exif=exif)
    position = len(photo) - photo.index(b"Exif\0\0") - 6
    assert "Zoë" in exiv.region_names(with_name(photo + plain()))
    with pytest.raises(CannotEmbedError, match="point to data that would move"):
        with_name(photo.replace(b"PLACE", position.to_bytes(4) + b"\0") + plain())


@pytest.mark.viewer
@pytest.mark.parametrize("name", ["lightroom_orientation_1.jpg", "digikam_mwg_mp_curie.jpg", "apple_gainmap_mpf.jpg"])
def test_iptc_keywords_join_those_that_are_there(samples, tmp_path, name):
    before = (samples / name).read_bytes()
    (tmp_path / name).write_bytes(iptc.with_keywords(before, ["Zoë"]))
    old, new = exiftool("-IPTC:all", "-Warning", samples / name, tmp_path / name)
    assert iptc.keywords((tmp_path / name).read_bytes()) == [*iptc.keywords(before), "Zoë"]
    assert "Zoë" in new["Keywords"]
    assert {tag for tag in old if old[tag] != new.get(tag)} <= {"SourceFile", "Keywords"}
    assert new.get("Warning") == old.get("Warning")


SEEDS = [
    with_name(iptc.with_keywords(plain(), ["Rome"])),
    with_name(plain(format="PNG")),
    with_name(plain(format="WEBP")),
]
edits = st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 3), st.binary(max_size=4)), min_size=1, max_size=4)


def mangled(photo, edits):
    for where, removed, added in edits:
        position = int(where**3 * len(photo))  # mostly in the headers
        photo = photo[:position] + added + photo[position + removed :]
    return photo


# Overwrites two bytes of picture data, which is no reason to refuse a file.
HARMLESS_EDIT = [(0.7, 2, b"ab")]


@settings(max_examples=600)
@given(edits)
@example(HARMLESS_EDIT)
def test_a_mangled_jpeg_is_refused_or_gives_its_iptc_keyword_back_exactly(edits):
    photo = mangled(SEEDS[0], edits)
    try:
        tagged = iptc.with_keywords(photo, ["Ann"])
    except TagError:
        assert edits != HARMLESS_EDIT
        return
    assert "Ann" in iptc.keywords(tagged)
    assert iptc.without_keywords(tagged, ["Ann"]) == photo


@pytest.mark.parametrize("sound", SEEDS, ids=["jpeg", "png", "webp"])
@settings(max_examples=200)
@given(edits)
@example(HARMLESS_EDIT)
def test_a_mangled_file_is_refused_or_can_be_given_back_exactly(sound, edits):
    photo = mangled(sound, edits)
    try:
        embed.read_packet(photo)  # as every writer does first, so a packet that cannot be read is never replaced
        tagged = embed.with_packet(photo, b"<a/>")
    except TagError:
        assert edits != HARMLESS_EDIT
        return
    assert embed.read_packet(tagged) == b"<a/>"
    assert embed.with_part(tagged, embed.held(photo)) == photo
