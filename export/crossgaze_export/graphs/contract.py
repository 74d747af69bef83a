"""The graphs of a bundle, with the same inputs and outputs for every architecture.

B counts sentences, K the hypotheses of one, R the live hypotheses of all, S source tokens,
T target tokens, L layers, H heads and V the vocabulary.
"""

from collections.abc import Callable, Mapping
from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike

from crossgaze_base.manifest import AttentionKind, Dimensions
from crossgaze_export.graphs.builder import Builder, Value
from crossgaze_export.graphs.layers import Floats, Linear
from crossgaze_export.graphs.output_layer import best_tokens, log_probs, sharing

_MOST_JOINED = 32


class Step:
    """The inputs and the state of one decoding step, over R rows."""

    def __init__(self, g: Builder, dimensions: Dimensions, dtype: DTypeLike | None = None) -> None:
        """`dtype` is the type of the state, if that is not the type that the graph computes in."""
        self._g, self.dtype = g, np.dtype(dtype or g.float)
        self._declared = {state.name: state for state in dimensions.states}

    def to_grid(self, rows: Value) -> Value:
        """[R, width] to [B, K, width]."""
        return self._g.Gather(rows, self.grid)

    def to_rows(self, grid: Value) -> Value:
        return self._g.Gather(self._g.Flatten(grid, axis=2), self.rows("cells"))

    def read(self, name: str, slots: Value | None = None) -> Value:
        """[R, width]: each row's vector in `slots`, or in slot 0, of a state with one group."""
        g = self._g
        index = g.Mul(g.Unsqueeze(self.rows("lanes"), [1]), [1, 0, 0])  # [R, 3]: lane, group, slot
        if slots is not None:
            index = g.Add(index, g.Mul(g.Unsqueeze(slots, [1]), [0, 0, 1]))
        return g.GatherND(self.state(name), index)

    def rows(self, name: str) -> Value:
        """[R]: `tokens`, `positions`, `lanes`, `cells`, `slots` or `parent_slots`."""
        return self._g.input(name, np.int64, "R")

    @property
    def grid(self) -> Value:
        """[B, K]: the row of each hypothesis. `cells` is its inverse, into the flattened grid."""
        return self._g.input("grid", np.int64, "B", "K")

    @property
    def ages(self) -> Value:
        """[B, K, slots]: 1 for a hypothesis' newest token, 2 for the one before; 0 for others'."""
        return self._g.input("ages", np.int64, "B", "K", "slots")

    @property
    def source_lengths(self) -> Value:
        return self._g.input("source_lengths", np.int64, "B")

    @property
    def source_bias(self) -> Value:
        """[B, 1, 1, S]: 0 on a sentence's own tokens, MASKED on its padding."""
        return self._g.input("source_bias", self._g.float, "B", 1, 1, "S")

    def state(self, name: str) -> Value:
        return self._g.input(name, self.dtype, *self._shape(name))

    def update(self, name: str, pool: Value) -> None:
        self._g.output(f"next.{name}", pool, self.dtype, *self._shape(name))

    def _shape(self, name: str) -> tuple[str | int, ...]:
        state = self._declared[name]
        return "B", state.groups, "S" if state.kind == "sentence" else "slots", state.width


def slot_index(g: Builder, lanes: Value, slots: Value, groups: int) -> Value:
    """[R, groups, 3]: the lane, group and slot of each row's vectors in a pool."""
    lanes = g.Mul(g.Unsqueeze(lanes, [1, 2]), [1, 0, 0])
    slots = g.Mul(g.Unsqueeze(slots, [1, 2]), [0, 0, 1])
    return g.Add(g.Add(lanes, slots), np.outer(np.arange(groups, dtype=np.int64), [0, 1, 0]))


class Network(Protocol):
    """An architecture with its weights, from which the graphs below are built."""

    @property
    def dimensions(self) -> Dimensions: ...

    @property
    def output(self) -> Linear:
        """The output layer, which turns features into logits."""

    @property
    def target_embedding(self) -> Floats: ...

    @property
    def halves_state(self) -> bool:
        """Whether int8 graphs keep the state in float16, which halves what attention reads."""

    def encode(self, g: Builder, source_ids: Value, lengths: Value) -> Mapping[str, Value]:
        """The sentence state, by name."""

    def step(self, g: Builder, step: Step) -> tuple[Value, list[Value]]:
        """Features [R, width], and each layer's cross-attention [B, H, K, S] if there is any."""

    def score(
        self, g: Builder, source_ids: Value, lengths: Value, decoder_ids: Value
    ) -> tuple[Value, Mapping[AttentionKind, Value]]:
        """Features [B × T, width], and attention [B, L, H, rows, columns] by kind."""


def _state_type(g: Builder, network: Network) -> DTypeLike:
    return np.float16 if g.precision == "int8" and network.halves_state else g.float


def _source(g: Builder) -> tuple[Value, Value]:
    return g.input("source_ids", np.int64, "B", "S"), g.input("source_lengths", np.int64, "B")


def build_encode(g: Builder, network: Network) -> None:
    values = network.encode(g, *_source(g))
    dtype = _state_type(g, network)
    for state in network.dimensions.states:
        if state.kind == "sentence":
            value = values[state.name] if dtype == g.float else g.cast(values[state.name], dtype)
            g.output(state.name, value, dtype, "B", state.groups, None, state.width)


def output_candidates(g: Builder, network: Network, step: Step, features: Value) -> None:
    asked = g.input("k", np.int64, 1), g.input("wanted_ids", np.int64, "R", "W")
    output = sharing(g, network.output, network.target_embedding)
    top_log_probs, top_ids, wanted = best_tokens(g, features, output, *asked, lambda: step.grid)
    g.output("top_log_probs", top_log_probs, np.float32, "R", None)
    g.output("top_ids", top_ids, np.int64, "R", None)
    g.output("wanted_log_probs", wanted, np.float32, "R", "W")


def build_step(g: Builder, network: Network) -> None:
    dimensions = network.dimensions
    step = Step(g, dimensions, _state_type(g, network))
    features, attention = network.step(g, step)
    output_candidates(g, network, step, features)
    if not attention:
        return
    mixes = g.input("head_mixes", np.float32, "M", dimensions.layers * dimensions.heads)
    mixed = None
    if "HalfSsru" in g.function_names:  # with these as functions too, the step can be replayed
        for layer, weights in enumerate(attention):
            first = [layer * dimensions.heads]
            [mixed] = g.fused("MixHeads", _mix_heads, weights, mixes, first, mixed)
    mixed = mixed or _mixed(g, mixes, side_by_side(g, attention))
    g.output("attention", mixed, np.float32, "B", "M", "K", "S")


def _mix_heads(
    g: Builder, weights: Value, mixes: Value, first: Value, *earlier: Value
) -> list[Value]:
    """`first` is the place of this layer's first head among the columns of `mixes`."""
    mixed = _mixed(g, g.Slice(mixes, first, g.Add(first, g.size(weights, 1)), [1]), weights)
    return [g.Add(*earlier, mixed) if earlier else mixed]


def _mixed(g: Builder, mixes: Value, attention: Value) -> Value:
    """[M, heads] and [B, heads, K, S] to [B, M, K, S]."""
    mixed = g.MatMul(mixes, g.Reshape(g.widen(attention), [0, 0, -1]))
    return g.Reshape(mixed, g.shape(0, 0, g.Shape(attention, start=2)))


def side_by_side(g: Builder, layers: list[Value]) -> Value:
    """CUDA joins more than 32 tensors through a table on the host, which a replay must not read."""
    if len(layers) > _MOST_JOINED:
        layers = [*layers[: _MOST_JOINED - 1], side_by_side(g, layers[_MOST_JOINED - 1 :])]
    return g.Concat(*layers, axis=1)


def build_score(g: Builder, network: Network) -> None:
    source = _source(g)
    decoder_ids = g.input("decoder_ids", np.int64, "B", "T")
    target_ids = g.input("target_ids", np.int64, "B", "T")
    features, attention = network.score(g, *source, decoder_ids)
    every = log_probs(g, features, sharing(g, network.output, network.target_embedding))
    chosen = g.GatherElements(every, g.Reshape(target_ids, [-1, 1]), axis=1)
    g.output("log_probs", g.Reshape(chosen, g.Shape(target_ids)), np.float32, "B", "T")
    axes = {"cross": ("T", "S"), "encoder": ("S", "S"), "decoder": ("T", "T")}
    for kind, weights in attention.items():
        g.output(kind, g.widen(weights), np.float32, "B", None, None, *axes[kind])


def build_move(g: Builder, network: Network) -> None:
    """Build the graph that copies sentences' state, cut or zero-padded to the target's length.

    Within one tensor, no lane may be both a source and a target.
    """
    dtype = _state_type(g, network)
    name = "MoveLanes" if dtype == g.float else "HalfMoveLanes"
    into = g.input("into", dtype, "lanes", "groups", "length", "width")
    given = g.input("from", dtype, "from_lanes", "groups", "from_length", "width")
    lanes = g.input("from_lanes", np.int64, "N"), g.input("into_lanes", np.int64, "N", 1)
    [moved] = g.fused(name, _move_lanes, into, given, *lanes)
    g.output("moved", moved, dtype, "lanes", "groups", "length", "width")


def _move_lanes(
    g: Builder, into: Value, given: Value, sources: Value, targets: Value
) -> list[Value]:
    growth = g.Sub(g.size(into, 2), g.size(given, 2))
    fitted = g.Pad(g.Gather(given, sources), g.shape(0, 0, 0, 0, 0, 0, growth, 0))
    return [g.ScatterND(into, targets, fitted)]


BUILDERS: dict[str, Callable[[Builder, Network], None]] = {
    "encode": build_encode,
    "step": build_step,
    "score": build_score,
    "move": build_move,
}
