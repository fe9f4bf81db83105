"""Nothing of the owner's is deleted or hidden, and no copy of it goes stale or leaks."""

import os
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetagd.fs import files
from facetagd.pipeline.examine import describe
from facetagd.store.photos import Photo
from facetagd.xmp import dates
from facetagd.xmp.packet import Packet
from packets import xmp
from support import exiftool, names_in, packet_of, run_exiftool, snapshot

SAID = ["-XMP:Description=Grandad's 80th", "-XMP:Rating=5", "-XMP:Subject=Birthday", "-XMP:Creator=Anna"]


def described(path):
    (found,) = exiftool(path)
    return [found.get(tag) for tag in ("Description", "Rating", "Subject", "Creator")]


@pytest.fixture
def captioned(named):
    run_exiftool(*SAID, named.photos / "grace.jpg")
    named.scan()
    return named.photos / "grace.jpg", named.photos / "grace.jpg.xmp"


@pytest.mark.viewer
@pytest.mark.parametrize("copied", ["-xmp", "-xmp:all"], ids=["with our record", "without it"])
def test_untag_keeps_a_photos_own_description_after_our_sidecar_was_saved_into_it(named, captioned, copied):
    photo, sidecar = captioned
    before = described(photo)
    run_exiftool("-tagsFromFile", sidecar, copied, photo)
    named.scan()
    assert (names_in(photo), named.face("grace.jpg")["state"]) == (["Grace"], "matched")
    named.command("untag", "--yes")
    assert (described(photo), names_in(photo), sidecar.exists()) == (before, [], False)


@pytest.mark.viewer
@pytest.mark.parametrize("then", ["scan", "untag", "move"])
def test_what_has_left_the_photo_stays_in_the_sidecar(named, captioned, then):
    photo, sidecar = captioned
    before = described(photo)
    run_exiftool("-xmp:all=", "-EXIF:ImageDescription=DIGITAL CAMERA", "-IPTC:Keywords=Old", photo)
    if then == "move":
        photo.rename(named.photos / "moved.jpg")
    named.scan()
    if then == "untag":
        named.command("untag", "--yes")
    caption, rating, keywords, creator = described(sidecar)
    assert [caption, rating, creator] == [before[0], before[1], before[3]] and "Birthday" in keywords


@pytest.mark.viewer
def test_a_keyword_that_leaves_the_photo_stays_and_a_changed_caption_is_followed(named, captioned):
    photo, sidecar = captioned
    run_exiftool("-XMP:Subject+=Rome", photo)
    named.scan()
    run_exiftool("-XMP:Subject-=Rome", "-XMP:Description=Corrected", photo)
    named.scan()
    assert described(sidecar)[0] == "Corrected" and sorted(described(sidecar)[2]) == ["Birthday", "Grace", "Rome"]


@pytest.mark.viewer
@pytest.mark.parametrize("touched", [False, True])
def test_a_stripped_location_leaves_a_sidecar_that_no_other_program_has_touched(named, captioned, touched):
    photo, sidecar = captioned
    run_exiftool("-XMP:GPSLatitude=51.5", "-XMP:City=London", photo)
    named.scan()
    if touched:
        run_exiftool("-tagsFromFile", photo, "-XMP:GPSLatitude", sidecar)
    run_exiftool("-XMP:GPSLatitude=", "-XMP:City=", photo)
    named.scan()
    assert ["exif:GPSLatitude" in packet_of(sidecar), "photoshop:City" in packet_of(sidecar)] == [touched, touched]


@pytest.mark.viewer
def test_a_caption_does_not_pass_to_another_photo_that_takes_the_name(real):
    run_exiftool("-XMP:Description=The first", real.photos / "tony1.jpg")
    real.scan()
    shutil.copyfile(real.source("tony5.jpg"), real.photos / "tony1.jpg")
    real.scan()
    assert (real.name("tony1.jpg"), described(real.photos / "tony1.jpg.xmp")[0]) == ("Tony", None)


@pytest.mark.viewer
@pytest.mark.parametrize("tag", ["-IPTC:Keywords=Holiday", "-EXIF:XPKeywords=Holiday"])
@pytest.mark.parametrize("viewers", [[], ["digikam", "piwigo"]])
def test_embedding_hides_no_older_keyword_and_untag_is_exact(named, tag, viewers):
    run_exiftool(tag, photo := named.add("a.jpg", "grace"))
    before = photo.read_bytes()
    named.configure(write={"target": "embedded"}, viewers=viewers)
    named.scan()
    assert packet_of(photo).texts("dc:subject") == ["Holiday", "Grace"]
    assert packet_of(photo).texts("digiKam:TagsList") == (["Holiday", "People/Grace"] if viewers else [])
    named.command("untag", "--yes")
    assert photo.read_bytes() == before


@pytest.mark.viewer
def test_a_keyword_that_we_copied_within_a_photo_stays_once_it_is_the_last(named):
    run_exiftool("-IPTC:Keywords=Holiday", photo := named.add("a.jpg", "grace"))
    named.configure(write={"target": "embedded"})
    named.scan()
    run_exiftool("-IPTC:all=", photo)
    named.command("untag", "--yes")
    assert packet_of(photo).texts("dc:subject") == ["Holiday"]


@pytest.mark.parametrize(("first", "second"), [("a.jpg", "a.jpg.webp"), ("a.HEIC", "a.HEIC.jpg")])
def test_a_file_with_two_suffixes_has_a_sidecar_of_its_own(named, first, second):
    named.add(first, "grace"), named.add(second, "eileen", "grace")
    named.scan()
    before = snapshot(named.photos)
    named.scan()
    assert named.tags().keys() >= {f"{first}.xmp", f"{second}.xmp"} and snapshot(named.photos) == before


@pytest.mark.viewer
def test_a_heics_own_keyword_reaches_its_sidecar(library, samples):
    photo = shutil.copyfile(samples / "iphone13_portrait_three_xmp.heic", library.photos / "a.heic")
    run_exiftool("-XMP:Subject=Walkies", photo)
    description = describe(Photo(1, photo, files.stamp(photo), (), True, False, 0))
    assert Packet(description).texts("dc:subject") == ["Walkies"]


@pytest.mark.viewer
def test_no_property_of_our_record_is_taken_for_a_tag_that_exiftool_would_copy(named, captioned):
    listed = subprocess.run(["exiftool", "-listw"], capture_output=True, text=True).stdout.split()
    ours = {name.rpartition("}")[2] for name in packet_of(captioned[1]).names() if "facetagd" in name}
    assert len(ours) > 3 and "Keywords" in listed and not ours & set(listed)


@pytest.mark.viewer
def test_a_sidecar_follows_its_photos_readers_and_the_owners_own_choice_stays(named, captioned):
    photo, sidecar = captioned
    for mode in (0o600, 0o644):
        photo.chmod(mode)
        analysed = named.status()["analysed"]
        assert (named.scan()["analysed"], sidecar.stat().st_mode & 0o777) == (analysed, mode)
    sidecar.chmod(0o600)
    named.scan()
    assert sidecar.stat().st_mode & 0o777 == 0o600


def test_another_programs_sidecar_is_made_as_private_as_its_photo_before_a_name_goes_in(named):
    named.add("a.jpg", "grace").chmod(0o600)
    (sidecar := named.photos / "a.jpg.xmp").write_bytes(xmp(attributes='xmp:Rating="1"'))
    named.scan()
    assert (names_in(sidecar), sidecar.stat().st_mode & 0o777) == (["Grace"], 0o600)


@pytest.mark.viewer
def test_an_edit_that_keeps_size_and_date_is_noticed_and_runs_no_model(named, captioned):
    photo, sidecar = captioned
    status, analysed = photo.stat(), named.status()["analysed"]
    photo.write_bytes(photo.read_bytes().replace(b"Rating>5<", b"Rating>2<"))
    os.utime(photo, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert (named.scan()["analysed"], described(sidecar)[1]) == (analysed, 2)


@pytest.mark.viewer
def test_a_date_in_a_sidecar_beats_the_photos_for_as_long_as_it_is_there(named):
    named.configure(people={"Grace": {"born": "2010-01-01"}})
    named.add("a.jpg", "grace", taken="2020:01:01 12:00:00")
    named.scan()
    for date, taken, state in (("1998:06:01 12:00:00", "1998-06-01T12:00:00", "unknown"), ("", None, "matched")):
        run_exiftool(f"-XMP-exif:DateTimeOriginal={date}", named.photos / "a.jpg.xmp")
        named.scan()
        assert [line["taken"] for line in named.lines("find", "--to", "1999")] == ([taken] if taken else [])
        assert named.face("a.jpg")["state"] == state


@given(st.datetimes().filter(lambda moment: moment.year > 1900))
def test_a_sidecars_date_is_read_in_each_spelling(moment):
    seconds = (moment.replace(microsecond=0) - moment.fromisoformat("1970-01-01")).total_seconds()
    for text in (f"{moment.isoformat()}+02:00", f"{moment:%Y:%m:%d %H:%M:%S}.000"):
        packet = Packet(xmp(attributes=f'exif:DateTimeOriginal="{text}"'))
        assert (dates.corrected(packet, None), dates.corrected(packet, seconds)) == (seconds, None)
    assert dates.corrected(Packet(xmp(attributes=f'photoshop:DateCreated="{moment:%Y-%m}"')), seconds) is None


@given(st.text("0123456789-:T ", max_size=20))
def test_any_other_date_is_a_time_since_photography_or_none(text):
    found = dates.corrected(Packet(xmp(attributes=f'exif:DateTimeOriginal="{text}"')), None)
    assert found is None or found >= -4544208000
