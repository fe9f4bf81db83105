"""A take-back reaches every file, or lists those that it could not."""

import os
import shutil

import pytest

from facetagd.domain import names
from facetagd.fs import files
from facetagd.store import journal, notes
from facetagd.xmp.carriers import embed, iptc
from packets import bag, xmp
from support import names_in, packet_of, run_exiftool, save, scene, snapshot

TAKE_BACKS = {"forget": ("forget", "Grace", "--yes"), "untag": ("untag", "--yes"), "rename": ("rename", "Grace", "Ada")}


def holding(text, *folders):
    paths = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return sorted(path.name for path in paths if text.encode() in path.read_bytes())


def scatter(library):
    """Leave our names in every kind of file that is not a readable photo's own sidecar."""
    photos, inbox = library.photos, library.root / "inbox"
    library.configure(folders=["photos", "inbox", "dropped"], write={"target": "embedded"})
    embedded = library.add("embedded.jpg", "grace")
    inbox.mkdir(), (library.root / "dropped").mkdir()
    library.scan()
    library.configure(folders=["photos", "inbox", "dropped"])
    for name in ("rated", "damaged", "baked", "private/excluded", "../inbox/new", "../dropped/old", "deleted"):
        library.add(f"{name}.jpg", "grace")
    library.scan()
    run_exiftool("-XMP:Rating=4", photos / "rated.jpg.xmp", photos / "deleted.jpg.xmp")
    run_exiftool("-tagsFromFile", photos / "baked.jpg.xmp", "-xmp", photos / "baked.jpg")
    library.scan()
    (photos / "rated.jpg").rename(photos / "moved.jpg"), (photos / "deleted.jpg").unlink()
    (inbox / "new.jpg").rename(photos / "new.jpg")
    os.truncate(photos / "damaged.jpg", 2000)
    shutil.copy(photos / "baked.jpg.xmp", photos / "baked.jpg.sync-conflict-1.xmp")
    save(scene("grace", seed=99), photos / "edited.jpg", xmp=embed.read_packet(embedded.read_bytes()))
    shutil.copy(embedded, photos / "private" / "copy.jpg")
    library.configure(folders=["photos", "inbox"], exclude=["private/"])
    library.scan()
    return photos, inbox, library.root / "dropped"


@pytest.mark.viewer
@pytest.mark.parametrize("verb", TAKE_BACKS)
def test_no_file_keeps_the_name(named, verb):
    folders = scatter(named)
    assert len(holding("Grace", *folders)) > 12
    named.command(*TAKE_BACKS[verb])
    assert holding("Grace", *folders) == []
    assert holding("Rating", *folders) == ["deleted.jpg.xmp", "rated.jpg.xmp"]
    if verb == "untag":
        assert holding("facetagd:Faces", *folders) == []
    if verb == "rename":
        assert names_in(named.photos / "rated.jpg.xmp") == names_in(named.photos / "baked.jpg") == ["Ada"]
    before = snapshot(named.root / "photos")
    named.scan()
    assert snapshot(named.root / "photos") == before


def test_after_forget_no_file_of_ours_has_the_name_or_a_hash_of_it(named):
    group = named.face("grace.jpg")["group"]
    named.configure(people={"Grace": {"groups": [group], "not": [named.face("eileen.jpg")["id"]]}})
    named.add("both.jpg", "grace", "eileen", xmp=xmp(bag("dc:subject", "Rome"), 'dc:source="With Zoë"'))
    named.command("rename", "Grace", "Zoë")
    named.command("reject", named.faces("both.jpg")[0]["id"])
    named.scan()
    named.command("forget", "Zoë", "--yes")
    for _ in range(2):
        for name in ("Grace", "Zoë"):
            assert holding(names.name_hash(name), named.photos, named.state) == []
        assert holding("Grace", named.photos, named.root / "review") == holding("Zoë", named.root / "review") == []
        state = b"".join(path.read_bytes() for path in named.state.glob("*.*")).replace(b"Grace/", b"").lower()
        assert not any(form in state for form in (b'grace"', b"grace'", "zoë".encode(), b"zo\\u00eb", b">grace"))
        (named.photos / "both.jpg").touch()
        named.scan()
    assert packet_of(named.photos / "both.jpg.xmp").text("dc:source") == "With Zoë"


def test_forget_leaves_and_lists_a_name_that_another_program_wrote(real):
    path = real.name_in_viewer("colin1.jpg", "Colin")
    real.scan()
    assert str(real.photos / "colin1.jpg") in real.command("forget", "Colin", "--yes").stdout
    assert names_in(path) == ["Colin"] and real.scan()["people"] == 1
    assert holding("Colin", real.state) == []


@pytest.mark.parametrize("verb", TAKE_BACKS)
@pytest.mark.parametrize("where", ["sidecar", "photo"])
@pytest.mark.parametrize("viewers", [[], ["digikam"]])
def test_keywords_that_digikam_copied_from_our_name_go_with_it(named, verb, where, viewers):
    named.configure(viewers=viewers)
    named.scan()
    photo, path = named.photos / "grace.jpg", named.photos / ("grace.jpg.xmp" if where == "sidecar" else "grace.jpg")
    packet = packet_of(named.photos / "grace.jpg.xmp")
    lists = {"digiKam:TagsList": "/", "MicrosoftPhoto:LastKeywordXMP": "/", "mediapro:CatalogSets": "|"}
    for field, separator in lists.items():
        packet.extend(field, [f"People{separator}Grace", "Rome"])
    categories = '<Category Assigned="0">People<Category Assigned="1">Grace</Category></Category>'
    packet.set_text("acdsee:categories", f"<Categories>{categories}</Categories>")
    if where == "sidecar":
        path.write_bytes(packet.serialise())
    else:
        photo.write_bytes(iptc.with_keywords(embed.with_packet(photo.read_bytes(), packet.serialise()), ["Grace"]))
    named.scan()
    assert all("Grace" in " ".join(packet_of(path).texts(field)) for field in lists)
    named.command(*TAKE_BACKS[verb])
    assert holding("Grace", named.photos) == [] and all("Rome" in packet_of(path).texts(field) for field in lists)


@pytest.mark.parametrize("verb", TAKE_BACKS)
@pytest.mark.parametrize("obstacle", ["offline", "dropped and offline", "broken", "dry run"])
def test_what_cannot_be_reached_is_listed_first_and_finished_later(named, verb, obstacle):
    folders = {"folders": ["photos", "disk"]}
    named.configure(**folders)
    sidecar = named.add("../disk/a.jpg", "grace").with_name("a.jpg.xmp")
    named.scan()
    whole = sidecar.read_bytes()
    if obstacle == "broken":
        sidecar.write_bytes(whole[:-40])
    elif obstacle == "dry run":
        named.configure(**folders, write={"dry_run": True})
    else:
        (named.root / "disk").rename(named.root / "away")
        named.configure(**folders if obstacle == "offline" else {})
    first, second, *_ = named.command(*TAKE_BACKS[verb], expect=1).stdout.splitlines()
    assert "could not be reached" in first and str(named.root / "disk" / "a.jpg") in second
    assert named.status()["outdated"]
    if obstacle == "broken":
        sidecar.write_bytes(whole)
    elif obstacle == "dry run":
        named.configure(**folders)
    else:
        (named.root / "away").rename(named.root / "disk")
    assert named.scan()["outdated"] == [] and holding("Grace", named.root / "disk", named.photos) == []


def test_an_offline_folder_that_never_had_the_name_fails_no_forget(named):
    named.configure(folders=["photos", "disk"])
    named.reference("Eileen", "eileen"), named.add("../disk/a.jpg", "eileen")
    named.scan()
    (named.root / "disk").rename(named.root / "away")
    assert "Grace is forgotten" in named.command("forget", "Grace", "--yes").stdout


def test_a_conflict_copy_that_arrives_after_forget_loses_the_name_too(named):
    stale = (named.photos / "grace.jpg.xmp").read_bytes()
    named.command("forget", "Grace", "--yes")
    (named.photos / "grace (conflicted copy).xmp").write_bytes(stale)
    named.scan()
    assert holding("Grace", named.photos) == holding(names.name_hash("Grace"), named.photos) == []


def test_a_dry_run_does_not_use_up_the_sidecars_that_are_to_be_deleted(named):
    (named.photos / "grace.jpg").unlink()
    named.configure(write={"dry_run": True})
    named.scan()
    assert (named.photos / "grace.jpg.xmp").exists()
    named.configure()
    named.scan()
    assert not (named.photos / "grace.jpg.xmp").exists()


def test_a_write_that_keeps_failing_grows_no_journal_and_counts_as_no_write(named, monkeypatch):
    photo, keep = named.add("a.jpg", "grace"), files.access.keep

    def refuse(descriptor, original):
        if original == photo:
            raise PermissionError(1, "it would lose its owner")
        keep(descriptor, original)

    monkeypatch.setattr(files.access, "keep", refuse)
    named.configure(write={"target": "embedded"})
    named.scan()
    with named.database() as db:
        assert db.column("SELECT failed FROM writes WHERE path = ?", bytes(photo)) == [1]
    (named.people / "Grace").rename(named.people / "Ada")
    named.scan()
    size = (named.state / journal.FILE).stat().st_size
    for _ in range(2):
        photo.chmod(0o644)
        assert named.scan()["write_failures"] == [] and (named.state / journal.FILE).stat().st_size == size
    assert (names_in(photo), named.tags()["a.jpg.xmp"]) == ([], ["Ada"])


def test_retry_and_an_upgrade_read_a_failed_photo_again(named):
    for how in ("retry", "upgrade"):
        with named.database() as db:
            db.execute(
                "UPDATE photos SET status = 'failed', error = 'it took too long' WHERE name = ?", (b"grace.jpg",)
            )
        assert named.scan()["failed"] == 1
        if how == "retry":
            assert "has failed" in named.command("retry", named.photos / "eileen.jpg", expect=2).stderr
            assert "Reading 1 photo again" in named.command("retry", named.photos).stdout
        else:
            with named.database() as db:
                notes.VERSION.set(db, "0.1.0")
        assert named.scan()["failed"] == 0
