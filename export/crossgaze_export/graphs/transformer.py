"""The Transformer's graphs. The residual stream is float32 in every precision."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from crossgaze_export.graphs.attention import Beams, Layout, Sequences, attend
from crossgaze_export.graphs.builder import Builder, Value
from crossgaze_export.graphs.contract import Step
from crossgaze_export.graphs.layers import (
    MASKED,
    Linear,
    Norm,
    add_and_norm,
    embed,
    float_linear,
    linear,
    padding_bias,
)
from crossgaze_export.graphs.transformer_weights import (
    Activation,
    CrossAttention,
    FeedForward,
    SelfAttention,
    Stack,
)
from crossgaze_export.manifest import AttentionKind, Dimensions, State


@dataclass(frozen=True)
class Transformer:
    encoder: Stack
    decoder: Stack
    output: Linear
    pre_norm: bool

    @property
    def dimensions(self) -> Dimensions:
        decoder = self.decoder
        return Dimensions(
            vocabulary=len(self.output.weight),
            layers=len(decoder.layers),
            encoder_layers=len(self.encoder.layers),
            heads=decoder.heads,
            attention=["cross", "encoder", "decoder"],
            states=[
                State(
                    name=f"{role}_{part}.{layer}",
                    kind="token" if role == "self" else "sentence",
                    groups=decoder.heads,
                    width=decoder.head_width,
                )
                for role in ("cross", "self")
                for part in ("keys", "values")
                for layer in range(len(decoder.layers))
            ],
        )

    def encode(self, g: Builder, source_ids: Value, lengths: Value) -> Mapping[str, Value]:
        return self._encode(g, source_ids, lengths)[0]

    def step(self, g: Builder, step: Step) -> tuple[Value, Value]:
        decoder = self.decoder
        layout = Beams(g, step, decoder.heads, decoder.head_width)
        source_bias = _source_bias(g, step.state("cross_keys.0"), 2, step.source_lengths)
        run = _Pass(g, layout, self.pre_norm, _causal_bias(g, decoder, step.ages))
        stream = _embed(g, decoder, step.rows("tokens"), lambda: step.rows("positions"))
        hidden = run.through(decoder, stream, step.state, source_bias)
        return g.widen(linear(g, hidden, self.output)), g.Concat(*run.cross_weights, axis=1)

    def score(
        self, g: Builder, source_ids: Value, lengths: Value, decoder_ids: Value
    ) -> tuple[Value, Mapping[AttentionKind, Value]]:
        decoder = self.decoder
        memory, encoder_weights = self._encode(g, source_ids, lengths)
        positions = g.indices(decoder_ids, 1)
        ages = g.Max(g.Sub(g.Add(g.Unsqueeze(positions, [0, 2]), 1), positions), 0)  # [1, T, T]
        layout = Sequences(g, decoder_ids, decoder.heads, decoder.head_width)
        run = _Pass(g, layout, self.pre_norm, _causal_bias(g, decoder, ages))
        stream = _embed(g, decoder, decoder_ids, lambda: positions)
        source_bias = _source_bias(g, source_ids, 1, lengths)
        hidden = run.through(decoder, stream, memory.__getitem__, source_bias)

        def by_layer(weights: list[Value]) -> Value:
            return g.Concat(*(g.Unsqueeze(each, [1]) for each in weights), axis=1)

        return g.widen(linear(g, hidden, self.output)), {
            "cross": by_layer(run.cross_weights),
            "encoder": by_layer(encoder_weights),
            "decoder": by_layer(run.self_weights),
        }

    def _encode(
        self, g: Builder, source_ids: Value, lengths: Value
    ) -> tuple[dict[str, Value], list[Value]]:
        encoder, decoder = self.encoder, self.decoder
        positions = g.indices(source_ids, 1)
        bias = _source_bias(g, source_ids, 1, lengths)
        if encoder.relative_bias is not None:
            reach = len(encoder.relative_bias) // 2
            offsets = g.Sub(positions, g.Unsqueeze(positions, [1]))  # [S, S]
            buckets = g.Add(g.Min(g.Max(offsets, -reach), reach), reach)
            bias = g.Add(bias, g.Gather(g.floats(encoder.relative_bias.T), buckets, axis=1))
        layout = Sequences(g, source_ids, encoder.heads, encoder.head_width)
        run = _Pass(g, layout, self.pre_norm, bias)
        hidden = run.through(encoder, _embed(g, encoder, source_ids, lambda: positions))
        decoder_layout = Sequences(g, source_ids, decoder.heads, decoder.head_width)
        memory: dict[str, Value] = {}
        for index, layer in enumerate(decoder.layers):
            if layer.cross_attention:
                projected = linear(g, hidden, layer.cross_attention.key_value)
                keys, values = decoder_layout.split(projected, 2)
                memory |= {f"cross_keys.{index}": keys, f"cross_values.{index}": values}
        return memory, run.self_weights


@dataclass
class _Pass:
    """One trip through a stack, which collects the attention weights on its way."""

    g: Builder
    layout: Layout
    pre_norm: bool
    self_bias: Value
    self_weights: list[Value] = field(default_factory=list)
    cross_weights: list[Value] = field(default_factory=list)

    def through(
        self,
        stack: Stack,
        embedded: Value,
        memory: Callable[[str], Value] | None = None,
        source_bias: Value | None = None,
    ) -> Value:
        blocks: list[tuple[Norm, Callable[[Value], Value]]] = []
        for index, layer in enumerate(stack.layers):
            own, cross, forward = layer.self_attention, layer.cross_attention, layer.feed_forward
            blocks.append((own.norm, partial(self._self_attention, own, index)))
            if cross and memory and source_bias is not None:
                source = memory(f"cross_keys.{index}"), memory(f"cross_values.{index}"), source_bias
                blocks.append((cross.norm, partial(self._cross_attention, cross, source)))
            blocks.append((forward.norm, partial(self._feed_forward, forward)))
        g, stream, update = self.g, embedded, None
        for weights, block in blocks:
            if self.pre_norm:
                normed, stream = add_and_norm(g, stream, update, weights)
                update = block(g.narrow(normed))
            else:
                stream, _ = add_and_norm(g, stream, block(g.narrow(stream)), weights)
        if stack.final_norm:
            stream, _ = add_and_norm(g, stream, update, stack.final_norm)
        return g.narrow(stream)

    def _self_attention(self, block: SelfAttention, layer: int, x: Value) -> Value:
        g = self.g
        projected = linear(g, x, block.query_key_value)
        queries, keys, values = self.layout.self_attention_inputs(projected, layer)
        contexts, weights = attend(g, self.layout, queries, keys, values, self.self_bias)
        self.self_weights.append(weights)
        return g.widen(linear(g, self.layout.merge(contexts), block.output))

    def _cross_attention(
        self, block: CrossAttention, source: tuple[Value, Value, Value], x: Value
    ) -> Value:
        g = self.g
        contexts, weights = attend(
            g, self.layout, self.layout.queries(linear(g, x, block.query)), *source
        )
        self.cross_weights.append(weights)
        return g.widen(linear(g, self.layout.merge(contexts), block.output))

    def _feed_forward(self, block: FeedForward, x: Value) -> Value:
        g = self.g
        wide = block.overflows_float16 and g.precision == "float16"
        hidden = linear(g, x, block.up)
        if wide:
            hidden = g.widen(hidden)
        elif block.activation == "relu" and not block.gated:
            return g.widen(linear(g, hidden, block.down, rectify=True))
        if block.gated:
            hidden, factor = g.multiple("Split", 2, hidden, axis=1, num_outputs=2)
            hidden = g.Mul(_activate(g, hidden, block.activation), factor)
        else:
            hidden = _activate(g, hidden, block.activation)
        if wide:
            return float_linear(g, hidden, block.down, wide=True)
        return g.widen(linear(g, hidden, block.down))


def _activate(g: Builder, x: Value, activation: Activation) -> Value:
    if activation == "relu":
        return g.Relu(x)
    if activation == "swish":
        return g.Mul(x, g.Sigmoid(x))
    return g.Gelu(x, approximate="tanh" if activation == "gelu_tanh" else "none")


def _embed(g: Builder, stack: Stack, ids: Value, positions: Callable[[], Value]) -> Value:
    """float32 [rows, width]."""
    embedded = embed(g, ids, stack.embedding)
    if stack.positions is not None:
        embedded = g.Add(embedded, g.Gather(stack.positions, positions()))
    return g.Reshape(embedded, [-1, stack.embedding.shape[1]])


def _source_bias(g: Builder, source: Value, axis: int, lengths: Value) -> Value:
    """[B, 1, 1, S], where S is one axis of `source`."""
    return g.Unsqueeze(padding_bias(g, g.indices(source, axis), lengths), [1, 2])


def _causal_bias(g: Builder, stack: Stack, ages: Value) -> Value:
    """Ages [B, Q, N] to [B, H or 1, Q, N]: the mask and any relative bias in one look-up."""
    by_distance = np.zeros((1, 1), np.float32)
    if stack.relative_bias is not None:
        by_distance = stack.relative_bias[len(stack.relative_bias) // 2 :: -1]
    by_age = np.concatenate([np.full_like(by_distance[:1], MASKED), by_distance])
    bias = g.Gather(g.floats(by_age), g.Min(ages, len(by_distance)))
    return g.Transpose(bias, perm=[0, 3, 1, 2])
