"""Reading an embedder that is one plain chain of layers, as SFace is, into arrays of floats."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from facetagd.vision.detection import Floats
from facetagd.vision.networks.graph_builder import Builder


class NoChainError(Exception):
    """The model is not a plain chain of the layers that this module knows."""


@dataclass
class Layer:
    """A convolution, or the final dense layer, with the scaling and batch normalisation around it folded in."""

    weights: Floats  # outputs x inputs (of its group) x height x width
    bias: Floats
    options: dict[str, Any]
    slopes: Floats | None = None  # of its PRelu
    # Batch normalisation has recorded each output's distribution over real faces.
    means: Floats | None = None
    deviations: Floats | None = None


@dataclass
class Chain:
    """An embedder as a list of layers: convolutions, and then one dense layer."""

    input: str
    centre: float  # the input value that counts as zero
    layers: list[Layer]

    def graph(self, with_dense: bool = True) -> onnx.ModelProto:
        """Build the float ONNX model of the chain, with or without its final dense layer."""
        *convolutions, dense = self.layers
        builder = Builder()
        current = builder.node("Sub", self.input, np.float32(self.centre))
        for layer in convolutions:
            summed = builder.node("Conv", current, layer.weights, layer.bias, **layer.options)
            current = builder.node("PRelu", summed, np.reshape(np.asarray(layer.slopes), (-1, 1, 1)))
        if not with_dense:
            return builder.model(self.input, current)
        weights = dense.weights.reshape(len(dense.bias), -1)
        return builder.model(
            self.input, builder.node("Gemm", builder.node("Flatten", current), weights, dense.bias, transB=1)
        )


def read(model: onnx.ModelProto) -> Chain:
    """Extract a model's layers and their weights. Raises NoChainError if it has any other structure."""
    values: dict[str, Any] = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    reader = _Reader(Chain(current := model.graph.input[0].name, 0, []))
    try:
        for node in model.graph.node:
            options = {option.name: helper.get_attribute_value(option) for option in node.attribute}
            if current in node.input[:1]:
                getattr(reader, node.op_type.lower())(*(values[name] for name in node.input[1:]), **options)
                current = node.output[0]
            else:
                values[node.output[0]] = CONSTANTS[node.op_type](*(values[name] for name in node.input), **options)
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        raise NoChainError from error
    layers = reader.chain.layers
    if not layers or layers[-1].options or any(layer.slopes is None or layer.means is None for layer in layers[:-1]):
        raise NoChainError
    return reader.chain


def _dequantised(integers: np.ndarray, scales: Floats, zeros: np.ndarray, axis: int, block_size: int) -> Floats:
    """Evaluate a blockwise DequantizeLinear node."""
    floats = integers.astype(np.float32)
    if axis != integers.ndim - 1:
        raise NoChainError
    for line, line_zeros, line_scales in zip(*map(np.atleast_2d, (floats, zeros, scales)), strict=True):
        line -= line_zeros.repeat(block_size)[: len(line)]
        line *= line_scales.repeat(block_size)[: len(line)]
    return floats


CONSTANTS: dict[str, Any] = {"DequantizeLinear": _dequantised, "Reshape": np.reshape, "Constant": lambda value: value}


class _Reader:
    """Folds nodes into a chain. Each method handles the ONNX operator of its name, and `read` looks it up by that."""

    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        self._gain, self._shift = np.ones(1, np.float32), np.zeros(1, np.float32)  # by channel, for the next layer

    def sub(self, centre: Floats) -> None:
        if self.chain.layers or self._gain.item() != 1:
            raise NoChainError
        self.chain.centre += centre.item()

    def mul(self, gain: Floats) -> None:
        self._gain = self._gain * np.float32(gain.item())

    def conv(self, weights: Floats, **options: Any) -> None:
        depthwise = options.get("group", 1) > 1
        if self._shift.any() or (depthwise and weights.shape[:2] != (options["group"], 1)):
            raise NoChainError
        self._add(Layer(weights * self._gain.item(), np.zeros(len(weights), np.float32), options))

    def gemm(self, weights: Floats, bias: Floats, **options: Any) -> None:
        if options != {"alpha": 1, "beta": 1, "transA": 0, "transB": 1}:
            raise NoChainError
        weights = weights.reshape(len(weights), len(self.chain.layers[-1].bias), -1, 1)
        bias = bias + (weights.sum(axis=(2, 3)) * self._shift).sum(axis=1)
        weights = np.require(weights, requirements="W")
        weights *= self._gain[:, None, None]
        self._add(Layer(weights, bias, {}))

    def batchnormalization(self, gamma: Floats, beta: Floats, mean: Floats, variance: Floats, **options: Any) -> None:
        last, gain = self.chain.layers[-1], gamma / np.sqrt(variance + np.float32(options["epsilon"]))
        if last.slopes is not None:
            self._gain, self._shift = gain, beta - mean * gain
            return
        last.weights *= gain[:, None, None, None]
        last.bias, last.means, last.deviations = (last.bias - mean) * gain + beta, beta, np.abs(gain) * variance**0.5

    def prelu(self, slopes: Floats) -> None:
        self.chain.layers[-1].slopes = slopes.reshape(len(self.chain.layers[-1].bias))

    def dropout(self, *_: object) -> None:
        pass

    def flatten(self) -> None:
        pass

    def _add(self, layer: Layer) -> None:
        self.chain.layers.append(layer)
        self._gain, self._shift = np.ones(1, np.float32), np.zeros(1, np.float32)
