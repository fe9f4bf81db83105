"""What each viewer needs, checked with parsers that share no code with ours."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from facetagd.domain.geometry import Box, Frame
from facetagd.xmp.merge import Holder, merge
from facetagd.xmp.wanted import Tag, Wanted
from packets import bag, microsoft, regions, xmp
from support import SHARED, exiftool, need_program, need_shared

EXIFR = Path(sys.prefix, "node_modules", "exifr")


@pytest.fixture
def known(library):
    library.reference("Zoë", "grace"), library.reference("Eileen", "eileen")
    return library


@pytest.mark.viewer
@pytest.mark.parametrize(
    ("viewer", "tag", "value"),
    [
        ("digikam", "TagsList", ["People/Zoë"]),
        ("lightroom", "HierarchicalSubject", ["People|Zoë"]),
        ("darktable", "HierarchicalSubject", ["People|Zoë"]),
        ("synology", "Subject", ["Zoë"]),
        ("piwigo", "Keywords", "Zoë"),
    ],
)
def test_a_viewer_gets_the_tags_that_it_reads(known, viewer, tag, value):
    known.configure(viewers=[viewer], write={"target": "embedded"})
    path = known.add("a.jpg", "grace")
    assert known.scan()["not_shown"] == {viewer: 0}
    assert exiftool(path)[0][tag] == value


def test_status_counts_what_a_viewer_cannot_show_and_the_owner_must_choose_embedding(known):
    original = known.add("a.jpg", "grace").read_bytes()
    known.add("b.heic", "grace"), known.add("c.png", "grace")
    known.configure(viewers=["immich", "synology", "piwigo"])
    status = known.scan()
    assert status["not_shown"] == {"immich": 0, "synology": 3, "piwigo": 3}
    assert "set write.target: embedded" in status["notices"][0]
    assert (known.photos / "a.jpg").read_bytes() == original
    known.configure(viewers=["immich", "synology", "piwigo"], write={"target": "embedded"})
    assert "synology cannot show the names in 1 photo" in known.command("scan").stdout
    assert (known.status()["not_shown"], known.status()["notices"]) == ({"immich": 0, "synology": 1, "piwigo": 2}, [])


@pytest.mark.viewer
def test_exifr_reads_the_regions_as_pigallery2_does(known):
    if not EXIFR.is_dir():
        pytest.skip(f"needs exifr: npm install --prefix {sys.prefix} exifr")
    known.configure(viewers=["pigallery2"], write={"target": "embedded"})
    known.add("a.jpg", "grace", "eileen", orientation=6), known.add("b.tif", "grace", "eileen")
    known.add("c.tif", "grace", "eileen")
    (known.photos / "c.xmp").write_bytes(xmp(bag("dc:subject", "Rome")))
    known.scan()
    script = """const exifr = require(process.argv[1]), options = {xmp: true, mergeOutput: false};
    Promise.all(process.argv.slice(2).map(f => exifr[f.endsWith('.xmp') ? 'sidecar' : 'parse'](f, options)))
    .then(all => console.log(JSON.stringify(all.map(one => one['mwg-rs'].Regions))))"""
    files = [known.photos / name for name in ("a.jpg", "b.tif.xmp", "c.xmp")]
    found = json.loads(subprocess.run(["node", "-e", script, EXIFR, *files], capture_output=True, check=True).stdout)
    for holder, size in zip(found, [(320, 640), (640, 320), (640, 320)], strict=True):
        assert [(region["Name"], region["Type"]) for region in holder["RegionList"]] == [
            ("Zoë", "Face"),
            ("Eileen", "Face"),
        ]
        assert (holder["AppliedToDimensions"]["w"], holder["AppliedToDimensions"]["h"]) == size
        assert all(0 < region["Area"][side] < 1 for region in holder["RegionList"] for side in "xywh")


@pytest.mark.viewer
def test_digikam_sees_names_in_png_webp_and_beside_a_phones_nameless_regions(known, samples):
    need_program("digikam"), need_shared()
    known.configure(viewers=["digikam", "windows"], write={"target": "embedded"})
    known.add("a.png", "grace"), known.add("b.webp", "grace")
    for name in ("apple_iphone5s_nameless_regions.jpg", "windows_photo_gallery_mp_only.jpg"):
        (known.photos / name[:5]).with_suffix(".jpg").write_bytes((samples / name).read_bytes())
    known.scan()
    known.command("name", known.faces("apple.jpg")[0]["id"], "Left")
    known.command("accept", known.faces("windo.jpg")[1]["id"])
    known.scan()
    done = subprocess.run([sys.executable, SHARED / "tools" / "digikam_sees.py", known.photos], capture_output=True)
    seen = [(face["path"], face["name"]) for face in map(json.loads, done.stdout.splitlines())]
    assert seen == [("a.png", "Zoë"), ("apple.jpg", "Left"), ("b.webp", "Zoë"), ("windo.jpg", "Bill Murray")]
    assert known.tags() == {}


@pytest.mark.slow
@pytest.mark.viewer
def test_digikam_shows_a_face_once_when_we_add_a_schema_to_another_programs_box(tmp_path):
    need_program("digikam"), need_shared()
    rng, raw_pairs = random.Random(0), 0
    for number in range(80):
        pixels = [rng.randrange(300, 600) / rng.choice([2, 4, 7]) for _ in range(4)]
        box = Box(*(round(value / side, 6) for value, side in zip(pixels, (720, 1280) * 2, strict=True)))
        theirs = xmp(microsoft("Ann", box) if number % 2 else regions((rng.choice(["Ann", None]), box)))
        wanted = Wanted("p", Frame(720, 1280, 1), (Tag("Ann", box, "confirmed"),), needed=frozenset(["MP:RegionInfo"]))
        merged = merge(theirs, wanted, holder=Holder.PHOTO)
        raw_pairs += bool(merged and merged.record.entries[0].added)
        Image.new("RGB", (720, 1280), (number, 0, 0)).save(
            tmp_path / f"{number:02}.jpg", xmp=merged.packet if merged else theirs
        )
    done = subprocess.run([sys.executable, SHARED / "tools" / "digikam_sees.py", tmp_path], capture_output=True)
    assert [json.loads(line)["path"] for line in done.stdout.splitlines()] == [f"{n:02}.jpg" for n in range(80)]
    assert raw_pairs > 10
