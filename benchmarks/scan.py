"""A first and a second scan against the baseline, in turn in one run.

python benchmarks/scan.py [--seed N] [KIND...]
"""

import argparse
import tempfile
from pathlib import Path

from measure import facetagd, run, score, tool

KINDS = ("album", "lfw", "cfp", "fgnet", "wider")


def compare(kind: str, seed: int, library: Path) -> str:
    run(tool("make_library.py", kind, library, "--seed", seed, *(["--heic", 4] if kind == "album" else [])))
    peer = run(tool("peer.py", library))
    first, second = (run(facetagd(library, "scan")) for _ in range(2))
    ours, theirs = score(library, run(facetagd(library, "faces", "--json")).output), score(library, peer.output)
    cells = [kind, f"{first.cpu / peer.cpu:.2f}", f"{second.cpu / first.cpu:.2f}", f"{first.megabytes:.0f} MB"]
    for key, digits in (("found", 3), ("false_faces", 0), ("bcubed_f", 3), ("named", 3), ("names_wrong", 0)):
        cells.append(f"{ours[key]:.{digits}f} ({theirs[key]:.{digits}f})" if key in ours else "")
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=KINDS)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print(
        "| Library | CPU / baseline | Second scan / first | Memory | Found | False faces | BCubed F | Named | Wrong |"
    )
    print("|---" * 9 + "|")
    for kind in arguments.kinds:
        with tempfile.TemporaryDirectory() as folder:
            print(compare(kind, arguments.seed, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
