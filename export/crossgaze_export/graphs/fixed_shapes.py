"""The graphs of a decoder whose step can be captured as a CUDA graph.

Every hypothesis of every lane has a row, live or not, so R is B × K. No size may reach a kernel as
a tensor, and no kernel may copy from the host, as CUDA's GatherND and broadcast products do.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from crossgaze_base.manifest import ATTENTION_STATE
from crossgaze_export.graphs.builder import Builder, Value
from crossgaze_export.graphs.contract import Network, Step, output_candidates, side_by_side


class FixedStep(Step):
    """The inputs and the state of a step whose shapes never change."""

    def cells(self, name: str) -> Value:
        """[B, K]: the input that `rows` flattens."""
        return self._g.input(name, np.int64, "B", "K")

    def rows(self, name: str) -> Value:
        return self._g.Reshape(self.cells(name), [-1])

    @cached_property
    def ages(self) -> Value:
        """The ages come as int16, since they are most of what a step uploads."""
        return self._g.cast(self._g.input("ages", np.int16, "B", "K", "slots"), np.int64)

    def to_grid(self, rows: Value) -> Value:
        g = self._g
        return g.Reshape(rows, g.shape(g.Shape(self.cells("tokens")), -1))

    def to_rows(self, grid: Value) -> Value:
        return self._g.Flatten(grid, axis=2)

    def read(self, name: str, slots: Value | None = None) -> Value:
        g = self._g
        slots = g.Mul(self.rows("lanes"), 0) if slots is None else slots
        columns = np.zeros(self._declared[name].width, np.int64)
        index = g.Add(self.to_grid(slots), columns)  # [B, K, width]
        return self.to_rows(g.GatherElements(g.Squeeze(self.state(name), [1]), index, axis=1))

    def slot_index(self, groups: int) -> Value:
        """[B, groups, K, 3]: the lane, group and slot of each hypothesis' vectors in a pool."""
        g = self._g
        lanes = g.Mul(g.Unsqueeze(self.cells("lanes"), [1, 3]), [1, 0, 0])
        slots = g.Mul(g.Unsqueeze(self.cells("slots"), [1, 3]), [0, 0, 1])
        by_group = np.outer(np.arange(groups, dtype=np.int64), [0, 1, 0])[:, None]
        return g.Add(g.Add(lanes, slots), by_group)


def build_fixed_step(g: Builder, network: Network) -> None:
    """Build the step. Its mixed attention stays on the device, as [B, positions, K, S × M]."""
    dimensions = network.dimensions
    step = FixedStep(g, dimensions)
    features, attention = network.step(g, step)
    output_candidates(g, network, step, features)
    if not attention:
        return
    mixes = g.input("head_mixes", g.float, dimensions.layers * dimensions.heads, "M")
    heads = g.Reshape(side_by_side(g, attention), [0, 0, -1])
    mixed = g.FusedMatMul(heads, mixes, transA=1)  # [B, K × S, M]
    shape = "B", "slots", "K", "S × M"
    places = g.input("attention_places", np.int64, "B", 2)  # each lane, and its position
    kept = g.ScatterND(g.input(ATTENTION_STATE, g.float, *shape), places, step.to_grid(mixed))
    g.output(f"next.{ATTENTION_STATE}", kept, g.float, *shape)


def build_fixed_move(g: Builder, network: Network) -> None:
    """Copy some lanes of all state, cut or zero-padded to the receiver's shape.

    A tensor's lanes are all read before any is written, so `from` and `into` may share memory.
    """
    dimensions = network.dimensions
    kinds = {state.name: state.kind for state in dimensions.states}
    if dimensions.attention:
        kinds[ATTENTION_STATE] = "token"
    targets = g.input("into_lanes", np.int64, "N", 1)
    for name, kind in kinds.items():
        into, given = (g.input(f"{role}.{name}", g.float, *[None] * 4) for role in ("into", "from"))
        lanes = g.Gather(given, g.input(f"{kind}_lanes", np.int64, "N"))
        growth = g.Sub(g.Shape(into, start=1), g.Shape(given, start=1))
        moved = g.ScatterND(into, targets, g.Pad(lanes, g.shape(0, 0, 0, 0, 0, growth)))
        g.output(f"moved.{name}", moved, g.float, *[None] * 4)


FIXED_BUILDERS: dict[str, Callable[[Builder, Network], None]] = {
    "fixed_step": build_fixed_step,
    "fixed_move": build_fixed_move,
}
