"""Vaswani et al. 2017 (arXiv 1706.03762), with the norm before or after each block."""

import torch
from torch import Tensor, nn

from crossgaze_models.architectures.base import (
    Decoded,
    EncoderDecoder,
    Memory,
    Vocabularies,
    padding_mask,
)
from crossgaze_models.config import TransformerConfig
from crossgaze_models.positions import sinusoids


class MultiHeadAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.output = (nn.Linear(width, width) for _ in range(4))

    def forward(self, x: Tensor, seen: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """`x` [B, Q, width] attends to `seen` [B, N, width]; the weights are [B, heads, Q, N]."""
        queries, keys = self._split(self.query(x)), self._split(self.key(seen))
        scores = queries @ keys.transpose(2, 3) * queries.shape[3] ** -0.5  # equation 1
        weights = scores.masked_fill(hidden, -torch.inf).softmax(3)
        contexts = weights @ self._split(self.value(seen))
        return self.output(contexts.transpose(1, 2).flatten(2)), weights

    def _split(self, x: Tensor) -> Tensor:
        return x.view(*x.shape[:2], self.heads, -1).transpose(1, 2)


class Residual(nn.Module):
    """The residual connection and the layer norm around one block."""

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.pre_norm = config.norm == "pre"
        self.norm = nn.LayerNorm(config.width)
        self.dropout = nn.Dropout(config.dropout)

    def read(self, x: Tensor) -> Tensor:
        return self.norm.forward(x) if self.pre_norm else x

    def add(self, x: Tensor, update: Tensor) -> Tensor:
        x = x + self.dropout(update)
        return x if self.pre_norm else self.norm.forward(x)


class Layer(nn.Module):
    def __init__(self, config: TransformerConfig, *, decoder: bool) -> None:
        super().__init__()
        self.self_attention = MultiHeadAttention(config.width, config.heads)
        self.self_residual = Residual(config)
        if decoder:
            self.cross_attention = MultiHeadAttention(config.width, config.heads)
            self.cross_residual = Residual(config)
        self.up = nn.Linear(config.width, config.feed_forward_width)
        self.down = nn.Linear(config.feed_forward_width, config.width)
        self.feed_forward_residual = Residual(config)

    def attend_to_self(self, x: Tensor, earlier: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """`earlier` caches the inputs before `x`. Return the output and the extended cache."""
        read = self.self_residual.read(x)
        seen = torch.cat([earlier, read], dim=1) if earlier.shape[1] else read
        return self.self_residual.add(x, self.self_attention(read, seen, hidden)[0]), seen

    def attend_to_source(self, x: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        hidden = memory.padding[:, None, None]
        update, weights = self.cross_attention(self.cross_residual.read(x), memory.values, hidden)
        return self.cross_residual.add(x, update), weights

    def feed_forward(self, x: Tensor) -> Tensor:
        residual = self.feed_forward_residual
        return residual.add(x, self.down(torch.relu(self.up(residual.read(x)))))  # equation 2


class Transformer(EncoderDecoder):
    positions: Tensor

    def __init__(self, config: TransformerConfig, vocabularies: Vocabularies) -> None:
        super().__init__(vocabularies, config.width, config.dropout)
        table = torch.from_numpy(sinusoids(config.max_length, config.width))
        self.register_buffer("positions", table, persistent=False)
        self.encoder = nn.ModuleList(
            Layer(config, decoder=False) for _ in range(config.encoder_layers)
        )
        self.decoder = nn.ModuleList(
            Layer(config, decoder=True) for _ in range(config.decoder_layers)
        )
        final_norm = nn.LayerNorm if config.norm == "pre" else nn.Identity
        self.encoder_norm, self.decoder_norm = final_norm(config.width), final_norm(config.width)

    def encode(self, source: Tensor, lengths: Tensor) -> Memory:
        x = self.dropout(self.embed_source(source) + self.positions[: source.shape[1]])
        nothing, hidden = x[:, :0], padding_mask(lengths, source.shape[1])[:, None, None]
        for layer in self.encoder:
            assert isinstance(layer, Layer)
            x = layer.feed_forward(layer.attend_to_self(x, nothing, hidden)[0])
        x = self.encoder_norm(x)
        return Memory(x, x, lengths, [nothing] * len(self.decoder))

    def step(
        self, tokens: Tensor, position: int, state: list[Tensor], memory: Memory
    ) -> tuple[Decoded, list[Tensor]]:
        features, weights, state = self._decode(tokens[:, None], position, state, memory)
        return Decoded(features[:, 0], weights[:, :, :, 0]), state

    def forward(self, source: Tensor, lengths: Tensor, decoder_ids: Tensor) -> Decoded:
        """The causal mask lets all positions be trained at once."""
        memory = self.encode(source, lengths)
        features, weights, _ = self._decode(decoder_ids, 0, memory.initial_state, memory)
        return Decoded(features, weights)

    def _decode(
        self, ids: Tensor, start: int, state: list[Tensor], memory: Memory
    ) -> tuple[Tensor, Tensor, list[Tensor]]:
        end = start + ids.shape[1]
        x = self.dropout(self.embed_target(ids) + self.positions[start:end])
        places = torch.arange(end, device=ids.device)
        future = places > places[start:, None]  # [Q, N]
        new_state, cross = [], []
        for layer, earlier in zip(self.decoder, state, strict=True):
            assert isinstance(layer, Layer)
            x, seen = layer.attend_to_self(x, earlier, future)
            x, weights = layer.attend_to_source(x, memory)
            x = layer.feed_forward(x)
            new_state.append(seen)
            cross.append(weights)
        return self.decoder_norm(x), torch.stack(cross, dim=1), new_state
