"""The review page over HTTP: who may see it, and how it lives beside a daemon."""

import http.client
import io
import os
import re
import socket
from urllib.parse import urlencode, urlsplit

import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from werkzeug.test import Client

from facetagd.config.load import load
from facetagd.config.values import Address, address
from facetagd.pipeline.engine import Engine
from facetagd.queries import agenda
from facetagd.store import conclusions, decisions
from facetagd.store import page_link as links
from facetagd.web.app import create
from facetagd.web.guard import is_our_host
from support import eventually


def get(link, path="", **headers):
    parts = urlsplit(link)
    connection = http.client.HTTPConnection(parts.netloc, timeout=30)
    connection.request("GET", parts.path + path, headers=headers)
    return connection.getresponse()


class Page:
    """In this process, with no daemon, so that nothing is concluded until the test scans."""

    def __init__(self, library):
        config = load(library.file)
        self.client, self.root = Client(create(lambda: config, local=True)), f"/{links.secret(config.state_dir)}/"

    def get(self, view="", **options):
        return self.client.get(self.root + view, **options)

    def post(self, view="decide", origin="http://localhost", **fields):
        headers = {"Origin": origin} if origin else {}
        kind = "application/x-www-form-urlencoded"
        return self.client.post(self.root + view, data=urlencode(fields, True), content_type=kind, headers=headers)

    def shown(self, view=""):
        return lxml.html.fromstring(self.get(view).text).xpath("//input[@type='checkbox']/@value")

    def title(self, view=""):
        return lxml.html.fromstring(self.get(view).text).findtext(".//h1")


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(agenda, "PATIENCE", 30)


def ids(library, *names):
    return [library.face(f"{name}.jpg")["id"] for name in names]


def test_nothing_is_served_without_the_secret_to_another_host_or_for_another_origin(named):
    page, (face,) = Page(named), ids(named, "eileen")
    for path in ("/", "/groups", f"/crop/{face}", "/static/page.js", f"/{'0' * 32}/", page.root[:-2] + "/", "/é/"):
        assert page.client.get(path).status_code == 403
    assert page.get(headers={"Host": "photos.example.org"}).status_code == 403
    for origin in (None, "null", "http://example.org", "http://localhost:81", "http://localhost.example.org"):
        assert page.post(origin=origin, do="confirm", face=face, person="X").status_code == 403
    assert page.get("decide").status_code == 405 and named.scan()["people"] == 1
    for response in (page.get(), page.client.get("/"), page.get("nowhere"), page.get(f"crop/{face}")):
        policy = response.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    assert (named.state / links.FILE).stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("header", "alone", "on_lan"),
    [
        *((host, True, True) for host in ("localhost:8765", "127.0.0.1:1", "[::1]:8765", "faces.example.org")),
        *((host, False, True) for host in ("192.168.1.5:8765", "nas:8765", "NAS.local", "nas.home.arpa")),
        *((host, False, False) for host in ("", "example.org", "localhost.example.org", "[", "nas.local.example.org")),
    ],
)
def test_the_names_that_the_page_answers_to(header, alone, on_lan):
    assert [is_our_host(header, ["faces.example.org"], local) for local in (True, False)] == [alone, on_lan]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((text, "127.0.0.1:8000") for text in ("8000", ":8000", "LocalHost:8000", " http://127.0.0.1:8000/")),
        ("0.0.0.0", "0.0.0.0:8765"),
        ("[::]:80", "[::]:80"),
        *((text, None) for text in ("", "true", "nas:8765", "0.0.0.0:65536", "1.2.3:80", "0:8765", "::", "\u0668")),
    ],
)
def test_an_address_is_local_unless_it_says_otherwise(text, expected):
    if expected:
        assert str(address(text)) == expected
    else:
        with pytest.raises(ValueError, match="is not an address"):
            address(text)


@given(st.ip_addresses(), st.integers(0, 65535))
def test_an_address_is_read_as_it_is_printed(host, port):
    assert address(str(Address(str(host), port))) == (str(host), port)


def test_pictures_go_by_id_and_only_the_whole_photo_needs_its_disk(named):
    named.add("turned.heic", "eileen"), named.add(os.fsdecode(b"\xff.jpg"), "eileen", orientation=6)
    named.scan()
    page, faces = Page(named), named.faces()
    for face in faces:
        assert Image.open(io.BytesIO(page.get(f"photo/{face['id']}").data)).size == (400, 320)
    for path in ("photo/grace.jpg", f"photo/{named.photos}/grace.jpg", "crop/..%2fpage.secret", "static/../app.py"):
        assert page.get(path).status_code == 404
    named.add("grace.jpg", "eileen")
    assert page.get(f"photo/{named.face('grace.jpg')['id']}").status_code == 404
    named.photos.rename(named.root / "away")
    views = ["", "groups", "alone", "ignored", "people", "person?name=Grace", "progress", "history?skip=" + "9" * 30]
    views += [view + face["id"] for face in faces for view in ("crop/", "face?id=")]
    assert {page.get(view).status_code for view in views} == {200}
    assert page.get(f"photo/{faces[0]['id']}").status_code == 404


def test_the_question_that_names_most_comes_first_and_none_is_asked_twice(library):
    for name in ("g0", "g1", "e0", "e1", "e2"):
        library.add(f"{name}.jpg", "grace" if name[0] == "g" else "eileen")
    library.reference("Grace", "grace")
    library.configure(naming={"automatic": "never"})
    library.scan()
    page = Page(library)
    assert set(page.shown()) == set(ids(library, "e0", "e1", "e2")) and page.title("?skip=1") == "Are these Grace?"
    assert page.post(do="name", person=" eileen ", face=page.shown(), shown=page.shown()).status_code == 303
    assert page.title() == "Are these Grace?" and page.shown("groups") == []
    page.post(do="reject-all", person="Grace", shown=ids(library, "g0"))
    assert page.shown() == ids(library, "g1") and page.get("pulse").json["behind"]
    library.scan()
    assert page.shown() == ids(library, "g1") and not page.get("pulse").json["behind"]
    assert library.tags() == {f"e{number}.jpg.xmp": ["eileen"] for number in range(3)}


def test_a_form_that_is_out_of_date_or_wrong_decides_nothing(named):
    page, (grace, eileen) = Page(named), ids(named, "grace", "eileen")
    for fields in (
        {"do": "name", "person": "X", "face": [eileen, "fzzzzzzz"], "shown": [grace]},
        {"do": "name", "person": " ", "face": eileen, "shown": grace},
        {"do": "name", "person": "X", "shown": grace},
        {"do": "name", "person": "X", "face": named.face("grace.jpg")["group"], "shown": eileen},
        {"do": "ignore-group", "group": named.face("grace.jpg")["group"]},
        {"do": "reject-all", "person": "X"},
        {"do": "different", "shown": eileen},
        {"do": "erase", "face": grace},
    ):
        assert page.post(**fields).status_code == 400, fields
    assert page.post("undo", number=77).status_code == 400
    assert page.post("undo", number=1, here="//example.org").location.startswith(page.root)
    named.scan()
    with named.database() as db:
        assert decisions.last_id(db) == 2


def test_a_proposed_merge_is_accepted_or_never_asked_again(named):
    named.add("second.jpg", "eileen")
    named.scan()
    groups, strangers = [named.face(f"{n}.jpg")["group"] for n in ("grace", "eileen")], ids(named, "eileen", "second")
    with named.database() as db:
        conclusions.set_proposals(db, [(*groups, 0)])
    page = Page(named)
    assert page.title("merges") == "Is this Grace too?" and set(page.shown("merges")) == set(strangers)
    assert page.title() == "Is this Grace?"
    first = lxml.html.fromstring(page.get("merges").text).xpath("//input[@name='first']/@value")
    page.post(do="different", known="yes", person="Grace", first=first, shown=strangers, face=strangers)
    with named.database() as db:
        Engine(db, load(named.file)).reconsider()
    assert page.title("merges") == "No merge is proposed" and page.title() == "Who is this?"


def test_the_daemon_serves_the_page_as_the_config_says_and_the_link_is_where_the_owner_looks(named):
    status_file = named.root / "review" / "STATUS.txt"
    named.configure(review={"listen": "0"})
    named.start()
    link = re.search(r"http://127\S+", named.command("review").stdout)[0]
    secret = link.split("/")[3]
    assert get(link).status == 200 and link in named.command("status").stdout
    assert secret not in status_file.read_text() + named.log.read_text() + named.command("status", "--check").stdout

    new = re.search(r"http://127\S+", named.command("review", "--new-link").stdout)[0]
    assert (get(link).status, get(new).status) == (403, 200)

    named.configure(review={"listen": "0.0.0.0:0"})
    on_lan = eventually(lambda: re.search(r"http://(\S+):(\d+)(/\w+/)", status_file.read_text()))
    assert on_lan[1] != "0.0.0.0" and get(f"http://127.0.0.1:{on_lan[2]}{on_lan[3]}").status == 200
    with pytest.raises(ConnectionError):
        get(new)

    with socket.create_server(("127.0.0.1", 0)) as taken:
        named.configure(review={"listen": str(taken.getsockname()[1])})
        eventually(lambda: "Address already in use" in status_file.read_text())
        assert "http://" not in status_file.read_text()
        assert "cannot listen" in named.command("status", "--check", expect=1).stdout
        assert "cannot listen" in named.command("review", expect=1).stderr


def test_review_beside_a_daemon_leaves_the_work_to_it(named):
    daemon = named.start()
    link = named.review()
    parts, body = urlsplit(link), urlencode({"do": "confirm", "person": "Eileen", "face": ids(named, "eileen")[0]})
    connection = http.client.HTTPConnection(parts.netloc)
    headers = {"Origin": f"http://{parts.netloc}", "Content-Type": "application/x-www-form-urlencoded"}
    connection.request("POST", f"{parts.path}decide", body, headers)
    assert connection.getresponse().status == 303
    eventually(lambda: named.tags().get("eileen.jpg.xmp") == ["Eileen"])
    assert daemon.poll() is None
