"""How right the answers of `find --like`, `graph` and `compare` are.

python benchmarks/asking.py [--seeds N...] [--keep FOLDER] [like graph compare]
"""

import argparse
import random
import sys
import tempfile
from functools import cache
from pathlib import Path

from facetagd.config.schema import Config
from facetagd.queries.unstored_analysis import UnstoredAnalysis
from measure import facetagd, run, tool, use_shared_models

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from known_answers import LFW, absent, enrolled, pairs


def album(work: Path, seed: int) -> Path:
    if not (library := work / f"album-{seed}").exists():
        run(tool("make_library.py", "album", library, "--seed", seed))
        run(facetagd(library, "scan"))
    return library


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
