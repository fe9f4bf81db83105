"""Decoding, fingerprints and finding faces, with the real models."""

import io
import itertools
import shutil
import subprocess
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image

from facetagd.domain.geometry import Box
from facetagd.errors import BadPhotoError
from facetagd.media.containers import chunks, jpeg
from facetagd.media.image_file import ImageFile
from facetagd.xmp.packet import Packet
from support import head, need_program, save, scene

SUFFIXES = ["jpg", "heic", "png", "webp", "tif", "avif"]


def faces_in(analyser, picture):
    output = io.BytesIO()
    picture.save(output, "JPEG", quality=90)
    return analyser.faces(ImageFile(output.getvalue()).pixels())


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_format_comes_out_upright_in_every_orientation(tmp_path, suffix, orientation):
    original = scene("grace")
    picture = ImageFile(save(original, tmp_path / f"a.{suffix}", orientation).read_bytes())
    assert picture.frame == (*(original.size[::-1] if orientation > 4 else original.size), orientation)
    assert np.abs(picture.pixels()[..., ::-1].astype(int) - np.asarray(original)).mean() < 4


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_date_of_capture_is_read(tmp_path, suffix):
    path = save(scene(), tmp_path / f"a.{suffix}", taken="2001:09:09 01:46:40")
    assert ImageFile(path.read_bytes()).taken == 1_000_000_000


@pytest.mark.viewer
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_fingerprint_follows_the_picture_and_not_its_metadata(tmp_path, suffix):
    need_program("exiftool")
    path = save(scene("grace"), tmp_path / f"a.{suffix}")
    data = path.read_bytes()
    subprocess.run(["exiftool", "-q", "-overwrite_original", "-XMP:Rating=4", "-EXIF:Artist=Me", path], check=True)
    assert path.read_bytes() != data
    assert ImageFile(path.read_bytes()).fingerprint == ImageFile(data).fingerprint
    assert ImageFile(save(scene("eileen"), path).read_bytes()).fingerprint != ImageFile(data).fingerprint
    assert ImageFile(data, orientation=6).fingerprint != ImageFile(data).fingerprint


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.95])
def test_part_of_a_file_is_refused(tmp_path, suffix, share):
    data = save(scene("grace", "eileen"), tmp_path / f"a.{suffix}").read_bytes()
    with pytest.raises(BadPhotoError, match="Copy it again"):
        ImageFile(data[: int(len(data) * share)]).pixels()


def test_a_jpeg_with_stray_bytes_between_segments_is_read(tmp_path):
    data = save(scene("grace"), tmp_path / "a.jpg").read_bytes()
    scan = jpeg.segments(data)[-1].start
    assert ImageFile(data[:scan] + b"\0\0\0" + data[scan:]).pixels().shape == (320, 400, 3)


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGBA", "I;16", "CMYK"])
def test_every_kind_of_pixel_keeps_its_brightness(mode):
    grey, output = scene("grace").convert("L"), io.BytesIO()
    picture = Image.fromarray(np.asarray(grey).astype(np.uint16) * 257) if mode == "I;16" else grey.convert(mode)
    picture.save(output, "JPEG" if mode == "CMYK" else "PNG")
    assert np.abs(ImageFile(output.getvalue()).pixels()[..., 1].astype(int) - np.asarray(grey)).mean() < 4


def test_a_picture_past_the_limit_is_refused_before_it_is_decoded(tmp_path):
    data = bytearray(save(scene(), tmp_path / "a.jpg").read_bytes())
    frame = next(segment for segment in jpeg.segments(bytes(data)) if segment.marker == 0xC0)
    data[frame.body + 1 : frame.body + 5] = (60_000).to_bytes(2) * 2
    with pytest.raises(BadPhotoError, match="limit is 260 megapixels"):
        ImageFile(bytes(data))


@pytest.mark.parametrize(
    ("name", "frame"),
    [
        ("iphone7_tiled.heic", (4032, 3024, 1)),
        ("iphone8plus_tiled_rotated.heic", (4032, 3024, 6)),
        ("samsung_s24_exif6_no_irot.heic", (4000, 1848, 6)),
        ("digikam_empty_region_lists_o8.jpg", (1600, 1200, 8)),
        ("ultrahdr_pixel.jpg", (4080, 3072, 1)),
        ("cmyk_multi_icc.jpg", (140, 140, 1)),
        ("exif_xmp.avif", (403, 302, 1)),
        ("rgb_16bit.png", (29, 100, 1)),
    ],
)
def test_camera_files_are_turned_once(samples, name, frame):
    picture = ImageFile((samples / name).read_bytes())
    height, width = picture.pixels().shape[:2]
    assert picture.frame == frame
    assert width / height == pytest.approx(frame[1] / frame[0] if frame[2] > 4 else frame[0] / frame[1], 0.01)


@pytest.mark.parametrize("suffix", ["heic", "avif"])
def test_a_rotation_box_of_zero_beats_a_stale_exif_orientation_but_not_a_sidecars(tmp_path, suffix):
    data = save(scene("grace"), tmp_path / f"a.{suffix}", orientation=6).read_bytes()
    assert data.count(b"irot\3") == 1
    data = data.replace(b"irot\3", b"irot\0")
    plain, with_sidecar = ImageFile(data), ImageFile(data, orientation=6)
    assert (plain.frame, plain.pixels().shape) == ((320, 400, 1), (400, 320, 3))
    assert (with_sidecar.frame, with_sidecar.pixels().shape) == ((320, 400, 6), (320, 400, 3))
    assert with_sidecar.turned_by == "sidecar"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_only_heif_and_avif_give_their_xmp(tmp_path, suffix):
    data = save(scene(), tmp_path / f"a.{suffix}").read_bytes()
    assert ImageFile(data).xmp == (b"" if suffix in ("heic", "avif") else None)


@pytest.mark.viewer
@pytest.mark.parametrize(
    "name",
    [
        "apple_iphone13_stale_region.heic",
        "exif_xmp.avif",
        "iphone13_portrait_three_xmp.heic",
        "iphone7_tiled.heic",
        "iphone8plus_tiled_rotated.heic",
        "samsung_s24_exif6_no_irot.heic",
        "samsung_s25_tmap_gainmap.heic",
    ],
)
def test_the_xmp_is_the_primary_pictures_and_not_a_depth_or_gain_maps(samples, tmp_path, name):
    need_program("exiftool")
    path = shutil.copyfile(samples / name, tmp_path / name)
    before = ImageFile(path.read_bytes())
    assert before.xmp == subprocess.check_output(["exiftool", "-b", "-XMP", path])
    subprocess.run(["exiftool", "-q", "-overwrite_original", "-XMP-dc:Subject+=Holiday", path], check=True)
    after = ImageFile(path.read_bytes())
    assert after.xmp == subprocess.check_output(["exiftool", "-b", "-XMP", path])
    assert "Holiday" in Packet(after.xmp).texts("dc:subject")
    assert after.fingerprint == before.fingerprint


@pytest.mark.parametrize("side", [90, 400, 1000, 3000])
def test_a_face_that_fills_the_picture_is_found_once(analyser, side):
    (face,) = faces_in(analyser, head("grace").crop((45, 35, 155, 165)).resize((side, side * 13 // 11)))
    assert face.box.w > 0.6


def test_every_face_of_a_large_group_photo_is_found(analyser):
    picture = Image.new("RGB", (4032, 3024), "grey")
    for number in range(40):
        picture.paste(head(("grace", "eileen")[number % 2]), (100 + number % 10 * 380, 400 + number // 10 * 500))
    assert len(faces_in(analyser, picture)) == 40


def test_vectors_tell_people_apart(analyser):
    grace, again, eileen = (
        np.frombuffer(faces_in(analyser, scene(who, seed=seed))[0].vector, "<f4")
        for seed, who in enumerate(("grace", "grace", "eileen"))
    )
    assert grace @ again > 0.8 > 0.3 > grace @ eileen


def test_a_photo_with_a_sidecars_orientation_is_analysed_upright(library, samples):
    for name in ("curie_o8_sidecar_only.jpg", "curie_o8_sidecar_only.jpg.xmp"):
        shutil.copyfile(samples / name, library.photos / name)
    library.scan()
    assert Box(*library.faces()[0]["box"]).centre == pytest.approx((0.37, 0.31), abs=0.03)


def packed(parts):
    """These chunks as a file for each parser."""
    boxes = b"".join((len(body) + 8).to_bytes(4) + kind + body for kind, body in parts)
    png = bytes(8) + b"".join(len(body).to_bytes(4) + kind + body + bytes(4) for kind, body in [*parts, (b"IEND", b"")])
    riff = b"".join(kind + len(body).to_bytes(4, "little") + body + bytes(len(body) % 2) for kind, body in parts)
    riff = b"RIFF" + (len(riff) + 4).to_bytes(4, "little") + b"WEBP" + riff
    return {chunks.bmff: boxes, chunks.png: png, chunks.riff: riff}


def damaged(data, changes):
    data = bytearray(data)
    for position, value in changes.items():
        data[position % len(data)] = value
    return bytes(data)


chunk_lists = st.lists(st.tuples(st.sampled_from([b"mdat", b"meta", b"free"]), st.binary(max_size=20)), max_size=5)
byte_changes = st.dictionaries(st.integers(0, 200), st.integers(0, 255), max_size=3)


@given(st.lists(st.binary(max_size=20), max_size=5), byte_changes, st.binary(max_size=200))
@example([b"one", b"two"], {}, b"scan")
def test_the_jpeg_parser_ends_and_stays_inside_a_damaged_file(bodies, changes, noise):
    header = b"".join(b"\xff\xe1" + (len(body) + 2).to_bytes(2) + body for body in bodies)
    data = jpeg.START + damaged(header + b"\xff\xda\0\2", changes) + noise
    try:
        found = jpeg.segments(data)
    except ValueError:
        assert changes
        return
    assert all(a.start < a.end <= b.start for a, b in itertools.pairwise(found))
    assert found[-1].end == len(data)
    assert changes or [data[segment.body : segment.end] for segment in found[:-1]] == bodies


@pytest.mark.parametrize("parser", [chunks.png, chunks.riff, chunks.bmff])
@given(chunk_lists.filter(bool), byte_changes)
@example([(b"mdat", b"data")], {})
def test_the_chunk_parsers_end_and_stay_inside_a_damaged_file(parser, parts, changes):
    data = damaged(packed(parts)[parser], changes)
    try:
        found = list(parser(data))
    except ValueError:
        assert changes
        return
    assert sum(len(body) + 8 for _, body in found) <= len(data)
    assert changes or found[: len(parts)] == parts


@pytest.mark.parametrize("parser", [chunks.png, chunks.riff, chunks.bmff])
def test_a_chunk_that_runs_past_the_end_is_refused(parser):
    data = packed([(b"mdat", b"contents")])[parser]
    with pytest.raises(ValueError, match="cut short"):
        next(parser(data[: data.index(b"contents") + 7]))


@given(st.binary(max_size=200))
def test_the_container_parsers_end_on_noise_with_no_error_but_value_error(noise):
    with suppress(ValueError):
        jpeg.segments(jpeg.START + noise)
    for parser in (chunks.png, chunks.riff, chunks.bmff):
        with suppress(ValueError):
            list(parser(noise))


@given(chunk_lists)
def test_the_container_parsers_return_what_was_packed(parts):
    boxes, png, riff = (list(parser(data)) for parser, data in packed(parts).items())
    assert boxes == png[:-1] == riff == parts


@pytest.mark.parametrize(
    ("size", "shrink"), [((3000, 2000), 1), ((4000, 1800), 2), ((4032, 3024), 2), ((8160, 6120), 4)]
)
def test_a_picture_is_decoded_at_the_smallest_size_that_serves(size, shrink):
    Image.new("RGB", size).save(file := io.BytesIO(), "JPEG")
    assert ImageFile(file.getvalue()).pixels().shape[1::-1] == (size[0] // shrink, size[1] // shrink)
