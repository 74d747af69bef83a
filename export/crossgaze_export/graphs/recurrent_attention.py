"""The recurrent models' attention, with each score function and each kind of window."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from crossgaze_base.manifest import MASKED
from crossgaze_export.graphs.builder import Builder, Value
from crossgaze_export.graphs.layers import float_linear, padding_bias
from crossgaze_export.graphs.recurrent_layers import Parameters
from crossgaze_models.config import Score, Window


@dataclass(frozen=True)
class Source:
    """The encoded sentences, and where the decoder's rows stand among them."""

    keys: Value  # [B, S, width]
    values: Value  # [B, S, value width]
    lengths: Value  # [B]
    positions: Callable[[], Value]  # [B, K, 1], or what broadcasts to it
    to_grid: Callable[[Value], Value]  # [rows, width] to [B, K, width]
    to_rows: Callable[[Value], Value]


@dataclass(frozen=True)
class RecurrentAttention:
    weights: Parameters
    score: Score = "concat"
    window: Window = "global"
    radius: int = 10
    width: int = 1  # of the keys; a size read from the graph would reach a GPU through a copy

    def keys(self, g: Builder, values: Value) -> Value:
        if self.score in ("general", "concat"):
            return float_linear(g, values, self.weights.linear("scorer.key"))
        return _unit(g, values) if self.score == "cosine" else values

    def attend(self, g: Builder, query_rows: Value, source: Source) -> tuple[Value, Value]:
        """Contexts [rows, value width] and weights [B, K, S]."""
        query, places = source.to_grid(query_rows), g.indices(source.keys, 1)
        bias = g.Unsqueeze(padding_bias(g, places, source.lengths), [1])
        if self.window != "global":
            distance = g.Sub(g.cast(places, np.float32), self._centre(g, query, source))
            outside = g.Greater(g.Abs(distance), np.array(self.radius, np.float32))
            bias = g.Min(bias, g.Mul(g.cast(outside, g.float), g.floats(MASKED)))
        weights = g.Softmax(g.Add(self._scores(g, query, source.keys, places), bias), axis=2)
        if self.window == "local-p":
            exponent = g.Mul(g.Mul(distance, distance), np.array(-2 / self.radius**2, np.float32))
            weights = g.Mul(weights, g.narrow(g.Exp(exponent)))
        return source.to_rows(g.MatMul(weights, source.values)), weights

    def _scores(self, g: Builder, query: Value, keys: Value, places: Value) -> Value:
        if self.score in ("concat", "location"):
            query = float_linear(g, query, self.weights.linear("scorer.query"))
        if self.score == "concat":
            sums = g.Add(g.Unsqueeze(query, [2]), g.Unsqueeze(keys, [1]))  # [B, K, S, width]
            energy = self.weights.linear("scorer.energy")
            return g.Squeeze(float_linear(g, g.Tanh(sums), energy), [3])
        if self.score == "location":  # padding may reach past the last place that has a score
            last = len(self.weights["scorer.query.bias"]) - 1
            return g.Gather(query, g.Min(places, last), axis=2)
        if self.score == "cosine":
            query = g.Mul(_unit(g, query), g.floats(self.weights["scorer.strength"]))
        if self.score == "scaled_dot":
            query = g.Div(query, g.floats(self.width**0.5))
        return g.FusedMatMul(query, keys, transB=1)

    def _centre(self, g: Builder, query: Value, source: Source) -> Value:
        """float32 [B, K, 1]"""
        lengths = g.Unsqueeze(source.lengths, [1, 2])
        if self.window == "local-m":
            return g.cast(g.Min(source.positions(), g.Sub(lengths, 1)), np.float32)
        hidden = g.Tanh(float_linear(g, query, self.weights.linear("position_hidden")))
        predicted = g.widen(float_linear(g, hidden, self.weights.linear("position_output")))
        return g.Mul(g.cast(lengths, np.float32), g.Sigmoid(predicted))


def _unit(g: Builder, vectors: Value) -> Value:
    """Length 1 along the last axis; padding's zero vectors stay zero."""
    wide = g.widen(vectors)
    return g.narrow(g.Div(wide, g.Max(g.ReduceL2(wide, [2]), np.array(1e-12, np.float32))))
