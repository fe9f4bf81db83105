"""A person keeps their identity through new names, and a decision stays with its face."""

import json
import shutil

import pytest
from PIL import Image, ImageEnhance, ImageFilter

from facetagd.domain.decision import Kind, Source
from facetagd.recognition.embedding_table import EmbeddingTable
from facetagd.store import decisions, journal
from support import edit, names_in


def colin_in_config(family, name="Colin"):
    family.configure(people={name: {"groups": [family.group("colin1.jpg")]}})
    family.scan()


def test_a_respelt_config_key_keeps_its_rejections_and_its_other_faces(real):
    colin_in_config(real)
    group = real.group("colin1.jpg")
    real.put("colin5.jpg"), real.scan()
    real.command("reject", real.id("colin2.jpg")), real.command("accept", real.id("colin5.jpg"))
    real.configure(people={"Colin Powell": {"groups": [group]}})
    assert real.scan()["people"] == 2
    assert [real.name(f"colin{number}.jpg") for number in (1, 2, 5)] == ["Colin Powell", None, "Colin Powell"]


def test_a_renamed_reference_folder_keeps_its_rejections_even_after_a_while_away(real):
    real.reference("Other")  # so that people_dir does not count as offline
    real.command("reject", real.id("tony1.jpg"))
    (real.people / "Tony").rename(real.root / "away")
    real.scan()
    (real.root / "away").rename(real.people / "Anthony")
    real.scan()
    assert (real.name("tony1.jpg"), real.name("tony2.jpg")) == (None, "Anthony")


def test_correcting_a_mistaken_config_key_renames_nobody_else(real):
    real.command("name", real.group("serena1.jpg"), "Serena")
    group = real.group("colin1.jpg")
    colin_in_config(real, "Serena")
    real.configure(people={"Colin": {"groups": [group]}})
    real.scan()
    assert (real.name("serena1.jpg"), real.name("colin1.jpg")) == ("Serena", "Colin")


def test_two_config_keys_may_swap_their_names(real):
    colin, serena = real.group("colin1.jpg"), real.group("serena1.jpg")
    for first, second in (("Serena", "Colin"), ("Colin", "Serena")):
        real.configure(people={first: {"groups": [colin]}, second: {"groups": [serena]}})
        real.scan()
        assert (real.name("colin1.jpg"), real.name("serena1.jpg")) == (first, second)


@pytest.mark.parametrize("source", ["config", "people_dir", "viewer"])
def test_a_freed_name_means_someone_new_in_every_source(real, source):
    real.command("name", real.group("colin1.jpg"), "Maya")
    real.command("rename", "Maya", "Anna")
    if source == "config":
        real.configure(people={"Maya": {"groups": [real.group("serena1.jpg")]}})
    elif source == "people_dir":
        real.put("serena1.jpg", real.people / "Maya")
    else:
        real.name_in_viewer("serena1.jpg", "Maya")
    real.scan()
    assert (real.name("colin1.jpg"), real.name("serena1.jpg")) == ("Anna", "Maya")


def test_a_freed_name_on_its_old_owners_face_is_still_them(real):
    real.command("name", real.group("colin1.jpg"), "Maya")
    real.command("rename", "Maya", "Anna")
    real.put("colin6.jpg")
    real.name_in_viewer("colin6.jpg", "Maya")
    assert real.scan()["people"] == 2 and real.name("colin6.jpg") == "Anna"


def test_undoing_a_rename_after_later_answers_leaves_one_person(real):
    real.command("rename", "Tony", "Anthony")
    number = real.lines("history")[0]["number"]
    real.command("name", real.id("tony1.jpg"), "Anthony")
    real.command("undo", number)
    assert real.scan()["people"] == 1 and real.name("tony1.jpg") == real.name("tony2.jpg") == "Tony"
    real.command("redo")
    assert real.scan()["people"] == 1 and real.name("tony1.jpg") == "Anthony"


def test_a_rename_is_not_undone_onto_a_name_that_is_taken(real):
    real.command("rename", "Tony", "Anthony")
    number = real.lines("history")[0]["number"]
    real.command("name", real.id("colin1.jpg"), "Tony")
    assert "Someone else is called Tony" in real.command("undo", number, expect=2).stderr
    real.scan()
    assert (real.name("tony1.jpg"), real.name("colin1.jpg")) == ("Anthony", "Tony")


def test_a_merge_sends_a_face_that_was_rejected_as_the_duplicate_to_review(real):
    real.command("name", real.id("colin1.jpg"), "Duplicate")
    real.configure(people={"Duplicate": {"not": [real.id("tony1.jpg")]}})
    real.scan()
    assert "now waiting for you: 1 face" in real.command("merge", "Duplicate", "Tony").stdout
    assert (real.face_in("tony1.jpg")["state"], real.face_in("tony1.jpg")["person"]) == ("suggested", "Tony")
    assert "merged" in real.face_in("tony1.jpg")["doubt"]
    real.command("undo")
    real.scan()
    assert real.name("tony1.jpg") == "Tony"


@pytest.mark.parametrize("source", ["config", "people_dir"])
def test_a_source_that_was_away_overrules_no_later_correction_and_no_undo(real, source):
    if source == "config":
        colin_in_config(real)
    else:
        real.put("colin1.jpg", real.people / "Colin"), real.put("colin2.jpg", real.people / "Colin")
        real.scan()
    real.command("name", real.id("colin2.jpg"), "Luther")
    config = real.file.read_bytes()
    for expected in ("Colin", "Luther"):
        real.configure(), shutil.move(real.people / "Colin", real.root) if source == "people_dir" else None
        real.scan()
        assert (real.name("colin1.jpg"), real.name("colin2.jpg")) == ("Luther", "Luther")
        real.file.write_bytes(config), shutil.move(real.root / "Colin", real.people) if source == "people_dir" else None
        real.scan()
        assert (real.name("colin1.jpg"), real.name("colin2.jpg")) == (expected, "Luther")
        if expected == "Colin":
            real.command("undo", real.lines("history")[1]["number"])


@pytest.mark.parametrize("blur", [0, 6])
def test_another_photo_under_a_reused_name_inherits_nothing(real, blur):
    path = real.photos / "tony1.jpg"
    Image.open(real.source("tony1.jpg")).filter(ImageFilter.GaussianBlur(6 - blur)).save(path)
    real.scan()
    real.command("name", real.id("tony1.jpg"), "Tony")
    Image.open(real.source("kofi1.jpg")).filter(ImageFilter.GaussianBlur(blur)).save(path)
    real.scan()
    assert (real.face_in("tony1.jpg")["state"], real.name("tony1.jpg")) == ("unknown", None)


def test_a_face_too_poor_for_a_vector_keeps_its_name_through_a_retouch(real):
    blurred = Image.open(real.source("kofi1.jpg")).filter(ImageFilter.GaussianBlur(6))
    blurred.save(real.photos / "poor.jpg")
    real.scan()
    assert real.face_in("poor.jpg")["grade"] == "reject"
    real.command("name", real.id("poor.jpg"), "Kofi")
    ImageEnhance.Brightness(blurred).enhance(1.1).save(real.photos / "poor.jpg")
    real.scan()
    assert real.name("poor.jpg") == "Kofi"


def test_another_programs_name_does_not_pass_to_the_photo_that_takes_the_file_name(real):
    real.name_in_viewer("colin1.jpg", "Colin")
    real.scan()
    shutil.copyfile(real.source("kofi1.jpg"), real.photos / "colin1.jpg")
    real.scan()
    assert real.face_in("colin1.jpg")["state"] != "confirmed" and real.face_in("colin1.jpg")["doubt"]


@pytest.mark.parametrize("verb", ["reject", "ignore", "correct"])
def test_what_a_face_is_not_holds_for_its_edited_copies_wherever_they_lie(real, verb):
    picture = Image.open(real.photos / "tony1.jpg")
    (real.photos / "far").mkdir()
    picture.convert("L").save(real.photos / "far" / "earlier.jpg")
    real.scan()
    real.command(*(("name", real.id("tony1.jpg"), "Twin") if verb == "correct" else (verb, real.id("tony1.jpg"))))
    ImageEnhance.Brightness(picture).enhance(1.1).crop((20, 10, 240, 240)).save(real.photos / "far" / "later.jpg")
    real.scan()
    assert "Tony" not in (real.name("far/earlier.jpg"), real.name("far/later.jpg"))
    assert real.name("tony2.jpg") == "Tony"


@pytest.mark.parametrize("theirs", [False, True])
@pytest.mark.parametrize("retouched", [False, True])
def test_a_name_cleared_in_a_viewer_stays_cleared_when_the_photo_moves(real, theirs, retouched):
    real.put("tony5.jpg")
    if theirs:
        real.name_in_viewer("tony5.jpg", "Tony")
    real.scan()
    if theirs:
        real.name_in_viewer("tony5.jpg", None)
    else:
        edit(real.photos / "tony5.jpg.xmp", rb"<mwg-rs:Name>Tony</mwg-rs:Name>", b"")
    (moved := real.photos / "moved").mkdir()
    for name in ("tony5.jpg", "tony5.jpg.xmp"):
        (real.photos / name).rename(moved / name)
    if retouched:
        ImageEnhance.Brightness(Image.open(moved / "tony5.jpg")).enhance(1.05).save(moved / "tony5.jpg")
    real.scan()
    assert real.name("moved/tony5.jpg") is None


def test_accept_refuses_a_suggestion_that_has_changed_since_it_was_listed(real):
    real.configure(naming={"automatic": "never"})
    real.command("name", real.id("colin1.jpg"), "Colin")
    assert {face["id"]: face["person"] for face in real.lines("faces")}[real.id("colin2.jpg")] == "Colin"
    real.command("name", real.id("colin1.jpg"), "Luther")
    assert "was taken for Colin" in real.command("accept", real.id("colin2.jpg"), expect=1).stderr
    assert real.face_in("colin2.jpg")["state"] == "suggested"
    assert "Confirmed as Luther" in real.command("accept", real.id("colin2.jpg")).stdout


@pytest.mark.parametrize("where", ["sidecar", "embedded"])
@pytest.mark.parametrize("verb", ["name", "reject", "rename"])
def test_the_owners_word_reaches_another_programs_region_and_undo_and_untag_put_it_back(real, where, verb):
    real.configure(write={"target": where})
    path = real.name_in_viewer("colin1.jpg", "Grandma", where, keywords=["Rome", "Grandma"], paths=["Kin/Grandma"])
    original = path.read_bytes()
    real.scan()
    arguments = {"name": (real.id("colin1.jpg"), "Colin"), "reject": (real.id("colin1.jpg"),)}
    for take_back in (("undo",), ("untag", "--yes")):
        real.command(verb, *arguments.get(verb, ("Grandma", "Colin")))
        real.scan()
        assert names_in(path) == ([] if verb == "reject" else ["Colin"]) and b"Grandma" not in path.read_bytes()
        assert b"Rome" in path.read_bytes() and (verb == "reject" or b"Kin/Colin" in path.read_bytes())
        path.touch()
        real.scan()
        real.command(*take_back)
        real.scan()
        assert names_in(path) == ["Grandma"] and b"Kin/Grandma" in path.read_bytes()
    assert path.read_bytes() == original


def test_a_name_in_an_original_is_corrected_in_a_sidecar_and_the_original_stays(real):
    path = real.name_in_viewer("colin1.jpg", "Grandma", "embedded", keywords=["Grandma"])
    original = path.read_bytes()
    real.scan()
    assert str(path) in real.command("rename", "Grandma", "Colin").stdout
    for _ in range(2):
        assert real.name("colin1.jpg") == "Colin" and b"Grandma" not in (real.photos / "colin1.jpg.xmp").read_bytes()
        path.touch()
        real.scan()
    real.command("untag", "--yes")
    assert path.read_bytes() == original and not (real.photos / "colin1.jpg.xmp").exists()


def test_a_match_changes_no_name_of_another_programs(real):
    (real.photos / "tony1.jpg.xmp").unlink()
    path = real.name_in_viewer("tony1.jpg", "Twin")
    real.scan()
    real.command("undo")
    real.scan()
    assert (real.face_in("tony1.jpg")["state"], names_in(path)) == ("matched", ["Twin"])


def test_a_viewers_stale_copy_of_a_corrected_name_goes_to_review(real):
    path = real.name_in_viewer("colin1.jpg", "Grandma")
    real.scan()
    real.command("name", real.id("colin1.jpg"), "Colin")
    real.scan()
    edit(path, rb"(<mwg-rs:Name>)Colin", rb"\1Grandma")
    (doubt,) = real.scan()["doubts"]
    assert doubt["person"] == "Colin" and "wrote it again" in doubt["doubt"]
    real.command("accept", doubt["id"])
    assert (real.scan()["doubts"], names_in(path)) == ([], ["Colin"])


def test_a_restored_state_folder_learns_the_later_decisions_from_the_files(real):
    shutil.copytree(real.state, real.root / "backup", symlinks=True)
    colin_in_config(real)
    real.command("reject", real.id("tony1.jpg")), real.command("name", real.id("colin2.jpg"), "Luther")
    real.command("rename", "Tony", "Anthony")
    real.command("name", real.id("serena1.jpg"), "Tony")
    real.scan()
    before = real.tags()
    shutil.rmtree(real.state)
    (real.root / "backup").rename(real.state)
    real.put("tony5.jpg")
    real.scan()
    assert real.tags() == before | {"tony5.jpg.xmp": ["Anthony"]}


@pytest.mark.parametrize("how", ["copied back", "restore"])
def test_a_backed_up_journal_joins_a_state_folder_that_has_started_afresh(real, how):
    real.put("serena1.jpg", real.people / "Tony")  # a mistake, which the owner corrects
    real.scan()
    real.command("ignore", real.id("serena1.jpg")), real.command("rename", "Tony", "Anthony")
    backup = shutil.copy(real.state / journal.FILE, real.root / "backup.jsonl")
    real.reset_state()
    real.scan()
    real.command("name", real.id("colin1.jpg"), "Colin")
    for _ in range(2):
        real.command("restore", backup) if how == "restore" else shutil.copy(backup, real.state / journal.FILE)
        assert real.scan()["notices"] == []
        assert (real.face_in("serena1.jpg")["state"], real.name("tony1.jpg")) == ("ignored", "Anthony")
        assert real.name("colin1.jpg") == "Colin"
    assert [line["what"] for line in real.lines("history")].count("Renamed Tony to Anthony") == 1
    real.command("untag", "--yes")
    assert not list(real.photos.glob("*.xmp"))


def test_restore_refuses_what_is_no_journal(named):
    assert "is no journal" in named.command("restore", named.file, expect=2).stderr
    assert "Cannot read" in named.command("restore", named.root / "nowhere", expect=2).stderr


def test_a_crash_keeps_all_of_an_action_or_none(named):
    path = named.state / journal.FILE
    before = path.read_bytes()
    with named.database() as db, pytest.raises(KeyboardInterrupt), decisions.batch(db):
        decisions.decide(db, Kind.IGNORE, Source.COMMAND, [1])
        raise KeyboardInterrupt
    assert path.read_bytes() == before
    with named.database() as db, decisions.batch(db):
        decisions.decide(db, Kind.IGNORE, Source.COMMAND, [1])
        decisions.decide(db, Kind.IGNORE, Source.COMMAND, [2])
    whole = path.read_bytes()
    assert len(json.loads(whole.removeprefix(before))["entries"]) == 2
    for end, count in ((len(whole) - 9, 1), (len(whole), 3)):
        named.reset_state()
        path.write_bytes(whole[:end])
        with named.database() as db:
            journal.catch_up(db)
            assert decisions.last_id(db) == count


@pytest.mark.parametrize("unknown", [1, 4, 9])
def test_an_unknown_face_has_no_row(unknown):
    faces = EmbeddingTable(1)
    faces.extend([(number, number, 1, None, bytes(4)) for number in (3, 5)])
    assert faces.rows([5, 3]).tolist() == [1, 0]
    with pytest.raises(KeyError):
        faces.rows([3, unknown])


@pytest.mark.parametrize("correction", [("reject",), ("name", "Kofi")])
def test_a_correction_after_an_edit_holds_for_the_picture_as_it_was_before(real, correction):
    photo, original = real.photos / "serena1.jpg", real.source("serena1.jpg")
    real.command("name", real.id("serena1.jpg"), "Ada")
    assert real.scan()["matched"] and real.name("serena2.jpg") == "Ada"
    shutil.copy(real.photos / "serena1.jpg.xmp", conflict := real.photos / "serena1.jpg.conflict.xmp")
    ImageEnhance.Brightness(Image.open(original)).enhance(1.05).save(photo)
    real.scan()
    real.command(correction[0], real.id("serena1.jpg"), *correction[1:])
    real.scan()
    assert "Ada" not in [real.name("serena1.jpg"), real.name("serena2.jpg"), *names_in(conflict)]
    shutil.copyfile(original, photo)
    real.scan()
    assert real.name("serena1.jpg") == (correction[1] if correction[1:] else None)


def restoring_the_state_after(library, *commands):
    backup = shutil.copytree(library.state, library.root / "backup", symlinks=True)
    for command in commands:
        library.command(*command)
        library.scan()
    shutil.rmtree(library.state)
    backup.rename(library.state)
    library.scan()


def test_a_name_from_the_config_still_goes_with_its_entry_after_a_restore(real):
    colin_in_config(real)
    restoring_the_state_after(real, ("name", real.id("colin1.jpg"), "Maya"), ("undo",))
    assert real.name("colin1.jpg") == "Colin"
    real.configure()
    real.scan()
    assert [real.name(f"colin{number}.jpg") for number in (1, 2, 3, 4)] == [None] * 4


def test_a_new_name_for_a_learned_person_stays_when_a_restore_loses_the_one_that_it_replaced(real):
    real.name_in_viewer("serena1.jpg", "Vera")
    real.scan()
    restoring_the_state_after(real, ("rename", "Vera", "Serena"))
    real.configure(viewers=["digikam"])  # which has every file looked at again
    real.scan()
    assert real.name("serena1.jpg") == "Serena"


def test_a_rejection_outlasts_the_state_folder_after_two_photos_swap_their_names(real):
    real.command("reject", real.id("tony1.jpg"))
    real.scan()
    one, other = real.photos / "tony1.jpg", real.photos / "tony2.jpg"
    one.rename(between := real.root / "between"), other.rename(one), between.rename(other)
    real.scan()
    real.reset_state()
    real.scan()
    assert (real.name("tony1.jpg"), real.name("tony2.jpg")) == ("Tony", None)


def test_a_rejection_that_was_undone_after_the_backup_leaves_the_name_to_the_config(real):
    colin_in_config(real)
    real.command("reject", real.id("colin1.jpg"))
    real.scan()
    restoring_the_state_after(real, ("undo",))
    assert (real.name("colin1.jpg"), real.face_in("colin1.jpg")["state"]) == ("Colin", "confirmed")
    real.configure()
    real.scan()
    assert [real.name(f"colin{number}.jpg") for number in (1, 2, 3, 4)] == [None] * 4


@pytest.mark.parametrize("cleared_in_viewer", [False, True])
def test_a_corrected_name_does_not_return_when_the_correction_is_rejected(real, cleared_in_viewer):
    sidecar = real.name_in_viewer("serena1.jpg", "Vera")
    real.scan()
    real.command("name", real.id("serena1.jpg"), "Anna")
    real.scan()
    if cleared_in_viewer:
        edit(sidecar, rb'<mwg-rs:Name>Anna</mwg-rs:Name>|mwg-rs:Name="Anna"', b"")
    else:
        real.command("reject", real.id("serena1.jpg"))
    real.scan()
    assert names_in(sidecar) == []


def test_a_freed_name_from_a_viewer_is_not_renamed_by_a_restored_state_folder(real):
    colin_in_config(real)
    backup = shutil.copytree(real.state, real.root / "backup", symlinks=True)
    real.command("rename", "Colin", "Maya")
    real.name_in_viewer("serena1.jpg", "Colin")
    real.scan()
    shutil.rmtree(real.state)
    backup.rename(real.state)
    real.scan()
    assert (real.name("colin1.jpg"), real.name("serena1.jpg")) == ("Maya", "Colin")


def test_a_match_from_before_a_restore_goes_with_the_face_that_it_rested_on(real):
    restoring_the_state_after(real, ("name", real.id("serena1.jpg"), "Ada"))
    assert real.name("serena2.jpg") == "Ada"
    real.command("reject", real.id("serena1.jpg"))
    real.scan()
    assert [real.name(f"serena{number}.jpg") for number in (1, 2, 3)] == [None] * 3
