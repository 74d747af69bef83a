"""Luong, Pham and Manning 2015 (arXiv 1508.04025): run the LSTM first, then attend."""

import torch
from torch import Tensor, nn

from crossgaze_models.architectures.attention_scores import Attention
from crossgaze_models.architectures.base import Decoded, EncoderDecoder, Memory, Vocabularies
from crossgaze_models.architectures.recurrent import (
    StackedLstmDecoder,
    StackedLstmEncoder,
    open_forget_gates,
)
from crossgaze_models.config import LuongConfig


class Luong(EncoderDecoder):
    def __init__(self, config: LuongConfig, vocabularies: Vocabularies) -> None:
        width = config.width
        super().__init__(vocabularies, width, config.dropout)
        self.input_feeding = config.input_feeding
        self.encoder = StackedLstmEncoder(config)
        self.decoder = StackedLstmDecoder(config, 2 * width if config.input_feeding else width)
        self.attention = Attention(
            config.score, width, width, config.max_length, config.window, config.window_radius
        )
        self.combine = nn.Linear(2 * width, width, bias=False)
        open_forget_gates(self)

    def encode(self, source: Tensor, lengths: Tensor) -> Memory:
        values, last_state = self.encoder(self.embed_source(source), lengths)
        nothing_fed = torch.zeros_like(last_state[0])
        return Memory(
            values, self.attention.scorer.keys(values), lengths, [*last_state, nothing_fed]
        )

    def step(
        self, tokens: Tensor, position: int, state: list[Tensor], memory: Memory
    ) -> tuple[Decoded, list[Tensor]]:
        *lstm_state, fed = state
        x = self.embed_target(tokens)
        if self.input_feeding:  # section 3.3
            x = torch.cat([x, fed], dim=1)
        top, lstm_state = self.decoder(x, lstm_state)
        context, weights = self.attention(top, position, memory)
        attentional = torch.tanh(self.combine(torch.cat([context, top], dim=1)))  # equation 5
        decoded = Decoded(self.dropout(attentional), weights[:, None, None])
        return decoded, [*lstm_state, attentional]
