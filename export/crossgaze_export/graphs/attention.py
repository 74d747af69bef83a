"""Multi-head attention over rows, for whole sequences and for one decoding step."""

from typing import Protocol

import numpy as np

from crossgaze_export.graphs.builder import Builder, Value
from crossgaze_export.graphs.contract import Step


def attend(
    g: Builder, layout: "Layout", queries: Value, keys: Value, values: Value, bias: Value
) -> tuple[Value, Value]:
    """[B, H, Q, d] against [B, H, N, d] gives contexts [B, H, Q, d] and weights [B, H, Q, N]."""
    if isinstance(layout, Beams) and g.precision != "float16":
        # A CPU product repacks its right operand, so the few queries go there, not the cache.
        scores = g.Transpose(g.FusedMatMul(keys, queries, transB=1), perm=[0, 1, 3, 2])
    else:
        scores = g.FusedMatMul(queries, keys, transB=1)
    weights = g.Softmax(g.Add(scores, bias), axis=3)
    return g.MatMul(weights, values), weights


class Layout(Protocol):
    """How the rows that products work on map to the [B, H, Q, d] that attention works on."""

    def queries(self, rows: Value) -> Value:
        """[rows, H × d] to [B, H, Q, d]."""

    def self_attention_inputs(self, rows: Value, layer: int) -> list[Value]:
        """[rows, 3 × H × d] to the queries, and all keys and values that they may see."""

    def merge(self, contexts: Value) -> Value:
        """[B, H, Q, d] to [rows, H × d]."""


class Sequences:
    """A row for every position of a padded batch."""

    def __init__(self, g: Builder, ids: Value, heads: int, head_width: int) -> None:
        self._g, self._ids, self._heads, self._head_width = g, ids, heads, head_width

    def queries(self, rows: Value) -> Value:
        return self.split(rows, 1)[0]

    def split(self, rows: Value, parts: int) -> list[Value]:
        """[rows, parts × H × d] to one [B, H, Q, d] a part."""
        g = self._g
        shape = g.shape(g.Shape(self._ids), parts * self._heads, self._head_width)
        heads = g.Transpose(g.Reshape(rows, shape), perm=[0, 2, 1, 3])
        if parts == 1:
            return [heads]
        return list(g.multiple("Split", parts, heads, axis=1, num_outputs=parts))

    def self_attention_inputs(self, rows: Value, layer: int) -> list[Value]:
        return self.split(rows, 3)

    def merge(self, contexts: Value) -> Value:
        rows = self._g.Transpose(contexts, perm=[0, 2, 1, 3])
        return self._g.Reshape(rows, [-1, self._heads * self._head_width])


class Beams:
    """A row for every live hypothesis. A sentence's hypotheses lie on the query axis."""

    def __init__(self, g: Builder, step: Step, heads: int, head_width: int) -> None:
        self._g, self._step, self._heads, self._head_width = g, step, heads, head_width
        self._head_numbers = np.arange(heads, dtype=np.int64)
        beam = g.size(step.grid, 1)
        lane_start = g.Mul(g.Mul(step.rows("lanes"), beam), heads - 1)
        first_head = g.Unsqueeze(g.Add(step.rows("cells"), lane_start), [1])
        self._merge_index = g.Add(first_head, g.Mul(self._head_numbers, beam))  # [R, H]
        self._rows = g.Unsqueeze(g.indices(step.rows("lanes"), 0), [1])
        self._grid = g.Unsqueeze(step.grid, [1])

    # ONNX Runtime merges the index arithmetic that every layer repeats.

    def queries(self, rows: Value) -> Value:
        index = self._g.Add(self._g.Mul(self._grid, self._heads), self._head_numbers[:, None])
        return self._g.Gather(self._head_vectors(rows), index)  # by [B, H, K]

    def self_attention_inputs(self, rows: Value, layer: int) -> list[Value]:
        g, heads, vectors = self._g, self._heads, self._head_vectors(rows)
        query_index = g.Add(g.Mul(self._grid, 3 * heads), self._head_numbers[:, None])
        inputs = [g.Gather(vectors, query_index)]
        for part, name in enumerate(("self_keys", "self_values"), start=1):
            index = g.Add(g.Mul(self._rows, 3 * heads), part * heads + self._head_numbers)  # [R, H]
            inputs.append(self._step.write(f"{name}.{layer}", g.Gather(vectors, index)))
        return inputs

    def merge(self, contexts: Value) -> Value:
        rows = self._g.Gather(self._head_vectors(contexts), self._merge_index)
        return self._g.Reshape(rows, [0, -1])

    def _head_vectors(self, x: Value) -> Value:
        return self._g.Reshape(x, [-1, self._head_width])
