"""`export`: what it makes, and all that it must leave alone."""

import errno
import json
import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from facetagd.config.load import load
from facetagd.domain import names
from facetagd.integrations import albums
from facetagd.integrations.export import Export
from facetagd.store.search import Hit
from support import names_in, snapshot


@pytest.fixture
def family(library):
    library.reference("Grace", "grace")
    library.add("2019/both.jpg", "grace", "eileen")
    library.add("2019/June/grace.jpg", "grace")
    library.add("eileen.jpg", "eileen")
    library.add("landscape.jpg")
    library.scan()
    library.out = library.root / "out"
    return library


def listed(folder):
    return sorted(str(path.relative_to(folder)) for path in snapshot(folder))


@pytest.mark.parametrize("options", [(), ("--link",)])
def test_photos_and_sidecars_keep_their_folders_and_a_second_export_changes_nothing(family, options):
    originals = snapshot(family.photos)
    assert "2 photos and 2 sidecars" in family.command("export", family.out, "Grace", *options).stdout
    first = snapshot(family.out)
    assert listed(family.out) == [
        "2019/June/grace.jpg",
        "2019/June/grace.jpg.xmp",
        "2019/both.jpg",
        "2019/both.jpg.xmp",
    ]
    assert all(originals[family.photos / path.relative_to(family.out)] == own for path, own in first.items())
    assert {path.is_symlink() for path in first} == {bool(options)}
    assert "Already there: 2" in family.command("export", family.out, "Grace").stdout
    assert (snapshot(family.out), snapshot(family.photos)) == (first, originals)


def test_a_different_file_is_never_overwritten_and_gets_no_sidecar(family):
    (family.out / "2019/June").mkdir(parents=True)
    (family.out / "2019/both.jpg").write_text("mine")
    (family.out / "2019/June/grace.jpg.xmp").symlink_to(family.root / "victim")
    lines = family.command("export", family.out, "Grace", "--json", expect=1).stdout.splitlines()
    assert all("is left as it is" in json.loads(line)["problem"] for line in lines) and len(lines) == 2
    assert listed(family.out) == ["2019/June/grace.jpg", "2019/both.jpg"] and not (family.root / "victim").exists()
    assert (family.out / "2019/both.jpg").read_text() == "mine"


def test_nothing_is_exported_into_a_watched_folder_by_any_way(family):
    (family.root / "shortcut").symlink_to(family.photos)
    family.out.mkdir()
    (family.out / "2019").symlink_to(family.people)
    family.command("rename", "Grace", "photos")
    before = snapshot(family.photos) | snapshot(family.people)
    for inside in (family.photos, family.root / "shortcut/new", family.out / "../people/x", family.state):
        assert "somewhere else" in family.command("export", inside, expect=2).stderr
    assert "leads out of the export" in family.command("export", family.out, "photos", expect=1).stdout
    assert "leads out of the export" in family.command("export", family.root, "photos", "--by-person", expect=1).stdout
    assert snapshot(family.photos) | snapshot(family.people) == before


def test_by_person_makes_a_folder_for_each_and_an_overview(family):
    family.command("rename", "Grace", "../../Zoë")
    family.command("export", family.out, "--by-person")
    own, group = albums.folder_name("../../Zoë"), family.face("eileen.jpg")["group"]
    assert [path for path in listed(family.out) if not path.endswith(".xmp")] == sorted(
        [
            *(f"{own}/2019/June/grace.jpg", f"{own}/2019/both.jpg", f"{group}/2019/both.jpg", f"{group}/eileen.jpg"),
            *("No faces/landscape.jpg", "overview.jpg"),
        ]
    )
    assert names_in(family.out / group / "2019/both.jpg.xmp") == ["../../Zoë"]
    assert Image.open(family.out / "overview.jpg").width == 3 * (albums.TILE + albums.GAP) + albums.GAP
    first = snapshot(family.out)
    family.command("export", family.out, "--by-person")
    assert snapshot(family.out) == first
    shutil.copy(family.photos / "eileen.jpg", family.out / "overview.jpg")
    assert "left as it is" in family.command("export", family.out, "--by-person").stderr
    assert (family.out / "overview.jpg").read_bytes() == (family.photos / "eileen.jpg").read_bytes()


def test_a_score_window_exports_the_middle(family):
    family.command("export", family.out, "--like", family.people / "Grace", "--min", "-0.5", "--max", "0.4")
    assert listed(family.out) == ["eileen.jpg"]


def test_photos_of_two_folders_stay_apart_and_a_missing_one_costs_only_itself(family):
    family.add("../more/eileen.jpg", "eileen")
    family.configure(folders=["photos", "more"])
    family.scan()
    (family.photos / "landscape.jpg").unlink()
    assert "landscape.jpg cannot be read" in family.command("export", family.out, "--without", "Grace", expect=1).stdout
    assert listed(family.out) == ["more/eileen.jpg", "photos/eileen.jpg"]


def test_a_full_disk_leaves_no_half_photo(family, monkeypatch):
    def half(source, target):
        target.write_bytes(source.read_bytes()[:100])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(shutil, "copyfile", half)
    with pytest.raises(OSError, match="No space"):
        Export(family.out, load(family.file), link=False).add(Hit(str(family.photos / "eileen.jpg"), 0, None, "[]"), "")
    assert listed(family.out) == []


PIECES = st.sampled_from(["..", ".", "/", "\\", " ", "_", ":", "é" * 90, "a", "A", "con", "No faces", "overview.jpg"])


@given(st.lists(st.lists(PIECES, min_size=1).map("".join).filter(names.is_usable), unique_by=names.key))
def test_each_name_has_a_folder_of_its_own_directly_in_the_export(people):
    folders = [albums.folder_name(names.tidy(name)) for name in people]
    every = [*folders, albums.NO_FACES, albums.OTHERS, albums.OVERVIEW]
    assert len({folder.casefold() for folder in every}) == len(every)
    assert all(not {*folder} & {*"/\\:"} and folder[0] != "." and len(folder.encode()) < 256 for folder in folders)
