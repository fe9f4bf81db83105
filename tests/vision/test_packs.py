"""Other model packs: manifests, the SCRFD and ArcFace families, changing pack and going back, and `models`."""

import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from facetagd.config.load import load
from facetagd.domain.geometry import Box
from facetagd.domain.pack import MANIFESTS, load_pack, read_manifest
from facetagd.errors import ModelsError, UsageError
from facetagd.vision.analyser import Analyser
from support import need_shared, scene, snapshot

DETECTOR = '[detector]\nfamily = "scrfd"\nfile = "{models}/scrfd_2.5g_bnkps.onnx"\nmin_score = 0.5\n'
EMBEDDER = '[embedder]\nfile = "{models}/mobilefacenet.onnx"\nmean = 127.5\nscale = 128\ndimensions = 128\n'
THRESHOLDS = {"alike": 0.5, "group": 0.6, "look": 0.4, "match": 0.5, "keep": 0.45, "margin": 0.07, "same_shot": 0.8}


def manifest(folder, text=DETECTOR + EMBEDDER):
    (folder / "Mine.toml").write_text(text.format(models=need_shared() / "models"))
    return str(folder / "Mine.toml")


def use_mine(library, calibrated=False, **keys):
    manifest(library.root)
    library.configure(models={"pack": "Mine.toml", "thresholds": {"Mine": THRESHOLDS} if calibrated else {}}, **keys)


def pixels(*people, seed=0):
    return np.asarray(scene(*people, seed=seed))[..., ::-1].copy()


@pytest.mark.parametrize("text", [DETECTOR, EMBEDDER, DETECTOR + EMBEDDER])
def test_the_other_families_find_the_same_faces_and_tell_them_apart(text, tmp_path, analyser, models, graphs):
    other = Analyser(load_pack(manifest(tmp_path, text)), models, graphs)
    first, second = (sorted(other.faces(pixels("grace", "eileen", seed=seed))) for seed in (0, 1))
    for found, expected in zip(first, sorted(analyser.faces(pixels("grace", "eileen"))), strict=True):
        assert found.box.overlap(expected.box) > 0.7 and found.quality > 0.3
        assert np.frombuffer(found.landmarks, "f4") == pytest.approx(np.frombuffer(expected.landmarks, "f4"), abs=0.02)
    ours, theirs = (np.array([np.frombuffer(face.vector, "f4") for face in faces]) for faces in (first, second))
    assert ((ours @ theirs.T > 0.7) == np.eye(2)).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (EMBEDDER.replace("dimensions = 128", "dimensions = 512"), "512 dimensions: it gives 128 values"),
        (DETECTOR.replace('"scrfd"', '"yunet"'), "does not work as a detector of the yunet family"),
        (EMBEDDER.replace("{models}/mobilefacenet.onnx", "Mine.toml"), "Mine.toml does not work as an embedder"),
        (EMBEDDER.replace("mobilefacenet", "absent"), "Cannot read the model .*absent.onnx: No such file"),
        (EMBEDDER + f'sha256 = "{"0" * 64}"', "should be 0000.* Correct the manifest"),
        (EMBEDDER.replace("scale", "scael"), "embedder.scale: field required; embedder.scael: extra"),
        ("[embedder", "Save it as TOML"),
    ],
)
def test_a_wrong_manifest_is_named_with_its_fault(text, message, tmp_path, models, graphs):
    with pytest.raises(ModelsError, match=message):
        Analyser(load_pack(manifest(tmp_path, text)), models, graphs)


def test_a_manifest_is_read_as_editors_save_it_and_its_recipe_is_part_of_its_namespace(tmp_path):
    plain = load_pack(file := manifest(tmp_path))
    (tmp_path / "Mine.toml").write_bytes(
        b"\xef\xbb\xbf" + (tmp_path / "Mine.toml").read_bytes().replace(b"\n", b"\r\n")
    )
    assert load_pack(file) == plain and not plain.calibrated
    assert load_pack(manifest(tmp_path, DETECTOR + EMBEDDER + 'colours = "bgr"')).namespace != plain.namespace


@given(st.data())
def test_a_damaged_manifest_is_read_or_refused(tmp_path_factory, data):
    lines = (MANIFESTS / "yunet-sface.toml").read_text().splitlines()
    at = data.draw(st.integers(0, len(lines) - 1))
    value = data.draw(st.sampled_from(["", "nan", "-1", "[]", "{}", '"x"', '"~x/\\u0000"', "true", "1e999"]))
    lines[at] = data.draw(st.sampled_from(["", f"{lines[at].partition('=')[0]}= {value}", f"detector = {value}"]))
    (file := tmp_path_factory.getbasetemp() / "damaged.toml").write_text("\n".join(lines))
    try:
        assert 0 < read_manifest(str(file)).thresholds.keep < 1
    except ValueError as error:
        assert "damaged.toml" in str(error)


def test_a_restricted_pack_needs_the_owners_consent(library):
    library.configure(models={"pack": "Buffalo_L"})
    with pytest.raises(UsageError, match=r"line \d: models.pack: .*non-commercial.*accept_licence: true"):
        load(library.file)
    library.configure(models={"pack": "buffalo_l", "accept_licence": True, "thresholds": {"other": THRESHOLDS}})
    assert not load(library.file).models.load().calibrated


def test_a_change_of_pack_keeps_every_name_and_decision_and_can_be_rolled_back(named):
    named.add("wrong.jpg", "grace")
    named.scan()
    named.command("reject", named.face("wrong.jpg")["id"])
    named.command("name", named.face("eileen.jpg")["id"], "Eileen")
    named.scan()
    tags, before = named.tags(), [(face["id"], face["state"], face["person"]) for face in named.faces()]

    def nothing_goes_missing():
        assert named.tags().items() >= tags.items()

    use_mine(named)
    assert "only suggests" in named.scan(nothing_goes_missing)["notices"][0]
    assert named.tags() == tags == {"grace.jpg.xmp": ["Grace"], "eileen.jpg.xmp": ["Eileen"]}
    assert [(face["id"], face["state"], face["person"]) for face in named.faces()] == before

    named.add("later.jpg", "grace")
    named.scan()
    assert named.face("later.jpg")["state"] == "suggested"
    use_mine(named, calibrated=True)
    analysed = named.scan()["analysed"]
    assert named.tags() == tags | {"later.jpg.xmp": ["Grace"]}

    named.configure()
    assert named.scan(nothing_goes_missing)["analysed"] == analysed + 1
    assert named.tags() == tags | {"later.jpg.xmp": ["Grace"]}
    files = snapshot(named.photos)
    named.scan()
    assert snapshot(named.photos) == files


def test_a_rejected_suggestion_and_an_ignored_stranger_outlast_a_change_of_pack(named):
    named.command("reject", named.face("grace.jpg")["id"])
    named.command("ignore", named.face("eileen.jpg")["id"])
    use_mine(named)
    named.add("later.jpg", "eileen")
    named.scan()
    assert [face["state"] for face in named.faces()] == ["ignored", "unknown", "ignored"]


def test_a_carried_match_outlasts_its_confirmed_photo_but_not_its_decision(library):
    library.add("first.jpg", "grace")
    library.add("second.jpg", "grace")
    library.scan()
    library.command("name", library.face("first.jpg")["id"], "Grace")
    library.scan()
    for file in library.photos.glob("first.*"):
        file.unlink()
    use_mine(library, calibrated=True)
    library.scan()
    assert library.tags() == {"second.jpg.xmp": ["Grace"]}
    library.command("undo")
    library.scan()
    assert library.tags() == {}


def test_a_named_face_is_kept_where_the_new_detector_finds_none(named):
    file = manifest(named.root, DETECTOR.replace("0.5", "0.9999"))
    box = Box(*named.face("grace.jpg")["box"])
    named.configure(models={"pack": file})
    named.scan()
    assert [Box(*face["box"]).overlap(box) > 0.99 for face in named.faces()] == [True]
    assert named.tags() == {"grace.jpg.xmp": ["Grace"]}


def test_forget_erases_the_faces_of_every_pack(named):
    use_mine(named)
    named.scan()
    named.command("forget", "Grace", "--yes")
    with named.database() as db:
        assert db.value("SELECT count(*) FROM vectors") == db.value("SELECT count(*) FROM crops") == 2  # Eileen's
    assert named.tags() == {}


def test_models_lists_the_packs(named):
    lines = [json.loads(line) for line in named.command("models", "--json").stdout.splitlines()]
    assert [(line["name"], line["in_use"], line["calibrated"], line["pictures"]) for line in lines] == [
        ("buffalo_l", False, False, 0),
        ("yunet-sface", True, True, 3),
    ]


@pytest.fixture
def labelled(library):
    people = [
        folder for folder in sorted((need_shared() / "data" / "lfw").iterdir()) if len(list(folder.iterdir())) > 9
    ]
    for folder in people[:10]:
        (library.people / folder.name).mkdir()
        for photo in sorted(folder.iterdir())[:6]:
            shutil.copy(photo, library.people / folder.name)
    return library


def test_evaluate_measures_a_folder_and_the_confirmed_faces_alike(labelled, pack):
    (labelled.people / "Nobody").mkdir()
    (labelled.people / "Nobody" / "broken.jpg").write_bytes(b"not a photo")
    plot = labelled.root / "scores.png"
    done = labelled.command("models", "evaluate", labelled.people, "--json", "--plot", plot)
    found = json.loads(done.stdout)
    assert "broken.jpg is skipped" in done.stderr and Image.open(plot).width == 960
    assert found["people"] == 10 and found["best"]["accuracy"] > 0.99 and found["in_use"]["false_accepts"] < 0.002
    assert found["recommended"] == pytest.approx(pack.thresholds.model_dump(), abs=0.05)

    labelled.add("a.jpg", "grace")
    labelled.scan()
    text = labelled.command("models", "evaluate", "--plot", plot).stdout
    assert f"on {found['faces']} faces of 10 people" in text
    labelled.file.write_text(
        labelled.file.read_text() + text[text.index("  models:") :].replace("  models:", "models:")
    )
    assert load(labelled.file).models.load().thresholds.model_dump() == found["recommended"]


def test_evaluate_says_what_it_lacks_and_overwrites_no_picture(named):
    assert "needs two people" in named.command("models", "evaluate", expect=2).stderr
    photo = named.add("../a.png", "eileen")
    before = photo.read_bytes()
    assert "exists" in named.command("models", "evaluate", "--plot", photo, expect=2).stderr
    assert photo.read_bytes() == before
