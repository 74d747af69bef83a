"""The recurrent architectures. Each mirrors its namesake in crossgaze_models.architectures."""

from crossgaze_export.graphs.builder import Builder, Value
from crossgaze_export.graphs.layers import float_linear
from crossgaze_export.graphs.recurrent_attention import RecurrentAttention
from crossgaze_export.graphs.recurrent_layers import (
    Parameters,
    gru_cell,
    lstm_cell,
    recurrent_layer,
)
from crossgaze_export.graphs.recurrent_network import Attend, Recurrent, VocabularyLayers
from crossgaze_models.config import (
    GNMT_FIRST_RESIDUAL,
    BahdanauConfig,
    GnmtConfig,
    LuongConfig,
    Seq2SeqConfig,
    StackedLstmConfig,
)

Stepped = tuple[Value, list[Value]]


class Seq2Seq(Recurrent):
    def __init__(self, config: Seq2SeqConfig, weights: Parameters, ends: VocabularyLayers) -> None:
        super().__init__(weights, ends, config.width, 2 * config.layers, None)
        self._config = config

    def read(self, g: Builder, embedded: Value, lengths: Value) -> Stepped:
        return _stacked_encoder(g, embedded, lengths, self._config, self.weights)

    def advance(self, g: Builder, embedded: Value, state: list[Value], attend: Attend) -> Stepped:
        top, state = _stacked_decoder(g, [embedded], state, self.weights)
        return float_linear(g, top, self.weights.linear("readout")), state


class Luong(Recurrent):
    def __init__(self, config: LuongConfig, weights: Parameters, ends: VocabularyLayers) -> None:
        kind = config.score, config.window, config.window_radius
        attention = RecurrentAttention(weights.below("attention"), *kind, config.width)
        super().__init__(weights, ends, config.width, 2 * config.layers + 1, attention)
        self._config = config

    def read(self, g: Builder, embedded: Value, lengths: Value) -> Stepped:
        values, state = _stacked_encoder(g, embedded, lengths, self._config, self.weights)
        return values, [*state, g.Sub(state[0], state[0])]

    def advance(self, g: Builder, embedded: Value, state: list[Value], attend: Attend) -> Stepped:
        inputs = [embedded, state[-1]] if self._config.input_feeding else [embedded]
        top, state = _stacked_decoder(g, inputs, state[:-1], self.weights)
        both = g.Concat(attend(top), top, axis=1)
        attentional = g.Tanh(float_linear(g, both, self.weights.linear("combine")))
        return attentional, [*state, attentional]


class Bahdanau(Recurrent):
    def __init__(self, config: BahdanauConfig, weights: Parameters, ends: VocabularyLayers) -> None:
        attention = RecurrentAttention(weights.below("attention"))
        super().__init__(weights, ends, config.width, 1, attention, 2 * config.width)

    def read(self, g: Builder, embedded: Value, lengths: Value) -> Stepped:
        values, [last] = recurrent_layer(g, "GRU", embedded, lengths, self.weights.below("encoder"))
        _, backward = g.multiple("Split", 2, last, axis=1, num_outputs=2)
        return values, [g.Tanh(float_linear(g, backward, self.weights.linear("bridge")))]

    def advance(self, g: Builder, embedded: Value, state: list[Value], attend: Attend) -> Stepped:
        inputs = g.Concat(embedded, attend(state[0]), axis=1)
        current = gru_cell(g, inputs, state[0], self.weights.below("decoder"))
        pairs = float_linear(g, g.Concat(current, inputs, axis=1), self.weights.linear("readout"))
        return g.Max(*g.multiple("Split", 2, pairs, axis=1, num_outputs=2)), [current]


class Gnmt(Recurrent):
    def __init__(self, config: GnmtConfig, weights: Parameters, ends: VocabularyLayers) -> None:
        attention = RecurrentAttention(weights.below("attention"))
        super().__init__(weights, ends, config.width, 2 * config.decoder_layers, attention)
        self._config = config

    def read(self, g: Builder, embedded: Value, lengths: Value) -> Stepped:
        x = embedded
        for index in range(self._config.encoder_layers):
            layer = self.weights.below(f"encoder.{index}")
            outputs, last = recurrent_layer(g, "LSTM", x, lengths, layer)
            x = g.Add(x, outputs) if index >= GNMT_FIRST_RESIDUAL else outputs
        return x, [g.Sub(last[0], last[0])] * (2 * self._config.decoder_layers)

    def advance(self, g: Builder, embedded: Value, state: list[Value], attend: Attend) -> Stepped:
        context, x, new_state = attend(state[0]), embedded, []
        for index in range(self._config.decoder_layers):
            layer = self.weights.below(f"decoder.{index}")
            output, cell = lstm_cell(g, [x, context], state[2 * index], state[2 * index + 1], layer)
            x = g.Add(x, output) if index >= GNMT_FIRST_RESIDUAL else output
            new_state += [output, cell]
        both = g.Concat(x, context, axis=1)
        return float_linear(g, both, self.weights.linear("readout")), new_state


def _stacked_encoder(
    g: Builder, x: Value, lengths: Value, config: StackedLstmConfig, weights: Parameters
) -> Stepped:
    def in_order(sequences: Value) -> Value:
        return g.ReverseSequence(sequences, lengths) if config.reverse_source else sequences

    x, state = in_order(x), []
    for index in range(config.layers):
        x, last = recurrent_layer(g, "LSTM", x, lengths, weights.below(f"encoder.layers.{index}"))
        state += last
    return in_order(x), state


def _stacked_decoder(
    g: Builder, inputs: list[Value], state: list[Value], weights: Parameters
) -> Stepped:
    new_state: list[Value] = []
    for index in range(len(state) // 2):
        layer = weights.below(f"decoder.layers.{index}")
        new_state += lstm_cell(g, inputs, state[2 * index], state[2 * index + 1], layer)
        inputs = [new_state[-2]]
    return inputs[0], new_state
