"""Which file gets the names."""

import os
import shutil
import subprocess

import pytest

from facetagd.fs import files
from packets import xmp
from support import exiftool, names_in, need_program, packet_of, snapshot

EMBEDDED = {"target": "embedded"}
FOREIGN = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Label="Grün"/></rdf:RDF></x:xmpmeta>"""


@pytest.fixture
def known(library):
    library.reference("Grace", "grace")
    return library


def test_a_dry_run_shows_what_would_change_and_changes_nothing(known):
    known.add("a.jpg", "grace")
    known.configure(write={"dry_run": True})
    before = snapshot(known.photos)
    for _ in range(2):
        done = known.command("scan")
        assert f"Would write {known.photos}/a.jpg.xmp: add Grace" in done.stderr
        assert "Dry run: 1 photo would change" in done.stdout
    assert snapshot(known.photos) == before
    known.configure()
    known.scan()
    assert known.tags() == {"a.jpg.xmp": ["Grace"]}


@pytest.mark.viewer
def test_a_new_sidecar_shows_what_the_photo_says_of_itself_but_no_dates(known):
    need_program("exiftool")
    path = known.add("a.jpg", "grace")
    tags = [
        "-XMP:Subject=Rome",
        "-XMP:Rating=4",
        "-XMP:CreateDate=2001:01:01",
        "-IPTC:Keywords=Café",
        "-EXIF:Artist=Zoë",
    ]
    subprocess.run(["exiftool", "-q", "-overwrite_original", *tags, "-IPTC:Caption-Abstract=A, b", path], check=True)
    known.scan()
    (found,) = exiftool(f"{path}.xmp")
    assert (found["Subject"], found["Rating"]) == (["Rome", "Café", "Grace"], 4)
    assert (found["Creator"], found["Description"], "CreateDate" in found) == (["Zoë"], "A, b", False)


@pytest.mark.parametrize(
    ("name", "encoding"), [("a.jpg.xmp", "utf-8-sig"), ("a.xmp", "utf-16"), ("A.JPG.XMP", "utf-8")]
)
@pytest.mark.parametrize("target", ["sidecar", "embedded"])
def test_an_existing_sidecar_is_updated_and_gets_no_rival(known, name, encoding, target):
    known.configure(write={"target": target})
    known.add("a.jpg", "grace")
    (known.photos / name).write_text(FOREIGN, encoding)
    known.scan()
    assert known.tags() == {name: ["Grace"]}
    assert packet_of(known.photos / name).text("xmp:Label") == "Grün"


@pytest.mark.parametrize("other", ["a.CR2", "a.png"])
def test_a_short_sidecar_name_that_another_file_could_claim_is_left_alone(known, other):
    known.add("a.jpg", "grace")
    (known.photos / other).touch()
    (known.photos / "a.xmp").write_text(FOREIGN)
    known.scan()
    assert (known.tags(), (known.photos / "a.xmp").read_text()) == ({"a.jpg.xmp": ["Grace"]}, FOREIGN)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda path: path.write_text(FOREIGN[:-20]), "does not parse"),
        (lambda path: path.symlink_to(path.parent.parent / "config.yaml"), "it is a link"),
        (lambda path: path.mkdir(), "a folder has that name"),
    ],
)
def test_a_sidecar_that_cannot_be_merged_is_reported_and_untouched(known, spoil, reason):
    known.add("a.jpg", "grace")
    spoil(known.photos / "a.jpg.xmp")
    before = snapshot(known.photos)
    (failure,) = known.scan()["write_failures"]
    assert reason in failure["reason"]
    assert snapshot(known.photos) == before


@pytest.mark.parametrize("target", ["sidecar", "embedded"])
@pytest.mark.parametrize("packet", [b"<x:xmpmeta", xmp("<dc:title><dc:a/><dc:b/></dc:title>")], ids=["xml", "rdf"])
def test_a_photo_with_broken_xmp_is_left_alone_and_gets_a_sidecar(known, packet, target):
    known.configure(write={"target": target})
    before = known.add("a.jpg", "grace", xmp=packet).read_bytes()
    known.scan()
    assert (known.tags(), (known.photos / "a.jpg").read_bytes()) == ({"a.jpg.xmp": ["Grace"]}, before)


def test_a_deleted_sidecar_comes_back(named):
    (named.photos / "grace.jpg.xmp").unlink()
    named.scan()
    assert named.tags() == {"grace.jpg.xmp": ["Grace"]}


def test_embedding_changes_the_jpeg_once_and_keeps_its_mode(known):
    known.configure(write=EMBEDDED)
    dated, undated = known.add("a.jpg", "grace", taken="2020:01:01 00:00:00"), known.add("b.jpg", "grace")
    for path in (dated, undated):
        path.chmod(0o640)
        os.utime(path, (0, 1e9))
    analysed = known.scan()["analysed"]
    assert names_in(dated) == names_in(undated) == ["Grace"] and known.tags() == {}
    assert dated.stat().st_mode == undated.stat().st_mode == 0o100640
    assert dated.stat().st_mtime > undated.stat().st_mtime == 1e9
    after = snapshot(known.photos)
    assert (known.scan()["analysed"], snapshot(known.photos)) == (analysed, after)


def test_what_cannot_be_embedded_gets_a_sidecar_and_a_reason(known):
    known.configure(write=EMBEDDED)
    known.add("a.heic", "grace")
    os.link(known.add("b.jpg", "grace"), known.root / "backup.jpg")
    before = snapshot(known.photos)
    reasons = [photo["reason"] for photo in known.scan()["sidecar_instead"]]
    assert "only JPEG, PNG and WebP" in reasons[0] and "hard links" in reasons[1]
    assert known.tags() == {"a.heic.xmp": ["Grace"], "b.jpg.xmp": ["Grace"]}
    assert before.items() <= snapshot(known.photos).items()


def test_back_on_sidecars_an_embedded_name_is_still_taken_out(known):
    known.configure(write=EMBEDDED)
    path = known.add("a.jpg", "grace", "eileen")
    known.scan()
    embedded = path.read_bytes()
    known.configure()
    known.reference("Eileen", "eileen")
    known.scan()
    assert (known.tags(), path.read_bytes()) == ({"a.jpg.xmp": ["Eileen", "Grace"]}, embedded)
    shutil.rmtree(known.people / "Grace")
    known.scan()
    assert (known.tags(), names_in(path)) == ({"a.jpg.xmp": ["Eileen"]}, [])


def test_the_intent_is_recorded_before_the_write_and_its_leavings_are_cleared(known, monkeypatch):
    path = known.add("a.jpg", "grace")

    def die(target, *_):
        files.temporary_for(target).touch()
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(files, "replace", lambda target, *rest, **_: die(target) if target.suffix == ".xmp" else None)
        known.scan()
    assert f'"path": "{path}.xmp"' in (known.state / "journal.jsonl").read_text()
    known.configure(naming={"automatic": "never"})
    known.scan()
    assert list(known.photos.iterdir()) == [path]
