"""Multi-head attention over rows, for whole sequences and for one decoding step."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from crossgaze_export.graphs import ssru
from crossgaze_export.graphs.builder import Body, Builder, Value
from crossgaze_export.graphs.contract import Step, slot_index
from crossgaze_export.graphs.fixed_shapes import FixedStep

_KERNEL_WIDTH_STEP = 16


class Heads(NamedTuple):
    number: int
    width: int

    @property
    def suit_kernels(self) -> bool:
        return self.width % _KERNEL_WIDTH_STEP == 0


class Attention(Protocol):
    """The attention of one pass, which differs between whole sequences and decoding steps.

    Each method gives [rows, H × d]. Implementations keep their weights [B, H, Q, N] where they can.
    """

    def to_own(self, projected: Value, layer: int) -> Value:
        """Self-attention, from queries, keys and values side by side: [rows, 3 × H × d]."""

    def to_source(self, queries: Value, keys: Value, values: Value) -> Value:
        """Cross-attention, from queries [rows, H × d], and keys and values [B, H, S, d]."""

    def recur(self, projected: Value, layer: int) -> Value:
        """An SSRU in the place of `to_own`, from candidates and gates: [rows, 2 × H × d]."""


def bias_by_age(g: Builder, ages: Value, table: Value, oldest: int) -> Value:
    """Ages [B, Q, N] and a table [oldest + 1, H or 1] to [B, H or 1, Q, N]."""
    return g.Transpose(g.Gather(table, g.Min(ages, oldest)), perm=[0, 3, 1, 2])


def split_heads(g: Builder, rows: Value, ids: Value, heads: Heads, parts: int) -> Sequence[Value]:
    """[B × Q, parts × H × d] to one [B, H, Q, d] a part, where `ids` is [B, Q]."""
    shape = g.shape(g.Shape(ids), parts * heads.number, heads.width)
    split = g.Transpose(g.Reshape(rows, shape), perm=[0, 2, 1, 3])
    return g.multiple("Split", parts, split, axis=1, num_outputs=parts) if parts > 1 else [split]


@dataclass
class Sequences:
    """Attention over whole sequences, with a row for every position of a padded batch."""

    g: Builder
    ids: Value
    heads: Heads
    own_bias: Value
    source_bias: Value | None = None
    as_in_halves: bool = False  # keys and values are rounded as a step's cache rounds them
    own_weights: list[Value] = field(default_factory=list)
    source_weights: list[Value] = field(default_factory=list)

    def to_own(self, projected: Value, layer: int) -> Value:
        inputs = split_heads(self.g, projected, self.ids, self.heads, 3)
        return self._attend(inputs, self.own_bias, self.own_weights)

    def to_source(self, queries: Value, keys: Value, values: Value) -> Value:
        inputs = [*split_heads(self.g, queries, self.ids, self.heads, 1), keys, values]
        return self._attend(inputs, self.source_bias, self.source_weights)

    def recur(self, projected: Value, layer: int) -> Value:
        return ssru.over_sequences(self.g, projected, self.ids, self.as_in_halves)

    def _attend(self, inputs: Sequence[Value], bias: Value | None, kept: list[Value]) -> Value:
        g, (queries, keys, values) = self.g, inputs
        if self.as_in_halves:
            keys, values = (g.cast(g.cast(each, np.float16), g.float) for each in (keys, values))
        kept.append(g.Softmax(g.Add(g.FusedMatMul(queries, keys, transB=1), bias), axis=3))
        contexts = g.Transpose(g.MatMul(kept[-1], values), perm=[0, 2, 1, 3])
        return g.Reshape(contexts, [-1, self.heads.number * self.heads.width])


@dataclass
class FusedSources(Sequences):
    """An encoder's attention as one function, which gives no weights. `own_bias` masks padding."""

    relative: Value | None = None  # [H, S, S]

    def to_own(self, projected: Value, layer: int) -> Value:
        def body(
            g: Builder, rows: Value, padding: Value, _heads: Value, *rest: Value
        ) -> list[Value]:
            bias = g.Add(padding, *rest) if rest else padding
            return [Sequences(g, g.Squeeze(padding, [1, 2]), self.heads, bias).to_own(rows, layer)]

        inputs = projected, self.own_bias, list(self.heads), self.relative
        return self.g.fused("SequenceAttention", body, *inputs)[0]


class FixedBeams(Sequences):
    """Attention in a step of fixed shapes, where all K hypotheses take the place of positions."""

    def __init__(self, g: Builder, step: FixedStep, heads: Heads, by_age: np.ndarray) -> None:
        own_bias = bias_by_age(g, step.ages, g.floats(by_age), len(by_age) - 1)
        super().__init__(g, step.cells("tokens"), heads, own_bias, step.source_bias)
        self._step, self._index = step, step.slot_index(heads.number)

    def to_own(self, projected: Value, layer: int) -> Value:
        queries, *written = split_heads(self.g, projected, self.ids, self.heads, 3)
        pools = []
        for name, vectors in zip(_pool_names(layer), written, strict=True):
            pools.append(self.g.ScatterND(self._step.state(name), self._index, vectors))
            self._step.update(name, pools[-1])
        return self._attend([queries, *pools], self.own_bias, self.own_weights)

    def recur(self, projected: Value, layer: int) -> Value:
        return ssru.in_a_fixed_step(self.g, projected, self._step, layer)


@dataclass
class Beams:
    """Attention in a decoding step. A sentence's live hypotheses lie along the query axis."""

    g: Builder
    step: Step
    heads: Heads
    by_age: np.ndarray
    source_weights: list[Value] = field(default_factory=list)

    def to_own(self, projected: Value, layer: int) -> Value:
        step, names = self.step, _pool_names(layer)
        inputs = [projected, *map(step.state, names), step.ages, self.g.floats(self.by_age)]
        inputs += [*self._places(), step.rows("slots")]
        contexts, *pools = self._fused("HalfSelfAttention", self._to_own, inputs)
        for name, pool in zip(names, pools, strict=True):
            step.update(name, pool)
        return contexts

    def to_source(self, queries: Value, keys: Value, values: Value) -> Value:
        inputs = [queries, keys, values, self.step.source_bias, *self._places()]
        contexts, weights = self._fused("HalfCrossAttention", self._attend, inputs)
        self.source_weights.append(weights)
        return contexts

    def recur(self, projected: Value, layer: int) -> Value:
        return ssru.in_a_step(self.g, projected, self.step, layer)

    def _places(self) -> list[Value]:
        return [self.step.grid, self.step.rows("lanes"), self.step.rows("cells")]

    def _fused(self, name: str, body: Body, inputs: list[Value]) -> Sequence[Value]:
        if not self.heads.suit_kernels:
            return body(self.g, *inputs)
        return self.g.fused(name, body, *inputs)

    # ONNX Runtime merges the index arithmetic that every layer repeats.

    def _to_own(self, g: Builder, *inputs: Value) -> list[Value]:
        projected, keys, values, ages, by_age, grid, lanes, cells, slots = inputs
        count, vectors = self.heads.number, g.Reshape(projected, [-1, self.heads.width])
        starts = g.Mul(g.Unsqueeze(g.indices(lanes, 0), [1]), 3 * count)  # [R, 1]
        index = slot_index(g, lanes, slots, count)
        if self.step.dtype != g.float:
            vectors = g.cast(vectors, self.step.dtype)
        keys, values = (
            g.ScatterND(pool, index, g.Gather(vectors, g.Add(starts, first + np.arange(count))))
            for first, pool in ((count, keys), (2 * count, values))
        )
        bias = bias_by_age(g, ages, by_age, len(self.by_age) - 1)
        contexts, _ = self._attend(g, projected, keys, values, bias, grid, lanes, cells, parts=3)
        return [contexts, keys, values]

    def _attend(self, g: Builder, *inputs: Value, parts: int = 1) -> list[Value]:
        """Each row holds `parts` × H vectors, of which the queries come first."""
        rows, keys, values, bias, grid, lanes, cells = inputs
        count, width = self.heads
        if self.step.dtype != g.float:
            keys, values = g.cast(keys, g.float), g.cast(values, g.float)
        index = g.Add(g.Mul(g.Unsqueeze(grid, [1]), parts * count), np.arange(count)[:, None])
        queries = g.Gather(g.Reshape(rows, [-1, width]), index)  # [B, H, K, d]
        if g.precision == "float16":
            scores = g.FusedMatMul(queries, keys, transB=1)
        else:  # a CPU product repacks its right operand, so the few queries go there, not the cache
            scores = g.Transpose(g.FusedMatMul(keys, queries, transB=1), perm=[0, 1, 3, 2])
        weights = g.Softmax(g.Add(scores, bias), axis=3)
        beam = g.size(grid, 1)
        first_head = g.Unsqueeze(g.Add(cells, g.Mul(g.Mul(lanes, beam), count - 1)), [1])
        index = g.Add(first_head, g.Mul(np.arange(count), beam))  # [R, H]
        contexts = g.Gather(g.Reshape(g.MatMul(weights, values), [-1, width]), index)
        return [g.Reshape(contexts, [0, -1]), weights]


def _pool_names(layer: int) -> tuple[str, str]:
    return f"self_keys.{layer}", f"self_values.{layer}"
