"""The output layer: from features to log probabilities, of which a step needs only a few."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crossgaze_export.graphs.builder import Builder, Value
from crossgaze_export.graphs.int8 import as_panels, int8_product, row_levels
from crossgaze_export.graphs.layers import (
    Floats,
    Linear,
    fits_float16,
    half_table,
    linear,
    quantized,
)
from crossgaze_export.manifest import MASKED

# A smaller layer stays in the processor's cache. A wider one needs more than 16-bit sums.
_SCREENED_WEIGHTS, _SCREENED_WIDTH = 1 << 22, 2048
_NIBBLE_ZERO = 8
_ROWS_COMPARED = 4096


@dataclass(frozen=True, eq=False)
class _Tied(Linear):
    """Its weights are the embedding's, times a factor."""

    factor: float = 1.0


def sharing(g: Builder, output: Linear, embedding: Floats) -> Linear:
    """The same layer. In float16 it reads the embedding's own table, if it is tied to that."""

    def tied_if_it_is() -> Linear:
        factor = float(output.weight.max() / (embedding.max() or 1))
        blocks = (slice(at, at + _ROWS_COMPARED) for at in range(0, len(embedding), _ROWS_COMPARED))
        same = all(np.allclose(output.weight[at], embedding[at] * factor, atol=0) for at in blocks)
        return _Tied(embedding, output.bias, factor) if same and fits_float16(embedding) else output

    if g.precision != "float16" or output.weight.shape != embedding.shape:
        return output
    return g.weights.derive((output, "tied"), tied_if_it_is)


def log_probs(g: Builder, features: Value, output: Linear) -> Value:
    """float32 [rows, V], and in float16 a few more columns, of tokens that cannot win."""
    if _is_screened(g, output):
        features, output = _evened(g, features, output)
    return g.LogSoftmax(_logits(g, features, output), axis=1)


def best_tokens(
    g: Builder, features: Value, output: Linear, k: Value, wanted_ids: Value
) -> Sequence[Value]:
    """Each row's top k log probabilities, their ids, and the log probabilities of `wanted_ids`."""
    if not _is_screened(g, output):
        return g.fused("BestTokens", _choose, _logits(g, features, output), k, wanted_ids)
    features, output = _evened(g, features, output)
    levels, scale = quantized(g, output)
    nibbles, nibble_scale, reach = _in_four_bits(output.weight)
    _, step = row_levels(rectify=False)
    exact = g.table(levels), scale * step
    rough = g.table(as_panels(nibbles)), nibble_scale * step, reach
    inputs = features, k, wanted_ids, *exact, *rough, output.bias
    return g.fused("ScreenedBestTokens", _project_and_choose, *inputs)[:3]


def _logits(g: Builder, features: Value, output: Linear) -> Value:
    if g.precision != "float16":
        return linear(g, features, output)
    table, tokens = half_table(g, output.weight), len(output.weight)
    bias = np.full(len(table), MASKED, np.float16)
    bias[:tokens] = 0 if output.bias is None else output.bias
    factor = output.factor if isinstance(output, _Tied) else 1.0
    inputs = [features, table, bias] if bias.any() else [features, table]
    return g.widen(g.Gemm(*inputs, transB=1, alpha=factor))


def _choose(g: Builder, logits: Value, k: Value, wanted_ids: Value) -> list[Value]:
    every = g.LogSoftmax(logits, axis=1)
    return [*g.multiple("TopK", 2, every, k), g.GatherElements(every, wanted_ids, axis=1)]


def _project_and_choose(g: Builder, *inputs: Value) -> list[Value]:
    """The kernel screens the vocabulary with the nibbles. This computes every logit."""
    features, k, wanted_ids, levels, scale, _nibbles, _nibble_scale, _reach, *bias = inputs
    logits = int8_product(g, features, g.Transpose(levels), scale, bias, rectify=False)
    return [*_choose(g, logits, k, wanted_ids), logits]


def _is_screened(g: Builder, output: Linear) -> bool:
    width = output.weight.shape[1]
    fits = output.weight.size >= _SCREENED_WEIGHTS and width <= _SCREENED_WIDTH and width % 8 == 0
    return g.precision == "int8" and fits


def _evened(g: Builder, features: Value, output: Linear) -> tuple[Value, Linear]:
    """The same log probabilities from weights that quantise better.

    A softmax ignores what all tokens share, and the features can carry each input's spread.
    For t5-small that cuts the error of four bits from 2.6 nats to 0.4.
    """

    def evened() -> tuple[Floats, Linear]:
        centred = output.weight - output.weight.mean(axis=0)
        spread = centred.std(axis=0)
        centred /= np.where(spread > 0, spread, 1)
        return spread, Linear(centred, output.bias)

    spread, layer = g.weights.derive((output, "evened"), evened)
    return g.Mul(features, spread), layer


def _in_four_bits(weight: Floats) -> tuple[NDArray[np.int8], Floats, Floats]:
    """Two weights a byte [V, in / 2], a scale per token, and the longest vector of levels."""
    scale = np.maximum(weight.max(axis=1) / 7.5, weight.min(axis=1) / -8.5)
    levels = np.rint(weight / np.where(scale > 0, scale, 1)[:, None]).clip(-8, 7)
    reach = np.array(np.linalg.norm(levels, axis=1).max(initial=1), np.float32)
    # Of eight inputs, the first four take the low halves of four bytes.
    halves = (levels + _NIBBLE_ZERO).astype(np.uint8).reshape(len(weight), -1, 2, 4)
    packed = halves[:, :, 0] | halves[:, :, 1] << 4
    return packed.reshape(len(weight), -1).view(np.int8), scale, reach
