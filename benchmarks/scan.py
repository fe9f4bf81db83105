"""A first scan against the baseline, in turn in one run; two workers; and memory on very large photos.

python benchmarks/scan.py [--seed N] [--runs N] [--keep FOLDER] [NAME...]
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path
from statistics import median

from PIL import Image

from measure import SHARED, Cost, facetagd, run, tool, use_shared_models

LIBRARIES = {
    "album": ["album", "--photos", 400],
    "album-heic": ["album", "--photos", 40, "--heic", 40],
    "real-heic": ["album", "--photos", 1],
    "lfw": ["lfw"],
    "wider": ["wider"],
    "50-megapixels": ["album", "--photos", 12],
}


def build(name: str, seed: int, work: Path) -> Path:
    library = work / f"{name}-{seed}"
    if library.exists():
        return library
    run(tool("make_library.py", LIBRARIES[name][0], library, "--seed", seed, *LIBRARIES[name][1:]))
    if name == "real-heic":
        real = [path for path in sorted((SHARED / "data" / "samples").glob("*.heic")) if path.stat().st_size > 10**5]
        for number in range(40):  # a box more of picture data, which no decoder reads, makes each a new picture
            data = real[number % len(real)].read_bytes()
            at = data.rindex(b"mdat", 0, 10**5) - 4
            size = int.from_bytes(data[at : at + 4])
            end = at + (size if size > 1 else int.from_bytes(data[at + 8 : at + 16]))
            (library / "photos" / f"{number}.heic").write_bytes(
                data[:end] + b"\0\0\0\x0amdat%02d" % number + data[end:]
            )
    if name == "50-megapixels":
        for path in list((library / "photos").rglob("*.jpg")):
            image = Image.open(path)
            image.resize((8160, 6120)).save(path, exif=image.getexif(), quality=92)
    return library


def first_scan(library: Path, workers: int = 1) -> Cost:
    for folder in ("state", "review"):
        shutil.rmtree(library / folder, ignore_errors=True)
    for sidecar in library.rglob("*.xmp"):
        sidecar.unlink()
    (library / "config.yaml").write_text(
        f"folders: [photos]\npeople_dir: people\nstate_dir: state\nworkers: {workers}\n"
    )
    cost = run(facetagd(library, "scan"), with_memory=workers == 1)
    status = json.loads(run(facetagd(library, "status", "--json")).output)
    assert not status["failed"] and status["analysed"] >= status["photos"], status
    return cost


def spread(values: list[float]) -> str:
    return f"{median(values):.2f}" + (f" ({min(values):.2f} to {max(values):.2f})" if len(values) > 1 else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*LIBRARIES, "album-workers", "lfw-workers"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    print("| Library | CPU / baseline | Memory |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.names:
            library = build(name.removesuffix("-workers"), arguments.seed, (arguments.keep or Path(scratch)).resolve())
            if name.endswith("-workers"):
                rates = [first_scan(library).wall / first_scan(library, 2).wall for _ in range(arguments.runs)]
                print(f"\nOn {library.name}, two workers have {spread(rates)} times the rate of one.", flush=True)
                continue
            pairs = [(first_scan(library), run(tool("peer.py", library))) for _ in range(arguments.runs)]
            ratios, memory = [ours.cpu / its.cpu for ours, its in pairs], max(ours.megabytes for ours, _ in pairs)
            print(f"| {name} | {spread(ratios)} | {memory:.0f} MB |", flush=True)


if __name__ == "__main__":
    use_shared_models()
    main()
