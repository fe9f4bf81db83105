"""Who may read a sidecar or a contact sheet: asked of the kernel as real users, and of a stand-in for Synology's."""

import errno
import itertools
import os
import struct
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from facetagd.config.load import load
from facetagd.fs import access, files, posix_acl
from facetagd.setup import folder_checks
from facetagd.store.review_folder import ReviewFolder
from support import need_program, need_root
from users import DAEMON, FAMILY, OWNER, RELATIVE, STRANGER, acting_as

FRIENDS = 3006
GROUPS = [FAMILY, DAEMON, FRIENDS]
# Each user in each combination of groups
ACCOUNTS = [
    (user, *groups)
    for user in (OWNER, DAEMON, RELATIVE, STRANGER)
    for count in range(len(GROUPS) + 1)
    for groups in itertools.combinations(GROUPS, count)
]
ENTRIES = [f"{who}:{bits}" for who in (f"u:{OWNER}", f"u:{RELATIVE}", f"g:{FAMILY}", f"g:{FRIENDS}") for bits in "r-"]
# Owner, group, mode, ACL entries, and a later chmod, which sets the ACL's mask
modes = st.sampled_from([0o600, 0o640, 0o644, 0o604, 0o664, 0o620, 0o444, 0o755])
setups = st.tuples(
    st.sampled_from([OWNER, DAEMON]),
    st.sampled_from([FAMILY, DAEMON]),
    modes,
    st.lists(st.sampled_from(ENTRIES), max_size=3),
    st.none() | modes,
)
writers = st.sampled_from([(0,), (OWNER,), (DAEMON,), (DAEMON, FAMILY)])
reusing_folder = settings(max_examples=500, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def folder():
    """One that any user may write."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o777)
        yield Path(name)


def make(path, owner, group, mode, entries=(), later_mode=None):
    need_root(), need_program("setfacl")
    path.unlink(missing_ok=True)
    path.touch()
    os.chown(path, owner, group)
    path.chmod(mode)
    if entries:
        subprocess.run(["setfacl", "-m", ",".join(entries), path], check=True)
    if later_mode:
        path.chmod(later_mode)
    return path


def readers(path):
    found = set()
    for account in ACCOUNTS:
        with acting_as(*account):
            if os.access(path, os.R_OK, effective_ids=True):
                found.add(account)
    return found


def owners(*paths):
    return {account for account in ACCOUNTS if account[0] in [path.stat().st_uid for path in paths]}


def mode_of(path):
    return path.stat().st_mode & 0o7777


@contextmanager
def without_posix_acls():
    def refuse(*_):
        raise OSError(errno.ENOTSUP, "Operation not supported")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "setxattr", refuse)
        yield


@pytest.mark.root
@pytest.mark.slow
@reusing_folder
@given(setups, setups)
@example((OWNER, FAMILY, 0o644, [f"u:{RELATIVE}:-"], None), (OWNER, FAMILY, 0o604, [], None))
@example((OWNER, FAMILY, 0o644, [f"g:{FRIENDS}:-"], None), (OWNER, FAMILY, 0o644, [], None))
@example((OWNER, DAEMON, 0o640, [f"u:{RELATIVE}:-"], None), (OWNER, FAMILY, 0o644, [], None))
def test_narrowing_takes_the_extra_readers_and_adds_none(folder, photo_setup, sidecar_setup):
    photo, sidecar = make(folder / "a.jpg", *photo_setup), make(folder / "a.jpg.xmp", *sidecar_setup)
    before, signature, changed_at = readers(sidecar), access.signature(sidecar), sidecar.stat().st_ctime_ns
    allowed = readers(photo) | owners(photo, sidecar)
    changed = access.narrow(sidecar, photo)
    assert readers(sidecar) <= before & allowed
    assert changed == (not before <= allowed) == (access.signature(sidecar) != signature)
    assert changed or sidecar.stat().st_ctime_ns == changed_at
    assert not access.narrow(sidecar, photo)


@pytest.mark.root
@pytest.mark.slow
@reusing_folder
@given(setups, writers, st.none() | setups)
def test_sharing_gives_no_extra_reader_and_leaves_nothing_to_narrow(folder, photo_setup, writer, existing):
    photo, sidecar = make(folder / "a.jpg", *photo_setup), folder / "a.jpg.xmp"
    make(sidecar, writer[0], *(existing[1:] if existing else (writer[0], 0o600)))
    with acting_as(*writer):
        access.share(sidecar, photo)
        assert not access.narrow(sidecar, photo)
    assert readers(sidecar) <= readers(photo) | owners(photo, sidecar)
    assert writer != (0,) or readers(sidecar) == readers(photo)


@pytest.mark.root
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o604, 0o644])
def test_sharing_on_a_file_system_without_acls_gives_no_extra_reader(folder, mode):
    photo, sidecar = make(folder / "a.jpg", OWNER, FAMILY, mode), folder / "a.jpg.xmp"
    with without_posix_acls(), acting_as(DAEMON):
        files.replace(sidecar, b"names", None, like=photo)
        assert not access.narrow(sidecar, photo)
    assert readers(sidecar) <= readers(photo) | owners(sidecar)
    assert mode != 0o644 or mode_of(sidecar) == 0o644


@pytest.mark.root
@pytest.mark.parametrize("owner", [(OWNER, FAMILY), (DAEMON, DAEMON)])
@pytest.mark.parametrize("mode", [0o600, 0o640])
def test_narrowing_leaves_the_photos_readers(folder, owner, mode):
    photo, sidecar = make(folder / "a.jpg", OWNER, FAMILY, mode), make(folder / "a.jpg.xmp", *owner, 0o644)
    with acting_as(owner[0]):
        assert access.narrow(sidecar, photo)
    assert readers(sidecar) == readers(photo) | owners(sidecar)


@pytest.mark.root
def test_narrowing_another_users_sidecar_or_a_link_is_refused_only_when_it_is_needed(folder):
    photo, sidecar = make(folder / "a.jpg", OWNER, FAMILY, 0o644), make(folder / "a.jpg.xmp", OWNER, FAMILY, 0o644)
    (link := folder / "a.xmp").symlink_to(sidecar)
    with acting_as(DAEMON):
        assert not access.narrow(sidecar, photo)
    photo.chmod(0o600)
    with acting_as(DAEMON), pytest.raises(PermissionError, match="cannot be removed"):
        access.narrow(sidecar, photo)
    with pytest.raises(PermissionError):
        access.narrow(link, photo)
    assert mode_of(sidecar) == 0o644


@pytest.mark.root
def test_the_signature_follows_owner_group_mode_and_acl_and_nothing_else(folder):
    variants = [
        (OWNER, FAMILY, 0o640),
        (DAEMON, FAMILY, 0o640),
        (OWNER, DAEMON, 0o640),
        (OWNER, FAMILY, 0o600),
        (OWNER, FAMILY, 0o640, [f"u:{RELATIVE}:r"]),
        (OWNER, FAMILY, 0o640, [f"u:{STRANGER}:r"]),
    ]
    photo = folder / "a.jpg"
    signatures = [access.signature(make(photo, *variant)) for variant in variants]
    assert len(set(signatures)) == len(variants)
    photo.write_bytes(b"edited")
    os.setxattr(photo, "user.colour", b"red")
    assert access.signature(photo) == signatures[-1]


OWN, EFFECTIVE = "system.syno_acl_self", "system.syno_acl_inherit"
ALLOW_USER, DENY_USER, ALLOW_GROUP = 0x06, 0x05, 0x0A
SHARE = [(ALLOW_GROUP, 101)]


class Synology:
    """The attributes of DSM's kernel. A file inherits the share's entries until `chmod` removes its ACL."""

    def __init__(self, patch, listed):
        self.refuses, self._listed, self._state = False, listed, {}
        self._real = {name: getattr(os, name) for name in ("getxattr", "setxattr", "removexattr", "listxattr", "chmod")}
        for name in self._real:
            patch.setattr(os, name, getattr(self, name))
        patch.setattr(os, "fchmod", self.chmod)

    def give(self, file, own, inherits=True):
        self._state[os.stat(file).st_ino] = own, inherits

    def entries(self, file, name=EFFECTIVE):
        """As (tag, id, level)."""
        own, inherits = self._state.get(os.stat(file).st_ino, ([], True))
        inherited = SHARE if inherits and name == EFFECTIVE else []
        return [(*entry, 0) for entry in own] + [(*entry, 1) for entry in inherited]

    def acl(self, file):
        return {entry[:2] for entry in self.entries(file)}

    def listxattr(self, file):
        names = [name for name in (OWN, EFFECTIVE) if self._listed and self.entries(file, name)]
        return self._real["listxattr"](file) + names

    def getxattr(self, file, name):
        if name not in (OWN, EFFECTIVE):
            return self._real["getxattr"](file, name)
        if not (entries := self.entries(file, name)):
            raise OSError(errno.ENODATA, "No data available")
        return b"\1\0\0\0" + b"".join(struct.pack("<5I", tag, 0x7FFF, 0, who, level) for tag, who, level in entries)

    def setxattr(self, file, name, value):
        if name.startswith("user."):
            self._real["setxattr"](file, name, value)
        elif name == OWN and not self.refuses:
            own = [(tag, who) for tag, _, _, who, level in struct.iter_unpack("<5I", value[4:]) if not level]
            self.give(file, own, inherits=self._state.get(os.stat(file).st_ino, ([], True))[1])
        else:
            raise OSError(errno.ENOTSUP, "Operation not supported")

    def removexattr(self, file, name):
        self.setxattr(file, name, b"\1\0\0\0")

    def chmod(self, file, mode, **options):
        self.give(file, [], inherits=False)
        self._real["chmod"](file, mode, **options)


@pytest.fixture(params=["listed", "not listed"])
def nas(request, folder):
    (folder / "a.jpg").touch()
    (folder / "a.jpg").chmod(0o777)  # as DSM shows a file that has an ACL
    with pytest.MonkeyPatch.context() as patch:
        yield Synology(patch, request.param == "listed")


@pytest.mark.parametrize("own", [[], [(ALLOW_USER, RELATIVE)], [(DENY_USER, STRANGER)]])
def test_on_synology_a_sidecar_gets_the_photos_acl_and_a_replaced_photo_keeps_it(nas, folder, own):
    photo, sidecar = folder / "a.jpg", folder / "a.jpg.xmp"
    nas.give(photo, own)
    os.setxattr(photo, "user.colour", b"red")
    files.replace(sidecar, b"names", None, like=photo)
    files.replace(photo, b"tagged", files.stamp(photo), None)
    assert nas.acl(photo) == nas.acl(sidecar) == {*own, *SHARE}
    assert os.getxattr(photo, "user.colour") == b"red"
    assert not access.narrow(sidecar, photo)


@pytest.mark.parametrize(("own", "inherits"), [([(DENY_USER, STRANGER)], True), ([(ALLOW_USER, OWNER)], False)])
def test_on_synology_nothing_is_written_that_would_have_more_readers(nas, folder, own, inherits):
    photo = folder / "a.jpg"
    nas.give(photo, own, inherits)
    nas.refuses = inherits
    with pytest.raises(PermissionError, match="Synology"):
        files.replace(folder / "a.jpg.xmp", b"names", None, like=photo)
    with pytest.raises(PermissionError, match="Synology"):
        files.replace(photo, b"tagged", files.stamp(photo), None)
    assert [path.read_bytes() for path in folder.iterdir()] == [b""]


def test_on_synology_a_photo_that_has_only_a_mode_passes_on_no_acl(nas, folder):
    photo, old, new = folder / "a.jpg", folder / "a.xmp", folder / "a.jpg.xmp"
    files.replace(old, b"names", None, like=photo)
    photo.chmod(0o600)
    files.replace(new, b"names", None, like=photo)
    files.replace(photo, b"tagged", files.stamp(photo), None)
    assert access.narrow(old, photo)
    assert [(nas.acl(path), mode_of(path)) for path in (photo, old, new)] == [(set(), 0o600)] * 3


def test_on_synology_narrowing_follows_the_acl_and_adds_no_reader(nas, folder):
    photo, sidecar = folder / "a.jpg", folder / "a.jpg.xmp"
    nas.give(photo, [(ALLOW_USER, RELATIVE)])
    files.replace(sidecar, b"names", None, like=photo)
    signature = access.signature(photo)
    nas.give(photo, [(ALLOW_USER, RELATIVE), (ALLOW_GROUP, FRIENDS)])
    assert access.signature(photo) != signature and not access.narrow(sidecar, photo)
    nas.give(photo, [(DENY_USER, STRANGER), (ALLOW_GROUP, FRIENDS)])
    assert access.narrow(sidecar, photo) and nas.acl(sidecar) == {(DENY_USER, STRANGER), *SHARE}
    nas.give(photo, [(ALLOW_USER, OWNER)], inherits=False)
    with pytest.raises(PermissionError):
        access.narrow(sidecar, photo)


@pytest.mark.parametrize(("mend", "mode"), [(access.narrow, 0o666), (access.share, 0o666), (access.share, 0o600)])
def test_on_synology_a_sidecar_that_lost_its_acl_gets_it_back(nas, folder, mend, mode):
    (sidecar := folder / "a.jpg.xmp").touch()
    sidecar.chmod(mode)
    mend(sidecar, folder / "a.jpg")
    assert nas.acl(sidecar) == set(SHARE)


def test_on_synology_doctor_names_the_group_that_the_share_lets_in(nas, folder, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_, **__: False)
    assert 'group_add: ["101"]' in folder_checks.group_remedy(folder, posix_acl.WRITE)


def review_folder(folder, settings=""):
    """Of a config that everyone may read."""
    config = make(folder / "config.yaml", OWNER, FAMILY, 0o644)
    config.write_text(f"folders: [photos]\nstate_dir: state\n{settings}")
    return ReviewFolder.of(load(config))


def fill(review):
    review.write_status("Watching")
    review.write(review.sheet("g1"), review.signature)
    return [review.path, review.path / "STATUS.txt", review.sheet("g1")]


@pytest.mark.root
def test_the_default_review_folder_is_private_to_the_configs_owner(folder):
    found = [(path.stat().st_uid, mode_of(path)) for path in fill(review_folder(folder))]
    assert found == [(OWNER, 0o700), (OWNER, 0o600), (OWNER, 0o600)]


@pytest.mark.root
def test_a_chosen_review_folder_has_the_configs_readers(folder):
    review = review_folder(folder, "review: {sheets_dir: sheets}")
    paths = fill(review)
    review.clear_up()
    assert [mode_of(path) for path in paths] == [0o755, 0o644, 0o644]


@pytest.mark.root
def test_a_default_review_folder_that_was_left_readable_is_tightened(folder):
    paths = fill(review_folder(folder, "review: {sheets_dir: review}"))
    subprocess.run(["setfacl", "-m", f"u:{STRANGER}:rX", *paths], check=True)
    theirs = make(paths[0] / "garden.jpg", RELATIVE, FAMILY, 0o644)
    review_folder(folder).clear_up()
    assert [mode_of(path) for path in paths] == [0o700, 0o600, 0o600]
    assert (theirs.stat().st_uid, mode_of(theirs)) == (RELATIVE, 0o644)


@pytest.mark.root
def test_a_link_in_place_of_the_review_folder_or_its_status_is_not_followed(folder):
    review, elsewhere = review_folder(folder), folder / "elsewhere"
    elsewhere.mkdir()
    elsewhere.chmod(0o755)
    review.path.symlink_to(elsewhere)
    (elsewhere / "STATUS.txt").symlink_to(other := make(folder / "other", RELATIVE, FAMILY, 0o644))
    review.clear_up()
    assert (mode_of(elsewhere), mode_of(other)) == (0o755, 0o644)


def test_on_synology_sheets_are_private_if_their_folder_has_more_readers_than_the_config(nas, folder):
    (config := folder / "config.yaml").touch()
    nas.give(config, [(ALLOW_USER, OWNER)], inherits=False)
    paths = fill(ReviewFolder(folder / "sheets", config, is_chosen=True))
    assert [nas.acl(path) for path in paths] == [set()] * 3
