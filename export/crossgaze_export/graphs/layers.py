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


def norm(g: Builder, x: Value, weights: Norm) -> Value:
    """float32 [rows, width] in and out."""
    if weights.bias is not None:
        return g.LayerNormalization(x, weights.gain, weights.bias, epsilon=weights.epsilon)
    mean_square = g.Div(
        g.ReduceSumSquare(x, [1]), np.array(len(weights.gain), np.float32)
    )  # [rows, 1]
    root = g.Sqrt(g.Add(mean_square, np.array(weights.epsilon, np.float32)))
    return g.Mul(g.Div(x, root), weights.gain)


def embed(g: Builder, ids: Value, table: Floats) -> Value:
    """float32 rows of `table`. A look-up gains nothing from int8, so it is kept in float16."""
    if g.precision == "float32" or np.abs(table).max() > np.finfo(np.float16).max:
        return g.Gather(table, ids)
    halves = g.weights.derive(id(table), lambda: table.astype(np.float16))
    return g.cast(g.Gather(halves, ids), np.float32)


def linear(g: Builder, x: Value, layer: Linear, *, non_negative: bool = False) -> Value:
    """[rows, in] to [rows, out], in the computing type."""
    if g.precision != "int8":
        return float_linear(g, x, layer)
    product = _int8_product(g, x, layer, non_negative)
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


def _int8_product(g: Builder, x: Value, layer: Linear, non_negative: bool) -> Value:
    # Each row has its own scale, so that a sentence's result is blind to its batch mates.
    weight, column_scale = g.weights.derive(layer, lambda: quantize(layer.weight))
    zero, levels = (0, 255) if non_negative else (128, 127)
    peak = g.ReduceMax(x if non_negative else g.Abs(x), [1])  # [rows, 1]
    row_scale = g.Mul(peak, np.array(1 / levels, np.float32))
    zero_point = np.array(zero, np.uint8)
    zeros = g.Expand(zero_point, g.Shape(row_scale))
    quantized = g.QuantizeLinear(x, row_scale, zeros, axis=1, block_size=weight.shape[0])
    one = np.array(1, np.float32)
    return g.Mul(
        g.MatMulIntegerToFloat(quantized, weight, one, column_scale, zero_point), row_scale
    )


def quantize(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """[out, in] to int8 [in, out] and a scale per output.

    Without VNNI, x86 adds two neighbouring u8 × s8 products in 16 bits, with saturation.
    Keeping each pair of weights within 128 in sum makes that exact, for under half a bit.
    """
    pairs = weight[:, :-1:2] + weight[:, 1::2]
    peak = np.maximum(np.abs(weight).max(axis=1), np.abs(pairs).max(axis=1, initial=0))
    scale = np.where(peak > 0, peak / 127, 1).astype(np.float32)
    return np.ascontiguousarray(np.rint(weight / scale[:, None]).astype(np.int8).T), scale
