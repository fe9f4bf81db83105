"""A state folder, journal, config and tagged files that version 0.2.0 made open whole.

They are made by running that version, from the repository's history.
"""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile

import pytest

from facetagd.domain import names
from packets import bag, xmp
from support import CHECKOUT, RealLibrary, need_program, need_shared, run_exiftool, snapshot

RELEASE = "6db9b23"


def hashes(folder):
    return {path.relative_to(folder): digest for path, (digest, _) in snapshot(folder).items()}


def states(faces):
    return [(face["id"], face["state"], face["person"]) for face in faces]


@pytest.fixture(scope="module")
def released(tmp_path_factory, models):
    """A library with every kind of decision, a copy of it, and what that version said of it."""
    need_shared(), need_program("git")
    archive = subprocess.run(["git", "-C", CHECKOUT, "archive", RELEASE, "daemon", "models"], capture_output=True)
    if archive.returncode:
        pytest.skip(f"needs the commit {RELEASE} in the repository's history")
    code, root = tmp_path_factory.mktemp("code"), tmp_path_factory.mktemp("released") / "library"
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(code, filter="data")
    (code / "models").rename(code / "daemon" / "facetagd_packs")  # with its own manifests
    root.mkdir()
    library = RealLibrary(root, tmp_path_factory.mktemp("graphs"))

    def old(*arguments):
        command = [sys.executable, "-m", "facetagd", *arguments, "--config", library.file]
        environment = os.environ | {"PYTHONPATH": str(code / "daemon")}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout

    def face(name):
        found = (face for face in map(json.loads, old("faces", "--json").splitlines()) if face["path"].endswith(name))
        return max(found, key=lambda face: face["box"][2])

    library.put("kofi1.jpg"), library.put("kofi1.jpg", library.people / "Kofi")
    run_exiftool("-IPTC:Keywords=Holiday", "-XMP:Description=A caption", library.photos / "tony2.jpg")
    (library.photos / "tony3.xmp").write_bytes(xmp(bag("digiKam:TagsList", "Kin/Tony")).decode().encode("utf-16"))
    library.name_in_viewer("serena1.jpg", "S. W.")
    original = hashes(library.photos)
    library.configure(write={"target": "embedded"}, viewers=["digikam", "piwigo"])
    old("scan")
    people = {"Colin": {"groups": [face("colin1.jpg")["group"]], "not": [face("colin2.jpg")["id"]]}}
    library.configure(people=people | {"Serena": {"aliases": ["S. W."]}})
    old("scan")
    old("reject", face("tony1.jpg")["id"]), old("rename", "Colin", "Luther"), old("forget", "Kofi", "--yes")
    old("name", face("colin3.jpg")["id"], "Colin"), old("name", face("tony4.jpg")["id"], "Twin"), old("undo")
    old("name", face("serena2.jpg")["id"], "Venus"), old("merge", "Venus", "Serena")
    faces = states(map(json.loads, old("faces", "--json").splitlines()))
    assert len(holding(b"facetagd:Keywords", library.photos)) > 8
    return library, shutil.copytree(root, root.with_name("copy"), symlinks=True), original, faces


def holding(text, folder):
    return [path for path in folder.rglob("*.*") if text in path.read_bytes()]


@pytest.fixture
def upgraded(released):
    library, copy, *_ = released
    shutil.rmtree(library.root)
    shutil.copytree(copy, library.root, symlinks=True)
    return library


@pytest.mark.viewer
@pytest.mark.parametrize("kept", ["all", "the journal", "a backup of the journal"])
def test_it_opens_whole_is_brought_up_to_date_once_and_untag_is_exact(released, upgraded, kept):
    _, copy, original, faces = released
    tags = upgraded.tags()
    if kept == "all":
        assert states(upgraded.faces()) == faces
        assert len(upgraded.lines("history")) > 8
    else:
        upgraded.reset_state()
        if kept == "the journal":
            shutil.copy(copy / "state" / "journal.jsonl", upgraded.state)
        else:
            upgraded.scan()
            upgraded.command("restore", copy / "state" / "journal.jsonl")
    analysed = upgraded.status()["analysed"]
    status = upgraded.scan()
    assert (states(upgraded.faces()), upgraded.tags(), status["write_failures"]) == (faces, tags, [])
    assert kept != "all" or status["analysed"] == analysed
    assert holding(b"facetagd:Keywords", upgraded.photos) == []
    assert holding(names.name_hash("Kofi").encode(), upgraded.root) == holding(b'"Kofi"', upgraded.state) == []
    before = snapshot(upgraded.photos)
    upgraded.scan()
    assert snapshot(upgraded.photos) == before
    upgraded.command("untag", "--yes")
    assert hashes(upgraded.photos) == original


def test_untag_is_exact_with_no_scan_before_it(released, upgraded):
    upgraded.command("untag", "--yes")
    assert hashes(upgraded.photos) == released[2]


def test_its_decisions_can_still_be_undone_and_its_claims_are_not_made_again(upgraded):
    history = upgraded.lines("history")
    upgraded.scan()
    assert all("Confirmed" not in line["what"] for line in upgraded.lines("history")[: -len(history)])
    upgraded.command("undo", next(line["number"] for line in history if line["what"] == "Rejected 1 face as Tony"))
    upgraded.scan()
    assert upgraded.name("tony1.jpg") == "Tony"
