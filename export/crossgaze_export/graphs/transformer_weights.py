"""One description of an encoder-decoder Transformer that every family fits."""

from dataclasses import dataclass
from functools import cached_property

from crossgaze_export.graphs.activations import Nonlinearity
from crossgaze_export.graphs.layers import Floats, Linear, Norm
from crossgaze_export.graphs.multi_head import Heads


@dataclass(frozen=True)
class AttentionBlock:
    """The weights of self-attention or of cross-attention."""

    norm: Norm
    query: Linear  # any scaling of the scores is already in it
    key_value: Linear
    output: Linear

    @cached_property
    def query_key_value(self) -> Linear:
        return Linear.stacked(self.query, self.key_value)


@dataclass(frozen=True)
class RecurrentUnit:
    """An SSRU, which a decoder may have in the place of self-attention."""

    norm: Norm
    candidate_and_gate: Linear


@dataclass(frozen=True)
class FeedForward:
    norm: Norm
    up: Linear
    down: Linear
    nonlinearity: Nonlinearity
    overflows_float16: bool = False


@dataclass(frozen=True)
class Layer:
    self_attention: AttentionBlock | RecurrentUnit
    cross_attention: AttentionBlock | None
    feed_forward: FeedForward


@dataclass(frozen=True)
class Stack:
    """The weights of an encoder or of a decoder."""

    embedding: Floats  # [V, width]
    layers: list[Layer]
    heads: int
    positions: Floats | None = None  # [max length, width]
    # [2 × reach + 1, H], by key position minus query position, from -reach to reach
    relative_bias: Floats | None = None
    final_norm: Norm | None = None
    embedding_scale: float = 1.0
    embedding_norm: Norm | None = None  # after the positions are added
    int8_embedding: bool = False  # int8 graphs keep it in int8, which suits one trained for that
    starts_from_zero: bool = False  # the first position gets zeros in the place of its embedding

    @property
    def is_recurrent(self) -> bool:
        return isinstance(self.layers[0].self_attention, RecurrentUnit)

    @cached_property
    def head_shape(self) -> Heads:
        attention = self.layers[0].cross_attention or self.layers[0].self_attention
        assert isinstance(attention, AttentionBlock)
        return Heads(self.heads, attention.output.weight.shape[1] // self.heads)
