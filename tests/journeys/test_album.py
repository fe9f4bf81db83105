"""The whole job on 12-megapixel photos with known answers, as real viewers see it."""

import json
import subprocess
import sys
from collections import Counter

import pytest

import known_answers
from facetagd.domain.geometry import Box
from support import SHARED, area_box, exiftool, need_program, snapshot

# An upright centre in the stored frame, for each EXIF orientation
STORED_CENTRE = {
    1: lambda x, y: (x, y),
    2: lambda x, y: (1 - x, y),
    3: lambda x, y: (1 - x, 1 - y),
    4: lambda x, y: (x, 1 - y),
    5: lambda x, y: (y, x),
    6: lambda x, y: (y, 1 - x),
    7: lambda x, y: (1 - y, 1 - x),
    8: lambda x, y: (1 - y, x),
}


def tool(name, *arguments):
    return subprocess.run([sys.executable, SHARED / "tools" / name, *arguments], capture_output=True, check=True).stdout


def test_a_scan_finds_and_names_the_faces_and_a_second_does_nothing(album):
    originals = snapshot(album.photos) | snapshot(album.people)
    album.command("scan")
    (album.root / "faces.jsonl").write_text(album.command("faces", "--json").stdout)
    score = json.loads(tool("score.py", album.root, album.root / "faces.jsonl"))
    assert score["found"] >= 0.95
    assert score["named"] >= 0.9
    assert score["names_wrong"] == 0
    after = snapshot(album.photos) | snapshot(album.people)
    assert originals.items() <= after.items()
    assert all(path.suffix == ".xmp" and album.photos in path.parents for path in after.keys() - originals)

    analysed, review = album.status()["analysed"], snapshot(album.root / "review")
    assert "Analysed 0 pictures and wrote 0 files" in album.command("scan").stdout
    assert album.status()["analysed"] == analysed
    assert snapshot(album.photos) | snapshot(album.people) == after
    assert snapshot(album.root / "review") == review


@pytest.mark.viewer
@pytest.mark.parametrize("target", ["sidecar", "embedded"])
def test_digikam_and_exiftool_show_each_name_once_on_its_face(album, target):
    need_program("digikam")
    album.configure(write={"target": target}, viewers=["digikam", "windows"] if target == "embedded" else [])
    album.scan()
    truth = {line["path"]: line["faces"] for line in map(json.loads, (album.root / "truth.jsonl").open())}
    written = {
        (face["path"].removeprefix(f"{album.photos}/"), face["person"]): Box(*face["box"])
        for face in album.faces()
        if face["state"] in ("matched", "confirmed")
    }
    orientations = {path: exiftool("-EXIF:Orientation", album.photos / path)[0]["Orientation"] for path, _ in written}
    assert set(orientations.values()) == set(range(1, 9))
    assert any(path.endswith(".HEIC") for path, _ in written)

    def true_centre(path, name):
        return next(face["centre"] for face in truth[path] if face["person"] == name)

    def holds(box, point):
        return box.x < point[0] < box.x + box.w and box.y < point[1] < box.y + box.h

    seen = [json.loads(line) for line in tool("digikam_sees.py", album.photos).splitlines()]
    assert Counter((face["path"], face["name"]) for face in seen) == Counter(written.keys())
    for face in seen:
        width, height = (3024, 4032) if orientations[face["path"]] >= 5 else (4032, 3024)
        box = Box(face["x"] / width, face["y"] / height, face["width"] / width, face["height"] / height)
        assert box.overlap(written[face["path"], face["name"]]) > 0.95
        assert holds(box, true_centre(face["path"], face["name"]))

    for path, orientation in orientations.items():
        in_photo = target == "embedded" and path.endswith(".jpg")
        assert (album.photos / f"{path}.xmp").exists() != in_photo
        (tags,) = exiftool(album.photos / (path if in_photo else f"{path}.xmp"))
        regions = tags["RegionInfo"]["RegionList"]
        expected = sorted(name for photo, name in written if photo == path)
        assert sorted(region["Name"] for region in regions) == expected
        assert set(expected) <= set(tags["Subject"]) & set(tags["PersonInImage"])
        assert tags["RegionInfo"]["AppliedToDimensions"] == {"W": 4032, "H": 3024, "Unit": "pixel"}
        for region in regions:
            assert holds(area_box(region), STORED_CENTRE[orientation](*true_centre(path, region["Name"])))


def test_examples_find_their_person_and_the_graph_has_the_true_pairs(album):
    album.scan()
    shares = list(known_answers.enrolled(album.root, fewest=4))
    assert len(shares) >= 3 and min(map(min, shares)) >= 0.97
    assert all(known_answers.absent(album.root, 3))
    assert all(share.precision >= 0.98 and share.recall >= 0.95 for share in known_answers.pairs(album.root))
