"""One description of an encoder-decoder Transformer that every family fits."""

from dataclasses import dataclass
from functools import cached_property

from crossgaze_export.graphs.activations import Activation
from crossgaze_export.graphs.layers import Floats, Linear, Norm


@dataclass(frozen=True)
class SelfAttention:
    norm: Norm
    query_key_value: Linear  # any scaling of the scores is already in the query
    output: Linear


@dataclass(frozen=True)
class RecurrentUnit:
    """An SSRU, which a decoder may have in the place of self-attention."""

    norm: Norm
    candidate_and_gate: Linear


@dataclass(frozen=True)
class CrossAttention:
    norm: Norm
    query: Linear
    key_value: Linear
    output: Linear


@dataclass(frozen=True)
class FeedForward:
    norm: Norm
    up: Linear
    down: Linear
    activation: Activation
    gated: bool = False  # `up` gives the activation's input, then the factor that multiplies it
    is_sparse: bool = True  # whether it pays to skip the outputs of a ReLU that are 0
    overflows_float16: bool = False


@dataclass(frozen=True)
class Layer:
    self_attention: SelfAttention | RecurrentUnit
    cross_attention: CrossAttention | None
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
    def head_width(self) -> int:
        own, cross = self.layers[0].self_attention, self.layers[0].cross_attention
        attention = own if isinstance(own, SelfAttention) else cross
        assert attention
        return int(attention.output.weight.shape[1]) // self.heads
