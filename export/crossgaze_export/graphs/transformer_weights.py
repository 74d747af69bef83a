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
    overflows_float16: bool = False


@dataclass(frozen=True)
class Layer:
    self_attention: SelfAttention
    cross_attention: CrossAttention | None
    feed_forward: FeedForward


@dataclass(frozen=True)
class Stack:
    embedding: Floats  # [V, width]
    layers: list[Layer]
    heads: int
    positions: Floats | None = None  # [max length, width]
    # [2 × reach + 1, H], by key position minus query position, from -reach to reach
    relative_bias: Floats | None = None
    final_norm: Norm | None = None
    embedding_scale: float = 1.0
    embedding_norm: Norm | None = None  # after the positions are added

    @cached_property
    def head_width(self) -> int:
        return int(self.layers[0].self_attention.output.weight.shape[1]) // self.heads
