"""Each fault must end with nothing lost, and with the result of an undisturbed run."""

import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
import zlib
from contextlib import closing, contextmanager, suppress

import pytest

from facetagd.fs import files
from facetagd.store import database, notes
from packets import bag, xmp
from support import CHECKOUT, FACETAGD, Library, eventually, names_in, need_program, need_root, packet_of, snapshot

KILLS = int(os.environ.get("FACETAGD_TEST_KILLS", 12))


def outcome(library):
    """Everything that an owner could tell two runs apart by."""
    faces = [(face["id"], face["state"], face["person"]) for face in library.faces()]
    groups = [face["group"] for face in library.faces()]
    content = {path.relative_to(library.photos): digest for path, (digest, _) in snapshot(library.photos).items()}
    return faces, [groups.index(group) for group in groups], content


@pytest.fixture
def filled(library):
    library.configure(write={"target": "embedded"}, viewers=["digikam"])
    library.reference("Grace", "grace")
    for number in range(24):
        library.add(f"{number % 3}/{number}.{('jpg', 'png', 'webp', 'tif')[number % 4]}", "grace", "eileen")
    (library.photos / "0" / "0.xmp").write_bytes(xmp(bag("dc:subject", "Rome")))
    return library


@pytest.fixture
def undisturbed(filled, graphs, tmp_path_factory):
    twin = Library(tmp_path_factory.mktemp("twin"), graphs)
    for name in ("photos", "people"):
        shutil.copytree(filled.root / name, twin.root / name, dirs_exist_ok=True)
    shutil.copy(filled.file, twin.file)
    twin.scan()
    return outcome(twin)


@contextmanager
def small_disk(folder, megabytes):
    """The folder's content, moved onto a file system of its own."""
    need_root()
    keep = shutil.copytree(folder, folder.with_name("kept"), symlinks=True)
    if subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder]).returncode:
        pytest.skip("needs leave to mount a tmpfs")
    try:
        shutil.copytree(keep, folder, dirs_exist_ok=True, symlinks=True)
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def fill(folder, leave):
    with suppress(OSError), (folder / ".ballast").open("wb", buffering=0) as ballast:
        while ballast.write(bytes(4096)):
            pass
    os.truncate(folder / ".ballast", (folder / ".ballast").stat().st_size - leave)
    return folder / ".ballast"


def test_kill_9_at_random_moments(filled, undisturbed, tmp_path_factory):
    original = shutil.copytree(filled.photos, tmp_path_factory.mktemp("original") / "photos")
    rng, kills = random.Random(0), 0
    while kills < KILLS:
        shutil.rmtree(filled.photos)
        shutil.copytree(original, filled.photos)
        filled.reset_state()
        while kills < KILLS:
            start = filled.status()
            with subprocess.Popen(
                [*FACETAGD, "scan", "--config", filled.file], stdout=subprocess.DEVNULL, process_group=0
            ) as scan:
                # Start-up takes most of the time, so the clock runs from a random point of progress.
                steps = start["analysed"] + start["written"] + rng.randrange(14)
                with filled.database() as db:
                    while scan.poll() is None and notes.PICTURES_ANALYSED.get(db) + notes.FILES_WRITTEN.get(db) < steps:
                        time.sleep(0.002)
                time.sleep(rng.uniform(0, 0.5 if steps == start["analysed"] + start["written"] else 0.03))
                if scan.poll() is not None:
                    break
                os.killpg(scan.pid, signal.SIGKILL)
            kills += 1
        filled.scan()
        assert outcome(filled) == undisturbed
        assert not list(filled.root.rglob(f"{files.TEMPORARY}*"))
    filled.command("untag", "--yes")
    assert [v[0] for _, v in sorted(snapshot(filled.photos).items())] == [
        v[0] for _, v in sorted(snapshot(original).items())
    ]


@pytest.mark.root
@pytest.mark.parametrize("leave", [0, 30_000])
def test_a_full_disk_under_the_photos(filled, undisturbed, leave):
    with small_disk(filled.photos, 20):
        ballast = fill(filled.photos, leave)
        assert "No space left on device. Free some space" in filled.scan()["write_failures"][0]["reason"]
        assert not list(filled.photos.rglob(f"{files.TEMPORARY}*"))
        ballast.unlink()
        assert filled.scan()["write_failures"] == []
        if leave:  # a small sidecar fits where a photo does not, and that must not make it a fallback
            assert not list(filled.photos.rglob("*.png.xmp"))
        assert outcome(filled) == undisturbed


@pytest.mark.root
@pytest.mark.parametrize("leave", [0, 400_000, 1_500_000])
def test_a_full_disk_under_the_state(filled, undisturbed, leave):
    with small_disk(filled.state, 20):
        ballast = fill(filled.state, leave)
        assert "state" in filled.command("scan", expect=1).stderr
        ballast.unlink()
        filled.scan()
        assert outcome(filled) == undisturbed


@pytest.mark.root
def test_a_read_only_folder(filled, undisturbed):
    with small_disk(filled.photos, 20):
        subprocess.run(["mount", "-o", "remount,ro", filled.photos], check=True)
        assert "read-only. Mount it writable" in filled.scan()["write_failures"][0]["reason"]
        subprocess.run(["mount", "-o", "remount,rw", filled.photos], check=True)
        filled.scan()
        assert outcome(filled) == undisturbed


@pytest.mark.root
def test_a_daemon_follows_an_unmount_and_a_remount(named):
    with small_disk(named.photos, 5):
        shutil.copytree(named.photos, named.root / "disk")
    for path in named.photos.iterdir():
        path.unlink()
    named.start()
    for name in ("first.jpg", "second.jpg"):
        eventually(lambda: named.status()["offline"])
        named.add(named.root / "disk" / name, "grace")
        subprocess.run(["mount", "--bind", named.root / "disk", named.photos], check=True)
        try:
            eventually(lambda name=name: named.tags().get(f"{name}.xmp") == ["Grace"], 20)
        finally:
            subprocess.run(["umount", "--lazy", named.photos], check=True)
    assert named.status()["photos"] == 4


def test_folders_that_come_back_at_another_path(filled, undisturbed):
    filled.scan()
    filled.command("reject", filled.faces("0/0.jpg")[0]["id"])
    analysed, before = filled.scan()["analysed"], outcome(filled)
    filled.photos, filled.people = filled.photos.rename(filled.root / "p"), filled.people.rename(filled.root / "q")
    filled.configure(folders=["p"], people_dir="q", write={"target": "embedded"}, viewers=["digikam"])
    assert (filled.scan()["analysed"], outcome(filled)) == (analysed, before)


@pytest.mark.parametrize("deleted", [False, True])
def test_a_photo_edited_or_deleted_in_mid_write(library, monkeypatch, deleted):
    library.configure(write={"target": "embedded"})
    library.reference("Grace", "grace")
    path = library.add("a.jpg", "grace")
    library.add("other.jpg", "eileen")
    keep = files.access.keep

    def meddle(descriptor, original):
        keep(descriptor, original)
        if original == path:
            monkeypatch.setattr(files.access, "keep", keep)
            path.unlink() if deleted else library.add("a.jpg", "grace", xmp=xmp(bag("dc:subject", "Edited")))

    monkeypatch.setattr(files.access, "keep", meddle)
    library.scan()
    assert sorted(p.name for p in library.photos.iterdir()) == ["a.jpg", "other.jpg"][deleted:]
    assert deleted or packet_of(path).texts("dc:subject") == ["Edited", "Grace"]


def overwrite(start, length):
    def damage(state):
        with (state / "facetagd.db").open("r+b") as file:
            file.seek(start)
            file.write(random.Random(0).randbytes(length))

    return damage


@pytest.mark.parametrize(
    "damage",
    [
        overwrite(0, 5000),
        overwrite(40_000, 60_000),
        lambda state: os.truncate(state / "facetagd.db", 50_000),
        lambda state: (state / "journal.jsonl").unlink(),
    ],
    ids=["header", "pages", "cut", "journal"],
)
def test_a_damaged_database_or_a_lost_journal(filled, damage):
    original = snapshot(filled.photos)
    filled.scan()
    filled.command("name", filled.faces("0/0.jpg")[1]["id"], "Eileen")
    filled.command("reject", filled.faces("0/3.tif")[0]["id"])
    filled.scan()
    before = outcome(filled)
    for step in (damage, overwrite(0, 5000)):  # the second time, from what the first left
        step(filled.state)
        filled.command("scan")
        assert outcome(filled) == before
    filled.command("untag", "--yes")
    assert {p: v[0] for p, v in snapshot(filled.photos).items()} == {p: v[0] for p, v in original.items()}


def test_a_daemon_rebuilds_a_database_that_is_damaged_under_it(named):
    named.command("name", named.face("eileen.jpg")["id"], "Eileen")
    overwrite(0, 5000)(named.state)
    assert "`facetagd scan` rebuilds it" in named.command("faces", expect=1).stderr
    named.start()
    eventually(lambda: named.tags().get("eileen.jpg.xmp") == ["Eileen"])


def test_links_pipes_and_the_longest_name(named, tmp_path_factory):
    outside = named.add(tmp_path_factory.mktemp("outside") / "a.jpg", "grace")
    (named.photos / "loop").symlink_to("loop"), (named.photos / "out").symlink_to(outside.parent)
    (named.photos / "link.jpg").symlink_to(outside)
    os.mkfifo(named.photos / "pipe.jpg"), os.mkfifo(named.add("piped.jpg", "grace").with_suffix(".xmp"))
    longest = named.add("n" * 251 + ".jpg", "grace")
    status = named.scan()
    assert (status["photos"], len(status["write_failures"]), list(outside.parent.iterdir())) == (4, 1, [outside])
    assert names_in(longest.with_suffix(".xmp")) == ["Grace"]


def test_what_is_past_a_limit_is_refused_quickly_under_a_memory_cap(named):
    header = b"IHDR" + (30_000).to_bytes(4) * 2 + bytes([8, 2, 0, 0, 0])
    png = named.add("huge.png", "grace")
    png.write_bytes(png.read_bytes()[:12] + header + zlib.crc32(header).to_bytes(4) + png.read_bytes()[33:])
    os.truncate(named.add("long.jpg", "grace"), 2**31)
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    sidecars = {
        "laughs": f'<!DOCTYPE x [<!ENTITY e0 "ha">{laughs}]>'.encode() + xmp("<dc:title>&e12;</dc:title>"),
        "outer": f'<!DOCTYPE x [<!ENTITY e SYSTEM "{named.file.as_uri()}">]>'.encode()
        + xmp("<dc:title>&e;</dc:title>"),
        "deep": xmp("<dc:a>" * 50_000 + "</dc:a>" * 50_000),
        "large": xmp(" " * 40_000_000),
    }
    for name, content in sidecars.items():
        named.add(f"{name}.jpg", "grace").with_suffix(".xmp").write_bytes(content)
    before = os.times()
    named.command("scan", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (700 * 2**20,) * 2))
    assert os.times().children_user - before.children_user < 20
    status = named.status()
    assert ["the limit" in failure["reason"] for failure in status["failures"]] == [True, True]
    assert len(status["write_failures"]) == 4
    assert all((named.photos / f"{name}.xmp").read_bytes() == content for name, content in sidecars.items())


def test_a_daemon_with_its_models_opens_no_network_connection(named):
    need_program("strace")
    trace = named.root / "trace"
    command = [
        "strace",
        "-f",
        "-e",
        "trace=socket,socketpair,connect",
        "-o",
        trace,
        *FACETAGD,
        "run",
        "--config",
        named.file,
    ]
    with subprocess.Popen(command, process_group=0, stderr=subprocess.DEVNULL) as daemon:
        try:
            named.add("new.jpg", "grace")
            eventually(lambda: "new.jpg.xmp" in named.tags(), 60)
        finally:
            os.killpg(daemon.pid, signal.SIGTERM)
    assert "AF_UNIX" in trace.read_text() and "AF_INET" not in trace.read_text()


@pytest.mark.root
def test_the_state_folder_is_private_and_stays_its_users(named):
    named.state.chmod(0o755)
    named.command("scan")
    assert not any(
        path.stat().st_mode & 0o077 for path in (named.state, *named.state.iterdir()) if not path.is_symlink()
    )
    need_root()
    os.chown(named.state / "facetagd.db", 3001, 3001)
    named.command("name", named.face("eileen.jpg")["id"], "Eileen")
    assert {path.lstat().st_uid for path in named.state.iterdir()} == {3001}


def test_a_database_of_the_first_format_opens_whole(named):
    before = [face | {"flaws": []} for face in named.faces()]
    first = (CHECKOUT / "daemon/facetagd/store/migrations/0001_first.sql").read_text()
    with closing(sqlite3.connect(named.root / "old.db", isolation_level=None)) as old:
        old.executescript(f"{first}; PRAGMA user_version = 1; ATTACH '{named.state / database.FILE}' AS now")
        for (table,) in old.execute(
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'orphans'"
        ).fetchall():
            columns = ", ".join(row[1] for row in old.execute(f"PRAGMA main.table_info({table})"))
            old.execute(f"INSERT INTO {table} SELECT {columns} FROM now.{table}")
    (named.root / "old.db").replace(named.state / database.FILE)
    files = snapshot(named.photos)
    assert named.faces() == before
    assert named.scan()["analysed"] == 3 and named.faces() == before and snapshot(named.photos) == files
