"""Rewrites of the published ONNX graphs. They change speed and accepted sizes, and not the results."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from facetagd.vision.backends import yunet
from facetagd.vision.detection import STRIDES


def prepared(model: onnx.ModelProto, family: str | None = None) -> bytes:
    """Apply the rewrites to a model in place, and serialise it. `family` is a detector's, or None for an embedder."""
    _drop_weights_from_inputs(model.graph)
    del model.graph.value_info[:]
    if family == "yunet":
        _join_heads(model.graph)
    if family:
        _free_sizes(model.graph)
    _replace_prelu(model.graph)
    return bytes(model.SerializeToString())


def _drop_weights_from_inputs(graph: onnx.GraphProto) -> None:
    """Remove the inputs that are weights or unused, so that onnxruntime treats weights as constants."""
    fed = {name for node in graph.node for name in node.input} - {tensor.name for tensor in graph.initializer}
    for value in [value for value in graph.input if value.name not in fed]:
        graph.input.remove(value)


def _free_sizes(graph: onnx.GraphProto) -> None:
    """Let a detector take a view of any height and width."""
    sides = graph.input[0].type.tensor_type.shape.dim
    sides[2].dim_param, sides[3].dim_param = "height", "width"
    for output in graph.output:
        output.type.tensor_type.ClearField("shape")


def _join_heads(graph: onnx.GraphProto) -> None:
    """Fuse YuNet's four heads at each stride into two convolutions of 16 channels.

    That is quicker than two narrow convolutions and some reshaping for each head.
    """
    makers = {output: node for node in graph.node for output in node.output}
    weights = {tensor.name: tensor for tensor in graph.initializer}
    dropped, joined = set(), []
    for stride, result in zip(STRIDES, yunet.OUTPUTS, strict=True):
        pairs = []
        for head in yunet.HEADS:
            path = [makers[f"{head}_{stride}"]]
            while sum(node.op_type == "Conv" for node in path) < 2:
                path.append(makers[path[-1].input[0]])
            dropped |= {node.output[0] for node in path}
            pairs.append((path[-1], path[-2]))
        current = pairs[0][0].input[0]
        for nodes, name in zip(zip(*pairs, strict=True), (f"{result}/mixed", result), strict=True):
            for position in (1, 2):
                parts = np.concatenate([numpy_helper.to_array(weights[node.input[position]]) for node in nodes])
                graph.initializer.append(numpy_helper.from_array(parts, f"{name}/{position}"))
            options: dict[str, Any] = {"group": len(parts), "pads": [1] * 4} if name == result else {}
            joined.append(helper.make_node("Conv", [current, f"{name}/1", f"{name}/2"], [name], **options))
            current = name
    nodes = (*(node for node in graph.node if node.output[0] not in dropped), *joined)
    del graph.node[:], graph.output[:]
    graph.node.extend(nodes)
    graph.output.extend(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in yunet.OUTPUTS)


def _is_by_channel(slope: onnx.TensorProto | None) -> bool:
    """Whether a PRelu's slope is a constant with one value for each channel."""
    return slope is not None and list(slope.dims[-2:]) == [1, 1] and len(slope.dims) > 2 and slope.dims[-3] > 1


def _replace_prelu(graph: onnx.GraphProto) -> None:
    """Rewrite PRelu(x) as (1-a)*Relu(x) + a*x in convolutions, which need no change of memory layout at each layer."""
    weights = {tensor.name: tensor for tensor in graph.initializer}
    nodes = []
    for node in graph.node:
        if node.op_type != "PRelu" or not _is_by_channel(weights.get(node.input[1])):
            nodes.append(node)
            continue
        source, result = node.input[0], node.output[0]
        slope = numpy_helper.to_array(weights[node.input[1]]).reshape(-1, 1, 1, 1)
        nodes.append(helper.make_node("Relu", [source], [f"{result}/relu"]))
        for part, operand, factor in (("kink", f"{result}/relu", np.float32(1) - slope), ("line", source, slope)):
            name = f"{result}/{part}"
            graph.initializer.append(numpy_helper.from_array(factor, f"{name}/factor"))
            nodes.append(
                helper.make_node("Conv", [operand, f"{name}/factor"], [name], group=len(slope), kernel_shape=[1, 1])
            )
        nodes.append(helper.make_node("Add", [f"{result}/kink", f"{result}/line"], [result]))
    del graph.node[:]
    graph.node.extend(nodes)
