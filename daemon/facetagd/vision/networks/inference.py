"""Running a graph with onnxruntime, on one thread."""

import json
from collections.abc import Sequence
from pathlib import Path

import onnxruntime

from facetagd.errors import ModelsError

CPU = "CPUExecutionProvider"
PACKAGES = {"openvino": "onnxruntime-openvino", "cuda": "onnxruntime-gpu", "tensorrt": "onnxruntime-gpu"}


def find_providers(wanted: Sequence[str]) -> list[str]:
    """The full names of the wanted execution providers. Raises ModelsError for one that is absent.

    The CPU is added last, for the nodes that the others lack.
    """
    present = {_short(name): name for name in onnxruntime.get_available_providers() if _short(name) != "azure"}
    for name in map(_short, wanted):
        if name not in present:
            package = PACKAGES.get(name, "a build that has it")
            raise ModelsError(
                f"models.providers: this onnxruntime has no provider {json.dumps(name)}, only {', '.join(present)}. "
                f"Replace the package onnxruntime with {package}, or remove that line."
            )
    return list(dict.fromkeys([*(present[_short(name)] for name in wanted), CPU]))


def start(graph: Path | bytes, providers: Sequence[str] = (CPU,)) -> onnxruntime.InferenceSession:
    """Open a single-threaded session on a graph. Raises ModelsError if a provider does not start."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a block of memory for each size of picture
    session = onnxruntime.InferenceSession(graph, options, providers=providers)
    if missing := set(providers) - set(session.get_providers()):  # onnxruntime itself only warns
        raise ModelsError(f"models.providers: {min(missing)} did not start. Check its driver, or remove that line.")
    return session


def _short(name: str) -> str:
    return name.strip().lower().removesuffix("executionprovider")
