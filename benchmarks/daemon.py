"""How quickly a daemon answers, and what it costs when idle, on the 200-photo album.

python benchmarks/daemon.py [--seed N]
"""

import argparse
import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from measure import facetagd, memory, run, tool, use_shared_models

IDLE = 30  # seconds


def seconds_until(condition: Callable[[], object]) -> float:
    start = time.monotonic()
    while not condition():
        if time.monotonic() - start > 120:
            raise TimeoutError
        time.sleep(0.02)
    return time.monotonic() - start


def says(photo: str | Path, name: str) -> bool:
    sidecar = Path(f"{photo}.xmp")
    return sidecar.exists() and f">{name}<" in sidecar.read_text()


def measure(library: Path) -> None:
    # One photo of a known person is kept back, so that it is new to the daemon.
    truth = map(json.loads, (library / "truth.jsonl").read_text().splitlines()[::-1])
    path, name = next(
        (photo["path"], face["person"])
        for photo in truth
        for face in photo["faces"]
        if face["width"] > 0.04 and (library / "people" / face["person"]).exists()
    )
    held = (library / "photos" / path).rename(library / "held.jpg")
    run(facetagd(library, "scan"))
    faces = [json.loads(line) for line in run(facetagd(library, "faces", "--json")).output.splitlines()]
    group = json.loads(run(facetagd(library, "status", "--json")).output)["unnamed_groups"][0]["id"]
    members = [face["path"] for face in faces if face["group"] == group]

    daemon = psutil.Popen(facetagd(library, "run"), stderr=subprocess.DEVNULL)
    try:
        seconds_until(daemon.children)
        seconds_until(lambda: not daemon.children())
        before = sum(daemon.cpu_times()[:2])
        time.sleep(IDLE)
        print(f"| Idle | {memory(daemon):.0f} MB, {(sum(daemon.cpu_times()[:2]) - before) / IDLE:.2%} of a core |")

        new = shutil.copy(held, library / "photos" / "new.jpg")
        print(f"| From idle, a copied photo has its name | {seconds_until(lambda: says(new, name)):.1f} s |")
        seconds_until(lambda: not daemon.children())
        with (library / "config.yaml").open("a") as config:
            config.write(f"people:\n  Maya: {{groups: [{group}]}}\n")
        taken = seconds_until(lambda: all(says(photo, "Maya") for photo in members))
        print(f"| From idle, a new line in the YAML names a group of {len(members)} | {taken:.1f} s |")

        shutil.copytree(library / "photos", library / "photos" / "copy")
        time.sleep(2.5)
    finally:
        daemon.terminate()
    print(f"| SIGTERM during an import | {seconds_until(lambda: daemon.poll() is not None):.1f} s |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    with tempfile.TemporaryDirectory() as folder:
        run(tool("make_library.py", "album", folder, "--heic", 4, "--seed", parser.parse_args().seed))
        print("| What | Measured |\n|---|---|")
        measure(Path(folder))


if __name__ == "__main__":
    use_shared_models()
    main()
