"""Matrix products, norms and embeddings, in each precision."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crossgaze_export.graphs.builder import Builder, Value

Floats = NDArray[np.float32]

# Added to the scores of what must not be attended to. It is finite in float16.
MASKED = -30000.0


@dataclass(frozen=True, eq=False)
class Linear:
    weight: Floats  # [out, in]
    bias: Floats | None = None

    def scaled(self, factor: float) -> "Linear":
        scale = np.float32(factor)
        return Linear(self.weight * scale, None if self.bias is None else self.bias * scale)

    @staticmethod
    def stacked(*parts: "Linear") -> "Linear":
        """One product that gives the outputs of all parts, side by side."""
        biases = [part.bias for part in parts if part.bias is not None]
        weight = np.concatenate([part.weight for part in parts])
        return Linear(weight, np.concatenate(biases) if biases else None)


@dataclass(frozen=True)
class Norm:
    gain: Floats
    bias: Floats | None  # None: a root-mean-square norm, which subtracts no mean either
    epsilon: float


def add_and_norm(
    g: Builder, stream: Value, update: Value | None, weights: Norm
) -> tuple[Value, Value]:
    """float32 [rows, width]: the norm of `stream` + `update`, and that sum itself."""
    if weights.bias is not None:
        total = stream if update is None else g.Add(stream, update)
        return g.LayerNormalization(
            total, weights.gain, weights.bias, epsilon=weights.epsilon
        ), total
    if update is None:
        update = g.Sub(stream, stream)
    normed, _, _, total = g.multiple(
        "SkipSimplifiedLayerNormalization", 4, stream, update, weights.gain, epsilon=weights.epsilon
    )
    return normed, total


def embed(g: Builder, ids: Value, table: Floats) -> Value:
    """float32 rows of `table`. A look-up gains nothing from int8, so it is kept in float16."""
    if g.precision == "float32" or np.abs(table).max() > np.finfo(np.float16).max:
        return g.Gather(g.table(table), ids)
    halves = g.weights.derive(id(table), lambda: table.astype(np.float16))
    return g.cast(g.Gather(g.table(halves), ids), np.float32)


def linear(g: Builder, x: Value, layer: Linear, *, rectify: bool = False) -> Value:
    """[rows, in] to [rows, out], in the computing type. `rectify` applies ReLU to the input."""
    if g.precision != "int8":
        return float_linear(g, g.Relu(x) if rectify else x, layer)
    product = _int8_product(g, x, layer, rectify)
    return product if layer.bias is None else g.Add(product, layer.bias)


def float_linear(g: Builder, x: Value, layer: Linear, *, wide: bool = False) -> Value:
    """Never quantised, and over any leading axes. `wide` keeps it in float32."""
    dtype = np.dtype(np.float32) if wide else g.float
    product = g.MatMul(x, layer.weight.T.astype(dtype))
    return product if layer.bias is None else g.Add(product, layer.bias.astype(dtype))


def padding_bias(g: Builder, positions: Value, lengths: Value) -> Value:
    """[sentences, positions]: 0 on a sentence's own tokens, MASKED on its padding."""
    is_padding = g.GreaterOrEqual(positions, g.Unsqueeze(lengths, [1]))
    return g.Mul(g.cast(is_padding, g.float), g.floats(MASKED))


def _int8_product(g: Builder, x: Value, layer: Linear, rectify: bool) -> Value:
    # Each row has its own scale, so that a sentence's result is blind to its batch mates.
    weight, column_scale = g.weights.derive(layer, lambda: quantize(layer.weight))
    if rectify:  # quantising clips what is negative anyway
        zero, levels, peak = 0, 255, g.Relu(g.ReduceMax(x, [1]))
    else:
        zero, levels, peak = 128, 127, g.ReduceMax(g.Abs(x), [1])  # [rows, 1]
    zero_point, step = np.array(zero, np.uint8), np.array(1 / levels, np.float32)
    quantized = g.QuantizeLinear(g.Div(x, peak), step, zero_point)
    return g.MatMulIntegerToFloat(quantized, weight, peak, column_scale * step, zero_point)


def quantize(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """[out, in] to int8 [in, out] and a scale per output.

    Without VNNI, x86 adds two neighbouring u8 × s8 products in 16 bits, with saturation.
    Keeping each pair of weights within 128 in sum makes that exact, for under half a bit.
    """
    pairs = weight[:, :-1:2] + weight[:, 1::2]
    peak = np.maximum(np.abs(weight).max(axis=1), np.abs(pairs).max(axis=1, initial=0))
    scale = np.where(peak > 0, peak / 127, 1).astype(np.float32)
    return np.ascontiguousarray(np.rint(weight / scale[:, None]).astype(np.int8).T), scale
