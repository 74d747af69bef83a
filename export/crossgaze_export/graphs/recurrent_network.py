"""The graphs of a recurrent model, given its encoder and one step of its decoder."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from crossgaze_base.manifest import AttentionKind, Dimensions, State
from crossgaze_export.graphs.builder import Builder, Value
from crossgaze_export.graphs.contract import Step, slot_index
from crossgaze_export.graphs.layers import Floats, Linear, embed
from crossgaze_export.graphs.recurrent_attention import RecurrentAttention, Source
from crossgaze_export.graphs.recurrent_layers import Parameters

Attend = Callable[[Value], Value]  # a query [rows, width] to its context


class VocabularyLayers(NamedTuple):
    """The embeddings and the output layer, which are the layers that depend on a vocabulary."""

    source_embedding: Floats  # both embeddings are already scaled
    target_embedding: Floats
    output: Linear


class Recurrent(ABC):
    """A recurrent encoder-decoder. Its state is `parts` vectors of `width` in one tensor."""

    halves_state = False

    def __init__(
        self,
        weights: Parameters,
        ends: VocabularyLayers,
        width: int,
        parts: int,
        attention: RecurrentAttention | None,
        value_width: int = 0,
    ) -> None:
        self.weights, self.width, self.output = weights, width, ends.output
        self.target_embedding = ends.target_embedding
        self._ends, self._parts, self._attention = ends, parts, attention
        self._value_width = value_width or width

    @abstractmethod
    def read(self, g: Builder, embedded: Value, lengths: Value) -> tuple[Value, list[Value]]:
        """[S, B, embedding] to values [S, B, value width] and the decoder's first state."""

    @abstractmethod
    def advance(
        self, g: Builder, embedded: Value, state: list[Value], attend: Attend
    ) -> tuple[Value, list[Value]]:
        """One step over rows: what the output layer reads, and the new state."""

    @property
    def dimensions(self) -> Dimensions:
        widths = {"initial": self._parts * self.width}
        if self._attention:
            widths |= {"keys": self.width, "values": self._value_width}
        states = [
            State(name=name, kind="sentence", groups=1, width=w) for name, w in widths.items()
        ]
        count = 1 if self._attention else 0
        return Dimensions(
            vocabulary=len(self._ends.output.weight),
            layers=count,
            encoder_layers=0,
            heads=count,
            attention=["cross"] if self._attention else [],
            states=[*states, State(name="hidden", kind="token", groups=1, width=widths["initial"])],
        )

    def encode(self, g: Builder, source_ids: Value, lengths: Value) -> Mapping[str, Value]:
        encoded = self._encode(g, source_ids, lengths)
        return {
            name: g.Unsqueeze(each, [1, 2] if name == "initial" else [1])
            for name, each in encoded.items()
        }

    def step(self, g: Builder, step: Step) -> tuple[Value, list[Value]]:
        state = g.Where(
            g.Unsqueeze(g.Equal(step.rows("positions"), 0), [1]),
            step.read("initial"),
            step.read("hidden", step.rows("parent_slots")),
        )
        source = None
        if self._attention:
            source = Source(
                keys=g.Squeeze(step.state("keys"), [1]),
                values=g.Squeeze(step.state("values"), [1]),
                lengths=step.source_lengths,
                positions=lambda: step.to_grid(g.Unsqueeze(step.rows("positions"), [1])),
                to_grid=step.to_grid,
                to_rows=step.to_rows,
            )
        embedded = g.narrow(embed(g, step.rows("tokens"), self._ends.target_embedding))
        state, features, *weights = self._advance(g, embedded, state, source)
        index = slot_index(g, step.rows("lanes"), step.rows("slots"), 1)
        step.update("hidden", g.ScatterND(step.state("hidden"), index, g.Unsqueeze(state, [1])))
        return features, [g.Unsqueeze(each, [1]) for each in weights]

    def score(
        self, g: Builder, source_ids: Value, lengths: Value, decoder_ids: Value
    ) -> tuple[Value, Mapping[AttentionKind, Value]]:
        encoded = self._encode(g, source_ids, lengths)

        def body(state: Value, embedded: Value, position: Value) -> list[Value]:
            source = None
            if self._attention:
                source = Source(
                    keys=encoded["keys"],
                    values=encoded["values"],
                    lengths=lengths,
                    positions=lambda: position,
                    to_grid=lambda rows: g.Unsqueeze(rows, [1]),
                    to_rows=lambda grid: g.Squeeze(grid, [1]),
                )
            return self._advance(g, embedded, state, source)

        embedded = g.narrow(embed(g, g.Transpose(decoder_ids), self._ends.target_embedding))
        sequences = [(embedded, g.float), (g.indices(decoder_ids, 1), np.dtype(np.int64))]
        features, *weights = g.scan(body, encoded["initial"], sequences)  # [T, B, ...]
        features = g.Flatten(g.Transpose(features, perm=[1, 0, 2]), axis=2)
        if not weights:
            return features, {}
        return features, {"cross": g.Unsqueeze(g.Transpose(weights[0], perm=[1, 2, 0, 3]), [1])}

    def _encode(self, g: Builder, source_ids: Value, lengths: Value) -> dict[str, Value]:
        embedded = g.narrow(embed(g, g.Transpose(source_ids), self._ends.source_embedding))
        values, state = self.read(g, embedded, lengths)
        encoded = {"initial": g.Concat(*state, axis=1)}
        if self._attention:
            # Transposed last: ONNX Runtime 1.32 crashes on a float16 product of this transpose.
            for name, each in {"keys": self._attention.keys(g, values), "values": values}.items():
                encoded[name] = g.Transpose(each, perm=[1, 0, 2])
        return encoded

    def _advance(
        self, g: Builder, embedded: Value, state: Value, source: Source | None
    ) -> list[Value]:
        """The new state, the features and, if the model attends, the weights."""
        weights = []

        def attend(query: Value) -> Value:
            assert self._attention and source
            context, used = self._attention.attend(g, query, source)
            weights.append(used)
            return context

        parts = g.multiple("Split", self._parts, state, axis=1, num_outputs=self._parts)
        features, new_parts = self.advance(g, embedded, list(parts), attend)
        return [g.Concat(*new_parts, axis=1), features, *weights]
