"""Products in int8: how weights are stored, and how rows are quantised."""

from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from crossgaze_export.graphs.activations import Activation, Nonlinearity
from crossgaze_export.graphs.builder import Builder, Constant, Value, WeightFile

# One instruction multiplies four inputs by a panel's columns, and up to four panels run together.
_INPUTS, _PANEL, _BLOCK = 4, 16, 64
_ON_A_LEVEL = 1e-3

Quantized = tuple[NDArray[np.int8], NDArray[np.float32]]


def quantize(weight: NDArray[np.float32]) -> Quantized:
    """[out, in] to int8 of the same shape and a scale per output.

    Without VNNI, x86 adds two neighbouring u8 × s8 products in 16 bits, with saturation.
    Keeping each pair of weights within 128 in sum makes that exact, for under half a bit.
    A row that was quantised before keeps its levels if they fit, and so loses nothing.
    """
    pairs = weight[:, :-1:2] + weight[:, 1::2]
    peak = np.maximum(np.abs(weight).max(axis=1), np.abs(pairs).max(axis=1, initial=0))
    scale = np.where(peak > 0, peak / 127, 1).astype(np.float32)
    least = np.abs(weight).min(axis=1, where=weight != 0, initial=np.inf)
    rows = np.flatnonzero((scale <= least) & (peak > 0))
    levels = weight[rows] / least[rows, None]
    rows = rows[np.abs(levels - np.rint(levels)).max(axis=1, initial=0) < _ON_A_LEVEL]
    scale[rows] = least[rows]
    return np.rint(weight / scale[:, None]).astype(np.int8), scale


def as_panels(levels: NDArray[np.int8]) -> NDArray[np.int8]:
    """[out, in] to [out / 16, in / 4, 16, 4], padded with zeros: the order of their use."""
    outputs, inputs = levels.shape
    padded = np.pad(levels, ((0, -outputs % _BLOCK), (0, -inputs % _INPUTS)))
    panels = padded.reshape(len(padded) // _PANEL, _PANEL, -1, _INPUTS).swapaxes(1, 2)
    return np.ascontiguousarray(panels)


class Packed(NamedTuple):
    """A quantised linear layer in the layout that the kernels read."""

    panels: Constant
    size: tuple[int, ...]  # [in, out]
    scale: NDArray[np.float32]
    # After ReLU the kernel skips the inputs that are 0, so it needs the weights by input too.
    # Otherwise it needs what the inputs' zero point adds to each output.
    for_the_kernel: Constant | None

    @staticmethod
    def of(
        quantized: Quantized, file: WeightFile, rectify: bool, is_sparse: bool = True
    ) -> "Packed":
        levels, scale = quantized
        zero_point, step = row_levels(rectify)
        extra = levels.T if rectify else levels.sum(axis=1, dtype=np.int32) * int(zero_point)
        panels, needs_extra = file.put(as_panels(levels)), is_sparse or not rectify
        return Packed(
            panels, levels.shape[::-1], scale * step, file.put(extra) if needs_extra else None
        )


def int8_linear(
    g: Builder, x: Value, packed: Packed, bias: NDArray[np.float32] | None, rectify: bool
) -> Value:
    def body(g: Builder, *inputs: Value) -> list[Value]:
        x, panels, size, scale, *rest = inputs
        bias = rest if packed.for_the_kernel is None else rest[1:]
        return [int8_product(g, x, _unpacked(g, panels, size), scale, bias, rectify)]

    inputs = x, g.table(packed.panels), packed.size, packed.scale
    if packed.for_the_kernel is None:
        return g.fused("Int8DenseReluLinear", body, *inputs, bias)[0]
    if rectify:
        return g.fused("Int8ReluLinear", body, *inputs, g.table(packed.for_the_kernel), bias)[0]
    return g.fused("Int8Linear", body, *inputs, packed.for_the_kernel, bias)[0]


def int8_activated_linear(
    g: Builder, x: Value, packed: Packed, bias: NDArray[np.float32] | None, form: Nonlinearity
) -> Value:
    def body(g: Builder, *inputs: Value) -> list[Value]:
        x, panels, size, scale, _offsets, _form, *bias = inputs
        return [int8_product(g, form.of(g, x), _unpacked(g, panels, size), scale, bias, False)]

    # The kernel reads the form as an input, which the body cannot.
    numbers = get_args(Activation).index(form.activation), int(form.gated)
    inputs = x, g.table(packed.panels), packed.size, packed.scale, packed.for_the_kernel, numbers
    variant = f"{form.activation}_{form.gated}_"
    return g.fused("Int8ActivatedLinear", body, *inputs, bias, variant=variant)[0]


def _unpacked(g: Builder, panels: Value, size: Value) -> Value:
    """[in, out]. ONNX Runtime folds this into a constant as it loads the graph."""
    return g.Slice(g.Flatten(g.Transpose(panels, perm=[1, 3, 0, 2]), axis=2), [0, 0], size)


def row_levels(rectify: bool) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    """The zero point and the step for a row whose peak is 1. At 0, quantising is ReLU too."""
    zero_point = 0 if rectify else 128
    return np.array(zero_point, np.uint8), np.array(1 / (255 - zero_point), np.float32)


def int8_product(
    g: Builder, x: Value, weight: Value, scale: Value, bias: list[Value], rectify: bool
) -> Value:
    """`weight` is [in, out], and `scale` includes the step of `row_levels`."""
    zero_point, step = row_levels(rectify)
    # Each row has its own scale, so that a sentence's result does not depend on its batch.
    peak = g.Relu(g.ReduceMax(x, [1])) if rectify else g.ReduceMax(g.Abs(x), [1])  # [rows, 1]
    quantized = g.QuantizeLinear(g.Div(x, peak), step, zero_point)
    product = g.MatMulIntegerToFloat(quantized, weight, peak, scale, zero_point)
    return g.Add(product, *bias) if bias else product
