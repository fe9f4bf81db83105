"""Which files are photos, and what happens when they change."""

import os
import shutil
import signal
import subprocess

import psutil
import pytest

from facetagd.pipeline.executors import workers
from facetagd.pipeline.stages import analyse, recognise
from facetagd.store import notes
from support import names_in, need_program, save, scene, snapshot


def test_every_format_is_found_in_any_letter_case(library):
    for name in ("a.JPG", "b.jpeg", "c.HEIC", "d.Hif", "e.png", "f.WebP", "g.TIF", "h.avif"):
        library.add(name, "grace", orientation=6)
    (library.photos / "notes.txt").write_text("no photo")
    status = library.scan()
    assert (status["photos"], status["faces"], status["groups"], status["failed"]) == (8, 8, 1, 0)


def test_a_misnamed_photo_is_read_by_its_content(named):
    named.configure(write={"target": "embedded"})
    for kind in ("png", "heic"):
        named.add(f"a.{kind}", "grace").rename(named.photos / f"{kind}.jpg")
    assert named.scan()["failed"] == 0
    assert names_in(named.photos / "png.jpg") == named.tags()["heic.jpg.xmp"] == ["Grace"]


def test_housekeeping_excluded_and_own_folders_are_passed_over(library):
    library.configure(
        exclude=["Screenshots/**", "*.png"], people_dir="photos/who", review={"sheets_dir": "photos/sheets"}
    )
    skipped = ["@eaDir/a.jpg", "x/#recycle/a.jpg", ".hidden/a.jpg", "._a.jpg", "screenshots/x/a.jpg", "x/a.PNG"]
    for path in (*skipped, "who/Ann/a.jpg", "sheets/a.jpg", "x/a.jpg"):
        library.add(path, "grace")
    (library.photos / "loop").symlink_to(library.photos)
    assert library.scan()["photos"] == 1
    assert library.tags() == {"x/a.jpg.xmp": ["Ann"]}


@pytest.mark.viewer
def test_a_moved_copied_or_rated_photo_is_not_analysed_again(named):
    need_program("exiftool")
    analysed, face = named.status()["analysed"], named.face("grace.jpg")
    (named.photos / "trip").mkdir()
    shutil.copy(named.photos / "grace.jpg", named.photos / "trip" / "copy.jpg")
    (named.photos / "eileen.jpg").rename(named.photos / "trip" / "moved.jpg")
    subprocess.run(["exiftool", "-q", "-overwrite_original", "-Rating=3", named.photos / "grace.jpg"], check=True)
    status = named.scan()
    assert (status["analysed"], status["photos"]) == (analysed, 3)
    assert named.face("trip/copy.jpg")["id"] == face["id"]
    assert named.tags() == {"grace.jpg.xmp": ["Grace"], "trip/copy.jpg.xmp": ["Grace"]}


def test_a_photo_replaced_by_another_loses_its_name(named):
    named.add("grace.jpg", "eileen")
    named.scan()
    assert named.tags() == {}


@pytest.mark.parametrize("folder", ["photos", "people"])
@pytest.mark.parametrize("emptied", [False, True])
def test_an_offline_folder_loses_nothing(named, folder, emptied):
    before, files, path = named.faces(), snapshot(named.photos), named.root / folder
    path.rename(named.root / "away")
    if emptied:
        path.mkdir()
    status = named.scan()
    assert [offline["path"] for offline in status["offline"]] == [str(path)]
    assert (status["photos"], named.faces()) == (2, before)
    (named.root / "away").replace(path)
    after = named.scan()
    assert (after["offline"], after["analysed"], named.faces()) == ([], status["analysed"], before)
    assert snapshot(named.photos) == files


def test_a_bad_photo_is_reported_and_tried_again_only_when_it_changes(library):
    data = library.add("good.jpg", "grace").read_bytes()
    (library.photos / "half.jpg").write_bytes(data[: len(data) // 2])
    (library.photos / "text.png").write_text("hello")
    output = library.command("scan").stdout
    assert "half.jpg: it is damaged or incomplete" in output and "text.png: it is not a JPEG" in output
    with library.database() as db:
        examined = notes.PHOTOS_EXAMINED.get(db)
        assert (library.scan()["failed"], notes.PHOTOS_EXAMINED.get(db)) == (2, examined)
    (library.photos / "half.jpg").write_bytes(data)
    assert [failure["path"] for failure in library.scan()["failures"]] == [str(library.photos / "text.png")]


@pytest.mark.parametrize("name", [os.fsdecode(b"caf\xe9"), "e\u0308 'x' \"y\" %s\n", "n" * 247])
def test_any_file_name_will_do(named, name):
    named.add(f"{name}/{name}.jpg", "grace")
    named.scan()
    assert named.tags()[f"{name}/{name}.jpg.xmp"] == ["Grace"]
    assert len(named.command("faces").stdout.splitlines()) == 4


def worker_processes():
    return [child for child in psutil.Process().children() if "spawn_main" in " ".join(child.cmdline())]


@pytest.mark.parametrize("blow", [signal.SIGSEGV, signal.SIGSTOP])
def test_a_decoder_that_crashes_or_hangs_costs_one_photo(library, monkeypatch, blow):
    for name in "abc":
        library.add(f"{name}.jpg", "grace")
    give = workers.Worker.give

    def give_and_strike(worker, batch):
        if struck := "b.jpg" in [photo.path.name for photo in batch]:
            monkeypatch.setattr(workers, "TIME_LIMIT", 0.5)
            (process,) = worker_processes()
            process.suspend()
        give(worker, batch)
        if struck and blow != signal.SIGSTOP:
            process.send_signal(blow)
            process.resume()
        monkeypatch.setattr(workers, "TIME_LIMIT", 300)

    monkeypatch.setattr(workers.Worker, "give", give_and_strike)
    status = library.scan()
    assert (status["faces"], [failure["path"][-5:] for failure in status["failures"]]) == (2, ["b.jpg"])
    assert not worker_processes()


def test_two_workers_give_the_same_faces(library):
    for number in range(6):
        library.add(f"{number}.jpg", "grace", "eileen")
    library.scan()
    alone = [(face["id"], face["box"]) for face in library.faces()]
    library.reset_state()
    library.configure(workers=2)
    library.scan()
    assert [(face["id"], face["box"]) for face in library.faces()] == alone


def test_a_large_import_goes_newest_first_and_has_sheets_at_its_first_checkpoint(library, monkeypatch):
    monkeypatch.setattr(recognise, "CHECKPOINT", 4)
    monkeypatch.setattr(analyse, "BATCH", 1)
    for age in (3, 9, 0, 7, 1, 5, 8, 2, 6, 4, 10, 11):
        os.utime(save(scene("grace", seed=age), library.photos / f"{age:02}.jpg"), (0, 1e9 - age))
    seen = []

    def look():
        if not seen and list(library.root.glob("review/g*.jpg")):
            seen.extend(face["path"][-6:-4] for face in library.faces())

    library.scan(look)
    assert seen in (["00", "01", "02", "03"], ["00", "01", "02", "03", "04"])  # the worker goes on meanwhile
