"""`init`, `doctor`, `status --check`, and the container's files."""

import json
import os
import pwd
import re
import shutil
import subprocess
import sysconfig
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from facetagd.config.load import load, parse
from facetagd.fs import mounts, synology
from facetagd.media.listing import Tree
from facetagd.queries import status
from facetagd.setup import checks, folder_checks, machine_checks, model_check, starter
from facetagd.setup.check_result import CheckResult
from facetagd.setup.survey import Survey, survey
from facetagd.store import notes
from support import CHECKOUT, eventually, facetagd, need_program, need_root
from users import acting_as

PROGRAM = Path(sysconfig.get_path("scripts"), "facetagd")


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    return tmp_path / "XDG_CONFIG_HOME" / "facetagd" / "config.yaml"


def test_init_asks_again_after_a_slip_and_later_commands_find_its_config(library, home):
    library.add("a.jpg", "grace")
    answers = ["nowhere", f"'{library.photos}'", "", "Synology, imich", "Synology, immich", "ja", "y", "", ""]
    asked = facetagd("init", input="\n".join(answers) + "\n").stdout
    assert "nowhere is not a folder" in asked and "imich is not known" in asked and "synology shows only" in asked
    config = load(home)
    assert (config.folders, config.viewers) == ((library.photos,), ("synology", "immich"))
    assert (config.write.target, config.review.listen, home.stat().st_mode & 0o777) == ("embedded", None, 0o600)
    assert "Photos  1" in facetagd("scan").stdout
    before = home.read_bytes()
    assert "is left as it is" in facetagd("init", library.photos, expect=1).stderr and home.read_bytes() == before


def test_init_with_flags_asks_nothing_and_never_embeds_unasked(library, home):
    assert "Nothing was written" in facetagd("init", input="", expect=2).stderr and not home.exists()
    assert "holds your photos" in facetagd("init", library.photos, "-c", home, env=inside(library), expect=2).stderr
    done = facetagd("init", library.photos, "--viewer", "windows", "--lan", input="y\n")
    assert "windows will show no names" in done.stdout
    assert (load(home).write.target, str(load(home).review.listen)) == ("sidecar", "0.0.0.0:8765")


def inside(library):
    """An environment in which the default state folder holds the photos."""
    (library.root / "link").mkdir()
    (library.root / "link" / "facetagd").symlink_to(library.root)
    return os.environ | {"XDG_STATE_HOME": str(library.root / "link")}


@given(st.text(st.characters(exclude_characters="/\0", exclude_categories=["Cs"]), min_size=1, max_size=20))
def test_the_starter_config_keeps_any_folder_name_and_each_of_its_lines_can_be_switched_on(name):
    text = starter.text(starter.Choices([Path(f"/nowhere/x{name}x")], [], False, False, True))
    for version in (text, re.sub(r"(?m)^# ", "", text)):
        assert parse(version.encode(), Path("/config.yaml")).folders == (Path(f"/nowhere/x{name}x"),)


@pytest.mark.root
def test_init_installs_a_unit_with_the_right_paths_and_user(tmp_path):
    need_root(), need_program("systemd-analyze")
    (photos := tmp_path / 'our 100% "photos" $HOME').mkdir()
    file, unit, user = tmp_path / "e t c $X" / "config.yaml", tmp_path / "facetagd.service", pwd.getpwnam("daemon")
    assert "--user" in facetagd("init", photos, "--unit", unit, "-c", file, expect=2).stderr and not file.exists()
    os.chown(photos, user.pw_uid, user.pw_gid)
    facetagd("init", photos, "--unit", unit, "-c", file)
    assert {path.stat().st_uid for path in (file, file.parent, file.parent / "review")} == {user.pw_uid}
    assert load(file).state_dir == Path("/var/lib/facetagd")
    verify, debug = ["systemd-analyze", "verify", unit], os.environ | {"SYSTEMD_LOG_LEVEL": "debug"}
    done = subprocess.run(verify, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    as_read = subprocess.run(verify, capture_output=True, text=True, env=debug).stdout
    assert f"ReadWritePaths: -{photos} {file.parent}\n" in as_read and f"User: {user.pw_uid}\n" in as_read


def test_doctor_finds_a_sound_machine_sound_and_changes_nothing(library):
    library.add("a.jpg", "grace")
    before = sorted(library.root.rglob("*"))
    found = [json.loads(line) for line in library.command("doctor", "--json").stdout.splitlines()]
    topics = {"cpu", "glibc", "memory", "models", "permissions", "inotify", "mounts", "space"}
    assert {line["topic"] for line in found} == topics and sorted(library.root.rglob("*")) == before


def test_doctor_gives_a_remedy_for_a_missing_folder_and_for_bad_or_absent_models(library, pack, models):
    library.configure(folders=["photos", "gone"], models={"dir": "models"})
    text = library.command("doctor", expect=1).stdout
    assert re.search(r"gone: it does not exist.\n +Mount it", text) and pack.embedder.sha256 in text
    shutil.copytree(models, library.root / "models", copy_function=shutil.copyfile)
    (library.root / "models" / pack.detector.file).write_bytes(b"<html>")
    assert re.search(r"PROBLEM +models.*\n.*is not the expected model", library.command("doctor", expect=1).stdout)


def test_each_check_of_the_machine_can_fail_and_then_has_a_remedy(library, monkeypatch):
    config, table = load(library.file), library.root / "mountinfo"
    rows = (("/", "ext4"), (library.root, "nfs4"), (library.photos, "ext4"), (library.photos / "a\\040b", "cifs"))
    table.write_text("".join(f"1 2 0:1 / {point} rw shared:1 - {kind} source rw\n" for point, kind in rows))
    kinds = {folder: mounts.network_kinds(folder, table) for folder in (library.photos, library.state)}
    assert list(kinds.values()) == [["cifs"], ["nfs4"]]
    library.add("a/b.jpg", "grace")
    monkeypatch.setattr(os, "access", lambda _, mode, **__: mode == os.R_OK)
    found = [
        machine_checks.cpu("armv7l", "Features : neon"),
        machine_checks.cpu("x86_64", "flags : sse2 ssse3"),
        machine_checks.glibc("glibc", "2.9"),
        machine_checks.glibc("", ""),
        folder_checks.photo_folder(library.photos, survey(Tree(library.photos, (), ())), config),
        folder_checks.own_folder("state_dir", library.state),
        *(finding for finding in folder_checks.space(config, photos=10**12)),
        *reversed(list(folder_checks.network(config, kinds))),
        machine_checks.watches(5000, 8192),
        machine_checks.memory(2**29),
    ]
    assert [finding.level for finding in found] == ["problem"] * 8 + ["warning"] * 3
    assert all(finding.remedy for finding in found)
    assert (
        machine_checks.cpu("aarch64", "Features : fp asimd").level
        == machine_checks.glibc("glibc", "2.33").level
        == "ok"
    )


@pytest.mark.parametrize(
    ("kind", "remedy"), [("fuse.shfs", "/mnt/cache/appdata"), ("fuse.mergerfs", "Set state_dir"), ("btrfs", None)]
)
def test_doctor_reports_a_database_on_fuse_but_not_photos(tmp_path, monkeypatch, kind, remedy):
    rows = (("/", "overlay"), (tmp_path / "photos", "fuse.shfs"), (tmp_path / "config", kind))
    table = tmp_path / "mountinfo"
    table.write_text("".join(f"1 2 0:1 / {point} rw - {kind} source rw\n" for point, kind in rows))
    monkeypatch.setattr(mounts.kind_of, "__defaults__", (table,))
    config = parse(b"{folders: [photos], state_dir: config/facetagd}", tmp_path / "config.yaml")
    monkeypatch.setattr(model_check, "models", lambda _: CheckResult("models", "ok", ""))
    found = [finding for finding in checks.everything(config) if "FUSE" in finding.text]
    assert [(finding.level, remedy in finding.remedy) for finding in found] == ([("problem", True)] if remedy else [])


@pytest.mark.root
@pytest.mark.parametrize("folder", ["share", "share/photos"])
def test_doctor_names_the_group_that_would_give_access(folder):
    need_root()
    with tempfile.TemporaryDirectory() as scratch:
        (root := Path(scratch)).chmod(0o755)
        (root / "share" / "photos").mkdir(parents=True)
        os.chown(root / "share", 0, 101)
        (root / "share").chmod(0o770)
        config = parse(f"folders: [{folder}]".encode(), root / "config.yaml")
        with acting_as(1026):
            without = folder_checks.photo_folder(root / folder, Survey(), config)
        with acting_as(1026, 101):
            with_group = folder_checks.photo_folder(root / folder, Survey(), config)
    assert without.level == "problem" and 'group_add: ["101"]' in without.remedy
    assert with_group.level != "problem" and "group_add" not in (with_group.remedy or "")


def test_the_health_check_fails_unless_a_daemon_can_work(named):
    def check(expect):
        return named.command("status", "--check", expect=expect).stdout

    assert "not running" in check(1)
    daemon = named.start()
    assert "Watching" in check(0)
    named.photos.rename(named.root / "away")
    eventually(lambda: named.status()["offline"])
    assert "is offline" in check(1)
    daemon.terminate(), daemon.wait()
    assert (named.root / "review" / "STATUS.txt").read_text().startswith("Not running")


def test_status_says_what_it_is_doing_and_how_long_is_left(library):
    for number in range(12):
        library.add(f"{number}.jpg", "grace")
    assert "Waiting for you: 1 group with no name" in library.command("scan").stdout
    start, end = (f"{datetime.now() + timedelta(hours=hours):%H:%M}" for hours in (2, 3))
    with library.database() as db:
        assert notes.PHOTOS_A_SECOND.get(db) > 0
        notes.PHOTOS_A_SECOND.set(db, 1 / 600)
        db.execute("UPDATE photos SET status = 'pending'")
        now = status.read(db, load(library.file), "daemon")
        assert now["doing"] == "Looking for faces: 12 photos to go, which is about 2 hours of work."
        library.configure(schedule={"work_hours": f"{start}-{end}"})
        assert f"work hours, which begin at {start}" in status.read(db, load(library.file), "daemon")["doing"]


def test_the_containers_first_start_writes_a_config_and_a_status_file(library):
    need_program("shellcheck")
    subprocess.run(["shellcheck", script := CHECKOUT / "docker" / "facetagd"], check=True)
    (home := library.root / "config").mkdir()
    library.add("a.jpg", "grace")
    settings = {"CONFIG": home / "config.yaml", "PHOTOS": library.photos, "PROGRAM": PROGRAM}
    env = (
        os.environ | {f"FACETAGD_{key}": str(value) for key, value in settings.items()} | {"XDG_STATE_HOME": str(home)}
    )
    with subprocess.Popen(["sh", script, "run"], env=env) as daemon:
        try:
            file = home / "review" / "STATUS.txt"
            eventually(lambda: file.exists() and "Faces   1" in file.read_text(), 60)
            assert subprocess.run(["sh", script, "status", "--check"], env=env).returncode == 0
        finally:
            daemon.terminate()
    assert daemon.returncode == 0 and load(home / "config.yaml").review.listen is None


@pytest.mark.root
def test_the_container_runs_as_the_owner_of_its_folder_or_else_of_the_photos():
    need_root()
    with tempfile.TemporaryDirectory() as scratch:
        (root := Path(scratch)).chmod(0o755)
        for name in ("config", "photos"):
            (root / name).mkdir()
        os.chown(root / "photos", 4321, 77)
        settings = {"FACETAGD_CONFIG": f"{root}/config/c.yaml", "FACETAGD_PHOTOS": f"{root}/photos"}
        command = ["sh", shutil.copy(CHECKOUT / "docker" / "facetagd", root)]
        env = os.environ | settings | {"FACETAGD_PROGRAM": "id"}
        assert re.match(r"uid=4321 gid=77\S* groups=77\S*$", subprocess.check_output(command, env=env, text=True))
        os.chown(root / "config", 1026, 100)
        assert subprocess.check_output([*command, "-u"], env=env) == b"1026\n"
        with_group_add = subprocess.check_output([*command, "-G"], env=env, extra_groups=[0, 101])
        assert with_group_add.split() == [b"100", b"101"]


def test_the_compose_file_mounts_what_the_image_expects_and_opens_no_port():
    (service,) = yaml.safe_load((CHECKOUT / "compose.yaml").read_text())["services"].values()
    assert [volume.split(":")[1] for volume in service["volumes"]] == ["/photos", "/config"] and "ports" not in service
    assert service["group_add"] == [str(synology.ADMINISTRATORS)]
    assert "FACETAGD_CONFIG=/config/config.yaml" in (CHECKOUT / "Dockerfile").read_text()
