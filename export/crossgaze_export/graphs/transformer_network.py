"""The Transformer's graphs. A residual stream that no norm bounds is float32 in every precision."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from crossgaze_base.manifest import MASKED, AttentionKind, Dimensions, State
from crossgaze_export.graphs.activations import Nonlinearity
from crossgaze_export.graphs.builder import Builder, Value
from crossgaze_export.graphs.contract import Step
from crossgaze_export.graphs.fixed_shapes import FixedStep
from crossgaze_export.graphs.layers import (
    Floats,
    Linear,
    Norm,
    add_and_norm,
    add_bias_and_norm,
    embed,
    float_linear,
    int8_table,
    linear,
    padding_bias,
)
from crossgaze_export.graphs.multi_head import (
    Attention,
    Beams,
    FixedBeams,
    FusedSources,
    Sequences,
    bias_by_age,
    split_heads,
)
from crossgaze_export.graphs.ssru import cells_name
from crossgaze_export.graphs.transformer_weights import (
    AttentionBlock,
    FeedForward,
    RecurrentUnit,
    Stack,
)


@dataclass(frozen=True)
class Transformer:
    """An encoder-decoder Transformer of any family, as a `Network`."""

    encoder: Stack
    decoder: Stack
    output: Linear
    pre_norm: bool

    @property
    def dimensions(self) -> Dimensions:
        decoder, layers = self.decoder, range(len(self.decoder.layers))
        states = [
            State(
                name=f"{role}_{part}.{layer}",
                kind="token" if role == "self" else "sentence",
                groups=decoder.heads,
                width=decoder.head_shape.width,
            )
            for role in (["cross"] if decoder.is_recurrent else ["cross", "self"])
            for part in ("keys", "values")
            for layer in layers
        ]
        if decoder.is_recurrent:
            width = decoder.embedding.shape[1]
            states += [
                State(name=cells_name(n), kind="token", groups=1, width=width) for n in layers
            ]
        kinds: list[AttentionKind] = ["cross", "encoder"]
        return Dimensions(
            vocabulary=len(self.output.weight),
            layers=len(decoder.layers),
            encoder_layers=len(self.encoder.layers),
            heads=decoder.heads,
            attention=kinds if decoder.is_recurrent else [*kinds, "decoder"],
            states=states,
        )

    @property
    def target_embedding(self) -> Floats:
        return self.decoder.embedding

    @property
    def halves_state(self) -> bool:
        return self.decoder.head_shape.suit_kernels

    def encode(self, g: Builder, source_ids: Value, lengths: Value) -> Mapping[str, Value]:
        return self._encode(g, source_ids, lengths, gives_weights=False)[0]

    def step(self, g: Builder, step: Step) -> tuple[Value, list[Value]]:
        decoder = self.decoder
        layout = decoder.head_shape, _bias_table(decoder)
        beams = (
            FixedBeams(g, step, *layout) if isinstance(step, FixedStep) else Beams(g, step, *layout)
        )
        stream = _embed(g, decoder, step.rows("tokens"), lambda: step.rows("positions"))
        hidden = _Pass(g, beams, self.pre_norm).through(decoder, stream, step.state)
        return hidden, beams.source_weights

    def score(
        self, g: Builder, source_ids: Value, lengths: Value, decoder_ids: Value
    ) -> tuple[Value, Mapping[AttentionKind, Value]]:
        decoder = self.decoder
        memory, encoder_weights = self._encode(g, source_ids, lengths, gives_weights=True)
        positions = g.indices(decoder_ids, 1)
        ages = g.Max(g.Sub(g.Add(g.Unsqueeze(positions, [0, 2]), 1), positions), 0)  # [1, T, T]
        table = _bias_table(decoder)
        own_bias = bias_by_age(g, ages, g.floats(table), len(table) - 1)
        source_bias = _source_bias(g, source_ids, lengths)
        halves = g.precision == "int8" and self.halves_state
        attention = Sequences(g, decoder_ids, decoder.head_shape, own_bias, source_bias, halves)
        stream = _embed(g, decoder, decoder_ids, lambda: positions)
        hidden = _Pass(g, attention, self.pre_norm).through(decoder, stream, memory.__getitem__)

        def by_layer(weights: list[Value]) -> Value:
            return g.Concat(*(g.Unsqueeze(each, [1]) for each in weights), axis=1)

        weights: dict[AttentionKind, list[Value]] = {
            "cross": attention.source_weights,
            "encoder": encoder_weights,
            "decoder": attention.own_weights,
        }
        return hidden, {kind: by_layer(each) for kind, each in weights.items() if each}

    def _encode(
        self, g: Builder, source_ids: Value, lengths: Value, *, gives_weights: bool
    ) -> tuple[dict[str, Value], list[Value]]:
        encoder, decoder = self.encoder, self.decoder
        positions = g.indices(source_ids, 1)
        padding, relative = _source_bias(g, source_ids, lengths), None
        if encoder.relative_bias is not None:
            reach = len(encoder.relative_bias) // 2
            offsets = g.Sub(positions, g.Unsqueeze(positions, [1]))  # [S, S]
            buckets = g.Add(g.Min(g.Max(offsets, -reach), reach), reach)
            relative = g.Gather(g.floats(encoder.relative_bias.T), buckets, axis=1)
        if gives_weights or g.precision != "int8" or not encoder.head_shape.suit_kernels:
            bias = g.Add(padding, relative) if relative else padding
            attention = Sequences(g, source_ids, encoder.head_shape, bias)
        else:
            attention = FusedSources(g, source_ids, encoder.head_shape, padding, relative=relative)
        stream = _embed(g, encoder, source_ids, lambda: positions)
        hidden = _Pass(g, attention, self.pre_norm).through(encoder, stream)
        memory: dict[str, Value] = {}
        for index, layer in enumerate(decoder.layers):
            if layer.cross_attention:
                projected = linear(g, hidden, layer.cross_attention.key_value)
                keys, values = split_heads(g, projected, source_ids, decoder.head_shape, 2)
                memory |= {f"cross_keys.{index}": keys, f"cross_values.{index}": values}
        return memory, attention.own_weights


class _Update(NamedTuple):
    """What a block adds to the stream, in the stream's type, and a bias that is yet to be added."""

    value: Value
    bias: Floats | None = None


@dataclass(frozen=True)
class _Pass:
    """One forward pass through the encoder or the decoder."""

    g: Builder
    attention: Attention
    pre_norm: bool

    def through(
        self, stack: Stack, embedded: Value, memory: Callable[[str], Value] | None = None
    ) -> Value:
        blocks: list[tuple[Norm, Callable[[Value], _Update]]] = []
        for index, layer in enumerate(stack.layers):
            own, cross, forward = layer.self_attention, layer.cross_attention, layer.feed_forward
            blocks.append((own.norm, partial(self._self_attention, own, index)))
            if cross and memory:
                source = memory(f"cross_keys.{index}"), memory(f"cross_values.{index}")
                blocks.append((cross.norm, partial(self._cross_attention, cross, source)))
            blocks.append((forward.norm, partial(self._feed_forward, forward)))
        stream, update = self.g.narrow(embedded) if self._is_narrow else embedded, None
        for weights, block in blocks:
            if self.pre_norm:
                normed, stream = self._add_and_norm(stream, update, weights)
                update = block(self._narrowed(normed))
            else:
                stream, _ = self._add_and_norm(stream, block(self._narrowed(stream)), weights)
        if stack.final_norm:
            stream, _ = self._add_and_norm(stream, update, stack.final_norm)
        return self._narrowed(stream)

    @property
    def _is_narrow(self) -> bool:
        """Whether the stream is float16, which spares every block two casts."""
        return self.g.precision == "float16" and not self.pre_norm

    def _narrowed(self, stream: Value) -> Value:
        return stream if self._is_narrow else self.g.narrow(stream)

    def _add_and_norm(
        self, stream: Value, update: _Update | None, weights: Norm
    ) -> tuple[Value, Value]:
        if update is None or self.g.precision != "float16":
            return add_and_norm(self.g, stream, update.value if update else None, weights)
        dtype = np.float16 if self._is_narrow else np.float32
        return add_bias_and_norm(self.g, stream, *update, weights, dtype)

    def _update(self, x: Value, layer: Linear, after: Nonlinearity | None = None) -> _Update:
        g = self.g
        if g.precision != "float16":
            return _Update(linear(g, x, layer, after))
        product = linear(g, x, Linear(layer.read), after)
        return _Update(product if self._is_narrow else g.widen(product), layer.bias)

    def _self_attention(
        self, block: AttentionBlock | RecurrentUnit, layer: int, x: Value
    ) -> _Update:
        if isinstance(block, RecurrentUnit):
            cells = self.attention.recur(linear(self.g, x, block.candidate_and_gate), layer)
            return _Update(cells if self._is_narrow else self.g.widen(cells))
        contexts = self.attention.to_own(linear(self.g, x, block.query_key_value), layer)
        return self._update(contexts, block.output)

    def _cross_attention(
        self, block: AttentionBlock, source: tuple[Value, Value], x: Value
    ) -> _Update:
        contexts = self.attention.to_source(linear(self.g, x, block.query), *source)
        return self._update(contexts, block.output)

    def _feed_forward(self, block: FeedForward, x: Value) -> _Update:
        g = self.g
        hidden = linear(g, x, block.up)
        if block.overflows_float16 and g.precision == "float16":
            activated = block.nonlinearity.of(g, g.widen(hidden))
            return _Update(float_linear(g, activated, block.down, wide=True))
        return self._update(hidden, block.down, block.nonlinearity)


def _embed(g: Builder, stack: Stack, ids: Value, positions: Callable[[], Value]) -> Value:
    """float32 [rows, width]."""
    if g.precision == "int8" and stack.int8_embedding:
        return _embed_in_int8(g, stack, ids, positions())
    embedded = embed(g, ids, stack.embedding)
    if stack.starts_from_zero:
        scales = np.array([[0], [stack.embedding_scale]], np.float32)
        embedded = g.Mul(embedded, g.Gather(scales, g.Min(positions(), 1)))
    elif stack.embedding_scale != 1:
        embedded = g.Mul(embedded, np.array(stack.embedding_scale, np.float32))
    if stack.positions is not None:
        embedded = g.Add(embedded, g.Gather(stack.positions, positions()))
    rows = g.Reshape(embedded, [-1, stack.embedding.shape[1]])
    return add_and_norm(g, rows, None, stack.embedding_norm)[0] if stack.embedding_norm else rows


def _embed_in_int8(g: Builder, stack: Stack, ids: Value, positions: Value) -> Value:
    """`positions` go with the last axis of `ids`."""
    assert stack.positions is not None and not stack.embedding_norm
    width = stack.embedding.shape[1]

    def body(g: Builder, *inputs: Value) -> list[Value]:
        ids, positions, levels, scales, factors, table = inputs
        scale = g.Mul(g.Gather(scales, ids), g.Gather(factors, g.Min(positions, 1)))
        embedded = g.Mul(g.cast(g.Gather(levels, ids), np.float32), g.Unsqueeze(scale, [-1]))
        return [g.Reshape(g.Add(embedded, g.Gather(table, positions)), [-1, width])]

    levels, scales = int8_table(g, stack.embedding)
    first = 0 if stack.starts_from_zero else stack.embedding_scale
    factors = np.array([first, stack.embedding_scale], np.float32)
    inputs = ids, positions, g.table(levels), scales, factors, stack.positions
    return g.fused("Int8Embedding", body, *inputs)[0]


def _source_bias(g: Builder, source_ids: Value, lengths: Value) -> Value:
    """[B, 1, 1, S]."""
    return g.Unsqueeze(padding_bias(g, g.indices(source_ids, 1), lengths), [1, 2])


def _bias_table(stack: Stack) -> Floats:
    """[ages, H or 1]: the causal mask and any relative bias in one look-up."""
    by_distance = np.zeros((1, 1), np.float32)
    if stack.relative_bias is not None:
        by_distance = stack.relative_bias[len(stack.relative_bias) // 2 :: -1]
    return np.concatenate([np.full_like(by_distance[:1], MASKED), by_distance])
