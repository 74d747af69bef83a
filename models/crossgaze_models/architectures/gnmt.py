"""Wu et al. 2016 (arXiv 1609.08144): deep residual LSTMs, attending from the bottom layer."""

import torch
from torch import Tensor, nn

from crossgaze_models.architectures.attention_scores import Attention
from crossgaze_models.architectures.base import Decoded, EncoderDecoder, Memory, Vocabularies
from crossgaze_models.architectures.recurrent import open_forget_gates, run_unpadded
from crossgaze_models.config import GNMT_FIRST_RESIDUAL, GnmtConfig


class Gnmt(EncoderDecoder):
    def __init__(self, config: GnmtConfig, vocabularies: Vocabularies) -> None:
        width = config.width
        super().__init__(vocabularies, width, config.dropout)
        # Only the first layer is bidirectional (section 3.2), so the second reads both halves.
        self.encoder = nn.ModuleList(
            nn.LSTM(2 * width if index == 1 else width, width, bidirectional=index == 0)
            for index in range(config.encoder_layers)
        )
        self.attention = Attention("concat", width, width, config.max_length)
        self.decoder = nn.ModuleList(
            nn.LSTMCell(2 * width, width) for _ in range(config.decoder_layers)
        )
        self.readout = nn.Linear(2 * width, width)
        open_forget_gates(self)

    def encode(self, source: Tensor, lengths: Tensor) -> Memory:
        x = self.embed_source(source)
        for index, layer in enumerate(self.encoder):
            outputs, _ = run_unpadded(layer, self.dropout(x), lengths)
            x = x + outputs if index >= GNMT_FIRST_RESIDUAL else outputs  # equation 6
        zeros = [torch.zeros_like(x[:, 0])] * (2 * len(self.decoder))
        return Memory(x, self.attention.scorer.keys(x), lengths, zeros)

    def step(
        self, tokens: Tensor, position: int, state: list[Tensor], memory: Memory
    ) -> tuple[Decoded, list[Tensor]]:
        # The query is the bottom layer's output from the step before (equation 4).
        context, weights = self.attention(state[0], position, memory)
        x, new_state = self.embed_target(tokens), []
        for index, layer in enumerate(self.decoder):
            inputs = torch.cat([self.dropout(x), context], dim=1)
            output, cell = layer(inputs, (state[2 * index], state[2 * index + 1]))
            x = x + output if index >= GNMT_FIRST_RESIDUAL else output
            new_state += [output, cell]
        features = self.readout(self.dropout(torch.cat([x, context], dim=1)))
        return Decoded(features, weights[:, None, None]), new_state
