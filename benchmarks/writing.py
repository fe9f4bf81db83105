"""What writing and taking back names cost, on a few large photos and on many small ones.

python benchmarks/writing.py [--seed N]
"""

import argparse
import json
import tempfile
from pathlib import Path

from measure import facetagd, run, tool, use_shared_models

LIBRARIES = {"album": [], "lfw": ["--people", "10"]}


def written(library: Path) -> int:
    count: int = json.loads(run(facetagd(library, "status", "--json")).output)["written"]
    return count


def measure(kind: str, seed: int, library: Path) -> None:
    run(tool("make_library.py", kind, library, "--seed", seed, *LIBRARIES[kind]))
    settings = (library / "config.yaml").read_text()
    first = run(facetagd(library, "scan"))
    run(facetagd(library, "untag", "--yes"))
    for target in ("sidecar", "embedded"):
        (library / "config.yaml").write_text(f"{settings}write: {{target: {target}}}\n")
        before = written(library)
        tagging = run(facetagd(library, "retag"))
        files = written(library) - before
        untagging = run(facetagd(library, "untag", "--yes"))
        print(f"| {kind} | {target} | {files} | {tagging.cpu / first.cpu:.2f} | {untagging.cpu / first.cpu:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    print("| Library | Target | Files | `retag` / first scan | `untag` / first scan |\n|---|---|---|---|---|")
    for kind in LIBRARIES:
        with tempfile.TemporaryDirectory() as folder:
            measure(kind, seed, Path(folder))


if __name__ == "__main__":
    use_shared_models()
    main()
