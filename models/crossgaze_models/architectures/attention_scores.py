"""Attention in three stages: score a query against each key, softmax, sum the values."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from crossgaze_models.architectures.base import Memory
from crossgaze_models.config import Score, Window


class Scorer(nn.Module):
    def __init__(self, score: Score, query_width: int, value_width: int, max_length: int) -> None:
        super().__init__()
        self.score = score
        if score in ("general", "concat"):
            self.key = nn.Linear(value_width, query_width, bias=False)
        if score == "concat":  # also called additive
            self.query = nn.Linear(query_width, query_width)
            self.energy = nn.Linear(query_width, 1, bias=False)
        if score == "location":
            self.query = nn.Linear(query_width, max_length)
        if score == "cosine":
            # Bare cosines give a nearly flat softmax, hence the key strength of Graves et al. 2014.
            self.strength = nn.Parameter(torch.full((1,), 5.0))

    def keys(self, values: Tensor) -> Tensor:
        """The part of the score that depends on the source alone, [B, S, width]."""
        if self.score == "cosine":
            return normalize(values, dim=2)
        keys: Tensor = self.key(values) if self.score in ("general", "concat") else values
        return keys

    def forward(self, query: Tensor, keys: Tensor) -> Tensor:
        """Score a query [B, width] against its keys [B, S, width], which gives [B, S]."""
        scores: Tensor
        if self.score == "concat":
            scores = self.energy(torch.tanh(self.query(query)[:, None] + keys)).squeeze(2)
        elif self.score == "location":
            scores = self.query(query)[:, : keys.shape[1]]
        else:
            if self.score == "scaled_dot":
                query = query * query.shape[1] ** -0.5
            if self.score == "cosine":
                query = normalize(query, dim=1) * self.strength
            scores = (keys * query[:, None]).sum(2)
        return scores


class Attention(nn.Module):
    def __init__(
        self,
        score: Score,
        query_width: int,
        value_width: int,
        max_length: int,
        window: Window = "global",
        radius: int = 10,
    ) -> None:
        super().__init__()
        self.scorer = Scorer(score, query_width, value_width, max_length)
        self.window, self.radius = window, radius
        if window == "local-p":
            self.position_hidden = nn.Linear(query_width, query_width, bias=False)
            self.position_output = nn.Linear(query_width, 1, bias=False)

    def forward(self, query: Tensor, position: int, memory: Memory) -> tuple[Tensor, Tensor]:
        """The context [B, value width] and the weights [B, S]."""
        scores = self.scorer(query, memory.keys).float()
        hidden = memory.padding
        if self.window != "global":
            places = torch.arange(scores.shape[1], device=scores.device)
            distance = places - self._centre(query, position, memory.lengths)  # [B, S]
            hidden = hidden | (distance.abs() > self.radius)
        weights = scores.masked_fill(hidden, -torch.inf).softmax(1)
        if self.window == "local-p":  # as in the paper, the product is not normalised again
            weights = weights * torch.exp(-(distance**2) / (2 * (self.radius / 2) ** 2))
        return (weights[:, :, None] * memory.values).sum(1), weights

    def _centre(self, query: Tensor, position: int, lengths: Tensor) -> Tensor:
        """The source position that a local window is centred on, [B, 1]."""
        if self.window == "local-m":  # clamped, or a long translation would empty the window
            return (lengths[:, None] - 1).clamp(max=position)
        predicted = self.position_output(torch.tanh(self.position_hidden(query)))
        return lengths[:, None] * torch.sigmoid(predicted.float())
