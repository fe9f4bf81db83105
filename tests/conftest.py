import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import settings

from facetagd.domain.pack import load_pack
from facetagd.errors import ModelsError
from facetagd.pipeline.stages import discover
from facetagd.vision.analyser import Analyser
from facetagd.vision.download import ensure_models, missing_models
from support import CHECKOUT, SHARED, Library, RealLibrary, need_shared

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


MARKS_BY_FIXTURE = {"library": ["slow"], "real": ["slow"], "released": ["slow"], "browser": ["slow", "browser"]}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for mark in {mark for fixture in item.fixturenames for mark in MARKS_BY_FIXTURE.get(fixture, ())}:
            item.add_marker(mark)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI") and (SHARED / "data").is_dir():
        report.outcome, report.longrepr = "failed", f"CI may skip nothing: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """No test touches the state, config, caches or models of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "HF_HOME"):
            patch.setenv(name, str(tmp_path_factory.mktemp(name)))
        for name in ("FACETAGD_CONFIG", "NOTIFY_SOCKET"):
            patch.delenv(name, raising=False)
        yield patch


@pytest.fixture(scope="session")
def pack():
    return load_pack("yunet-sface")


@pytest.fixture(scope="session")
def models(pack, private_home):
    """Downloads go into the checkout, unless FACETAGD_MODELS names a folder."""
    default = CHECKOUT / ".pytest_cache" / "models" if missing_models(pack, SHARED / "models") else SHARED / "models"
    folder = CHECKOUT / os.environ.get("FACETAGD_MODELS", default)
    try:
        ensure_models(pack, folder)
    except ModelsError as error:
        pytest.skip(f"needs the models. {error}")
    private_home.setenv("FACETAGD_MODELS", str(folder))
    return folder


@pytest.fixture(scope="session")
def graphs(tmp_path_factory):
    return tmp_path_factory.mktemp("graphs")


@pytest.fixture(scope="session")
def analyser(pack, models, graphs):
    return Analyser(pack, models, graphs)


@pytest.fixture
def library(tmp_path, analyser, graphs, monkeypatch):
    monkeypatch.setattr(discover, "SETTLE", 0)  # in this process only: commands and daemons wait as they should
    library = Library(tmp_path, graphs)
    yield library
    library.close()


@pytest.fixture
def named(library):
    """Grace is known from reference photos, and is tagged in one photo. Eileen is a stranger."""
    library.reference("Grace", "grace")
    library.add("grace.jpg", "grace")
    library.add("eileen.jpg", "eileen")
    library.scan()
    assert library.tags() == {"grace.jpg.xmp": ["Grace"]}
    return library


@pytest.fixture
def real(tmp_path, analyser, graphs, monkeypatch):
    monkeypatch.setattr(discover, "SETTLE", 0)
    library = RealLibrary(tmp_path, graphs)
    library.scan()
    assert library.name("tony1.jpg") == "Tony"
    yield library
    library.close()


@pytest.fixture(scope="session")
def samples():
    return need_shared() / "data" / "samples"


@pytest.fixture(scope="session")
def album_source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("album") / "library"
    builder = need_shared() / "tools" / "make_library.py"
    subprocess.run(
        [sys.executable, builder, "album", folder, "--photos", "60", "--heic", "3", "--people", "30"], check=True
    )
    return folder


@pytest.fixture
def album(album_source, library):
    shutil.copytree(album_source, library.root, dirs_exist_ok=True)
    return library
