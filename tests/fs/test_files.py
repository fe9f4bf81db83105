"""Replacing files safely, and who may read them."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from facetagd.errors import ChangedError
from facetagd.fs import files
from support import need_program, need_root
from users import DAEMON, FAMILY, OWNER, RELATIVE, STRANGER, acting_as


@pytest.fixture
def photo():
    """In a folder that any user may write."""
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o777)
    (folder / "a.jpg").write_bytes(b"photo")
    yield folder / "a.jpg"
    shutil.rmtree(folder)


def readers(path):
    found = set()
    for user, groups in ((OWNER, []), (RELATIVE, [FAMILY]), (STRANGER, [DAEMON])):
        with acting_as(user, *groups):
            found |= {user} if os.access(path, os.R_OK, effective_ids=True) else set()
    return found


def give_away(photo, mode):
    need_root()
    os.chown(photo, OWNER, FAMILY)
    photo.chmod(mode)


@pytest.mark.root
def test_a_replaced_file_keeps_its_owner_mode_and_attributes(photo):
    give_away(photo, 0o640)
    os.setxattr(photo, "user.colour", b"red")
    assert files.replace(photo, b"new", files.stamp(photo), None) == files.stamp(photo)
    status = photo.stat()
    assert (photo.read_bytes(), status.st_uid, status.st_gid, status.st_mode & 0o7777) == (b"new", OWNER, FAMILY, 0o640)
    assert os.getxattr(photo, "user.colour") == b"red"


@pytest.mark.root
def test_a_file_is_not_replaced_by_a_user_who_would_become_its_owner(photo):
    give_away(photo, 0o666)
    with acting_as(DAEMON), pytest.raises(PermissionError, match="belongs to another user"):
        files.replace(photo, b"new", files.stamp(photo), None)
    assert [path.read_bytes() for path in photo.parent.iterdir()] == [b"photo"]


@pytest.mark.root
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o644, 0o755])
@pytest.mark.parametrize("writer", [(0,), (DAEMON, FAMILY), (DAEMON,)])
def test_a_new_sidecar_has_exactly_its_photos_readers(photo, mode, writer):
    give_away(photo, mode)
    sidecar = photo.with_name("a.jpg.xmp")
    with acting_as(*writer):
        files.replace(sidecar, b"names", None, like=photo)
    assert readers(sidecar) == readers(photo)
    assert not sidecar.stat().st_mode & 0o111


@pytest.mark.root
def test_an_acl_is_kept_and_passed_to_the_sidecar(photo):
    need_program("setfacl")
    give_away(photo, 0o600)
    subprocess.run(["setfacl", "-m", f"u:{STRANGER}:r", photo], check=True)
    files.replace(photo, b"new", files.stamp(photo), None)
    files.replace(photo.with_name("a.jpg.xmp"), b"names", None, like=photo)
    assert readers(photo) == readers(photo.with_name("a.jpg.xmp")) == {OWNER, STRANGER}


@pytest.mark.parametrize("meddle", [lambda path: path.write_bytes(b"edited"), Path.unlink])
def test_a_change_during_the_write_wins(photo, monkeypatch, meddle):
    stamp = files.stamp(photo)
    monkeypatch.setattr(os, "fsync", lambda _: meddle(photo))
    with pytest.raises(ChangedError):
        files.replace(photo, b"new", stamp, None)
    assert [path.read_bytes() for path in photo.parent.iterdir()] in ([b"edited"], [])


def test_a_sidecar_that_appeared_meanwhile_is_not_overwritten(photo):
    with pytest.raises(ChangedError):
        files.replace(photo, b"new", None, None)
    assert photo.read_bytes() == b"photo"


def test_a_file_that_is_open_for_writing_has_not_settled(photo):
    with photo.open("ab"), pytest.raises(ChangedError):
        files.read_settled(photo, files.stamp(photo))
    assert files.read_settled(photo, files.stamp(photo)) == b"photo"
