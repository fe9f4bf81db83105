"""A quick floor under the tables of docs/accuracy.md, on parts of the same libraries."""

import json
import random
import subprocess
import sys
from functools import cache

import pytest

import scripted_owner
from facetagd.config.schema import Config
from facetagd.queries.unstored_analysis import UnstoredAnalysis
from support import need_shared


def scored(library, kind, *options):
    tools = need_shared() / "tools"
    built = library.root / "built"
    subprocess.run([sys.executable, tools / "make_library.py", kind, built, *options], check=True)
    library.file = built / "config.yaml"
    library.state.rename(built / "state")
    library.state = built / "state"
    library.scan()
    (built / "faces.jsonl").write_text("".join(json.dumps(face) + "\n" for face in library.faces()))
    return json.loads(subprocess.check_output([sys.executable, tools / "score.py", built, built / "faces.jsonl"]))


@pytest.mark.parametrize(
    ("kind", "options", "floor"),
    [
        ("fgnet", [], {"bcubed_f": 0.87, "bcubed_precision": 0.93, "named": 0.75, "named_or_suggested": 0.88}),
        ("cfp", ["--people", "30"], {"bcubed_f": 0.915, "bcubed_precision": 0.985, "named": 0.85, "found": 0.98}),
        ("lfw", ["--photos", "500"], {"bcubed_f": 0.985, "bcubed_precision": 0.985, "named": 0.96, "found": 0.999}),
    ],
)
def test_names_are_right_and_groups_are_whole(library, kind, options, floor):
    found = scored(library, kind, *options)
    assert found["names_wrong"] == 0 and found["suggestions_right"] >= 0.8
    assert {key: found[key] for key in floor if found[key] < floor[key]} == {}


def test_faces_are_found_in_crowds(library):
    found = scored(library, "wider")
    assert found["found"] >= 0.895 and found["false_faces"] <= 13


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "options", "least"), [("lfw", ["--photos", "600"], 0.95), ("fgnet", [], 0.75)])
def test_an_owner_who_answers_the_page_in_order_names_the_most_photographed(models, tmp_path, kind, options, least):
    subprocess.run([sys.executable, need_shared() / "tools" / "make_library.py", kind, tmp_path, *options], check=True)
    (point,) = scripted_owner.curve(tmp_path, actions=25, every=25)
    assert point.wrong == 0 and point.named >= least


@pytest.mark.slow
def test_compare_is_right_on_pairs_of_portraits(models):
    rng, config = random.Random(0), Config.model_construct(folders=())
    analysis = UnstoredAnalysis(config, config.models.load())
    faces = cache(analysis.usable_faces)
    people = [sorted(folder.iterdir()) for folder in sorted((need_shared() / "data" / "lfw").iterdir())]
    several = [photos for photos in people if len(photos) > 1]
    pairs = [rng.sample(rng.choice(several), 2) for _ in range(200)]
    pairs += [list(map(rng.choice, rng.sample(people, 2))) for _ in range(200)]
    clear = [(a, b) for a, b in pairs if faces(a) and faces(b)]
    assert sum(analysis.compare(faces(a), faces(b)).same == (a.parent == b.parent) for a, b in clear) / 400 >= 0.99
