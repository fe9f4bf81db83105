"""The tables of docs/accuracy.md.

python benchmarks/accuracy.py [--seeds N...] [--keep FOLDER] [default five arrival methods evidence]
"""

import argparse
import math
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from facetagd.config.load import load
from facetagd.config.schema import Clustering, Models
from facetagd.domain.pack import DEFAULT, read_manifest
from facetagd.pipeline.concluding import Concluder
from facetagd.queries import lists
from facetagd.recognition import affinity, cohort, constraints, near_duplicates
from facetagd.recognition.embedding_table import EmbeddingTable
from facetagd.store import database
from libraries import Library, Scores
from measure import use_shared_models

KINDS = ("album", "lfw", "cfp", "fgnet")
SHARES = ("bcubed_f", "bcubed_precision", "named", "found")
HEAD = "Library", "BCubed F", "Precision", "Named", "Found", "Wrong names", "Named or suggested", "Suggestions right"


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def head(*cells: str) -> None:
    row(*cells)
    print("|---" * len(cells) + "|")


def wrong(runs: list[Scores]) -> str:
    return f"{sum(r['names_wrong'] for r in runs)} of {sum(r['names_wrong'] + r['names_right'] for r in runs):,}"


def line(kind: str, ours: list[Scores], theirs: list[Scores] | None = None) -> None:
    def cell(measure: Callable[[list[Scores]], str]) -> str:
        return measure(ours) + (f" ({measure(theirs)})" if theirs else "")

    shares = [cell(lambda runs, key=key: f"{mean(r[key] for r in runs):.3f}") for key in SHARES]
    right, others = (sum(r[key] for r in ours) for key in ("offers_right", "offers_wrong"))
    row(
        kind, *shares, cell(wrong), f"{mean(r['named_or_suggested'] for r in ours):.3f}", f"{right} of {right + others}"
    )


def default(work: Path, seeds: list[int], people: int | None = None) -> None:
    head(*HEAD)
    for kind in KINDS[bool(people) :]:  # an album cannot be made of five people
        libraries = [Library(work, kind, seed, people) for seed in seeds]
        line(kind, [library.scanned() for library in libraries], [library.baseline() for library in libraries])
    if not people:
        library = Library(work, "wider", 0)  # it has no seed
        ours, theirs = (f"{r['found']:.3f}, {r['false_faces']} false" for r in (library.scanned(), library.baseline()))
        row("wider", "", "", "", f"{ours} ({theirs})", "", "", "")


def arrival(work: Path, seeds: list[int]) -> None:
    head(*HEAD)
    for kind in KINDS:
        line(kind, [Library(work, kind, seed).one_by_one(seed) for seed in seeds])


def regrouped(library: Library, clustering: Clustering) -> Scores:
    config = load(library.root / "config.yaml").model_copy(update={"clustering": clustering})
    with closing(database.connect(config.state_dir)) as db:
        db.executescript("DELETE FROM conclusions; DELETE FROM notes WHERE key IN ('clustered', 'concluded')")
        Concluder(db, config.models.load()).conclude(config, afresh=True).store(db)
        return library.score(list(lists.faces(db)))


def compare(columns: dict[str, list[Library]], variants: Iterator[tuple[str, Clustering]]) -> None:
    for library in (library for libraries in columns.values() for library in libraries):
        library.scanned()
    head("", *columns)
    for name, clustering in variants:
        found = [[regrouped(library, clustering) for library in libraries] for libraries in columns.values()]
        figures = ((mean(r["bcubed_f"] for r in runs), mean(r["named"] for r in runs), runs) for runs in found)
        row(name, *(f"{f:.3f} / {named:.3f} / {sum(r['names_wrong'] for r in runs)}" for f, named, runs in figures))


def methods(work: Path, seeds: list[int]) -> None:
    pairs = [
        ("linkage", "assign"),
        ("linkage", "isolate"),
        ("linkage", "keep"),
        ("hdbscan", "assign"),
        ("hdbscan", "keep"),
    ]
    pairs += [("kmeans", "assign"), ("threshold-graph", "assign"), ("threshold-graph", "keep")]
    variants = ((f"{method}, {policy}", Clustering(method=method, outliers=policy)) for method, policy in pairs)
    compare({kind: [Library(work, kind, seed) for seed in seeds] for kind in KINDS}, variants)


def stored_as(position: int, value: Callable[[tuple], object]) -> object:
    """Changes one field of each face as it is read."""
    extend = EmbeddingTable.extend
    return patch.object(
        EmbeddingTable,
        "extend",
        lambda self, faces: extend(self, [(*face[:position], value(face), *face[position + 1 :]) for face in faces]),
    )


def tuned(**values: float) -> object:
    """Changes some of the pack's tuning as it is loaded."""
    load_pack = Models.load

    def load_tuned(models: Models) -> object:
        pack = load_pack(models)
        thresholds = pack.thresholds.model_copy(update={"tuning": pack.thresholds.tuning.model_copy(update=values)})
        return pack.model_copy(update={"thresholds": thresholds})

    return patch.object(Models, "load", load_tuned)


def evidence(work: Path, seeds: list[int]) -> None:
    usual = read_manifest(DEFAULT).thresholds.tuning

    def variants() -> Iterator[tuple[str, Clustering]]:
        for name, patches in {
            "Everything": [],
            "No quality gates or weights": [stored_as(2, lambda face: float(face[2] > 0))],
            "No dates": [stored_as(3, lambda face: None)],
            "No following through the years": [patch.object(affinity, "DRIFT", 1e6)],
            "No stricter test within a year": [
                tuned(same_year_penalty=0, base_offset=usual.base_offset + usual.same_year_penalty / 2)
            ],
            "No `born`": [patch("facetagd.labelling.rules.calendar.timegm", lambda _: -math.inf)],
            "Repeats count in full": [patch.object(near_duplicates, "join", lambda faces, known, *_: known)],
            "One photo may show a person twice": [patch.object(constraints, "MIRRORS", 1)],
            "Common looks are not played down": [tuned(whitening_damping=1e3)],
            "One level of chance for all": [
                patch.object(cohort.Cohort, "impostor_score", lambda _, vectors: 0.36 + 0 * vectors[..., 0])
            ],
            "No lead over other groups": [tuned(match_over_rival=-math.inf)],
        }.items():
            with ExitStack() as stack:
                for one in patches:
                    stack.enter_context(one)
                yield name, Clustering()

    columns = {kind: [Library(work, kind, seed) for seed in seeds] for kind in KINDS}
    compare(columns | {"fgnet with bursts": [Library(work, "fgnet", seed, bursts=True) for seed in seeds]}, variants())


TABLES = {
    "default": default,
    "five": lambda work, seeds: default(work, seeds, people=5),
    "arrival": arrival,
    "methods": methods,
    "evidence": evidence,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["default"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--keep", type=Path, help="keeps the libraries and what was found in them, for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for table in arguments.tables:
            print(f"\n{table}\n")
            TABLES[table]((arguments.keep or Path(scratch)).resolve(), arguments.seeds)


if __name__ == "__main__":
    use_shared_models()
    main()
