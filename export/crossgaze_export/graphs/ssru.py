"""The Simpler Simple Recurrent Unit, which Firefox's decoders have in the place of self-attention.

A token's cell is a mix of its parent's cell and its own candidate, by a forget gate. The first
token's parent is zeros. Each function takes rows of candidates and gates side by side,
[rows, 2 × width], and gives the cells after a ReLU.
"""

import numpy as np

from crossgaze_export.graphs.builder import Builder, Value
from crossgaze_export.graphs.contract import Step, slot_index
from crossgaze_export.graphs.fixed_shapes import FixedStep

_PARENT_AGE = 2


def cells_name(layer: int) -> str:
    return f"cells.{layer}"


def over_sequences(g: Builder, projected: Value, ids: Value, as_in_halves: bool) -> Value:
    """Run over whole sequences [B, T]. `as_in_halves` rounds the cells as a step would."""
    by_position = g.Transpose(g.Reshape(projected, g.shape(g.Shape(ids), -1)), perm=[1, 0, 2])

    def body(parents: Value, rows: Value) -> list[Value]:
        cells = _cells(g, rows, parents)
        kept = g.cast(g.cast(cells, np.float16), g.float) if as_in_halves else cells
        return [kept, g.Relu(cells)]

    first, _ = g.multiple("Split", 2, g.Gather(by_position, 0), axis=1, num_outputs=2)
    [outputs] = g.scan(body, g.Sub(first, first), [(by_position, g.float)])  # [T, B, width]
    return g.Flatten(g.Transpose(outputs, perm=[1, 0, 2]), axis=2)


def in_a_step(g: Builder, projected: Value, step: Step, layer: int) -> Value:
    """Run one step for the live hypotheses, and write each one's cell into its slot."""

    def body(g: Builder, *inputs: Value) -> list[Value]:
        rows, pool, ages, lanes, places, slots = inputs
        is_half = step.dtype != g.float
        on_grid = _parents(g, g.cast(pool, g.float) if is_half else pool, ages)
        cells = _cells(g, rows, g.Gather(on_grid, places))
        kept = g.Unsqueeze(g.cast(cells, step.dtype) if is_half else cells, [1])
        return [g.Relu(cells), g.ScatterND(pool, slot_index(g, lanes, slots, 1), kept)]

    name = cells_name(layer)
    inputs = projected, step.state(name), step.ages, *map(step.rows, ("lanes", "cells", "slots"))
    outputs, pool = (
        body(g, *inputs) if step.dtype == g.float else g.fused("HalfSsru", body, *inputs)
    )
    step.update(name, pool)
    return outputs


def in_a_fixed_step(g: Builder, projected: Value, step: FixedStep, layer: int) -> Value:
    """Run one step of fixed shapes, which has a row for every hypothesis, live or not."""
    name = cells_name(layer)
    cells = _cells(g, projected, _parents(g, step.state(name), step.ages))
    kept = g.Unsqueeze(step.to_grid(cells), [1])
    step.update(name, g.ScatterND(step.state(name), step.slot_index(1), kept))
    return g.Relu(cells)


def _parents(g: Builder, pool: Value, ages: Value) -> Value:
    """[B × K, width], from a pool [B, 1, slots, width]. A product gives zeros for no parent."""
    is_parent = g.cast(g.Equal(ages, _PARENT_AGE), g.float)
    return g.Flatten(g.MatMul(is_parent, g.Squeeze(pool, [1])), axis=2)


def _cells(g: Builder, projected: Value, parents: Value) -> Value:
    candidates, gates = g.multiple("Split", 2, projected, axis=1, num_outputs=2)
    return g.Add(candidates, g.Mul(g.Sigmoid(gates), g.Sub(parents, candidates)))
