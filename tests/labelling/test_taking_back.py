"""rename, merge, forget and untag."""

import shutil
import subprocess

import pytest

from facetagd.domain.geometry import Box
from facetagd.xmp.carriers import embed
from packets import bag, regions, xmp
from support import exiftool, names_in, need_program, packet_of, save, scene, snapshot


def hashes(folder):
    return {path: digest for path, (digest, _) in snapshot(folder).items()}


def test_rename_and_merge_update_every_file_and_can_be_undone(named):
    named.reference("Eileen", "eileen")
    named.scan()
    assert "use `facetagd merge`" in named.command("rename", "grace", "EILEEN", expect=2).stderr
    assert "Did you mean Grace?" in named.command("rename", "Grac", "X", expect=2).stderr
    named.command("rename", "grace", "Admiral")
    assert (
        named.tags()["grace.jpg.xmp"] == ["Admiral"] and b"Grace" not in (named.photos / "grace.jpg.xmp").read_bytes()
    )
    named.reference("Grace", "grace"), named.add("later.jpg", "grace")
    named.command("merge", "Eileen", "Admiral")
    assert named.tags() == {f"{name}.jpg.xmp": ["Admiral"] for name in ("grace", "eileen", "later")}
    assert named.status()["people"] == 1


def test_undo_takes_a_rename_back_and_a_freed_name_can_be_given_again(named):
    named.command("rename", "Grace", "Admiral")
    named.command("name", named.face("eileen.jpg")["id"], "Grace")
    named.scan()
    assert named.tags() == {"grace.jpg.xmp": ["Admiral"], "eileen.jpg.xmp": ["Grace"]}
    named.command("undo"), named.command("undo")
    named.scan()
    assert named.tags() == {"grace.jpg.xmp": ["Grace"]}


def test_forget_erases_a_persons_names_vectors_and_crops_for_good(named):
    named.add("both.jpg", "grace", "eileen")
    named.scan()
    sheet = named.root / "review" / f"{named.face('grace.jpg')['group']}.jpg"
    with named.database() as db:
        rows = db.execute(
            "SELECT person, vector, jpeg FROM conclusions JOIN vectors USING (face_id) JOIN crops USING (face_id)"
        )
        traces = [(person, trace) for person, vector, crop in rows for trace in (vector[:64], crop[900:964])]
    assert "add --yes" in named.command("forget", "Grace", expect=1, input="n\n").stderr
    assert sheet.exists() and len(named.tags()) == 2
    named.command("forget", "Grace", input="y\n")
    for _ in range(2):
        state = b"".join(path.read_bytes() for path in named.state.iterdir() if path.is_file())
        assert [trace in state for person, trace in traces if person] == [False] * 6
        assert any(trace in state for person, trace in traces if not person)
        assert (named.status()["people"], len(named.faces()), sheet.exists()) == (0, 2, False)
        assert not any(b"Grace" in path.read_bytes() for path in named.photos.glob("*.xmp"))
        for path in named.state.glob("facetagd.db*"):
            path.unlink()
        named.scan()
    assert "cannot be brought back" in named.command("undo", expect=1).stderr


@pytest.mark.parametrize("viewers", [[], ["digikam", "lightroom", "windows", "piwigo"]])
def test_untag_restores_every_byte_and_nothing_is_tagged_until_the_owner_says_so(library, viewers):
    library.configure(write={"target": "embedded"}, viewers=viewers)
    library.reference("Grace", "grace")
    theirs = xmp(bag("dc:subject", "Rome") + regions((None, Box(0.19, 0.19, 0.24, 0.38))))
    for name in ("a.jpg", "b.png", "c.webp", "d.heic", "e.tif"):
        library.add(name, "grace")
    library.add("f.jpg", "grace", xmp=theirs), library.add("g.webp", "grace", xmp=theirs, lossless=True)
    scene("grace", seed=50).save(library.photos / "plain.webp")
    (library.photos / "e.xmp").write_bytes(theirs.decode().encode("utf-16"))
    original = hashes(library.photos)
    library.scan()
    library.command("rename", "Grace", "Amazing Grace")
    assert [path.name for path in original if hashes(library.photos)[path] == original[path]] in (
        ["d.heic", "e.tif"],
        ["e.tif", "d.heic"],
    )
    (library.photos / "f.jpg").rename(library.photos / "moved.jpg")
    original[library.photos / "moved.jpg"] = original.pop(library.photos / "f.jpg")
    library.command("untag", "--yes")
    assert hashes(library.photos) == original
    library.add("new.jpg", "grace")
    untagged = hashes(library.photos)
    assert library.scan()["untagged"] and hashes(library.photos) == untagged
    library.command("retag")
    assert names_in(library.photos / "new.jpg") == ["Amazing Grace"]


@pytest.mark.viewer
def test_untag_keeps_what_others_added_since(named):
    need_program("exiftool")
    named.configure(write={"target": "embedded"})
    photo = named.add("a.jpg", "grace")
    named.scan()
    sidecar = named.photos / "grace.jpg.xmp"
    edits = ["-XMP:Subject+=Rome", "-XMP:Rating=5"]
    subprocess.run(["exiftool", "-q", "-overwrite_original", *edits, photo, sidecar], check=True)
    named.command("untag", "--yes")
    for found in exiftool(photo, sidecar):
        assert (found["Subject"], found["Rating"], "RegionInfo" in found) == (["Rome"], 5, False)
    assert b"facetagd:Faces" not in photo.read_bytes() + sidecar.read_bytes()


def test_after_untag_naming_someone_tags_only_them(named):
    named.command("untag", "--yes")
    named.command("name", named.face("eileen.jpg")["id"], "Eileen")
    named.scan()
    assert named.tags() == {"eileen.jpg.xmp": ["Eileen"]}


def test_untag_works_without_the_state_that_wrote(library):
    library.configure(write={"target": "embedded"})
    library.reference("Grace", "grace")
    library.add("a.jpg", "grace"), library.add("b.heic", "grace")
    original = hashes(library.photos)
    library.scan()
    library.reset_state()
    library.configure()
    library.command("untag", "--yes")
    assert hashes(library.photos) == original


def test_every_real_file_with_a_face_is_tagged_and_restored(library, samples):
    """Each sample's metadata, around a picture of someone we know."""
    library.configure(write={"target": "embedded"}, viewers=["digikam", "windows", "piwigo"])
    library.reference("Grace", "grace")
    shutil.copyfile(samples / "apple_iphone5s_nameless_regions.jpg", library.photos / "iphone.jpg")
    for number, sample in enumerate(sorted(samples.glob("*.xmp")) + sorted(samples.glob("*.jpg"))):
        path = save(scene("grace", seed=number + 10), library.photos / f"{number}.jpg")
        if b"Marie Curie" in sample.read_bytes():  # that region falls on Grace's face, and would name it
            continue
        if sample.suffix == ".xmp":
            shutil.copyfile(sample, path.with_suffix(".xmp"))
        elif sample.suffix == ".jpg" and (packet := embed.read_packet(sample.read_bytes())):
            path.write_bytes(embed.with_packet(path.read_bytes(), packet))
    original = hashes(library.photos)
    library.scan()
    library.command("name", library.faces("iphone.jpg")[0]["id"], "Someone")
    status = library.scan()
    assert status["write_failures"] == [] and status["written"] > 20
    assert (
        len(packet_of(library.photos / "iphone.jpg").struct("mwg-rs:Regions").array("mwg-rs:RegionList").structs()) == 2
    )
    library.command("untag", "--yes")
    assert hashes(library.photos) == original
