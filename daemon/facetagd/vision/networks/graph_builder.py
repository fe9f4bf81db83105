"""Putting an embedder's ONNX graph together, node by node."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from facetagd.vision.align import SIDE


class Builder:
    """Collects the nodes and constants of an ONNX graph, and names them."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def node(self, kind: str, *inputs: object, **options: Any) -> str:
        """Add a node, and return the name of its result. An input is the name of an earlier result, or a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._nodes.append(helper.make_node(kind, names, [result := f"n{len(self._nodes)}"], **options))
        return result

    def model(self, source: str, result: str) -> onnx.ModelProto:
        """Finish the model, whose input `source` is an aligned face and whose output is `result`."""
        face = helper.make_tensor_value_info(source, onnx.TensorProto.FLOAT, [1, 3, SIDE, SIDE])
        vector = helper.make_tensor_value_info(result, onnx.TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "embedder", [face], [vector], self._constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)

    def _constant(self, value: object) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(value), name := f"c{len(self._constants)}"))
        return name
