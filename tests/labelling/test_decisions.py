"""`ignore`, `split`, `history` and `undo`, and what is recorded about each name."""

import json

import numpy as np

from facetagd.domain.decision import NameChange
from facetagd.domain.label_state import LabelState, fold
from facetagd.domain.person import People
from facetagd.labelling import face_decisions
from facetagd.recognition import group_ids
from facetagd.recognition.grouper import Grouper, Grouping
from facetagd.store import database
from made_up_faces import AXES, faces_like, population, recluster, states, towards
from made_up_faces import named as group_names
from support import eventually

ANN = People([NameChange(1, 1, None, "Ann", "Ann")])


def lines(library, *arguments):
    return [json.loads(line) for line in library.command(*arguments, "--json").stdout.splitlines()]


def ids(library, *names):
    return [library.face(f"{name}.jpg")["id"] for name in names]


def extended(pack, faces, label_state):
    """From one group that holds them all, with no new face."""
    old = Grouping(group_ids.as_labels(["g"] * len(faces)), np.arange(len(faces)), [])
    return group_names(Grouper(faces, label_state, pack.thresholds).extended(old, np.arange(0)))


def test_undo_takes_back_a_whole_batch_in_the_files_too_and_the_journal_knows_the_batches(named):
    named.reference("Eileen", "eileen")
    named.scan()
    before = named.tags()
    named.command("reject", *ids(named, "grace", "eileen"))
    named.scan()
    assert named.tags() == {}
    history = lines(named, "history")
    assert [(line["source"], line["what"]) for line in history] == [
        ("command", "Rejected 1 face as Grace, rejected 1 face as Eileen"),
        ("people_dir", "Confirmed 1 face as Eileen"),
        ("people_dir", "Confirmed 1 face as Grace"),
    ]
    for file in named.state.glob(f"{database.FILE}*"):
        file.unlink()
    named.scan()
    assert lines(named, "history") == history
    assert "rejected 1 face as Eileen" in named.command("undo").stdout
    named.scan()
    assert named.tags() == before

    named.command("undo", history[2]["number"])
    named.scan()
    assert named.tags() == {"eileen.jpg.xmp": ["Eileen"]}
    assert [line["undone"] for line in lines(named, "history")] == [True, False, True]
    assert "is in force" in named.command("undo", history[2]["number"], expect=2).stderr


def test_a_stranger_stays_ignored_in_new_photos_until_they_are_named(named):
    assert "Ignored 1 face" in named.command("ignore", *ids(named, "eileen")).stdout
    for number in range(3):
        named.add(f"new{number}.jpg", "eileen")
    status = named.scan()
    assert (status["ignored"], status["groups_to_name"], status["unnamed_groups"]) == (4, 0, [])
    assert "is a group of Grace" in named.command("ignore", named.face("grace.jpg")["group"], expect=2).stderr
    named.command("name", *ids(named, "new0"), "Eileen")
    named.scan()
    assert named.tags()["new0.jpg.xmp"] == ["Eileen"] and named.face("eileen.jpg")["state"] == "ignored"


def test_ignoring_one_face_of_a_group_hides_no_other(library):
    for number in range(3):
        library.add(f"{number}.jpg", "grace")
    library.scan()
    library.command("ignore", *ids(library, 0))
    assert [library.scan()[key] for key in ("ignored", "groups_to_name")] == [1, 1]


def test_a_stranger_who_looks_like_someone_does_not_get_their_name_in_new_photos(pack):
    faces = population([*faces_like(AXES[0], 12, 0.8), *faces_like(towards(0.75), 8, 0.8, seed=1)])
    ann = dict.fromkeys(range(3), "Ann")
    assert "matched" in states(pack, faces, LabelState(ann))[16:]
    found = states(pack, faces, LabelState(ann, ignored={12, 13, 14, 15}, strangers={12, 13, 14, 15}))
    assert set(found[3:12]) == {"matched"} and "matched" not in found[12:]


def test_one_face_ignored_in_haste_hides_no_large_group(pack):
    faces = population(faces_like(AXES[0], 30))
    assert states(pack, faces, LabelState(ignored={0}, strangers={0})).count("ignored") == 1


def test_a_split_parts_two_siblings_at_once_and_for_good(pack):
    faces = population([*faces_like(AXES[0], 20, 0.8), *faces_like(towards(0.75), 20, 0.8, seed=1)])
    assert len(set(recluster(pack, faces))) == 1
    split = [(1, "split", "page", None, face) for face in (20, 21)]
    split += [(2, "remain", "page", None, face) for face in (0, 1)]
    for found in (extended(pack, faces, fold(split, ANN)), recluster(pack, faces, label_state=fold(split, ANN))):
        assert len(set(found[:20])) == len(set(found[20:])) == 1 and found[0] != found[20]
    one_named = [*split, (3, "confirm", "page", "Ann", 0), (3, "confirm", "page", "Ann", 1)]
    assert [state == "matched" for state in states(pack, faces, fold(one_named, ANN))[2:]] == [True] * 18 + [False] * 20
    both = [*one_named, (4, "confirm", "page", "Ann", 20)]
    assert len(set(extended(pack, faces, fold(both, ANN)))) == 1


def test_a_rejected_face_leaves_its_persons_group_at_once(pack):
    found = extended(pack, population(faces_like(AXES[0], 6)), LabelState({0: "Ann"}, {3: {"Ann"}}))
    assert found.count(found[0]) == 5 and found[3] != found[0]


def test_the_split_command_and_its_undo(library):
    for number in range(4):
        library.add(f"{number}.jpg", "grace")
    library.scan()
    assert "That is all of" in library.command("split", *ids(library, 0, 1, 2, 3), expect=2).stderr
    library.command("split", *ids(library, 0, 1))
    for _ in range(2):
        groups = [face["group"] for face in library.faces()]
        assert groups[0] == groups[1] != groups[2] == groups[3]
        library.scan()
    library.command("undo")
    assert library.scan()["groups"] == 1


def test_status_says_where_a_later_decision_overrides_the_config(library):
    library.add("a.jpg", "grace"), library.add("b.jpg", "grace")
    library.scan()
    library.configure(people={"Maya": {"groups": [group := library.face("a.jpg")["group"]]}})
    assert library.scan()["notices"] == []
    library.command("name", *ids(library, "a"), "Lena")
    notice = f"people.Maya.groups: {group} is overridden for 1 face by a later decision by command. `facetagd undo 2`"
    assert notice in library.command("status").stdout
    library.command("undo")
    assert library.status()["notices"] == []
    library.command("rename", "Maya", "Maja")
    library.command("undo", 1)
    first, second = library.status()["notices"]
    assert "calls this person Maja" in first and "has no effect, since it was undone by command" in second


def test_a_match_records_its_model_thresholds_runner_up_and_supporters(named, pack):
    named.reference("Eileen", "eileen"), named.reference("Grace", "grace")
    named.configure(people={"Eileen": {"automatic": False}})
    named.scan()
    named.command("rename", "Grace", "Admiral")
    eileen, grace = lines(named, "faces", "--why")
    assert (grace["match"]["model"], grace["match"]["thresholds"]) == (pack.namespace, pack.thresholds.model_dump())
    assert (grace["match"]["runner_up"], eileen["match"]["runner_up"]) == ("Eileen", "Admiral")
    assert grace["match"]["runner_up_score"] < 0.3 < grace["score"]
    assert (len(grace["match"]["supporters"]), len(eileen["match"]["supporters"])) == (2, 1)
    assert eileen["reason"] == "Perhaps Eileen, but automatic naming is off for them."
    named.command("accept", eileen["id"])
    assert lines(named, "faces", "--why")[0]["reason"] == "Confirmed as Eileen by command."


def test_ignoring_a_group_spares_a_confirmed_face_that_is_in_doubt(named):
    named.add("later.jpg", "eileen")
    named.scan()
    named.command("name", *ids(named, "eileen"), "Eileen")
    with named.database() as db:
        db.execute("UPDATE conclusions SET doubt = 'odd' WHERE person = 'Eileen' AND state = 'confirmed'")
        assert face_decisions.ignore(db, [named.face("eileen.jpg")["group"]], "command") == 1
    named.scan()
    assert (named.face("eileen.jpg")["state"], named.face("later.jpg")["state"]) == ("confirmed", "ignored")


def test_under_a_daemon_an_undone_rejection_or_split_puts_the_face_back_at_once(named):
    for number in range(2):
        named.add(f"more{number}.jpg", "grace")
    named.scan()
    before = named.tags()
    named.start()
    for verb in ("reject", "split"):
        named.command(verb, *ids(named, "grace"))
        eventually(lambda: "grace.jpg.xmp" not in named.tags())
        named.command("undo")
        eventually(lambda: named.tags() == before)
