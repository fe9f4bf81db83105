"""Quantising a chain of layers to 8-bit integers, with no pictures needed for calibration.

Every channel gets a quantisation step of its own, from the mean and variance that batch normalisation recorded. The
steps are folded into the next layer's weights, so to onnxruntime every tensor has a scale of 1. PRelu(x) is Max(x,
a*x).
"""

from dataclasses import replace

import numpy as np
import onnx

from facetagd.vision.detection import Floats
from facetagd.vision.networks.graph_builder import Builder
from facetagd.vision.networks.layer_chain import Chain, Layer

# Standard deviations that fit into a channel's range. The tails are long. And SFace tells pure black, which lies
# beyond a picture's edge, from nearly black: some values near this one blur that, which the self-check would show.
REACH = 9.0
ZERO, TOP = 128, 127  # the zero point of activations, and the largest magnitude of a quantised value


def graph(chain: Chain) -> onnx.ModelProto:
    """Build the quantised model of a chain. Its input is pixel values from 0 to 255, as floats."""
    *convolutions, dense = chain.layers
    builder = Builder()
    first, by_channel = convolutions[0], np.array([0, 0, 0, 0, 0, 1, 0, 0])  # the quick kernels take channels in fours
    bias = first.bias + (ZERO - chain.centre) * first.weights.sum(axis=(1, 2, 3))
    convolutions[0] = replace(first, weights=np.pad(first.weights, by_channel.reshape(2, 4).T), bias=bias)
    current = builder.node("Pad", builder.node("Cast", chain.input, to=onnx.TensorProto.UINT8), by_channel)
    steps = np.ones(4, np.float32)
    for layer in convolutions:
        current, steps = _convolution(builder, current, steps, layer)
    input_steps = np.repeat(steps, dense.weights[0, 0].size)[:, None, None]
    integers, scales = _rounded(dense.weights.reshape(len(dense.bias), -1, 1, 1), input_steps)
    flat = builder.node("Flatten", current)
    sums = builder.node("MatMulInteger", flat, integers.reshape(len(integers), -1).T, np.uint8(ZERO))
    scaled = builder.node("Mul", builder.node("Cast", sums, to=onnx.TensorProto.FLOAT), scales)
    return builder.model(chain.input, builder.node("Add", scaled, dense.bias))


def _convolution(builder: Builder, source: str, steps: Floats, layer: Layer) -> tuple[str, Floats]:
    """Add a quantised convolution with its PRelu. Returns the result's name, and the steps of its channels.

    `steps` is the real value that one unit of each input channel stands for.
    """
    assert layer.slopes is not None and layer.means is not None and layer.deviations is not None
    # Max is right only for a slope up to 1. For a steeper one, PRelu(x; a) is -a * PRelu(-x; 1/a).
    steep = layer.slopes > 1
    slopes = np.where(steep, 1 / np.maximum(layer.slopes, 1), layer.slopes)
    own = np.maximum(np.abs(layer.means) + REACH * layer.deviations, 1e-6) * np.maximum(-slopes, 1) / TOP
    own = np.where(steep, -own, own)
    incoming = steps[:, None, None, None] if layer.options.get("group", 1) > 1 else steps[:, None, None]
    summed = _convolve(
        builder, source, layer.weights * incoming / own[:, None, None, None], layer.bias / own, layer.options
    )
    sloped = _convolve(builder, summed, slopes.reshape(-1, 1, 1, 1), np.zeros_like(slopes), {"group": len(slopes)})
    return builder.node("Max", summed, sloped), np.where(steep, own * layer.slopes, own)


def _rounded(weights: Floats, factor: Floats | float = 1) -> tuple[np.ndarray, Floats]:
    """Quantise `weights * factor` to int8, and return that with the scale of each output channel.

    A few channels are done at a time, which spares memory.
    """
    integers, scales = np.empty(weights.shape, np.int8), np.empty(len(weights), np.float32)
    for start in range(0, len(weights), 16):
        some, place = weights[start : start + 16] * factor, slice(start, start + 16)
        # Without VNNI, the products of two neighbouring channels are added in 16 bits, and must fit.
        pairs = some[:, 0:-1:2] + some[:, 1::2]
        largest = np.maximum(*(np.abs(part).max(axis=(1, 2, 3), initial=1e-4) for part in (some, pairs)))
        scales[place] = largest / TOP
        integers[place] = np.rint(some / scales[place, None, None, None])
    return integers, scales


def _convolve(builder: Builder, source: str, weights: Floats, bias: Floats, options: dict[str, object]) -> str:
    """Add one QLinearConv node for these float weights, and return the name of its result."""
    integers, scales = _rounded(weights)
    plain, zeros = (np.float32(1), np.uint8(ZERO)), np.zeros(len(integers), np.int8)
    sums = np.rint(bias / scales).astype(np.int32)
    return builder.node("QLinearConv", source, *plain, integers, scales, zeros, *plain, sums, **options)
