"""Merging names into XMP packets."""

import re
import xml.etree.ElementTree as Tree
from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetagd.domain import names
from facetagd.domain.geometry import Box, Frame
from facetagd.errors import TagError
from facetagd.xmp import description, exiv, seed
from facetagd.xmp.merge import Holder, merge
from facetagd.xmp.packet import Packet
from facetagd.xmp.record import Record
from facetagd.xmp.regions import MICROSOFT, MWG
from facetagd.xmp.strip import strip
from facetagd.xmp.tag_reader import read_file_tags
from facetagd.xmp.wanted import Tag, Wanted
from packets import bag, microsoft, regions, values, xmp
from support import SHARED

LEFT, RIGHT = Box(0.1, 0.2, 0.2, 0.3), Box(0.6, 0.2, 0.2, 0.3)
ANN, BEA = Tag("Ann", LEFT, "matched"), Tag("Bea", RIGHT, "confirmed")
EVERYTHING = frozenset({"digiKam:TagsList", "lr:hierarchicalSubject", "MP:RegionInfo"})


def tagged(existing, *tags, sidecar=False, orientation=1, picture="p", **more):
    merged = merge(
        existing,
        Wanted(picture, Frame(1000, 800, orientation), tags, **more),
        Holder.SIDECAR if sidecar else Holder.PHOTO,
    )
    return merged.packet if merged else existing


def shown(data, schema=MWG):
    return [(region.name, pytest.approx(region.box, abs=1e-3)) for region in schema.regions(Packet(data))]


def test_a_name_becomes_a_region_and_keywords():
    data = tagged(None, ANN)
    assert shown(data) == [("Ann", LEFT)]
    assert Packet(data).texts("dc:subject") == Packet(data).texts("Iptc4xmpExt:PersonInImage") == ["Ann"]
    assert "digiKam:TagsList" not in Packet(data) and "MP:RegionInfo" not in Packet(data)


def test_nothing_to_say_makes_no_packet():
    assert tagged(None, sidecar=True) is None
    assert tagged(None, ANN._replace(state="rejected"), sidecar=True) is None


def test_a_name_taken_back_leaves_the_file_and_the_last_box_stays_nameless():
    data = tagged(tagged(None, ANN, BEA), BEA)
    assert shown(data) == [("Bea", RIGHT)] and b"Ann" not in data
    data = tagged(data, BEA._replace(state="rejected"))
    assert shown(data) == [(None, RIGHT)] and b"Bea" not in data
    assert sorted(entry.state for entry in Record.read(Packet(data)).entries) == ["rejected", "withdrawn"]
    assert shown(tagged(data, ANN)) == [("Ann", LEFT)]


def test_a_keyword_that_was_there_before_is_not_ours_to_remove():
    data = tagged(xmp(bag("dc:subject", "ANN", "Rome")), ANN, BEA)
    assert Packet(data).texts("dc:subject") == ["ANN", "Rome", "Bea"]
    assert Packet(tagged(data)).texts("dc:subject") == ["ANN", "Rome"]


def test_a_nameless_region_is_named_moves_to_the_front_and_gets_its_blank_back():
    theirs = Box(0.12, 0.18, 0.2, 0.35)
    data = tagged(xmp(regions((None, RIGHT), (None, theirs))), ANN, needed=EVERYTHING)
    assert shown(data) == [("Ann", theirs), (None, RIGHT)]
    assert shown(data, MICROSOFT) == [("Ann", theirs)]
    assert shown(tagged(data)) == [(None, theirs), (None, RIGHT)]


@pytest.mark.parametrize("theirs", [("Carl", LEFT), ("ann", LEFT), ("Ann", RIGHT)])
def test_another_programs_name_stands_and_is_not_doubled(theirs):
    existing = xmp(regions(theirs))
    assert tagged(existing, ANN) == existing


def test_a_name_that_another_program_had_in_one_schema_outlasts_ours_in_the_other():
    data = tagged(xmp(microsoft("Ann", LEFT)), ANN)
    assert shown(data) == [("Ann", LEFT)] == shown(data, MICROSOFT)
    assert shown(tagged(data, picture="cropped"), MICROSOFT) == [("Ann", LEFT)] == shown(tagged(data), MICROSOFT)


def test_a_box_that_was_deleted_in_a_viewer_does_not_come_back():
    for data in (tagged(None, ANN), tagged(tagged(None, ANN))):
        packet = Packet(data)
        packet.remove("mwg-rs:Regions")
        assert shown(tagged(packet.serialise())) == []


def test_a_region_renamed_in_a_viewer_keeps_the_dimensions_that_it_needs():
    packet = Packet(tagged(None, ANN).replace(b"Name>Ann<", b"Name>Bea<"))
    strip(packet, "p")
    assert (shown(packet.serialise()), MWG.aspect(packet)) == ([("Bea", LEFT)], 1.25)


def test_a_box_that_the_owner_moved_stays_where_they_put_it():
    data = tagged(None, ANN).replace(b"<stArea:x>0.2<", b"<stArea:x>0.23<")
    assert shown(tagged(data, ANN, BEA)) == [("Ann", LEFT._replace(x=0.13)), ("Bea", RIGHT)]


def test_a_new_hierarchy_holds_the_old_keywords_and_an_existing_path_is_reused():
    existing = xmp(bag("dc:subject", "Rome", "Family", "Ann") + bag("lr:hierarchicalSubject", "People|Family|Ann"))
    packet = Packet(tagged(existing, ANN, BEA, needed=EVERYTHING))
    assert packet.texts("digiKam:TagsList") == ["People/Family/Ann", "Rome", "People/Bea"]
    assert packet.texts("lr:hierarchicalSubject") == ["People|Family|Ann", "People|Bea"]


def test_regions_of_a_picture_that_was_replaced_go():
    assert shown(tagged(tagged(None, ANN), picture="other")) == []


def test_a_sidecar_keeps_its_own_orientation_and_ours_follows_the_photo():
    theirs = tagged(xmp(attributes='tiff:Orientation="1"'), ANN, sidecar=True, orientation=6)
    assert (seed.orientation(Packet(theirs)), shown(theirs)) == (1, [("Ann", LEFT)])
    ours = tagged(tagged(None, ANN, sidecar=True, orientation=6), ANN, sidecar=True, orientation=3)
    assert (seed.orientation(Packet(ours)), shown(ours)) == (3, [("Ann", (0.7, 0.5, 0.2, 0.3))])
    assert seed.chosen_orientation(Packet(ours)) is None


def test_a_seed_follows_the_photo_except_where_the_sidecar_was_edited():
    def seeded(existing, rating, label, *words):
        said = xmp(bag("dc:subject", *words), f'xmp:Rating="{rating}" xmp:Label="{label}"')
        return tagged(existing, ANN, sidecar=True, description=said)

    data = seeded(seeded(None, 1, "Red", "Paris"), 2, "Red", "Rome")
    assert (Packet(data).text("xmp:Rating"), Packet(data).texts("dc:subject")) == ("2", ["Rome", "Ann"])
    edited = data.replace(b">Red<", b">Blue<").replace(b"<rdf:li>Rome", b"<rdf:li>Pisa</rdf:li><rdf:li>Rome")
    packet = Packet(seeded(edited, 2, "Green", "Rome", "Oslo"))
    assert (packet.text("xmp:Label"), packet.texts("dc:subject")) == ("Blue", ["Pisa", "Rome", "Oslo", "Ann"])


@pytest.mark.parametrize(
    "data",
    [
        b"<x:xmpmeta",
        b"<html/>",
        b'<!DOCTYPE a [<!ENTITY e "x">]>' + xmp("<dc:title>&e;</dc:title>"),
        xmp("<dc:a>" * 200 + "</dc:a>" * 200),
    ],
)
def test_what_is_not_xmp_is_refused(data):
    with pytest.raises(TagError):
        tagged(data, ANN)


@pytest.mark.parametrize("name", [path.name for path in sorted(SHARED.glob("data/samples/*.*"))] or ["absent"])
def test_every_value_in_a_real_packet_survives_tagging_and_taking_back(samples, name):
    data = (samples / name).read_bytes()
    original = data if name.endswith(".xmp") else exiv.read(data).xmp or xmp()
    data = tagged(original, ANN, BEA._replace(box=Box(0.9, 0.9, 0.05, 0.05)), needed=EVERYTHING)
    assert "Bea" in exiv.region_names(data)
    assert not values(original) - values(data)
    packet = Packet(data)
    strip(packet, "p")
    assert values(packet.serialise()) == values(original)


def usable(text):
    with suppress(ValueError):
        return names.checked(text)
    return None


slots = st.sampled_from([Box(0.05 + 0.2 * n, 0.3, 0.15, 0.2) for n in range(4)])
people = st.sampled_from(["Ann", "Bea", '<b>O\'Neil & "Jo"</b>', "A/B|C", "李, Wei"]) | st.text(max_size=8).map(
    usable
).filter(bool)
tag_lists = st.lists(
    st.tuples(people, slots, st.sampled_from(["matched", "confirmed"])).map(lambda fields: Tag(*fields)),
    max_size=4,
    unique_by=lambda t: t.box,
)
packets = st.builds(
    lambda words, paths, found: xmp(
        (bag("dc:subject", *words) if words else "")
        + (bag("digiKam:TagsList", *paths) if paths else "")
        + (regions(*found) if found else "")
    ),
    st.lists(st.sampled_from(["Ann", "Rome", "bea"]), unique=True),
    st.lists(st.sampled_from(["People/Family/Ann", "Places/Rome"]), unique=True),
    st.lists(st.tuples(st.sampled_from([None, "Carl", "Ann"]), slots), max_size=3, unique_by=lambda region: region[1]),
)


@given(packets, st.lists(tag_lists, min_size=1, max_size=3), st.sets(st.sampled_from(sorted(EVERYTHING))))
def test_any_series_of_merges_is_stable_and_reversible(original, series, needed):
    data = original
    for tags in series:
        data = tagged(data, *tags, needed=frozenset(needed))
        assert tagged(data, *tags, needed=frozenset(needed)) == data
        assert not values(original) - values(data)
    packet = Packet(data)
    strip(packet, "p")
    assert values(packet.serialise()) == values(original)


@given(tag_lists, tag_lists, st.integers(1, 8))
def test_a_sidecar_shows_exactly_the_wanted_names_as_text(first, second, orientation):
    options = {"sidecar": True, "orientation": orientation, "needed": EVERYTHING}
    data = tagged(tagged(None, *first, **options), *second, **options)
    expected = [(tag.name, Frame(1000, 800, orientation).to_stored(tag.box)) for tag in second]
    assert [region for region in shown(data) if region[0]] == expected == shown(data, MICROSOFT)
    assert not second or exiv.region_names(data) == {tag.name for tag in second}


OURS = tagged(
    xmp(bag("dc:subject", "Rome") + regions((None, LEFT), ("Carl", RIGHT))), ANN, sidecar=True, needed=EVERYTHING
)


def mangled(edits):
    root = Tree.fromstring(OURS)
    for number, edit in edits:
        pairs = [(parent, child) for parent in root.iter() for child in parent]
        parent, child = pairs[number % len(pairs)] if pairs else (root, Tree.SubElement(root, "a"))
        if edit in ("drop", "lift"):
            parent.remove(child)
        parent.extend({"twice": [child], "lift": list(child)}.get(edit, []))
        if edit in ("empty", "text"):
            child.clear()
            child.text = "nan" if edit == "text" else None
    return Tree.tostring(root)


def test_a_mangled_packet_is_read_and_is_merged_without_loss_or_seldom_refused():
    edit = st.tuples(st.integers(0, 200), st.sampled_from(["drop", "twice", "empty", "text", "lift"]))
    outcomes = Counter()

    @settings(max_examples=500)
    @given(st.lists(edit, max_size=3).map(mangled))
    def read_and_merge(data):
        tags = read_file_tags(Packet(data), "p", Frame(1000, 800, 1))
        assert all(label.box.w > 0 for labels in tags.lists for label in labels)
        try:
            merged = tagged(data, ANN, sidecar=True, needed=EVERYTHING)
        except TagError:
            outcomes["refused"] += 1
            return
        outcomes["merged"] += 1
        assert ("Rome" in Packet(merged).texts("dc:subject")) == ("Rome" in Packet(data).texts("dc:subject"))
        assert merged.count(b"Carl") == data.count(b"Carl")

    read_and_merge()
    assert outcomes["merged"] > 4 * outcomes["refused"]


@pytest.mark.parametrize(
    "name", [p.name for p in sorted(SHARED.glob("data/samples/*.*")) if p.suffix != ".xmp"] or ["absent"]
)
def test_a_real_photos_description_makes_a_readable_sidecar(samples, name):
    metadata = exiv.read((samples / name).read_bytes())
    sidecar = tagged(
        None,
        BEA._replace(box=Box(0.9, 0.9, 0.05, 0.05)),
        sidecar=True,
        description=description.build(metadata, Packet(metadata.xmp)),
    )
    assert exiv.region_names(sidecar) >= {"Bea", *(r.name for r in MWG.regions(Packet(metadata.xmp)) if r.name)}
    assert set(Packet(metadata.xmp).texts("dc:subject")) <= set(Packet(sidecar).texts("dc:subject"))
    assert not re.search(rb"Date|GCamera|hdrgm|HasExtendedXMP|Container|GDepth", sidecar)
