"""Bahdanau, Cho and Bengio 2015 (arXiv 1409.0473): attend first, with the previous state."""

import torch
from torch import Tensor, nn

from crossgaze_models.architectures.attention_scores import Attention
from crossgaze_models.architectures.base import Decoded, EncoderDecoder, Memory, Vocabularies
from crossgaze_models.architectures.recurrent import run_unpadded
from crossgaze_models.config import BahdanauConfig


class Bahdanau(EncoderDecoder):
    def __init__(self, config: BahdanauConfig, vocabularies: Vocabularies) -> None:
        width, embedding = config.width, config.embedding_width
        super().__init__(vocabularies, embedding, config.dropout)
        self.encoder = nn.GRU(embedding, width, bidirectional=True)
        self.bridge = nn.Linear(width, width)
        self.attention = Attention("concat", width, 2 * width, config.max_length)
        self.decoder = nn.GRUCell(embedding + 2 * width, width)
        self.readout = nn.Linear(width + embedding + 2 * width, 2 * embedding)

    def encode(self, source: Tensor, lengths: Tensor) -> Memory:
        embedded = self.dropout(self.embed_source(source))
        annotations, last = run_unpadded(self.encoder, embedded, lengths)  # [B, S, 2 × width]
        annotations = self.dropout(annotations)
        first_state = torch.tanh(self.bridge(last[1]))  # the backward pass ends at position 0
        return Memory(annotations, self.attention.scorer.keys(annotations), lengths, [first_state])

    def step(
        self, tokens: Tensor, position: int, state: list[Tensor], memory: Memory
    ) -> tuple[Decoded, list[Tensor]]:
        [previous] = state
        embedded = self.dropout(self.embed_target(tokens))
        context, weights = self.attention(previous, position, memory)  # equations 5 and 6
        current = self.decoder(torch.cat([embedded, context], dim=1), previous)
        pairs = self.readout(torch.cat([current, embedded, context], dim=1))
        maxout = torch.maximum(*pairs.chunk(2, dim=1))  # appendix A.2.2
        return Decoded(self.dropout(maxout), weights[:, None, None]), [current]
