"""What fine-tuning needs of a family's network."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import torch
from torch import Tensor, nn

from crossgaze_models.finetuning.inputs import Pretrained
from crossgaze_models.training.corpus import Example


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
