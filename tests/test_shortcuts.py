"""Each shortcut must give what the plain way gives."""

import os
import shutil

import cv2
import numpy as np
import onnx
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from facetagd.config.load import load
from facetagd.errors import ModelsError
from facetagd.faces import chain, int8, precision, runtime, yunet
from facetagd.faces.detection import as_planes
from facetagd.faces.embed import Embedder
from facetagd.faces.precision import Trial
from facetagd.faces.session import open_session
from facetagd.people.index import unit
from facetagd.photos import heif_tiles
from facetagd.photos.find import Tree
from facetagd.photos.heif import Heif
from facetagd.photos.hevc import decode_halved
from facetagd.reports import overview
from facetagd.service import deciding, identities, machine, rounds
from facetagd.store import evidence
from support import eventually, save, scene, snapshot


def published(model, models):
    parsed = onnx.load(models / model.file)
    del parsed.graph.input[1:]
    return parsed


def test_both_precisions_give_the_published_embedders_vectors(pack, models):
    def vectors(graph):
        embedder = Embedder(runtime.start(graph), pack.embedder)
        return np.array([embedder.embed(face) for face in precision.trial_faces()])

    expected, data = vectors(published(pack.embedder, models).SerializeToString()), models / pack.embedder.file
    assert vectors(precision.best_graph(pack.embedder, data.read_bytes(), False)) == pytest.approx(expected, abs=1e-3)
    chosen = vectors(precision.best_graph(pack.embedder, data.read_bytes(), True))
    assert (unit(chosen) * unit(expected)).sum(axis=1).min() > 0.975

    whole = vectors(int8.graph(chain.read(onnx.load(data))).SerializeToString())  # it overflows on no processor
    assert (unit(whole) * unit(expected)).sum(axis=1).min() > 0.975


def test_int8_is_used_only_where_it_is_faster_and_faithful():
    floats = Trial(np.eye(3, dtype=np.float32), 1.0)
    assert precision.passes(Trial(floats.vectors + 0.05, 0.5), floats)
    assert not precision.passes(Trial(floats.vectors + 0.05, 0.95), floats)
    assert not precision.passes(Trial(floats.vectors + np.array([[0], [0], [0.3]]), 0.5), floats)


def test_the_joined_heads_give_the_published_detectors_scores(pack, models, graphs):
    view = np.asarray(scene("grace", "eileen").resize((640, 640)))[..., ::-1]
    plain = runtime.start(published(pack.detector, models).SerializeToString())
    parts = plain.run(
        [f"{head}_{stride}" for head in ("cls", "obj") for stride in (8, 16, 32)], {"input": as_planes(view)}
    )
    expected = np.sqrt(np.concatenate(parts[:3], axis=1) * np.concatenate(parts[3:], axis=1)).ravel()
    found = [face.score for face in yunet.look(open_session(pack.detector, models, graphs), view, 0.3)]
    assert len(found) > 2 and found == pytest.approx(expected[expected >= 0.3], abs=1e-3)


def test_a_provider_that_is_absent_is_named_with_the_remedy(library):
    assert runtime.find_providers(["cpu"]) == runtime.find_providers(["CPUExecutionProvider"]) == [runtime.CPU]
    with pytest.raises(ModelsError, match="onnxruntime-openvino"):
        runtime.find_providers(["OpenVINO"])
    library.add("a.jpg", "grace")
    library.configure(models={"providers": "cuda"})
    assert 'no provider "cuda", only cpu' in library.command("scan", expect=1).stderr
    assert library.status()["failed"] == 0


@pytest.mark.parametrize("name", ["iphone7_tiled", "iphone8plus_tiled_rotated", "samsung_s24_exif6_no_irot"])
def test_ffmpeg_gives_libheifs_picture_at_half_size(samples, name):
    data = (samples / f"{name}.heic").read_bytes()
    half, whole = Heif(data).decode(2), Heif(data).decode(1)
    assert half.shape == (whole.shape[0] // 2, whole.shape[1] // 2, 3)
    assert cv2.absdiff(half, cv2.resize(whole, half.shape[1::-1], interpolation=cv2.INTER_AREA)).mean() < 1


def test_a_heic_of_a_rarer_kind_is_left_to_libheif(tmp_path):
    data = save(scene("grace").resize((401, 321), Image.Resampling.BICUBIC), tmp_path / "odd.heic").read_bytes()
    with pytest.raises(ValueError, match="cropped"):
        heif_tiles.read(data)
    assert Heif(data).decode(2).shape == (321, 401, 3)


@pytest.fixture(scope="module")
def tiled(samples):
    return (samples / "iphone7_tiled.heic").read_bytes()


@given(st.dictionaries(st.integers(0, 4000), st.integers(0, 255), max_size=4), st.sampled_from([None, 3000, 500_000]))
def test_a_damaged_table_of_tiles_is_read_or_refused(tiled, changes, cut):
    data = bytearray(tiled[:cut])
    for position, value in changes.items():
        data[position % len(data)] = value
    try:
        tiles = heif_tiles.read(bytes(data))
    except ValueError:
        assert changes or cut
    else:
        assert len(tiles.parts) % tiles.columns == 0 and sum(map(len, tiles.parts)) <= len(data)


def test_tiles_that_are_missing_or_cut_short_are_refused(tiled):
    tiles = heif_tiles.read(tiled)
    for parts in (tiles.parts[:8], [part[:200] for part in tiles.parts]):
        with pytest.raises(ValueError):
            decode_halved(tiles._replace(parts=parts))


@pytest.mark.parametrize(
    ("line", "files", "workers"),
    [
        ("0::/a/b", {}, 8),
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "600000 100000", "a/b/memory.max": "max"}, 3),
        ("0::/", {"memory.max": str(2 * 2**30)}, 2),
        ("0::/", {"cpu.max": "50000 100000", "memory.max": str(2**28)}, 1),
        ("3:cpu,cpuacct:/a", {"cpu,cpuacct/cpu.cfs_quota_us": "400000", "cpu,cpuacct/cpu.cfs_period_us": "100000"}, 2),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
    ],
)
def test_the_number_of_workers_follows_the_cgroup(tmp_path, monkeypatch, line, files, workers):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(32))
    monkeypatch.setattr(os, "sysconf", lambda _: 2**18)
    for name, text in (files | {"own": line}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert machine.default_workers(tmp_path, tmp_path / "own") == workers


def test_the_work_has_the_lowest_priorities(named):
    daemon = psutil.Process(named.start().pid)
    named.add("new.jpg", "grace")
    eventually(lambda: "new.jpg.xmp" in named.tags())
    children = daemon.children(recursive=True)
    assert {(child.nice(), child.ionice().ioclass) for child in children} == {(19, psutil.IOPRIO_CLASS_IDLE)}


def test_an_unchanged_directory_is_passed_over_and_any_change_is_seen(named, monkeypatch):
    (named.photos / "film.mp4").touch()
    named.scan()
    with monkeypatch.context() as patch:
        patch.delattr(Tree, "sort_out")
        assert named.scan()["passed_over"] == 1
    named.command("name", named.face("eileen.jpg")["id"], "Eileen")
    named.scan()
    (named.photos / "eileen.jpg.xmp").unlink()  # now it is as it was when its hash was taken
    named.scan()
    assert named.tags()["eileen.jpg.xmp"] == ["Eileen"]
    named.scan()
    named.configure(exclude=["eileen.jpg"])
    assert named.scan()["photos"] == 1


def test_a_state_folder_works_where_the_folders_have_other_paths(named, tmp_path_factory):
    named.add("later.jpg", "grace")
    before = named.scan()
    with named.database() as db:
        examined = db.note("examined")
    elsewhere = tmp_path_factory.mktemp("nas")
    for name, other in (("photos", "photo"), ("people", "who"), ("state", "state")):
        shutil.copytree(named.root / name, elsewhere / other, symlinks=True)
    named.photos, named.state, named.file = elsewhere / "photo", elsewhere / "state", elsewhere / "config.yaml"
    named.configure(folders=["photo"], people_dir="who")
    files, after = snapshot(named.photos), named.scan()
    assert [after[key] for key in ("analysed", "written", "matched")] == [before["analysed"], before["written"], 2]
    with named.database() as db:
        assert db.note("examined") == examined and snapshot(named.photos) == files
    named.command("untag", "--yes")
    assert not list(named.photos.glob("*.xmp")) and len(list((named.root / "photos").glob("*.xmp"))) == 2


def test_a_large_librarys_counts_are_kept_up_to_date(named, monkeypatch):
    small = named.status()
    monkeypatch.setattr(overview, "LARGE", 0)
    assert named.scan() == small
    with monkeypatch.context() as patch:
        patch.delattr(overview, "_count")
        assert named.scan() == small
    named.add("new.jpg", "grace")
    assert named.scan()["matched"] == 2
    (named.photos / "new.jpg").unlink()
    assert named.scan()["matched"] == 1


def test_decisions_take_effect_while_a_child_re_clusters(named, monkeypatch):
    monkeypatch.setattr(rounds, "LARGE", 0)
    named.add("second.jpg", "eileen")
    with named.database() as db:
        config = load(named.file)
        named.scan()
        assert named.face("second.jpg")["group"] == named.face("eileen.jpg")["group"] is not None
        db.execute("UPDATE conclusions SET group_id = 'gwrong'")
        db.set_note("clustered", {})
        work = rounds.Rounds(db, config, config.models.load())
        work.conclude(recluster=True)
        assert work.busy and not work.advance()
        # A decision that comes meanwhile makes it start again.
        deciding.confirm(db, [named.face("second.jpg")["id"]], identities.typed(db, config, "Eileen"), "command")
        work.conclude(recluster=False)
        assert work.busy and named.face("second.jpg")["state"] == "confirmed"
        eventually(work.advance, 60)
        assert not work.busy and named.face("eileen.jpg")["state"] == "matched"
        assert named.face("grace.jpg")["group"] != named.face("eileen.jpg")["group"]
        assert db.note("clustered")["basis"]["decided"] == db.note("decided")
        assert db.note("clustered")["faces"] == evidence.last_face(db)


def test_copies_in_one_batch_are_analysed_once_and_a_bad_photo_spoils_no_other(library):
    first = library.add("0.jpg", "grace")
    for number in range(1, 6):
        shutil.copyfile(first, first.with_stem(str(number)))
    first.with_stem("3").write_bytes(b"no photo")
    status = library.scan()
    assert [status[key] for key in ("faces", "analysed", "failed")] == [5, 1, 1]
