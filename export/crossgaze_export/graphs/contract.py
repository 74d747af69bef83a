"""The graphs of a bundle, with the same inputs and outputs for every architecture.

B counts sentences, K the hypotheses of one, R the live hypotheses of all, S source tokens,
T target tokens, L layers, H heads and V the vocabulary.
"""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Protocol

import numpy as np

from crossgaze_export.graphs.builder import Builder, Value
from crossgaze_export.manifest import AttentionKind, Dimensions


class Step:
    """The inputs and the state of one decoding step, over R rows."""

    def __init__(self, g: Builder, dimensions: Dimensions) -> None:
        self._g = g
        self._declared = {state.name: state for state in dimensions.states}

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

    def state(self, name: str) -> Value:
        return self._g.input(name, self._g.float, *self._shape(name))

    def write(self, name: str, entries: Value) -> Value:
        """Put [R, groups, width] into each row's slot, and give the pool after that."""
        pool = self._g.ScatterND(self.state(name), self._slot_index, entries)
        self._g.output(f"next.{name}", pool, self._g.float, *self._shape(name))
        return pool

    def _shape(self, name: str) -> tuple[str | int, ...]:
        state = self._declared[name]
        return "B", state.groups, "S" if state.kind == "sentence" else "slots", state.width

    @cached_property
    def _slot_index(self) -> Value:
        """[R, groups, 3]: lane, group and slot. All token state has the same groups."""
        g = self._g
        groups = next(state.groups for state in self._declared.values() if state.kind == "token")
        lanes = g.Mul(g.Unsqueeze(self.rows("lanes"), [1, 2]), [1, 0, 0])
        slots = g.Mul(g.Unsqueeze(self.rows("slots"), [1, 2]), [0, 0, 1])
        return g.Add(g.Add(lanes, slots), np.outer(np.arange(groups, dtype=np.int64), [0, 1, 0]))


class Network(Protocol):
    """What an architecture supplies."""

    @property
    def dimensions(self) -> Dimensions: ...

    def encode(self, g: Builder, source_ids: Value, lengths: Value) -> Mapping[str, Value]:
        """The sentence state, by name."""

    def step(self, g: Builder, step: Step) -> tuple[Value, Value | None]:
        """float32 logits [R, V], and cross-attention [B, L × H, K, S] if there is any."""

    def score(
        self, g: Builder, source_ids: Value, lengths: Value, decoder_ids: Value
    ) -> tuple[Value, Mapping[AttentionKind, Value]]:
        """float32 logits [B × T, V], and attention [B, L, H, rows, columns] by kind."""


def _source(g: Builder) -> tuple[Value, Value]:
    return g.input("source_ids", np.int64, "B", "S"), g.input("source_lengths", np.int64, "B")


def build_encode(g: Builder, network: Network) -> None:
    values = network.encode(g, *_source(g))
    for state in network.dimensions.states:
        if state.kind == "sentence":
            g.output(state.name, values[state.name], g.float, "B", state.groups, None, state.width)


def build_step(g: Builder, network: Network) -> None:
    dimensions = network.dimensions
    logits, attention = network.step(g, Step(g, dimensions))
    log_probs = g.LogSoftmax(logits, axis=1)
    top_log_probs, top_ids = g.multiple("TopK", 2, log_probs, g.input("k", np.int64, 1))
    g.output("top_log_probs", top_log_probs, np.float32, "R", None)
    g.output("top_ids", top_ids, np.int64, "R", None)
    wanted = g.GatherElements(log_probs, g.input("wanted_ids", np.int64, "R", "W"), axis=1)
    g.output("wanted_log_probs", wanted, np.float32, "R", "W")
    if attention is not None:
        mixes = g.input("head_mixes", np.float32, "M", dimensions.layers * dimensions.heads)
        mixed = g.MatMul(mixes, g.Reshape(g.widen(attention), [0, 0, -1]))  # [B, M, K × S]
        shape = g.shape(0, 0, g.Shape(attention, start=2))
        g.output("attention", g.Reshape(mixed, shape), np.float32, "B", "M", "K", "S")


def build_score(g: Builder, network: Network) -> None:
    source = _source(g)
    decoder_ids = g.input("decoder_ids", np.int64, "B", "T")
    target_ids = g.input("target_ids", np.int64, "B", "T")
    logits, attention = network.score(g, *source, decoder_ids)
    chosen = g.GatherElements(g.LogSoftmax(logits, axis=1), g.Reshape(target_ids, [-1, 1]), axis=1)
    g.output("log_probs", g.Reshape(chosen, g.Shape(target_ids)), np.float32, "B", "T")
    axes = {"cross": ("T", "S"), "encoder": ("S", "S"), "decoder": ("T", "T")}
    for kind, weights in attention.items():
        g.output(kind, g.widen(weights), np.float32, "B", None, None, *axes[kind])


def build_move(g: Builder, network: Network) -> None:
    """Copy sentences' state between tensors, cut or zero-padded to the receiver's length."""
    into = g.input("into", g.float, "lanes", "groups", "length", "width")
    given = g.input("from", g.float, "from_lanes", "groups", "from_length", "width")
    chosen = g.Gather(given, g.input("from_lanes", np.int64, "N"))
    growth = g.Sub(g.size(into, 2), g.size(given, 2))
    fitted = g.Pad(chosen, g.shape(0, 0, 0, 0, 0, 0, growth, 0))
    moved = g.ScatterND(into, g.input("into_lanes", np.int64, "N", 1), fitted)
    g.output("moved", moved, g.float, "lanes", "groups", "length", "width")


BUILDERS: dict[str, Callable[[Builder, Network], None]] = {
    "encode": build_encode,
    "step": build_step,
    "score": build_score,
    "move": build_move,
}
