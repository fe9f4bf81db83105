"""`find`, `graph`, `explain` and `compare`, as commands on real faces."""

import csv
import io
import json
import shutil
import subprocess
import sys

import networkx as nx
import pytest
from PIL import Image

from support import facetagd, save, scene, snapshot

ODD = '=<b>O\'Neil & "Zoë"</b>$x^$'


@pytest.fixture
def family(library):
    library.reference("Grace", "grace")
    library.reference("Eileen", "eileen")
    library.add("2019/both.jpg", "grace", "eileen", taken="2019:06:22 23:59:59")
    library.add("2019/grace.jpg", "grace", taken="2019:12:31 12:00:00", orientation=6)
    library.add("2019 b/eileen.jpg", "eileen", taken="2020:01:01 00:00:00")
    library.add("undated.jpg", "grace")
    library.add("landscape.jpg")
    library.scan()
    return library


def asked(library, *arguments):
    return [json.loads(line) for line in library.command(*arguments, "--json").stdout.splitlines()]


def found(library, *arguments):
    return {line["path"].rpartition("/")[2].removesuffix(".jpg") for line in asked(library, "find", *arguments)}


def test_find_selects_by_people_dates_and_folders(family):
    family.configure(people={"Grace": {"aliases": ["Amazing Grace"]}})
    for arguments, expected in {
        ("gRACE",): {"both", "grace", "undated"},
        ("amazing grace", "Eileen"): {"both"},
        ("Grace", "Eileen", "--any"): {"both", "grace", "eileen", "undated"},
        ("Grace", "--without", "Eileen"): {"grace", "undated"},
        ("--without", "Grace"): {"eileen", "landscape"},
        ("--no-faces",): {"landscape"},
        ("--to", "2019"): {"both", "grace"},
        ("Grace", "--from", "22 June 2019", "--to", "2019-06-22"): {"both"},
        ("--from", "2019-07"): {"grace", "eileen"},
        ("Eileen", "--folder", "2019"): {"both"},
        ("--folder", family.root, "Eileen"): {"both", "eileen"},
        (family.face("undated.jpg")["group"].upper(),): {"both", "grace", "undated"},
    }.items():
        assert found(family, *arguments) == expected, arguments
    assert asked(family, "find", "Grace", "Eileen") == [
        {"path": str(family.photos / "2019/both.jpg"), "taken": "2019-06-22T23:59:59", "people": ["Eileen", "Grace"]}
    ]


def test_a_suggestion_is_no_name_unless_asked_for(family):
    family.configure(people={"Eileen": {"automatic": False}})
    family.scan()
    assert found(family, "Eileen") == set()
    assert found(family, "Eileen", "--suggested") == {"both", "eileen"}


def test_a_wrong_question_gets_its_cause(family):
    for arguments, cause in {
        ("Grase",): "Did you mean Grace?",
        ("Grace", "--no-faces"): "shows nobody",
        ("--from", "03/04/2019"): "could be several dates",
        ("--from", "2020", "--to", "2019"): "Swap them",
        ("--folder", "/"): None,
        ("--folder", "nowhere"): "is no folder in",
        ("--min", "0.3"): "someone to compare with",
        ("Grace", "--min", "nan"): "between -1 and 1",
        ("--like", "missing.jpg"): "is no photo, folder or face",
        ("--json", "--csv"): "Choose one",
        ("Grace", "--plot", family.photos / "plot.png"): "Put it elsewhere",
    }.items():
        done = family.command("find", *arguments, expect=2 if cause else 0)
        assert not cause or cause in done.stderr, arguments
    assert "no clear face" in family.command("find", "--like", family.photos / "landscape.jpg", expect=1).stderr


def test_like_ranks_the_library_and_draws_the_knee(family):
    example, plot = save(scene("eileen", seed=99), family.root / "example.jpg"), family.root / "plot.svg"
    assert found(family, "--like", example, "--plot", plot) == {"both", "eileen"}
    assert all(label in plot.read_text() for label in ("sure: 2", "doubtful: 0", "no face: 1", "knee: 0."))
    scores = [line["score"] for line in asked(family, "find", "--like", example, "--min", "-1")]
    assert scores == sorted(scores, reverse=True) and len(scores) == 5 and scores[-1] == -1
    assert found(family, "--like", example, "--max", "0.4") == {"grace", "undated"}
    assert found(family, "--like", family.face("2019 b/eileen.jpg")["id"], "Grace") == {"both"}
    assert found(family, "Eileen", "--min", "0.5") == {"both", "eileen"}
    assert "no clear match" in family.command("find", "--like", example, "--without", "Eileen").stdout


def test_a_report_replaces_only_an_earlier_report(family):
    for name in ("a.png", "a.jpg", "a.pdf"):
        family.command("find", "Grace", "--plot", family.root / name)
        family.command("graph", "--image", family.root / name)
    before = snapshot(family.root / "people") | snapshot(family.photos)
    photo = shutil.copy(family.photos / "undated.jpg", family.root / "mine.jpg")
    assert "no report of facetagd's" in family.command("graph", "--image", photo, expect=2).stderr
    assert photo.read_bytes() == (family.photos / "undated.jpg").read_bytes()
    assert snapshot(family.root / "people") | snapshot(family.photos) == before


def test_a_name_stays_text_in_csv_graphml_and_pictures(family):
    family.command("rename", "Eileen", ODD)
    for arguments in (("find", ODD), ("people",), ("faces",), ("graph",)):
        cells = [cell for row in csv.reader(io.StringIO(family.command(*arguments, "--csv").stdout)) for cell in row]
        assert any(ODD in cell for cell in cells) and not any(cell.startswith("=") for cell in cells), arguments
    (graph,) = asked(family, "graph", "--graphml", family.root / "g.graphml", "--image", family.root / "g.png")
    read = nx.read_graphml(family.root / "g.graphml")
    assert dict(read.nodes(data="photos")) == {"Grace": 3, ODD: 2} and read.edges["Grace", ODD]["weight"] == 1
    assert graph["communities"] == [["Grace", ODD]] and graph["nodes"][0]["companions"][0]["id"] == ODD
    family.command("explain", family.photos / "2019/both.jpg", "--image", family.root / "e.png")
    assert Image.open(family.root / "e.png").width > 1000


def test_the_graph_counts_a_burst_and_a_copy_once_and_keeps_to_its_scope(family):
    for second in range(3):
        save(
            scene("grace", "eileen", seed=50).rotate(second),
            family.photos / f"burst{second}.jpg",
            taken=f"2021:01:01 10:00:0{second}",
        )
    shutil.copy(family.photos / "burst0.jpg", family.photos / "copy.jpg")
    family.scan()
    assert asked(family, "graph", "--from", "2021")[0]["edges"][0]["photos"] == 1
    assert asked(family, "graph", "--folder", "2019 b")[0]["edges"] == []
    assert "Nobody" in family.command("graph", "--from", "2030").stdout
    assert (
        "nobody to draw" in family.command("graph", "--from", "2030", "--image", family.root / "g.png", expect=1).stderr
    )


def test_explain_goes_through_every_stage_while_the_daemon_runs(family):
    family.start()
    photo, face = family.photos / "2019/grace.jpg", family.face("2019/grace.jpg")
    (facts,) = asked(family, "explain", photo)
    assert facts["decoded"].items() >= {"format": "JPEG", "orientation": 6, "upright_size": [400, 320]}.items()
    (own,) = facts["faces"]
    best, second = own["candidates"]
    assert (own["id"], own["box"], own["state"], len(own["landmarks"])) == (face["id"], face["box"], "matched", 5)
    assert (best["person"], second["person"]) == ("Grace", "Eileen") and best["score"] == face["score"] > best["needed"]
    assert own["nearest"][0]["person"] == "Grace" and face["id"] not in {other["id"] for other in own["nearest"]}
    assert [(w["file"], w["names"], w["since"]) for w in facts["written"]] == [(f"{photo}.xmp", ["Grace"], "unchanged")]


def test_explain_says_why_a_name_is_missing(family):
    def said(path):
        return family.command("explain", path).stdout

    family.command("reject", family.face("undated.jpg")["id"])
    text = said(family.photos / "undated.jpg")
    assert all(
        part in text for part in ("Grace: rejected for this face", "Rejected it as Grace by command", "still to be")
    )
    family.configure(people={"Grace": {"born": "2019-07-01"}}, exclude=["hidden/"])
    (family.photos / "broken.jpg").write_bytes(b"no picture")
    family.scan()
    assert "Grace: not born yet" in said(family.photos / "2019/both.jpg")
    assert "It cannot be read: it is not a JPEG" in said(family.photos / "broken.jpg")
    assert "0 faces" in said(family.photos / "landscape.jpg")
    assert "passed over" in said(family.add("hidden/a.jpg", "grace"))
    assert "not been noticed" in said(family.add("new.jpg", "grace"))
    text = said(family.add("../outside.jpg", "eileen"))
    assert "outside the library" in text and "Eileen (a match needs" in text
    with (family.photos / "2019/grace.jpg.xmp").open("a") as sidecar:
        sidecar.write("\n")
    assert "changed by another program since" in said(family.photos / "2019/grace.jpg")
    family.photos.rename(family.root / "away")
    family.scan()
    assert "offline" in (text := said(family.photos / "2019/grace.jpg")) and "Matched to Grace" in text
    assert "Check the path" in family.command("explain", "missing.jpg", expect=1).stderr


@pytest.mark.slow
def test_compare_needs_no_library(models, tmp_path):
    for name, people in {"a": ["grace"], "b": ["eileen", "grace"], "c": ["eileen"], "d": []}.items():
        save(scene(*people, seed=ord(name)), tmp_path / f"{name}.jpg")
    same = json.loads(facetagd("compare", "a.jpg", "b.jpg", "--json", cwd=tmp_path).stdout)
    assert same["same"] and same["score"] > same["threshold"] and same["b"]["box"][0] > 0.4
    assert facetagd("compare", "a.jpg", "c.jpg", cwd=tmp_path).stdout.startswith("Different people")
    assert "no clear face in d.jpg" in facetagd("compare", "a.jpg", "d.jpg", cwd=tmp_path, expect=1).stderr


@pytest.mark.parametrize(
    ("command", "unneeded"), [("find Grace", "numpy"), ("graph", "cv2"), ("find Grace --min 0", "")]
)
def test_plotting_is_loaded_only_when_used(family, command, unneeded):
    arguments = [sys.executable, "-X", "importtime", "-m", "facetagd", *command.split(), "--config", family.file]
    lines = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "typer" in loaded and not {"matplotlib", unneeded} & loaded
