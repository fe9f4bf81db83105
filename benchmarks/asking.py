"""How right the answers of `find --like`, `graph` and `compare` are.

python benchmarks/asking.py [--seeds N...] [--keep FOLDER] [like graph compare]
"""

import argparse
import itertools
import json
import random
import tempfile
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from facetagd.config.schema import Config
from facetagd.queries.unstored_analysis import UnstoredAnalysis
from measure import SHARED, facetagd, run, tool, use_shared_models
from owner import faces_of, who_is_who

LFW = SHARED / "data" / "lfw"
FEWEST = 10  # photos of a person who is looked for


class Share(NamedTuple):
    precision: float
    recall: float

    @classmethod
    def of(cls, found: set, true: set) -> "Share":
        return cls(len(found & true) / max(len(found), 1), len(found & true) / len(true))


def album(work: Path, seed: int) -> Path:
    if not (library := work / f"album-{seed}").exists():
        run(tool("make_library.py", "album", library, "--seed", seed))
        run(facetagd(library, "scan"))
    return library


def people_by_photo(library: Path) -> dict[str, set[str]]:
    truth = map(json.loads, (library / "truth.jsonl").read_text().splitlines())
    return {str(library / "photos" / photo["path"]): {face["person"] for face in photo["faces"]} for photo in truth}


def found_like(library: Path, *examples: Path) -> set[str]:
    command = facetagd(library, "find", "--json", *(f"--like={example}" for example in examples))
    return {json.loads(line)["path"] for line in run(command).output.splitlines()}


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
    graph = json.loads(run(facetagd(library, "graph", "--json")).output)
    found = {frozenset(stands_for.get(end, end) for end in (e["source"], e["target"])) for e in graph["edges"]}
    true = {frozenset(pair) for own in people_by_photo(library).values() for pair in itertools.combinations(own, 2)}
    named = {folder.name for folder in (library / "people").iterdir()}
    known = named | {person for person, count in counts.items() if count > 1}
    return (
        Share.of({pair for pair in found if pair <= named}, {pair for pair in true if pair <= named}),
        Share.of(found, {pair for pair in true if pair <= known}),
    )


def compared(count: int, seed: int) -> tuple[float, float]:
    """The share of right answers, on so many pairs of one person and of two. People are drawn evenly."""
    rng, config = random.Random(seed), Config.model_construct(folders=())
    analysis, people = (
        UnstoredAnalysis(config, config.models.load()),
        [sorted(own.iterdir()) for own in sorted(LFW.iterdir())],
    )
    faces, several = cache(analysis.usable_faces), [photos for photos in people if len(photos) > 1]

    def right(one: Path, other: Path) -> bool:
        both = faces(one), faces(other)
        return all(both) and analysis.compare(*both).same == (one.parent == other.parent)

    same = sum(right(*rng.sample(rng.choice(several), 2)) for _ in range(count))
    return same / count, sum(right(*map(rng.choice, rng.sample(people, 2))) for _ in range(count)) / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["like", "graph", "compare"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    print("| What | Measured |\n|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        albums = (album((arguments.keep or Path(scratch)).resolve(), seed) for seed in arguments.seeds)
        libraries = list(albums) if {"like", "graph"} & set(arguments.parts) else []
        if "like" in arguments.parts:
            shares = [share for library in libraries for share in enrolled(library)]
            good, (precision, recall) = sum(min(share) >= 0.97 for share in shares), map(min, zip(*shares, strict=True))
            print(f"| `find --like`: people with precision and recall of 0.97 | {good} of {len(shares)} |")
            print(f"| `find --like`: the lowest precision, and recall | {precision:.3f}, {recall:.3f} |")
            quiet = [answer for library in libraries for answer in absent(library, 30)]
            print(f'| `find --like`: "no clear match" for someone absent | {sum(quiet)} of {len(quiet)} |')
        if "graph" in arguments.parts:
            for whom, shares in zip(
                ("named people", "everyone"), zip(*map(pairs, libraries), strict=True), strict=True
            ):
                each = "; ".join(f"{share.precision:.3f}, {share.recall:.3f}" for share in shares)
                print(f"| `graph`: precision and recall of the pairs of {whom} | {each} |")
    if "compare" in arguments.parts:
        same, different = compared(1500, arguments.seeds[0])
        shares = f"{same:.4f}, {different:.4f}, {(same + different) / 2:.4f}"
        print(f"| `compare`: right on pairs of one person, of two, and on all | {shares} |")


if __name__ == "__main__":
    use_shared_models()
    main()
