"""Loading a checked model into onnxruntime, by way of a cache of prepared graphs."""

import re
from collections.abc import Sequence
from pathlib import Path

import onnxruntime
import xxhash

from facetagd.domain.pack import Model
from facetagd.fs import files
from facetagd.vision.download import read_model
from facetagd.vision.networks import inference

RECIPE = 4  # raise it when a prepared graph would differ


def open_session(
    model: Model, folder: Path, cache: Path, providers: Sequence[str] = (inference.CPU,)
) -> onnxruntime.InferenceSession:
    """Open a session on a model's prepared graph, which is made and cached first if need be.

    A cached graph's name holds its own hash and what it was made for, so a damaged one is made again, and so is
    another machine's.
    """
    features = re.findall(r"(?m)^(?:flags|Features)\s*:.*", Path("/proc/cpuinfo").read_text())[:1]
    made_for = xxhash.xxh32_hexdigest(repr((RECIPE, onnxruntime.__version__, features, list(providers))).encode())
    stem = f"{model.sha256[:16]}-{made_for}"
    for path in cache.glob(f"{model.sha256[:16]}-*.onnx"):
        if path.name == _cache_name(stem, path.read_bytes()):
            return inference.start(path, providers)
        path.unlink(missing_ok=True)

    from facetagd.vision.networks.precision import best_graph

    graph = best_graph(model, read_model(model, folder), try_int8=list(providers) == [inference.CPU])
    cache.mkdir(mode=0o700, exist_ok=True)
    path = cache / _cache_name(stem, graph)
    files.replace(path, graph, files.stamp(path), None)
    return inference.start(path, providers)


def _cache_name(stem: str, graph: bytes) -> str:
    return f"{stem}-{xxhash.xxh3_64_hexdigest(graph)}.onnx"
