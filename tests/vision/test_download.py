"""Getting and checking the models. Downloads go to a stand-in for the hub, on this machine."""

import hashlib
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from facetagd.errors import ModelsError
from facetagd.vision.download import ensure_models
from facetagd.vision.networks.session_cache import open_session


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.path, self.headers.get("Authorization")))
        body = self.server.files.get(self.path)
        self.send_response(403 if body is None else 200)
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", hashlib.sha256(body or b"").hexdigest())
        # The hub offers every large file through Xet too. This one refuses whoever takes that up.
        self.send_header("X-Xet-Hash", "0" * 64)
        self.send_header("X-Xet-Refresh-Route", f"http://127.0.0.1:{self.server.server_port}/xet-token")
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        return body or b""

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(pack, models, library):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.requests = []
    server.files = {
        f"/{model.repository}/resolve/main/{model.file}": (models / model.file).read_bytes()
        for model in (pack.detector, pack.embedder)
    }
    server.env = os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_TOKEN": "hf_secret"}
    server.env.pop("HF_HUB_DISABLE_XET", None)  # as on a user's machine
    threading.Thread(target=server.serve_forever, daemon=True).start()
    library.configure(models={"dir": "models"})
    library.add("a.jpg", "grace")
    yield server
    server.shutdown()


def test_the_models_are_downloaded_once_anonymously_and_without_xet(hub, library, pack):
    library.command("scan", env=hub.env)
    assert library.status()["faces"] == 1
    assert {path.name for path in (library.root / "models").iterdir()} == {pack.detector.file, pack.embedder.file}
    assert set(hub.requests) == {(path, None) for path in hub.files}
    hub.requests.clear()
    library.add("b.jpg", "eileen")
    library.command("scan", env=hub.env)
    assert (library.status()["faces"], hub.requests) == (2, [])


@pytest.mark.parametrize("command", ["scan", "run"])
def test_with_no_hub_it_says_which_files_to_put_where(hub, library, pack, command):
    hub.files.clear()
    message = library.command(command, env=hub.env, expect=1).stderr
    assert f"Put these files into {library.root / 'models'}" in message
    assert all(model.file in message and model.sha256 in message for model in (pack.detector, pack.embedder))
    assert library.status()["failed"] == 0


def test_a_download_with_another_hash_is_not_kept(hub, library):
    hub.files.update({path: body[:-1] + b"x" for path, body in hub.files.items()})
    assert "another SHA-256" in library.command("scan", env=hub.env, expect=1).stderr
    assert not list((library.root / "models").iterdir())


def test_a_changed_file_in_the_folder_is_refused(tmp_path, pack, models):
    shutil.copyfile(models / pack.detector.file, tmp_path / pack.detector.file)
    (tmp_path / pack.embedder.file).write_bytes(b"not a model")
    with pytest.raises(ModelsError, match=f"should be {pack.embedder.sha256}"):
        ensure_models(pack, tmp_path)


def test_a_damaged_cached_graph_is_made_again(tmp_path, pack, models):
    open_session(pack.detector, models, tmp_path)
    (cached,) = tmp_path.iterdir()
    good = cached.read_bytes()
    cached.write_bytes(good[:-2000] + bytes(2000))
    open_session(pack.detector, models, tmp_path)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [good]
