"""Scoring `find --like` and `graph` on a library whose people are known."""

import itertools
import json
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from scripted_owner import faces_of, who_is_who
from support import SHARED, facetagd

LFW = SHARED / "data" / "lfw"
FEWEST = 10  # photos of a person who is looked for


class Share(NamedTuple):
    precision: float
    recall: float

    @classmethod
    def of(cls, found: set, true: set) -> "Share":
        return cls(len(found & true) / max(len(found), 1), len(found & true) / len(true))


def people_by_photo(library: Path) -> dict[str, set[str]]:
    truth = map(json.loads, (library / "truth.jsonl").read_text().splitlines())
    return {str(library / "photos" / photo["path"]): {face["person"] for face in photo["faces"]} for photo in truth}


def found_like(library: Path, *examples: Path) -> set[str]:
    found = facetagd("find", "--json", *(f"--like={example}" for example in examples), "-c", library / "config.yaml")
    return {json.loads(line)["path"] for line in found.stdout.splitlines()}


def enrolled(library: Path, fewest: int = FEWEST) -> Iterator[Share]:
    """For each person who has reference photos, and so many others."""
    present = people_by_photo(library)
    for folder in sorted((library / "people").iterdir()):
        if len(true := {path for path, people in present.items() if folder.name in people}) >= fewest:
            yield Share.of(found_like(library, folder), true)


def absent(library: Path, count: int) -> Iterator[bool]:
    """For people who are in no photo, whether three pictures of them find none."""
    present = set().union(*people_by_photo(library).values())
    others = [own for own in sorted(LFW.iterdir()) if own.name.replace("_", " ") not in present]
    for folder in random.Random(0).sample([own for own in others if len(list(own.iterdir())) >= 3], count):
        yield not found_like(library, *sorted(folder.iterdir())[:3])


def pairs(library: Path) -> tuple[Share, Share]:
    """Among those with a name, and with those who are in two photos. A group stands for whoever most of it is."""
    true_person, counts = who_is_who(library)
    groups = Counter((face["group"], true_person.get(face["id"])) for face in faces_of(library) if face["group"])
    stands_for = dict(pair for pair, _ in groups.most_common()[::-1])
    graph = json.loads(facetagd("graph", "--json", "-c", library / "config.yaml").stdout)
    found = {frozenset(stands_for.get(end, end) for end in (e["source"], e["target"])) for e in graph["edges"]}
    true = {frozenset(pair) for own in people_by_photo(library).values() for pair in itertools.combinations(own, 2)}
    named = {folder.name for folder in (library / "people").iterdir()}
    known = named | {person for person, count in counts.items() if count > 1}
    return (
        Share.of({pair for pair in found if pair <= named}, {pair for pair in true if pair <= named}),
        Share.of(found, {pair for pair in true if pair <= known}),
    )
