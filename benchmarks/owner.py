"""How many faces have their name after each few answers of the tests' scripted owner on the review page.

python benchmarks/owner.py [--seed N] [--actions N] [lfw fgnet]
"""

import argparse
import sys
import tempfile
from pathlib import Path

from measure import run, tool, use_shared_models

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from scripted_owner import TOP, curve


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=["lfw", "fgnet"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--actions", type=int, default=50)
    arguments = parser.parse_args()
    print(f"| Library | Actions | Faces unticked | Named, of the top {TOP} | Wrong names |\n|---|---|---|---|---|")
    for kind in arguments.kinds:
        with tempfile.TemporaryDirectory() as folder:
            run(tool("make_library.py", kind, folder, "--seed", arguments.seed))
            for actions, unticked, named, wrong, written in curve(Path(folder).resolve(), arguments.actions, 5):
                print(f"| {kind} | {actions} | {unticked} | {named:.3f} | {wrong} of {written:,} |", flush=True)


if __name__ == "__main__":
    use_shared_models()
    main()
