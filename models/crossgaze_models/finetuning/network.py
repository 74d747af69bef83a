"""The interface between the fine-tuning loop and each family of models."""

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
        """The PyTorch module, in which only the parameters to be tuned require a gradient."""

    def loss(self, examples: Sequence[Example]) -> Tensor:
        """The mean loss over the batch's target tokens."""

    def translate(self, examples: Sequence[Example], most_tokens: int) -> list[list[int]]:
        """Decode greedily. A row lacks the decoder prefix, and may go on past its end mark."""

    def files(self) -> Iterator[tuple[str, bytes]]:
        """Yield the name and content of each file of a checkpoint with the present weights."""
