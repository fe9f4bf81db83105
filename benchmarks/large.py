"""What a large library costs: re-clustering, questions, a new photo, a rescan, and naming someone in 5,000 photos.

python benchmarks/large.py [--seed N] [--keep FOLDER] [100000 1000000 rescan naming]
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psutil

import synthetic
from daemon import says, seconds_until
from facetagd.config.load import load
from facetagd.domain.label_state import LabelState
from facetagd.domain.pack import DEFAULT, load_pack
from facetagd.pipeline.stages.discover import Discovery
from facetagd.recognition import index
from facetagd.recognition.embedding_table import EmbeddingTable
from facetagd.recognition.grouper import Grouper
from facetagd.store import database, notes
from measure import SHARED, facetagd, run, tool, use_shared_models

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from scripted_owner import answer, fetch, page_of


def scanned(work: Path, name: str, *options: object) -> Path:
    if not (work / name).exists():
        run(tool("make_library.py", "lfw", work / name, *options))
        run(facetagd(work / name, "scan"))
    return work / name


def bcubed(people: np.ndarray, labels: np.ndarray) -> float:
    labels = np.where(labels >= 0, labels, -1 - np.arange(len(labels))).tolist()
    both, groups, sizes = Counter(zip(people.tolist(), labels, strict=True)), Counter(labels), np.bincount(people)
    precision = sum(n * n / groups[group] for (_, group), n in both.items()) / len(people)
    recall = sum(n * n / sizes[person] for (person, _), n in both.items()) / len(people)
    return 2 * precision * recall / (precision + recall)


def search_loss(vectors: np.ndarray, people: np.ndarray, years: np.ndarray, pictures: np.ndarray) -> None:
    faces, count = EmbeddingTable(vectors.shape[1]), len(vectors)
    faces.extend([(n, pictures[n], 0.9, years[n] * synthetic.YEAR, vectors[n].tobytes()) for n in range(count)])
    grouper = Grouper(faces, LabelState(), load_pack(DEFAULT).thresholds)
    approximate = bcubed(people, grouper.afresh().labels)
    with patch.object(index, "EXACT_WORK", count**2):
        exact = bcubed(people, grouper.afresh().labels)
    print(f"| {count:,} faces: BCubed F with approximate and exact search | {approximate:.4f} and {exact:.4f} |")


def indexed(work: Path, count: int, seed: int) -> None:
    invented = synthetic.invent(synthetic.real_people(scanned(work, "real", "--photos", 1500)), count, seed)
    if not (library := work / f"indexed-{count}").exists():
        scanned(work, library.name, "--people", 6, "--photos", 30, "--seed", seed)
        synthetic.fill(library, *invented)
        settings = (library / "config.yaml").read_text().replace("[photos]", "[photos, gone]")
        (library / "config.yaml").write_text(settings)
        run(facetagd(library, "scan"))
    db = database.connect(library / "state")
    notes.CLUSTERED.reset(db)
    cost = run(facetagd(library, "scan"))
    print(f"| {count:,} faces: re-clustering, as a whole `scan` | {cost.cpu:.0f} CPU-s, {cost.megabytes:.0f} MB |")
    groups = db.column("SELECT group_id FROM conclusions WHERE face_id >= 1000000 ORDER BY face_id")
    labels = np.unique([group or "" for group in ["", *groups]], return_inverse=True)[1][1:] - 1
    print(f"| {count:,} faces: BCubed F | {bcubed(invented[1], labels):.4f} |")
    named = db.execute(
        "SELECT face_id - 1000000, person FROM conclusions WHERE face_id >= 1000000 AND state = 'matched'"
    )
    wrong = [person != f"Synthetic {invented[1][row]}" for row, person in named]
    print(f"| {count:,} faces: wrong names | {sum(wrong)} of {len(wrong):,} |")
    asked = [facetagd(library, "status"), facetagd(library, "people"), [*facetagd(library)[:3], "--help"]]
    print(f"| {count:,} faces: `status`, `people`, `--help` | {', '.join(f'{run(c).wall:.2f}' for c in asked)} s |")
    questions(library, count)
    new_photos(library, count)
    if count <= 100_000:
        views(library, count)
        search_loss(*invented)


def questions(library: Path, count: int) -> None:
    example = next((library / "photos").rglob("*.jpg"))
    for title, *arguments in (
        ("`find NAME`, for someone in a twentieth of the faces", "find", "Synthetic 0"),
        ("`find --like`", "find", "--like", str(example)),
        ("`graph`", "graph"),
        ("`explain`", "explain", str(example)),
    ):
        print(f"| {count:,} faces: {title} | {run(facetagd(library, *arguments)).wall:.2f} s |", flush=True)


def new_photos(library: Path, count: int) -> None:
    name = next((library / "people").iterdir()).name
    real = sorted((SHARED / "data" / "lfw" / name.replace(" ", "_")).iterdir())
    daemon = psutil.Popen(facetagd(library, "run"), stderr=subprocess.DEVNULL)
    try:
        seconds_until(daemon.children)
        seconds_until(lambda: not daemon.children())
        new = shutil.copyfile(real[-1], library / "photos" / "new.jpg")
        print(
            f"| {count:,} faces: from idle, a new photo has its name | {seconds_until(lambda: says(new, name)):.1f} s |"
        )
        asking = subprocess.Popen(facetagd(library, "scan"), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        time.sleep(count / 25_000)
        new = shutil.copyfile(real[-2], library / "photos" / "newer.jpg")
        taken = seconds_until(lambda: says(new, name))
        note = "" if asking.poll() is None else " (it had ended)"
        print(f"| {count:,} faces: the same during a re-clustering | {taken:.1f} s{note} |")
        asking.terminate()
    finally:
        daemon.terminate()
        daemon.wait()


def views(library: Path, count: int) -> None:
    """The slowest of five visits to each view, and then the same just after an answer, while it is being applied."""
    person = "Synthetic+0"
    with page_of(library) as link:
        seconds_until(lambda: b"Watching" in fetch(f"{link}progress").read())
        group, face = (
            re.search(rf'{name}" value="(\w+)', fetch(link + view).read().decode())[1]
            for name, view in (("face", "groups"), ("face", f"person?name={person}"))
        )
        paths = ["", "groups", f"group?id={group}", "alone", "ignored", "suggestions", f"suggestions?name={person}"]
        paths += ["merges", "people", f"person?name={person}", f"face?id={face}", f"crop/{face}", "history", "progress"]
        for when in ("at rest", "just after an answer"):
            times = [(seconds_until(lambda path=path: fetch(link + path).read()), path) for path in paths * 5]
            seconds, path = max(times)
            view = path.partition("?")[0]
            print(f"| {count:,} faces: the page's slowest view, {when} | {1000 * seconds:.0f} ms (/{view}) |")
            answer(link, dict.fromkeys(re.findall(r'shown" value="(\w+)', fetch(link).read().decode()), "Maya"))


def rescan(work: Path, seed: int) -> None:
    """200,000 empty files in 1,000 folders, a third with a sidecar, recorded as analysed."""
    shutil.rmtree(library := work / "rescan", ignore_errors=True)
    scanned(work, "rescan", "--photos", 5, "--people", 2, "--seed", seed)
    for number in range(200_000):
        (folder := library / "photos" / f"{number // 200}").mkdir(exist_ok=True)
        for suffix in (".jpg", ".jpg.xmp")[: 1 + (number % 3 == 0)]:
            (folder / f"IMG_{number}{suffix}").touch()
    db = database.connect(library / "state")
    Discovery(db, load(library / "config.yaml")).rescan()
    db.execute("UPDATE photos SET status = 'done' WHERE status = 'pending'")
    run(facetagd(library, "scan"))
    find = ["find", str(library / "photos"), "-printf", "%s %T@"]
    pairs = [(run(facetagd(library, "scan")).cpu, run(find).cpu) for _ in range(5)]
    print(f"| A `scan` of 200,000 unchanged photos / `find` | {np.median([ours / its for ours, its in pairs]):.1f} |")


def naming(work: Path, seed: int) -> None:
    """Fifty pictures of one person, each in a hundred folders."""
    shutil.rmtree(library := work / "naming", ignore_errors=True)
    run(tool("make_library.py", "lfw", library, "--people", 1, "--photos", 50, "--seed", 2 * seed + 1))
    for number in range(1, 100):
        shutil.copytree(library / "photos" / "00", library / "photos" / str(number), copy_function=os.link)
    run(facetagd(library, "scan"))
    group = json.loads(run(facetagd(library, "groups", "--json")).output.splitlines()[0])["id"]
    with (library / "config.yaml").open("a") as config:
        config.write(f"people:\n  Maya: {{groups: [{group}]}}\n")
    cost, count = run(facetagd(library, "scan")), len(list(library.rglob("*.xmp")))
    print(
        f"| Naming a person in {count:,} photos, as a whole `scan` | {1000 * cost.cpu / count:.1f} CPU-ms a sidecar |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["100000", "1000000", "rescan", "naming"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    print("| What | Measured |\n|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.keep or Path(scratch)).resolve()
        for part in arguments.parts:
            if part.isdigit():
                indexed(work, int(part), arguments.seed)
            else:
                {"rescan": rescan, "naming": naming}[part](work, arguments.seed)


if __name__ == "__main__":
    use_shared_models()
    main()
