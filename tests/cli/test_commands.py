import json
import os
import pty
import re
import subprocess

import pytest

from facetagd.store import database
from support import FACETAGD, facetagd, names_in, snapshot


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_with_no_config_a_scan_says_what_to_do_next_and_that_works(library, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(library.root / "home"))
    assert "There is no library yet" in facetagd("status", expect=2).stderr
    library.add("a.jpg", "grace"), library.add("b.jpg", "grace")
    before = snapshot(library.photos)
    advice = re.search(r"facetagd (name .*)", facetagd("scan", "photos", cwd=library.root).stdout)[1]
    assert snapshot(library.photos) == before
    assert (library.root / "home" / "facetagd").stat().st_mode & 0o777 == 0o700
    facetagd(*advice.split())
    facetagd("scan")
    assert library.tags() == {"a.jpg.xmp": ["Maya"], "b.jpg.xmp": ["Maya"]}


def test_a_config_without_state_dir_continues_that_library_and_is_remembered(library, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(library.root / "home"))
    library.add("a.jpg", "grace"), library.add("b.jpg", "grace")
    facetagd("scan", library.photos)
    (group,) = lines(facetagd("groups", "--json"))
    library.file.write_text(f"folders: photos\nwrite: {{dry_run: true}}\npeople:\n  Maya: {{groups: [{group['id']}]}}")
    assert "add Maya" in library.command("scan").stderr
    assert "add Maya" in facetagd("scan", library.photos).stderr
    assert library.tags() == {}


def test_the_json_has_the_promised_fields(named, monkeypatch):
    monkeypatch.setenv("FACETAGD_CONFIG", str(named.file))
    (status,) = lines(facetagd("status", "--json"))
    assert [status[key] for key in ("photos", "faces", "pending", "failed", "analysed")] == [2, 2, 0, 0, 3]
    stranger, grace = lines(facetagd("faces", "--json"))
    assert list(grace) == [
        "id",
        "path",
        "box",
        "quality",
        "grade",
        "flaws",
        "group",
        "person",
        "state",
        "score",
        "doubt",
    ]
    assert (grace["path"], grace["person"], grace["state"]) == (str(named.photos / "grace.jpg"), "Grace", "matched")
    assert (stranger["group"], stranger["person"], stranger["state"]) == (None, None, "unknown")
    people = [{"name": "Grace", "photos": 1, "confirmed": 0, "matched": 1, "suggested": 0}]
    assert lines(facetagd("people", "--json")) == people
    assert [(group["id"], group["person"]) for group in lines(facetagd("groups", "--json"))] == [
        (grace["group"], "Grace")
    ]
    assert all("Grace" in facetagd(command).stdout for command in ("faces", "people", "groups"))


def test_a_name_stays_text(named):
    name = '<b>O\'Neil & "Jo"</b>; [red]--'
    assert f"Confirmed 1 face as {name}." in named.command("name", named.face("eileen.jpg")["id"].upper(), name).stdout
    assert named.face("eileen.jpg")["state"] == "confirmed"
    named.scan()
    assert names_in(named.photos / "eileen.jpg.xmp") == [name]
    assert name in named.command("people").stdout


def test_accents_survive_a_locale_that_is_not_utf8(library):
    library.reference("Zoë", "grace"), library.add("für.jpg", "grace")
    library.command("scan", env=os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"})
    assert library.tags() == {"für.jpg.xmp": ["Zoë"]}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["name", "Maya"], "at least one id"),
        (["name", "g7k2mq", "Maya", "Rao"], "Put a name with spaces in quotes"),
        (["name", "g7k2mq", "2019"], "all digits"),
        (["name", "g7k2mq", "Unknown"], "a face with no name"),
        (["scan", "no-such-folder"], "no-such-folder is not a folder"),
        (["scan", "config.yaml"], "write --config config.yaml"),
    ],
)
def test_wrong_usage_is_explained(library, arguments, message):
    assert message in library.command(*arguments, expect=2).stderr


def test_a_folder_that_was_never_there_is_an_error(library):
    library.configure(folders=["fotos"])
    assert "fotos: it does not exist" in library.command("scan", expect=2).stderr


def test_a_daemon_that_cannot_start_says_why_in_the_status_file(library):
    library.configure(peple={})
    assert "Did you mean people?" in library.command("run", expect=2).stderr
    assert "Did you mean people?" in (library.root / "review" / "STATUS.txt").read_text()


def test_a_state_folder_from_a_newer_release_is_refused_untouched(library):
    with library.database() as db:
        db.execute("PRAGMA user_version = 999")
    before = (library.state / database.FILE).read_bytes()
    assert "from a newer facetagd" in library.command("scan", expect=1).stderr
    assert (library.state / database.FILE).read_bytes() == before


def test_progress_is_a_bar_on_a_terminal_and_plain_lines_in_a_log(library):
    library.add("a.jpg", "grace")
    assert re.fullmatch(r"1 of 1 photos, [\d.]+ a second\n", library.command("scan").stderr)
    for number in range(60):
        library.add(f"{number}.jpg", "grace")
    ours, theirs = pty.openpty()
    command = [*FACETAGD, "scan", "--config", library.file]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm", "COLUMNS": "120"}):
        screen = b""
        while b"Analysed" not in screen:
            screen += os.read(ours, 65536)
    assert re.search(r"━.* of 60, [\d.]+ a second, 0:00:\d\d left", screen.decode())


@pytest.mark.slow
def test_the_demo_tells_the_whole_story(models, tmp_path):
    assert re.search(r"Grace Hopper at x, y, w, h = 0\.6\d+, 0\.3", facetagd("demo", tmp_path / "demo").stdout)
    assert names_in(tmp_path / "demo" / "photos" / "new.jpg.xmp") == ["Grace Hopper"]
    assert "is not empty" in facetagd("demo", tmp_path / "demo", expect=2).stderr
