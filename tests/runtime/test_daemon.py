"""`facetagd run`, as a real process."""

import ctypes
import errno
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest
from watchdog.observers.inotify_c import InotifyFD

from facetagd.config.load import load
from facetagd.fs import files
from facetagd.media.listing import Tree
from facetagd.media.watch import Hint, Watcher
from facetagd.runtime.daemon import Daemon, Daily
from support import eventually, need_program, need_root, save, scene, snapshot

PROMISED = 10  # seconds from a photo's arrival to its name


HEAVY = ("cv2", "onnxruntime", "faiss", "PIL", "lxml", "pyexiv2", "huggingface_hub")


def has_name(library, path, seconds=30):
    return eventually(lambda: library.tags().get(f"{path}.xmp") == ["Grace"], seconds)


def refuse_watch(*_):
    raise OSError(errno.ENOSPC, "inotify watch limit reached")


def outside(library, path, seed=100):
    return save(scene("grace", seed=seed), library.root / "outside" / path)


def test_a_copied_photo_is_named_in_time_and_so_is_a_group_added_to_the_config(named):
    named.add("eileen2.jpg", "eileen")
    named.start()
    shutil.copy(outside(named, "new.jpg"), named.photos)
    has_name(named, "new.jpg", PROMISED)
    group = eventually(lambda: named.face("eileen.jpg")["group"])
    with named.file.open("a") as config:
        config.write(f"people:\n  Maya: {{groups: [{group}]}}\n")
    eventually(lambda: named.tags().get("eileen.jpg.xmp") == named.tags().get("eileen2.jpg.xmp") == ["Maya"], PROMISED)


def test_rsync_mv_and_whole_folders_are_followed(named):
    need_program("rsync")
    named.start()
    subprocess.run(["rsync", "-a", outside(named, "synced.jpg", 101), named.photos], check=True)
    outside(named, "moved.jpg", 102).rename(named.photos / "moved.jpg")
    outside(named, "trip/day/a.jpg", 103).parent.parent.rename(named.photos / "trip")
    for path in ("synced.jpg", "moved.jpg", "trip/day/a.jpg"):
        has_name(named, path)
    analysed = named.status()["analysed"]
    (named.photos / "trip").rename(named.photos / "rome")
    eventually(lambda: named.faces("rome/day/a.jpg") and not named.faces("trip/day/a.jpg"))
    assert named.status()["analysed"] == analysed
    shutil.copy(outside(named, "b.jpg", 104), named.photos / "rome" / "day")
    has_name(named, "rome/day/b.jpg")
    (named.photos / "rome").rename(named.root / "outside" / "rome")
    eventually(lambda: named.status()["photos"] == 4)


def test_a_slow_copy_is_read_only_when_it_is_done(named):
    data = outside(named, "slow.jpg").read_bytes()
    named.start()
    with (named.photos / "slow.jpg").open("wb", buffering=0) as file:
        file.write(data[:3000])
        time.sleep(4)
        file.write(data[3000:])
    has_name(named, "slow.jpg")
    assert "Cannot read" not in named.log.read_text()


def test_a_folder_that_goes_and_comes_back_is_watched_again(named):
    named.start()
    named.photos.rename(named.root / "away")
    eventually(lambda: named.status()["offline"])
    assert named.status()["photos"] == 2
    shutil.copytree(named.root / "away", named.photos)
    eventually(lambda: not named.status()["offline"])
    named.add("later.jpg", "grace")
    has_name(named, "later.jpg")


def test_a_bad_config_is_reported_while_the_last_good_one_stays(named):
    daemon = named.start()
    named.configure(write={"dry_runn": True})
    status = named.root / "review" / "STATUS.txt"
    eventually(lambda: "write.dry_runn: this key is not known. Did you mean dry_run?" in status.read_text())
    named.add("new.jpg", "grace")
    has_name(named, "new.jpg")
    second = save(scene("grace", seed=99), named.root / "second" / "a.jpg")
    named.configure(folders=["photos", "second"])
    eventually(lambda: Path(f"{second}.xmp").exists() and "dry_runn" not in status.read_text())
    assert daemon.poll() is None


def test_a_second_daemon_is_refused_and_commands_hand_their_work_over(named):
    named.start()
    assert "A daemon is already running" in named.command("run", expect=1).stderr
    named.add("new.jpg", "grace")
    assert "A daemon is running, and does the work" in named.command("scan").stderr
    assert named.tags()["new.jpg.xmp"] == ["Grace"]
    named.command("name", named.face("eileen.jpg")["id"], "Eileen")
    eventually(lambda: named.tags().get("eileen.jpg.xmp") == ["Eileen"], PROMISED)


@pytest.mark.parametrize("stop", ["terminate", "kill"])
def test_it_stops_in_time_leaves_no_process_and_resumes(library, stop):
    library.reference("Grace", "grace")
    for number in range(120):
        library.add(f"{number}.jpg", "grace")
    daemon = library.start()
    eventually(lambda: library.status()["analysed"] > 5)
    family = psutil.Process(daemon.pid).children(recursive=True)
    getattr(daemon, stop)()
    assert daemon.wait(5) == (0 if stop == "terminate" else -9)
    eventually(lambda: not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in family), 5)
    assert library.status()["pending"] > 0
    library.start()
    eventually(lambda: len(library.tags()) == 120, 60)
    assert library.status()["analysed"] == 121


def test_a_killed_engine_is_started_again(named):
    daemon = named.start()
    eventually(psutil.Process(daemon.pid).children)[0].kill()
    named.add("new.jpg", "grace")
    has_name(named, "new.jpg")


def test_outside_work_hours_a_new_photo_goes_ahead_and_the_backlog_waits(named):
    start, end = (f"{datetime.now() + timedelta(hours=hours):%H:%M}" for hours in (2, 3))
    named.configure(schedule={"work_hours": f"{start}-{end}"})
    named.add("backlog.jpg", "grace")
    named.start()
    eventually(lambda: named.status()["pending"])
    named.add("new.jpg", "grace")
    has_name(named, "new.jpg")
    assert named.status()["pending"] == 1
    named.command("scan")
    assert named.tags()["backlog.jpg.xmp"] == ["Grace"]


def test_the_schedule_rescans_for_lost_events_and_reclusters(library):
    library.configure(schedule={"rescan": "04:10", "recluster": "05:20"})
    daemon, orders = Daemon(load(library.file), None), []
    daemon._order = lambda **order: orders.append(order)
    daemon._schedule()
    for job in sorted(daemon._scheduler.get_jobs(), key=lambda job: job.trigger.at):
        orders.append(f"{job.trigger.at:%H:%M}")
        job.func(*job.args)
        daemon._run_next()
    daemon._watcher.stop()
    assert orders == [
        *("04:10", {"rescan": True, "recluster": False}),
        *("05:20", {"recluster": True}),
    ]


@pytest.fixture
def set_zone():
    with pytest.MonkeyPatch.context() as patch:
        yield lambda zone: (patch.setenv("TZ", zone), time.tzset())
    time.tzset()


PARIS = "CET-1CEST,M3.5.0,M10.5.0/3"


@pytest.mark.parametrize(
    ("zone", "start", "expected"),
    [
        ("UTC+2", "06-01", ["06-01 04:30", "06-02 04:30", "06-03 04:30"]),
        ("<+0545>-5:45", "06-01", ["06-01 20:45", "06-02 20:45", "06-03 20:45"]),
        ("Nowhere/Atlantis", "06-01", ["06-01 02:30", "06-02 02:30", "06-03 02:30"]),
        ("", "06-01", ["06-01 02:30", "06-02 02:30", "06-03 02:30"]),
        (PARIS, "03-28", ["03-28 01:30", "03-29 01:30", "03-30 00:30"]),  # the clock skips 02:30
        (PARIS, "10-24", ["10-24 00:30", "10-25 00:30", "10-26 01:30"]),  # and shows it twice
    ],
)
def test_a_daily_job_follows_the_local_clock_in_any_time_zone(set_zone, zone, start, expected):
    set_zone(zone)
    trigger, now = Daily(datetime.strptime("02:30", "%H:%M").time()), datetime.fromisoformat(f"2026-{start}T00:00Z")
    previous, fired = None, []
    for _ in expected:
        now = previous = trigger.get_next_fire_time(previous, now)
        fired.append(f"{now.astimezone(UTC):%m-%d %H:%M}")
    assert fired == expected


def test_the_scheduler_fires_at_the_local_time_of_a_posix_time_zone(library, set_zone):
    library.configure(schedule={"rescan": "12:00", "recluster": "05:20"})
    config, due = load(library.file), int(time.time()) + 4
    behind = (due - (5 * 60 + 20) * 60) % (24 * 3600)  # so that it is then 05:20
    set_zone(f"LOCAL+{timedelta(seconds=behind)}")
    daemon, orders = Daemon(config, None), []
    daemon._order = lambda **order: orders.append(order)
    daemon._scheduler.start()
    try:
        daemon._schedule()
        daemon._actions.get(timeout=30)()
    finally:
        daemon._scheduler.shutdown()
    assert orders == [{"recluster": True}] and time.time() >= due


def test_a_folder_that_cannot_be_watched_is_rescanned_and_reported(library, monkeypatch):
    monkeypatch.setattr(InotifyFD, "add_callback", refuse_watch)
    daemon = Daemon(load(library.file), None)
    daemon._order = lambda **order: None
    daemon._watch()
    daemon._watcher.stop()
    assert "sysctl fs.inotify.max_user_watches=524288" in library.status()["notices"][0]
    assert daemon._watch in daemon._timers


def test_systemd_hears_that_it_is_ready_and_alive(library):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0facetagd-test-{os.getpid()}")
        systemd.settimeout(10)
        library.start(env=os.environ | {"NOTIFY_SOCKET": f"@facetagd-test-{os.getpid()}", "WATCHDOG_USEC": "400000"})
        assert [systemd.recv(100) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]


@pytest.mark.parametrize("role", ["daemon", "engine", "page"])
def test_sigterm_ends_a_sleeping_process_whichever_of_its_threads_gets_it(named, role):
    daemon = psutil.Process(named.start().pid)
    named.scan()
    if role == "page":
        named.review()
    others = (child for child in psutil.Process().children() if "review" in child.cmdline())
    process = {"daemon": daemon, "engine": daemon.children()[0], "page": next(others, None)}[role]
    time.sleep(1.5)
    ctypes.CDLL(None).tgkill(process.pid, process.threads()[1].id, signal.SIGTERM)
    process.wait(5)


@pytest.mark.root
def test_an_idle_daemon_touches_no_file(named):
    need_program("strace"), need_root()
    code = "import facetagd.runtime.daemon as d, facetagd.cli.main as m; d.LINGER = 3 * d.GATHER; m.main()"
    alone = ["unshare", "--mount"]  # other tests mount things, which a daemon must notice
    with subprocess.Popen([*alone, sys.executable, "-c", code, "run", "--config", named.file]) as daemon:
        try:
            eventually(psutil.Process(daemon.pid).children)
            eventually(lambda: not psutil.Process(daemon.pid).children())
            time.sleep(0.5)
            trace = ["timeout", "3", "strace", "-f", "-e", "%file,%stat,%fstat,write,pwrite64,fsync", f"-p{daemon.pid}"]
            lines = subprocess.run(trace, capture_output=True, text=True).stderr.splitlines()
        finally:
            daemon.terminate()
    assert "attached" in lines[0] and [line for line in lines if not line.startswith("strace: ")] == []


def test_the_resident_process_imports_nothing_heavy():
    modules = "facetagd.cli.main, facetagd.runtime.daemon, facetagd.config.load, facetagd.web.server"
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {*HEAVY, "numpy", "flask"} & set(loaded)


def test_the_page_adds_only_numpy_to_the_resident_process_and_only_once_a_group_is_shown(named):
    named.add("second.jpg", "eileen")
    named.configure(review={"listen": "127.0.0.1:0"})
    daemon, fetch = named.start(), build_opener(ProxyHandler({})).open
    eventually(lambda: named.faces("second.jpg") and named.face("second.jpg")["group"])
    link, face = named.lines("status")[0]["page"], named.face("second.jpg")

    def loaded():
        libraries = Path(f"/proc/{daemon.pid}/maps").read_text()
        return {name for name in (*HEAVY, "numpy") if f"/{name}/" in libraries}

    for view in ("people", "history", "progress", f"face?id={face['id']}", f"crop/{face['id']}", f"photo/{face['id']}"):
        assert fetch(link + view).read()
    assert loaded() == set()
    assert face["id"] in fetch(f"{link}group?id={face['group']}").read().decode()
    assert loaded() == {"numpy"}


@pytest.fixture
def watched(tmp_path):
    hints = []
    watcher = Watcher([Tree(tmp_path, (), ())], hints.append)
    yield watcher, hints
    watcher.stop()


def test_our_own_reads_and_writes_give_no_hint(tmp_path, watched):
    watcher, hints = watched
    photo = save(scene(), tmp_path / "a" / "a.jpg")
    watcher.watch_trees()
    snapshot(tmp_path)
    files.replace(photo.with_name("a.jpg.xmp"), b"names", None, photo)
    files.replace(photo, b"tagged", files.stamp(photo), None, keep_date=True)
    (tmp_path / "last.jpg").touch()
    assert set(eventually(lambda: hints)) == {Hint(str(tmp_path), deep=False)}


def test_excluded_folders_use_no_watches(tmp_path, watched):
    def watches():
        return sum(
            path.read_text().count("inotify wd") for path in Path("/proc/self/fdinfo").iterdir() if path.exists()
        )

    for number in range(20):
        (tmp_path / "trip" / "@eaDir" / f"{number}.jpg").mkdir(parents=True)
    before = watches()
    watched[0].watch_trees()
    assert watches() - before == 2
