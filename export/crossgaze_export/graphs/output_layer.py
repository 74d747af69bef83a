"""The output layer: from features to log probabilities, of which a step needs only a few."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from crossgaze_base.manifest import MASKED
from crossgaze_export.graphs.builder import Builder, Constant, Operand, Value, WeightFile
from crossgaze_export.graphs.int8 import Packed, int8_linear, int8_product, quantize, row_levels
from crossgaze_export.graphs.layers import (
    Floats,
    Linear,
    fits_float16,
    half_table,
    int8_table,
    linear,
)
from crossgaze_export.graphs.topk_screen import Ids, ScreenLayer, Whitening, in_parts, screen_layer

# A smaller layer stays in the processor's cache. A wider one needs more than 16-bit sums.
_SCREENED_WEIGHTS, _SCREENED_WIDTH = 1 << 22, 2048
# The layer can take a gigabyte, so nothing is computed for all of it at once.
_COLUMN_BLOCKS = 8


class _Tied(Linear):
    """An output layer whose weights are the embedding's, times a factor."""

    def __init__(self, embedding: Floats, bias: Floats | None, factor: float) -> None:
        super().__init__(embedding, bias)
        self.factor = factor


class SampledOutput(Linear):
    """An int8 embedding as the output layer, with a way to get a sample of its inputs.

    Knowing where the inputs lie, the screen can rule out most tokens from a quarter of the axes.
    """

    def __init__(self, embedding: Floats, bias: Floats, sample: Callable[[], Floats]) -> None:
        super().__init__(embedding, bias)
        self.sample = sample


class _Standardized(NamedTuple):
    """An output layer with the same log probabilities, but weights that quantise better.

    A softmax ignores what all tokens share, so the mean is subtracted, and each input's spread
    moves into the features. For t5-small that cuts the error of four bits from 2.6 nats to 0.4.
    """

    spread: Floats
    packed: Packed
    exact: tuple[Constant, Floats]  # levels [V, in], and a scale per token
    rough: ScreenLayer


def sharing(g: Builder, output: Linear, embedding: Floats) -> Linear:
    """Return the layer, which in float16 shares the embedding's table if it is tied to that."""

    def tied_if_it_is() -> Linear:
        if (weight := output.weight).shape != embedding.shape or not fits_float16(embedding):
            return output
        factor = float(weight.max() / (embedding.max() or 1))
        parts = in_parts(np.arange(len(weight)))
        same = all(np.allclose(weight[at], embedding[at] * factor, atol=0) for at in parts)
        return _Tied(embedding, output.bias, factor) if same else output

    return g.weights.derive((output, "tied"), tied_if_it_is) if g.precision == "float16" else output


def log_probs(g: Builder, features: Value, output: Linear) -> Value:
    """float32 [rows, V], and in float16 a few more columns, of tokens that cannot win."""
    if not _is_screened(g, output):
        return g.LogSoftmax(_logits(g, features, output), axis=1)
    if isinstance(output, SampledOutput):
        inputs = features, *_exact(g, int8_table(g, output.weight)), output.bias
        return g.LogSoftmax(g.fused("Int8TableLinear", _project, *inputs)[0], axis=1)
    layer = _standardized(g, output)
    logits = int8_linear(g, g.Mul(features, layer.spread), layer.packed, output.bias, False)
    return g.LogSoftmax(logits, axis=1)


def best_tokens(
    g: Builder,
    features: Value,
    output: Linear,
    k: Value,
    wanted_ids: Value,
    grid: Callable[[], Value] | None = None,
) -> Sequence[Value]:
    """Each row's top k log probabilities, their ids, and the log probabilities of `wanted_ids`.

    `grid` gives the step's own, [B, K], whose shape tells a screen how wide the beam is.
    """
    if not _is_screened(g, output):
        return g.fused("BestTokens", _choose, _logits(g, features, output), k, wanted_ids)
    if isinstance(output, SampledOutput):
        x, exact = features, int8_table(g, output.weight)
        rough = g.weights.derive((output, "whitened"), lambda: _whitened(output, g.weights))
    else:
        layer = _standardized(g, output)
        x, exact, rough = g.Mul(features, layer.spread), layer.exact, layer.rough
    rotated = int8_linear(g, x, rough.rotation, rough.rotation_bias, False)
    screen = rotated, rough.strengths, g.table(rough.nibbles), g.table(rough.stats), rough.tokens
    inputs = x, k, wanted_ids, *_exact(g, exact), *screen, rough.reach, output.bias
    if grid and isinstance(output, SampledOutput):
        return g.fused("BeamBestTokens", _project_and_choose, *inputs, grid())[:3]
    return g.fused("StagedBestTokens", _project_and_choose, *inputs)[:3]


def _exact(g: Builder, table: tuple[Constant, Floats]) -> tuple[Value, Floats]:
    """Return the levels and the scales as `_project` takes them."""
    (levels, scales), (_, step) = table, row_levels(rectify=False)
    return g.table(levels), scales * step


def _project(g: Builder, features: Value, levels: Value, scale: Value, *bias: Value) -> list[Value]:
    return [int8_product(g, features, g.Transpose(levels), scale, list(bias), rectify=False)]


def _logits(g: Builder, features: Value, output: Linear) -> Value:
    if g.precision != "float16":
        return linear(g, features, output)
    table = g.weights.derive((output, "halves"), lambda: half_table(g, output.weight))
    bias = np.full(table.shape[0], MASKED, np.float16)
    bias[: len(output.weight)] = 0 if output.bias is None else output.bias
    factor = output.factor if isinstance(output, _Tied) else 1.0
    inputs: list[Operand] = [features, table, bias] if bias.any() else [features, table]
    return g.widen(g.Gemm(*inputs, transB=1, alpha=factor))


def _choose(g: Builder, logits: Value, k: Value, wanted_ids: Value) -> list[Value]:
    every = g.LogSoftmax(logits, axis=1)
    return [*g.multiple("TopK", 2, every, k), g.GatherElements(every, wanted_ids, axis=1)]


def _project_and_choose(g: Builder, *inputs: Value) -> list[Value]:
    """The kernel screens the vocabulary with the other inputs. This computes every logit."""
    features, k, wanted_ids, levels, scale = inputs[:5]
    [logits] = _project(g, features, levels, scale, *inputs[11:12])
    return [*_choose(g, logits, k, wanted_ids), logits]


def _is_screened(g: Builder, output: Linear) -> bool:
    tokens, width = output.weight.shape
    fits = tokens * width >= _SCREENED_WEIGHTS and width <= _SCREENED_WIDTH and width % 8 == 0
    return g.precision == "int8" and fits


def _standardized(g: Builder, output: Linear) -> _Standardized:
    def standardized() -> _Standardized:
        weight, file = output.weight, g.weights
        mean, columns = weight.mean(axis=0), np.split(weight, _COLUMN_BLOCKS, axis=1)
        blocks = zip(columns, np.split(mean, _COLUMN_BLOCKS), strict=True)
        spread = np.concatenate([(block - own).std(axis=0) for block, own in blocks])

        def weights(ids: Ids) -> Floats:
            return np.asarray((weight[ids] - mean) / np.where(spread > 0, spread, 1))

        parts = (quantize(weights(ids)) for ids in in_parts(np.arange(len(weight))))
        levels, scale = map(np.concatenate, zip(*parts, strict=True))
        packed, exact = Packed.of((levels, scale), file, rectify=False), (file.put(levels), scale)
        del levels
        bias = np.zeros(len(weight), np.float32) if output.bias is None else output.bias
        return _Standardized(
            spread, packed, exact, screen_layer(weights, bias, float(spread.mean()), file)
        )

    return g.weights.derive((output, "standardized"), standardized)


def _whitened(output: SampledOutput, file: WeightFile) -> ScreenLayer:
    weight, whitening = output.weight, Whitening.of(output.sample())
    assert output.bias is not None
    bias = output.bias + weight @ whitening.mean
    return screen_layer(lambda ids: weight[ids] @ whitening.inverse.T, bias, 1, file, whitening)
