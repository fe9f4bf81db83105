"""A rescan reads only what has changed."""

import shutil

from facetagd.media.listing import Tree
from facetagd.store import notes
from support import snapshot


def test_an_unchanged_directory_is_passed_over_and_any_change_is_seen(named, monkeypatch):
    (named.photos / "film.mp4").touch()
    named.scan()
    with monkeypatch.context() as patch:
        patch.delattr(Tree, "sort_out")
        assert named.scan()["passed_over"] == 1
    named.command("name", named.face("eileen.jpg")["id"], "Eileen")
    named.scan()
    (named.photos / "eileen.jpg.xmp").unlink()  # now it is as it was when its hash was taken
    named.scan()
    assert named.tags()["eileen.jpg.xmp"] == ["Eileen"]
    named.scan()
    named.configure(exclude=["eileen.jpg"])
    assert named.scan()["photos"] == 1


def test_a_state_folder_works_where_the_folders_have_other_paths(named, tmp_path_factory):
    named.add("later.jpg", "grace")
    before = named.scan()
    with named.database() as db:
        examined = notes.PHOTOS_EXAMINED.get(db)
    elsewhere = tmp_path_factory.mktemp("nas")
    for name, other in (("photos", "photo"), ("people", "who"), ("state", "state")):
        shutil.copytree(named.root / name, elsewhere / other, symlinks=True)
    named.photos, named.state, named.file = elsewhere / "photo", elsewhere / "state", elsewhere / "config.yaml"
    named.configure(folders=["photo"], people_dir="who")
    files, after = snapshot(named.photos), named.scan()
    assert [after[key] for key in ("analysed", "written", "matched")] == [before["analysed"], before["written"], 2]
    with named.database() as db:
        assert notes.PHOTOS_EXAMINED.get(db) == examined and snapshot(named.photos) == files
    named.command("untag", "--yes")
    assert not list(named.photos.glob("*.xmp")) and len(list((named.root / "photos").glob("*.xmp"))) == 2
