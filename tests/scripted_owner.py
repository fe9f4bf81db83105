"""An owner who starts with nobody named, and answers the review page's questions in the order given."""

import json
import shutil
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import lxml.html

from support import FACETAGD, SHARED, facetagd

TOP = 20  # people

fetch = build_opener(ProxyHandler({})).open


class Point(NamedTuple):
    actions: int
    unticked: int
    named: float  # of the faces of the most photographed people
    wrong: int
    written: int


@contextmanager
def page_of(library: Path) -> Iterator[str]:
    with subprocess.Popen(
        [*FACETAGD, "review", "--listen", "0", "--config", library / "config.yaml"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as process:
        try:
            yield next(line.strip() for line in process.stdout if "http://" in line)
        finally:
            process.terminate()


def settle(link: str) -> None:
    while json.load(fetch(f"{link}pulse"))["text"]:
        time.sleep(0.05)


def faces_of(library: Path) -> list[dict]:
    return [
        json.loads(line)
        for line in facetagd("faces", "--json", "--config", library / "config.yaml").stdout.splitlines()
    ]


def who_is_who(library: Path) -> tuple[dict[str, str], Counter[str]]:
    """By the id of each labelled face, and how often each person is photographed."""
    sys.path.insert(0, str(SHARED / "tools"))
    from score import read_lines, take

    by_photo, people, counts = defaultdict(list), {}, Counter()
    for face in faces_of(library):
        by_photo[face["path"]].append(face)
    for photo in read_lines(library / "truth.jsonl"):
        for truth in photo["faces"]:
            counts[truth["person"]] += 1
            if face := take(by_photo[str(library / "photos" / photo["path"])], truth):
                people[face["id"]] = truth["person"]
    return people, counts


def answer(link: str, people: dict[str, str]) -> int | None:
    """Unticks whoever is not the person, and so any bystander. Returns how many, or None if nothing is asked."""
    form = next((f for f in lxml.html.parse(fetch(link)).getroot().forms if f.action.endswith("/decide")), None)
    if form is None:
        return None
    fields = [(key, value) for key, value in form.form_values() if key not in ("face", "person")]
    shown = [value for key, value in fields if key == "shown"]
    if "group" not in dict(fields):
        name, action = form.fields["person"], "answer"
    elif seen := Counter(people[face] for face in shown if face in people):
        name, action = seen.most_common(1)[0][0], "name"
    else:
        name, action = None, "ignore-group"
    ticked = [face for face in shown if people.get(face) == name]
    fields += [("do", action), ("person", name or ""), *(("face", face) for face in ticked)]
    fetch(Request(f"{link}decide", urlencode(fields).encode(), {"Origin": f"http://{urlsplit(link).netloc}"})).read()
    return len(shown) - len(ticked)


def curve(library: Path, actions: int, every: int) -> Iterator[Point]:
    for folder in (library / "people").iterdir():
        shutil.rmtree(folder)
    subprocess.run([*FACETAGD, "scan", "--config", library / "config.yaml"], check=True, capture_output=True)
    people, counts = who_is_who(library)
    top, unticked = dict(counts.most_common(TOP)), 0
    with page_of(library) as link:
        for number in range(1, actions + 1):
            settle(link)
            odd = answer(link, people)
            unticked += odd or 0
            if odd is None or number % every == 0:
                settle(link)
                named = [f for f in faces_of(library) if f["state"] in ("confirmed", "matched") and f["id"] in people]
                right = [face["person"] for face in named if face["person"] == people[face["id"]]]
                share = sum(person in top for person in right) / sum(top.values())
                yield Point(number - (odd is None), unticked, share, len(named) - len(right), len(named))
            if odd is None:
                return
