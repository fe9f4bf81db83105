"""A network that is rewritten for speed must give the published one's results."""

import numpy as np
import onnx
import pytest

from facetagd.errors import ModelsError
from facetagd.recognition.index import unit
from facetagd.vision.backends import yunet
from facetagd.vision.detection import as_planes
from facetagd.vision.embedder import Embedder
from facetagd.vision.networks import inference, int8, layer_chain, precision
from facetagd.vision.networks.precision import Trial
from facetagd.vision.networks.session_cache import open_session
from support import scene


def published(model, models):
    parsed = onnx.load(models / model.file)
    del parsed.graph.input[1:]
    return parsed


def test_both_precisions_give_the_published_embedders_vectors(pack, models):
    def vectors(graph):
        embedder = Embedder(inference.start(graph), pack.embedder)
        return np.array([embedder.embed(face) for face in precision.trial_faces()])

    expected, data = vectors(published(pack.embedder, models).SerializeToString()), models / pack.embedder.file
    assert vectors(precision.best_graph(pack.embedder, data.read_bytes(), False)) == pytest.approx(expected, abs=1e-3)
    chosen = vectors(precision.best_graph(pack.embedder, data.read_bytes(), True))
    assert (unit(chosen) * unit(expected)).sum(axis=1).min() > 0.975

    whole = vectors(int8.graph(layer_chain.read(onnx.load(data))).SerializeToString())  # it overflows on no processor
    assert (unit(whole) * unit(expected)).sum(axis=1).min() > 0.975


def test_int8_is_used_only_where_it_is_faster_and_faithful():
    floats = Trial(np.eye(3, dtype=np.float32), 1.0)
    assert precision.passes(Trial(floats.vectors + 0.05, 0.5), floats)
    assert not precision.passes(Trial(floats.vectors + 0.05, 0.95), floats)
    assert not precision.passes(Trial(floats.vectors + np.array([[0], [0], [0.3]]), 0.5), floats)


def test_the_joined_heads_give_the_published_detectors_scores(pack, models, graphs):
    view = np.asarray(scene("grace", "eileen").resize((640, 640)))[..., ::-1]
    plain = inference.start(published(pack.detector, models).SerializeToString())
    parts = plain.run(
        [f"{head}_{stride}" for head in ("cls", "obj") for stride in (8, 16, 32)], {"input": as_planes(view)}
    )
    expected = np.sqrt(np.concatenate(parts[:3], axis=1) * np.concatenate(parts[3:], axis=1)).ravel()
    found = [face.score for face in yunet.detect(open_session(pack.detector, models, graphs), view, 0.3)]
    assert len(found) > 2 and found == pytest.approx(expected[expected >= 0.3], abs=1e-3)


def test_a_provider_that_is_absent_is_named_with_the_remedy(library):
    assert inference.find_providers(["cpu"]) == inference.find_providers(["CPUExecutionProvider"]) == [inference.CPU]
    with pytest.raises(ModelsError, match="onnxruntime-openvino"):
        inference.find_providers(["OpenVINO"])
    library.add("a.jpg", "grace")
    library.configure(models={"providers": "cuda"})
    assert 'no provider "cuda", only cpu' in library.command("scan", expect=1).stderr
    assert library.status()["failed"] == 0
