"""What fine-tuning needs of a family's network."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import torch
from torch import Tensor, nn

from crossgaze_models.finetuning.inputs import Example, Pretrained


class TunableNetwork(Protocol):
    def __init__(self, pretrained: Pretrained, device: torch.device) -> None: ...

    @property
    def module(self) -> nn.Module:
        """Only the parameters that are to be tuned require a gradient."""

    def loss(self, examples: Sequence[Example]) -> Tensor:
        """The mean over the batch's target tokens."""

    def translate(self, examples: Sequence[Example], most_tokens: int) -> list[list[int]]:
        """Greedily, and without the opening. What follows an end mark has no meaning."""

    def files(self) -> Iterator[tuple[str, bytes]]:
        """The name and content of each file of a checkpoint with the present weights."""


def padded(rows: Sequence[Sequence[int]], filler: int, device: torch.device) -> Tensor:
    longest = max(map(len, rows))
    return torch.tensor([[*row, *[filler] * (longest - len(row))] for row in rows], device=device)


def mask_of(rows: Sequence[Sequence[int]], device: torch.device) -> Tensor:
    """True where `padded` has a row's own tokens."""
    return padded([[1] * len(row) for row in rows], 0, device).bool()
