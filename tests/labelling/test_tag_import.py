"""Learning names from other programs' regions, and following their edits."""

import shutil
import unicodedata

import pytest
from PIL import Image

from facetagd.domain.file_tags import Label, place
from facetagd.domain.geometry import Box, Frame
from facetagd.xmp.carriers import embed
from facetagd.xmp.packet import Packet
from packets import acdsee, bag, microsoft, regions, xmp
from support import edit, names_in, packet_of, save, scene, snapshot

HEAD = Box(0.19, 0.19, 0.24, 0.38)  # of the one person in a scene
AUTOMATIC = {"automatic": "all"}


def tag(path, body, where="sidecar"):
    if where == "embedded":
        path.write_bytes(embed.with_packet(path.read_bytes(), xmp(body)))
    else:
        (path.with_suffix(".xmp") if where == "short" else path.with_name(f"{path.name}.xmp")).write_bytes(xmp(body))
    return path


def who(library, name):
    face = library.face(name)
    return face["state"], face["person"]


@pytest.mark.parametrize(
    ("body", "where"),
    [
        (regions(("Grace", HEAD)), "embedded"),
        (regions(("Grace", HEAD)), "short"),
        (microsoft("Grace", HEAD), "sidecar"),
        (acdsee("Grace", HEAD), "embedded"),
    ],
    ids=["mwg", "mwg-short", "microsoft", "acdsee"],
)
def test_a_learned_person_is_only_suggested_until_the_owner_names_them(library, body, where):
    tag(library.add("old.jpg", "grace"), body, where)
    library.add("new.jpg", "grace")
    before = snapshot(library.photos)
    assert library.scan()["learned"] == ["Grace"]
    assert (who(library, "old.jpg"), who(library, "new.jpg")) == (("confirmed", "Grace"), ("suggested", "Grace"))
    assert snapshot(library.photos) == before
    library.configure(people={"grace": None})
    library.scan()
    assert library.tags()["new.jpg.xmp"] == ["grace"]


@pytest.mark.parametrize(
    "body",
    [
        bag("dc:subject", "Grace") + bag("Iptc4xmpExt:PersonInImage", "Grace"),
        regions(("Grace", Box(0.7, 0.6, 0.2, 0.3))),
        *(regions((name, HEAD)) for name in ("Unknown", "_UNKNOWN_", "12345", "ffffffffffffffff", " ")),
        regions(("Grace", HEAD)).replace('"Face"', '"Pet"'),
        acdsee("Grace", HEAD, "auto"),
        regions(("Grace", HEAD)).replace(
            "<mwg-rs:RegionList", '<mwg-rs:AppliedToDimensions stDim:w="900" stDim:h="400"/><mwg-rs:RegionList'
        ),
    ],
    ids=lambda body: body[-90:-60],
)
def test_what_is_no_name_on_a_face_teaches_nothing(library, body):
    tag(library.add("a.jpg", "grace"), body)
    assert (library.scan()["people"], who(library, "a.jpg")) == (0, ("unknown", None))


@pytest.mark.parametrize(
    ("names", "people"),
    [
        (["digikam_mwg_mp_curie.jpg"], ["Marie Curie", "Pierre Curie"]),
        (["curie_o6_mwg_rotated_mp_stale.jpg"], ["Marie Curie", "Pierre Curie"]),
        (["curie_o8_sidecar_only.jpg", "curie_o8_sidecar_only.jpg.xmp"], ["Marie Curie", "Pierre Curie"]),
        (["windows_photo_gallery_mp_only.jpg"], [None, "Bill Murray"]),
        (["apple_iphone5s_nameless_regions.jpg"], [None, None]),
    ],
)
def test_real_programs_regions_are_learned(library, samples, names, people):
    for name in names:
        shutil.copyfile(samples / name, library.photos / name)
    library.scan()
    assert [face["person"] for face in library.faces()] == people


def test_a_list_is_read_in_the_stored_frame_then_the_upright_one_or_goes_to_review():
    frame, left, right = Frame(100, 100, 2), Box(0.1, 0.1, 0.2, 0.2), Box(0.7, 0.1, 0.2, 0.2)

    def read(faces, *lists):
        return place([[Label("named", name, frame.to_upright(box), box) for name, box in own] for own in lists], faces)

    assert read({1: right}, [("Ann", left)]) == read({1: left}, [("Ann", left)]) == [(1, "named", "Ann")]
    assert read({1: right, 2: left}, [("Ann", left)]) == [(1, "unclear", "Ann")]
    assert read({1: right}, [("Ann", left)], [("Bea", left)]) == [(1, "named", "Ann")]
    assert {verb for _, verb, _ in read({1: right}, [("Ann", left), ("Bea", left)])} == {"unclear"}


def test_spellings_and_aliases_are_one_person(library):
    for number, name in enumerate(["Zoë", unicodedata.normalize("NFD", "ZOË"), "Z. R."]):
        tag(library.add(f"{number}.jpg", "grace"), regions((name, HEAD)))
    library.configure(people={"Zoë": {"aliases": ["z. r."]}})
    before = snapshot(library.photos)
    assert library.scan()["people"] == 1
    assert snapshot(library.photos) == before


def test_one_mistaken_tag_keeps_its_name_is_flagged_and_does_not_spread(library):
    library.configure(naming=AUTOMATIC)
    for name, person in (("a", "grace"), ("b", "grace"), ("c", "grace"), ("wrong", "eileen")):
        tag(library.add(f"{name}.jpg", person), regions(("Grace", HEAD)))
    library.add("grace.jpg", "grace"), library.add("eileen.jpg", "eileen")
    (doubt,) = library.scan()["doubts"]
    assert (doubt["path"][-9:], who(library, "wrong.jpg")) == ("wrong.jpg", ("confirmed", "Grace"))
    assert who(library, "eileen.jpg") == ("unknown", None)
    assert library.tags().keys() == {f"{name}.jpg.xmp" for name in ("a", "b", "c", "wrong", "grace")}


def test_a_rename_in_a_viewer_corrects_and_does_not_reassert_itself(named):
    sidecar = named.photos / "grace.jpg.xmp"
    edit(sidecar, rb"(<mwg-rs:Name>)Grace", rb"\1Her Twin")
    named.scan()
    assert who(named, "grace.jpg") == ("confirmed", "Her Twin")
    assert names_in(sidecar) == ["Her Twin"] and b"Grace" not in sidecar.read_bytes()
    named.command("undo")
    sidecar.touch()
    named.scan()
    assert who(named, "grace.jpg") == ("matched", "Grace")


@pytest.mark.parametrize("blank", [b"", b"<mwg-rs:Name>Unknown</mwg-rs:Name>"])
def test_a_name_cleared_in_a_viewer_is_a_rejection_that_outlasts_the_state(named, blank):
    edit(named.photos / "grace.jpg.xmp", rb"<mwg-rs:Name>Grace</mwg-rs:Name>", blank)
    for _ in range(2):
        named.scan()
        assert (who(named, "grace.jpg"), named.tags()) == (("unknown", None), {})
        assert packet_of(named.photos / "grace.jpg.xmp").texts("dc:subject") == []
        named.reset_state()


def test_a_vanished_region_goes_to_review(named):
    edit(named.photos / "grace.jpg.xmp", rb"<mwg-rs:Regions.*</mwg-rs:Regions>", b"")
    (doubt,) = named.scan()["doubts"]
    assert "vanished" in doubt["doubt"]
    assert (who(named, "grace.jpg"), named.tags()) == (("suggested", "Grace"), {})
    named.command("accept", doubt["id"])
    assert (named.scan()["doubts"], named.tags()) == ([], {"grace.jpg.xmp": ["Grace"]})


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (regions(("Amazing", HEAD)), ("confirmed", "Amazing")),
        (regions((None, HEAD)), ("unknown", None)),
        (bag("dc:subject", "Rome"), ("suggested", "Grace")),
    ],
)
@pytest.mark.parametrize("where", ["sidecar", "embedded"])
def test_later_edits_of_another_programs_region_are_followed(library, body, expected, where):
    path = tag(library.add("a.jpg", "grace"), regions(("Grace", HEAD)), where)
    library.scan()
    tag(path, body, where)
    library.scan()
    assert who(library, "a.jpg") == expected


def test_a_viewer_that_repeats_our_region_in_another_schema_promotes_no_match(named):
    sidecar = named.photos / "grace.jpg.xmp"
    twin = xmp(microsoft("Grace", Box(*named.face("grace.jpg")["box"])))
    packet = packet_of(sidecar)
    packet.copy("MP:RegionInfo", Packet(twin))
    sidecar.write_bytes(packet.serialise())
    for _ in range(2):
        named.scan()
        assert who(named, "grace.jpg") == ("matched", "Grace")
        named.reset_state()
    named.scan()
    named.command("reject", named.face("grace.jpg")["id"])
    named.scan()
    assert b"Grace" not in sidecar.read_bytes()


def test_a_program_that_drops_our_record_promotes_no_match(named):
    sidecar = named.photos / "grace.jpg.xmp"
    edit(sidecar, rb"<facetagd:Picture>.*</facetagd:Seeded>", b"")
    named.scan()
    assert who(named, "grace.jpg") == ("matched", "Grace")
    named.command("reject", named.face("grace.jpg")["id"])
    named.scan()
    assert b"Grace" not in sidecar.read_bytes()


@pytest.mark.parametrize("target", ["sidecar", "embedded"])
def test_losing_the_state_brings_everyone_back_and_promotes_no_match(library, target):
    library.configure(write={"target": target})
    library.reference("Eileen", "eileen"), library.reference("No Face")
    for name in "abc":
        library.add(f"{name}.jpg", "grace", "eileen")
    library.scan()
    library.command("name", library.faces("a.jpg")[0]["id"], "Grace")
    library.scan()
    before, files = [(f["id"], f["state"], f["person"]) for f in library.faces()], snapshot(library.photos)
    assert [state for _, state, _ in before] == ["confirmed", *["matched"] * 5]
    shutil.rmtree(library.people / "Eileen")
    library.reset_state()
    library.scan()
    assert [(face["id"], face["state"], face["person"]) for face in library.faces()] == before
    assert snapshot(library.photos) == files


@pytest.mark.parametrize("target", ["sidecar", "embedded"])
def test_regions_follow_a_turn_and_a_crop(library, target):
    library.configure(write={"target": target})
    library.reference("Grace", "grace")
    picture, path = scene("grace", seed=77), library.photos / "a.jpg"
    holder = path if target == "embedded" else path.with_name("a.jpg.xmp")
    save(picture, path)
    library.scan()
    for edited, orientation in ((picture, 6), (picture.crop((30, 20, 260, 240)), 1)):
        packet = embed.read_packet(path.read_bytes())
        save(edited, path, orientation, **({"xmp": packet} if packet else {}))
        library.scan()
        (region,) = packet_of(holder).struct("mwg-rs:Regions").array("mwg-rs:RegionList").structs()
        centre = [float(region.struct("mwg-rs:Area").text(f"stArea:{side}")) for side in "xy"]
        expected = Frame(*Image.open(path).size, orientation).to_stored(Box(*library.face("a.jpg")["box"]))
        assert (centre, who(library, "a.jpg")) == (pytest.approx(expected.centre, abs=0.01), ("matched", "Grace"))


def test_a_turn_that_a_viewer_records_in_our_sidecar_stays(named):
    path = named.add("a.jpg", "grace")
    named.scan()
    edit(path.with_name("a.jpg.xmp"), rb"Orientation>1<", b"Orientation>2<")
    for _ in range(3):
        path.touch()
        named.scan()
        assert packet_of(path.with_name("a.jpg.xmp")).text("tiff:Orientation") == "2"
        assert (named.face("a.jpg")["box"][0] > 0.5, named.tags()["a.jpg.xmp"]) == (True, ["Grace"])


def test_a_program_that_keeps_overwriting_ours_is_left_alone_and_reported(named):
    sidecar, stale = named.photos / "grace.jpg.xmp", xmp(bag("dc:subject", "Rome"))
    restored = []
    for _ in range(5):
        sidecar.write_bytes(stale)
        failures = named.scan()["write_failures"]
        restored.append(sidecar.read_bytes() != stale)
    assert restored == [True, True, True, False, False]
    assert "another program keeps overwriting" in failures[0]["reason"]


def test_a_sidecar_follows_its_photo_only_if_it_is_wholly_ours(named):
    for name in ("deleted", "edited", "excluded"):
        named.add(f"{name}.jpg", "grace")
    named.scan()
    edit(named.photos / "edited.jpg.xmp", rb"(<rdf:li>)Grace", rb"\1Rome</rdf:li><rdf:li>Grace")
    (named.photos / "grace.jpg").rename(named.photos / "moved.jpg")
    (named.photos / "deleted.jpg").unlink(), (named.photos / "edited.jpg").unlink()
    named.configure(exclude=["excluded.jpg"])
    named.scan()
    assert sorted(path.name for path in named.photos.glob("*.xmp")) == [
        "edited.jpg.xmp",
        "excluded.jpg.xmp",
        "moved.jpg.xmp",
    ]
