"""The ways to say who someone is, and to take it back."""

import json
import shutil

import pytest
from PIL import Image

from support import save, snapshot


@pytest.fixture
def grouped(library):
    for number in range(3):
        library.add(f"{number}.jpg", "grace", "eileen")
    library.scan()
    library.grace, library.eileen = (face["group"] for face in library.faces("0.jpg"))
    return library


def everywhere(*people):
    return {f"{number}.jpg.xmp": list(people) for number in range(3)}


def test_a_first_scan_writes_nothing_and_leaves_sheets_and_the_next_step(grouped):
    assert len(list(grouped.photos.iterdir())) == 3
    review = grouped.root / "review"
    assert {path.name for path in review.iterdir()} == {f"{grouped.grace}.jpg", f"{grouped.eileen}.jpg", "STATUS.txt"}
    assert Image.open(review / f"{grouped.grace}.jpg").width > 500
    assert f"Maya: {{groups: [{min(grouped.grace, grouped.eileen)}]}}" in (review / "STATUS.txt").read_text()


def test_sheets_move_with_their_folder_and_nobody_elses_file_is_deleted(grouped):
    mine = save(Image.new("RGB", (9, 9)), grouped.root / "review" / "garden.jpg")
    grouped.scan()
    grouped.configure(review={"sheets_dir": "sheets"})
    grouped.scan()
    assert (list(mine.parent.iterdir()), len(list(grouped.root.glob("sheets/*")))) == ([mine], 3)


def test_sheets_are_private(library):
    library.file.chmod(0o600)
    library.add("a.jpg", "grace"), library.add("b.jpg", "grace")
    library.scan()
    assert {path.stat().st_mode & 0o777 for path in library.root.glob("review/*")} == {0o600}
    assert (library.root / "review").stat().st_mode & 0o777 == 0o700


def test_a_line_in_the_config_names_a_group_and_deleting_it_takes_that_back(grouped):
    grouped.configure(people={"Grace": {"groups": [grouped.grace]}})
    config = grouped.file.read_bytes()
    grouped.scan()
    assert (grouped.tags(), grouped.file.read_bytes()) == (everywhere("Grace"), config)
    grouped.configure(people={"Amazing Grace": {"groups": [grouped.grace]}})
    grouped.scan()
    assert grouped.tags() == everywhere("Amazing Grace")
    grouped.configure()
    grouped.scan()
    assert not any(b"Grace" in path.read_bytes() for path in grouped.photos.glob("*.xmp"))


def test_only_the_faces_on_the_sheet_are_confirmed(library):
    for number in range(15):
        library.add(f"{number}.jpg", "grace")
    library.scan()
    library.command("name", library.face("0.jpg")["group"], "Grace")
    status = library.scan()
    assert (status["confirmed"], status["matched"], len(library.tags())) == (12, 3, 15)


def test_not_keeps_a_name_off_a_face_for_good(grouped):
    odd = grouped.faces("1.jpg")[0]["id"]
    grouped.configure(people={"Grace": {"groups": [grouped.grace], "not": [odd]}})
    grouped.scan()
    grouped.add("3.jpg", "grace")
    grouped.scan()
    assert sorted(grouped.tags()) == ["0.jpg.xmp", "2.jpg.xmp", "3.jpg.xmp"]


def test_an_unknown_id_names_nobody_and_is_reported(grouped):
    grouped.configure(people={"Grace": {"groups": ["gzzzzz"]}})
    assert "people.Grace.groups: There is no group gzzzzz" in grouped.scan()["notices"][0]
    assert "gzzzzz" in (grouped.root / "review" / "STATUS.txt").read_text()
    assert "There is no group gzzzzz" in grouped.command("name", grouped.grace, "gzzzzz", "Ann", expect=2).stderr
    grouped.scan()
    assert grouped.tags() == {}


def test_the_config_does_not_reassert_itself_after_an_undo(grouped):
    grouped.configure(people={"Grace": {"groups": [grouped.grace]}})
    grouped.scan()
    assert "in the config: Confirmed 3 faces as Grace" in grouped.command("undo").stdout
    grouped.scan()
    grouped.scan()
    assert grouped.tags() == {}


def test_an_ignored_group_has_no_sheet(grouped):
    grouped.configure(ignore_groups=[grouped.eileen])
    status = grouped.scan()
    assert (status["ignored"], [group["id"] for group in status["unnamed_groups"]]) == (3, [grouped.grace])
    assert not (grouped.root / "review" / f"{grouped.eileen}.jpg").exists()


@pytest.mark.parametrize("keys", [{"naming": {"automatic": "never"}}, {"people": {"grace": {"automatic": False}}}])
def test_without_automatic_naming_a_match_is_only_suggested(named, keys):
    named.configure(**keys)
    named.scan()
    assert (named.face("grace.jpg")["state"], named.tags()) == ("suggested", {})


def test_an_alias_joins_a_reference_folder_to_a_person(named):
    named.configure(people={"Grace Hopper": {"aliases": ["grace"]}})
    named.scan()
    assert named.tags() == {"grace.jpg.xmp": ["Grace Hopper"]}


def test_reference_photos_name_the_shared_face_and_are_never_tagged(library):
    library.reference("Grace", "grace"), library.reference("Grace", "eileen", "grace")
    unclear = library.reference("Someone", "eileen", "eileen")
    library.add("both.jpg", "grace", "eileen")
    before = snapshot(library.people)
    (notice,) = library.scan()["notices"]
    assert notice.startswith(f"{unclear} is skipped: it is unclear which of its 2 faces is Someone")
    assert (library.tags(), snapshot(library.people)) == ({"both.jpg.xmp": ["Grace"]}, before)


def test_renaming_or_removing_a_reference_folder_changes_the_files(named):
    named.reference("Eileen", "eileen")
    (named.people / "Grace").rename(named.people / "Admiral")
    named.scan()
    assert named.tags() == {"grace.jpg.xmp": ["Admiral"], "eileen.jpg.xmp": ["Eileen"]}
    shutil.rmtree(named.people / "Admiral")
    named.scan()
    assert named.tags() == {"eileen.jpg.xmp": ["Eileen"]}


def test_deleting_the_confirmed_photos_withdraws_no_match(grouped):
    grouped.command("name", grouped.grace, "Grace")
    grouped.add("new.jpg", "grace")
    grouped.scan()
    for path in grouped.photos.glob("[0-2].*"):
        path.unlink()
    grouped.add("newer.jpg", "grace")
    grouped.scan()
    assert grouped.tags() == {"new.jpg.xmp": ["Grace"], "newer.jpg.xmp": ["Grace"]}


def test_a_rejection_survives_a_crop(named):
    named.command("reject", named.face("grace.jpg")["id"])
    path = named.photos / "grace.jpg"
    save(Image.open(path).crop((10, 10, 300, 260)), path)
    named.scan()
    assert (named.face("grace.jpg")["state"], named.tags()) == ("unknown", {})
    named.command("undo")
    named.scan()
    assert named.tags() == {"grace.jpg.xmp": ["Grace"]}


def test_decisions_come_back_from_the_journal(grouped):
    grouped.command("name", grouped.grace, "Grace")
    grouped.command("reject", grouped.faces("1.jpg")[0]["id"])
    grouped.scan()
    before, files = [(face["id"], face["state"]) for face in grouped.faces()], snapshot(grouped.photos)
    entries = [json.loads(line)["entry"] for line in (grouped.state / "journal.jsonl").open()]
    assert entries == ["decision", "decision", "write", "write"]
    with (grouped.state / "journal.jsonl").open("a") as journal:
        journal.write('{"entry": "decision", "cut sh')
    for path in grouped.state.glob("facetagd.db*"):
        path.unlink()
    grouped.scan()
    assert ([(face["id"], face["state"]) for face in grouped.faces()], snapshot(grouped.photos)) == (before, files)
    grouped.command("undo")
    grouped.scan()
    assert grouped.tags() == everywhere("Grace")


def test_with_isolate_a_lone_face_has_a_group_of_its_own(named):
    assert named.face("eileen.jpg")["group"] is None
    named.configure(clustering={"outliers": "isolate"})
    named.scan()
    assert named.face("eileen.jpg")["group"] not in (None, named.face("grace.jpg")["group"])
