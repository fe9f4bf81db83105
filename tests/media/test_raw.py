import shutil

import pytest

from facetagd.domain.geometry import Box, Frame
from facetagd.media.image_file import ImageFile
from facetagd.xmp.regions import MWG
from support import packet_of, save, save_dng, scene, snapshot

TAKEN = "2020:01:01 12:00:00"


def test_a_real_dng_is_read_through_its_preview(samples):
    picture = ImageFile((samples / "canon_6d_small.dng").read_bytes(), raw=True)
    assert (picture.frame, picture.pixels().shape, picture.taken) == ((1224, 816, 1), (683, 1024, 3), 1559806191)


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
def test_a_raw_file_gets_a_sidecar_even_when_embedding(library, orientation):
    library.configure(write={"target": "embedded"})
    library.reference("Grace", "grace")
    save_dng(scene("grace", seed=9), library.photos / "a.DNG", orientation)
    before = snapshot(library.photos)
    library.scan()
    (region,) = MWG.regions(packet_of(library.photos / "a.DNG.xmp"))
    assert Frame(1, 1, orientation).to_upright(region.box).overlap(Box(0.19, 0.19, 0.24, 0.38)) > 0.7
    assert before.items() <= snapshot(library.photos).items()


def test_a_pair_is_one_piece_of_evidence_and_each_file_has_its_own_box(library):
    picture = scene("grace", seed=9)
    save_dng(picture, library.photos / "a.dng", taken=TAKEN)
    save(picture.crop((0, 0, 320, 320)), library.photos / "a.jpg", taken=TAKEN)
    assert library.scan()["groups"] == 0
    library.command("name", library.face("a.dng")["id"], "Grace")
    library.scan()
    assert [face["state"] for face in library.faces()] == ["confirmed"] * 2
    raw, jpeg = (MWG.regions(packet_of(library.photos / name))[0].box for name in ("a.dng.xmp", "a.jpg.xmp"))
    assert jpeg.w == pytest.approx(raw.w * 400 / 320, rel=0.1)
    library.command("reject", library.face("a.jpg")["id"])
    library.scan()
    assert library.tags() == {}


def test_a_namesake_from_another_moment_is_no_twin(library):
    save_dng(scene("grace", seed=9), library.photos / "a.dng", taken=TAKEN)
    save(scene("grace", seed=9), library.photos / "a.jpg", taken="2021:01:01 12:00:00")
    assert library.scan()["groups"] == 1


@pytest.mark.parametrize(
    ("viewers", "expected"),
    [([], ["a.dng.xmp"]), (["lightroom"], ["a.xmp"]), (["lightroom", "darktable"], ["a.dng.xmp", "a.xmp"])],
)
def test_the_viewers_pick_a_raw_files_sidecar_name(library, viewers, expected):
    library.configure(viewers=viewers)
    library.reference("Grace", "grace")
    save_dng(scene("grace", seed=9), library.photos / "a.dng")
    library.add("a.jpg", "grace")
    library.scan()
    assert sorted(library.tags()) == sorted([*expected, "a.jpg.xmp"])


def test_damaged_raw_files_fail_and_other_files_are_counted(library, samples):
    (library.photos / "a.CR2").write_bytes((samples / "canon_6d_small.dng").read_bytes()[:300])
    shutil.copyfile(library.add("b.jpg", "grace"), library.photos / "misnamed.nef")
    for name in ("a.mov", "b.MOV", "c.mp4", ".DS_Store"):
        (library.photos / name).touch()
    status = library.scan()
    assert (status["failed"], status["faces"], status["passed_over_by_suffix"]) == (1, 2, {"mov": 2, "mp4": 1})
    assert "Passed over: 3 files (2 mov, 1 mp4)" in library.command("status").stdout
