"""What all architectures share: embeddings, the output layer and the decoder's interface."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor, nn


class Vocabularies(NamedTuple):
    source: int
    target: int
    joint: bool = False


class Memory(NamedTuple):
    """The encoder's output for a batch, which the decoder attends to."""

    values: Tensor  # [B, S, width]
    keys: Tensor  # [B, S, width], projected once for each sentence
    lengths: Tensor  # [B]
    initial_state: list[Tensor]

    @property
    def padding(self) -> Tensor:
        return padding_mask(self.lengths, self.values.shape[1])


class Decoded(NamedTuple):
    features: Tensor  # [B, T, embedding width]; `step` returns it without the T axis
    attention: Tensor | None  # [B, layers, heads, T, S]; likewise without T from `step`


class EncoderDecoder(nn.Module, ABC):
    """The base class of every architecture.

    Its output layer is tied to the target embedding, which suits small corpora.
    """

    def __init__(self, vocabularies: Vocabularies, embedding_width: int, dropout: float) -> None:
        super().__init__()
        self.target_embedding = _embedding(vocabularies.target, embedding_width)
        self.source_embedding = (
            None if vocabularies.joint else _embedding(vocabularies.source, embedding_width)
        )
        self.output_bias = nn.Parameter(torch.zeros(vocabularies.target))
        self.dropout = nn.Dropout(dropout)

    def embed_source(self, ids: Tensor) -> Tensor:
        return _scaled(self.source_embedding or self.target_embedding, ids)

    def embed_target(self, ids: Tensor) -> Tensor:
        return _scaled(self.target_embedding, ids)

    def logits(self, features: Tensor) -> Tensor:
        return nn.functional.linear(features, self.target_embedding.weight, self.output_bias)

    @abstractmethod
    def encode(self, source: Tensor, lengths: Tensor) -> Memory: ...

    @abstractmethod
    def step(
        self, tokens: Tensor, position: int, state: list[Tensor], memory: Memory
    ) -> tuple[Decoded, list[Tensor]]:
        """Take the last tokens [B]. Return the features that predict the next, and the state."""

    def forward(self, source: Tensor, lengths: Tensor, decoder_ids: Tensor) -> Decoded:
        """Teacher forcing: `decoder_ids` [B, T] are the start token and the true translation."""
        memory = self.encode(source, lengths)
        state, steps = memory.initial_state, []
        for position, tokens in enumerate(decoder_ids.unbind(1)):
            decoded, state = self.step(tokens, position, state, memory)
            steps.append(decoded)
        weights = [each.attention for each in steps if each.attention is not None]
        features = torch.stack([each.features for each in steps], dim=1)
        return Decoded(features, torch.stack(weights, dim=3) if weights else None)


def padding_mask(lengths: Tensor, size: int) -> Tensor:
    """[B, size], true beyond each sentence's end."""
    return torch.arange(size, device=lengths.device) >= lengths[:, None]


def _embedding(size: int, width: int) -> nn.Embedding:
    embedding = nn.Embedding(size, width)
    nn.init.normal_(embedding.weight, std=0.5 * width**-0.5)
    return embedding


def _scaled(embedding: nn.Embedding, ids: Tensor) -> Tensor:
    vectors: Tensor = embedding(ids) * embedding.embedding_dim**0.5
    return vectors
