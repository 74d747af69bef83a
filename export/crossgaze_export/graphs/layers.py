"""Matrix products, norms and embeddings, in each precision."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike, NDArray

from crossgaze_base.manifest import MASKED
from crossgaze_export.graphs.activations import Nonlinearity
from crossgaze_export.graphs.builder import Builder, Constant, Value
from crossgaze_export.graphs.int8 import Packed, int8_activated_linear, int8_linear, quantize

Floats = NDArray[np.float32]

_TENSOR_CORE_STEP = 8
_ROOT_MEAN_SQUARE = "SkipSimplifiedLayerNormalization"


class Linear:
    """A linear layer. Its weight may be a function, so that a whole model is never in memory."""

    def __init__(self, weight: Floats | Callable[[], Floats], bias: Floats | None = None) -> None:
        self.read: Callable[[], Floats] = weight if callable(weight) else lambda: weight
        self.bias = bias

    @property
    def weight(self) -> Floats:
        """[out, in]."""
        return self.read()

    def scaled(self, factor: float) -> "Linear":
        scale = np.float32(factor)
        return Linear(lambda: self.weight * scale, None if self.bias is None else self.bias * scale)

    @staticmethod
    def stacked(*parts: "Linear") -> "Linear":
        """One product that gives the outputs of all parts, side by side."""
        biases = [part.bias for part in parts if part.bias is not None]
        bias = np.concatenate(biases) if biases else None
        return Linear(lambda: np.concatenate([part.weight for part in parts]), bias)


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


def half_table(g: Builder, table: Floats) -> Constant:
    """Store a table in float16. For a GPU, its rows are padded to what tensor cores take."""
    padding = -len(table) % _TENSOR_CORE_STEP if g.precision == "float16" else 0
    halves = np.zeros((len(table) + padding, table.shape[1]), np.float16)
    halves[: len(table)] = table
    return g.weights.put(halves)


def embed(g: Builder, ids: Value, table: Floats) -> Value:
    """float32 rows of `table`. A look-up gains nothing from int8, so it is kept in float16."""

    def stored() -> Constant:
        is_wide = g.precision == "float32" or not fits_float16(table)
        return g.weights.put(table) if is_wide else half_table(g, table)

    kept = g.weights.derive(id(table), stored)
    rows = g.Gather(g.table(kept), ids)
    return rows if kept.dtype == np.float32 else g.cast(rows, np.float32)


def int8_table(g: Builder, table: Floats) -> tuple[Constant, Floats]:
    """Store a table in int8, and return its levels [V, width] with a scale for each token."""

    def stored() -> tuple[Constant, Floats]:
        levels, scales = quantize(table)
        return g.weights.put(levels), scales

    return g.weights.derive((id(table), "int8"), stored)


def linear(g: Builder, x: Value, layer: Linear, after: Nonlinearity | None = None) -> Value:
    """[rows, in] to [rows, out], in the computing type. `after` is applied to the input."""
    if g.precision != "int8":
        return float_linear(g, after.of(g, x) if after else x, layer)
    file, rectify = g.weights, bool(after and after.is_relu)
    is_sparse = after is None or after.is_sparse
    packed = file.derive(
        (layer.read, rectify), lambda: Packed.of(quantize(layer.weight), file, rectify, is_sparse)
    )
    if after and not rectify:
        return int8_activated_linear(g, x, packed, layer.bias, after)
    return int8_linear(g, x, packed, layer.bias, rectify)


def float_linear(g: Builder, x: Value, layer: Linear, *, wide: bool = False) -> Value:
    """A product that is never quantised, over any leading axes. `wide` keeps it in float32."""
    dtype, file = np.dtype(np.float32) if wide else g.float, g.weights
    by_input = file.derive(
        (layer.read, dtype.name), lambda: file.put(np.ascontiguousarray(layer.weight.T, dtype))
    )
    product = g.MatMul(x, by_input)
    return product if layer.bias is None else g.Add(product, layer.bias.astype(dtype))


def padding_bias(g: Builder, positions: Value, lengths: Value) -> Value:
    """[sentences, positions]: 0 on a sentence's own tokens, MASKED on its padding."""
    is_padding = g.GreaterOrEqual(positions, g.Unsqueeze(lengths, [1]))
    return g.Mul(g.cast(is_padding, g.float), g.floats(MASKED))
