"""Matrix products, norms and embeddings, in each precision."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike, NDArray

from crossgaze_export.graphs.builder import Builder, Value
from crossgaze_export.graphs.int8 import int8_linear, quantize
from crossgaze_export.manifest import MASKED

Floats = NDArray[np.float32]

_TENSOR_CORE_STEP = 8
_ROOT_MEAN_SQUARE = "SkipSimplifiedLayerNormalization"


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
    if update is None and weights.bias is not None:
        normed = g.LayerNormalization(stream, weights.gain, weights.bias, epsilon=weights.epsilon)
        return normed, stream

    def body(g: Builder, stream: Value, update: Value, gain: Value, *rest: Value) -> list[Value]:
        if weights.bias is not None:
            total = g.Add(stream, update)
            return [g.LayerNormalization(total, gain, rest[-1], epsilon=weights.epsilon), total]
        normed, _, _, total = g.multiple(
            _ROOT_MEAN_SQUARE, 4, stream, update, gain, epsilon=weights.epsilon
        )
        return [normed, total]

    # The kernel reads epsilon as an input, which the body's operators cannot.
    epsilon = np.array(weights.epsilon, np.float32) if g.precision == "int8" else None
    inputs = stream, update or g.Sub(stream, stream), weights.gain, epsilon, weights.bias
    normed, total = g.fused("AddAndNorm", body, *inputs, variant=f"{weights.epsilon}_")
    return normed, total


def add_bias_and_norm(
    g: Builder, stream: Value, update: Value, bias: Floats | None, weights: Norm, dtype: DTypeLike
) -> tuple[Value, Value]:
    """`add_and_norm` of `update` + `bias`, as one CUDA kernel, for operands of any float type."""
    vectors = [weights.gain, *([] if weights.bias is None else [weights.bias])]
    vectors += [] if bias is None else [bias]
    operator = "SkipLayerNormalization" if weights.bias is not None else _ROOT_MEAN_SQUARE
    constants = (each.astype(dtype) for each in vectors)
    normed, *_, total = g.multiple(operator, 4, update, stream, *constants, epsilon=weights.epsilon)
    return normed, total


def fits_float16(table: Floats) -> bool:
    return bool(max(table.max(), -table.min()) <= np.finfo(np.float16).max)


def half_table(g: Builder, table: Floats) -> NDArray[np.float16]:
    """A row for each token. For a GPU, rows of zeros bring their number to what its cores take."""
    padding = -len(table) % _TENSOR_CORE_STEP if g.precision == "float16" else 0
    return g.weights.derive(
        id(table), lambda: np.pad(table.astype(np.float16), ((0, padding), (0, 0)))
    )


def embed(g: Builder, ids: Value, table: Floats) -> Value:
    """float32 rows of `table`. A look-up gains nothing from int8, so it is kept in float16."""
    if g.precision == "float32" or not fits_float16(table):
        return g.Gather(g.table(table), ids)
    return g.cast(g.Gather(g.table(half_table(g, table)), ids), np.float32)


def linear(g: Builder, x: Value, layer: Linear, *, rectify: bool = False) -> Value:
    """[rows, in] to [rows, out], in the computing type. `rectify` applies ReLU to the input."""
    if g.precision != "int8":
        return float_linear(g, g.Relu(x) if rectify else x, layer)
    return int8_linear(g, x, quantized(g, layer), layer.bias, rectify)


def quantized(g: Builder, layer: Linear) -> tuple[NDArray[np.int8], Floats]:
    return g.weights.derive(layer, lambda: quantize(layer.weight))


def float_linear(g: Builder, x: Value, layer: Linear, *, wide: bool = False) -> Value:
    """Never quantised, and over any leading axes. `wide` keeps it in float32."""
    dtype = np.dtype(np.float32) if wide else g.float
    product = g.MatMul(x, layer.weight.T.astype(dtype))
    return product if layer.bias is None else g.Add(product, layer.bias.astype(dtype))


def padding_bias(g: Builder, positions: Value, lengths: Value) -> Value:
    """[sentences, positions]: 0 on a sentence's own tokens, MASKED on its padding."""
    is_padding = g.GreaterOrEqual(positions, g.Unsqueeze(lengths, [1]))
    return g.Mul(g.cast(is_padding, g.float), g.floats(MASKED))
