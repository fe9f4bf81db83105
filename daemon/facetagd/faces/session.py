"""Loading a checked model into onnxruntime, by way of a cache of prepared graphs."""

import os
from pathlib import Path

import onnxruntime
import xxhash

from facetagd import files
from facetagd.faces.fetch import read_model
from facetagd.faces.pack import DetectorModel, Model

RECIPE = 1  # raise it when graph.py changes


def open_session(model: Model, folder: Path, cache: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a block of memory for each size of picture
    return onnxruntime.InferenceSession(
        str(_prepared(model, folder, cache)), options, providers=["CPUExecutionProvider"]
    )


def _prepared(model: Model, folder: Path, cache: Path) -> Path:
    """A cached graph carries its own hash in its name, so a damaged one is made again."""
    published = read_model(model, folder)
    stem = f"{model.sha256[:16]}-{RECIPE}-{onnxruntime.__version__}"
    for path in cache.glob(f"{model.sha256[:16]}-*.onnx"):
        if path.name == _cache_name(stem, path):
            return path
        path.unlink(missing_ok=True)

    from facetagd.faces.graph import prepare

    cache.mkdir(mode=0o700, exist_ok=True)
    made = files.temporary_for(cache / f"{stem}-{os.getpid()}")
    prepare(published, made, any_size=isinstance(model, DetectorModel))
    return made.replace(cache / _cache_name(stem, made))


def _cache_name(stem: str, path: Path) -> str:
    return f"{stem}-{xxhash.xxh3_64_hexdigest(path.read_bytes())}.onnx"
