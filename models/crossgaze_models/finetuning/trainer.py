"""Update a pretrained model one batch at a time, and save or restore its state as plain arrays."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import torch
from torch import Tensor, nn

from crossgaze_base.errors import CrossgazeError
from crossgaze_models.checkpoint import Arrays
from crossgaze_models.finetuning.inputs import Pretrained
from crossgaze_models.training.corpus import Example
from crossgaze_models.training.optimizers import load_state_arrays, state_arrays

_OPTIMIZER = "optimizer"
_CLIP_NORM = 1.0


class TunableNetwork(Protocol):
    """The interface between the fine-tuning loop and each family of models."""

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


class Trainer:
    def __init__(
        self, network: TunableNetwork, pretrained: Pretrained, device: torch.device
    ) -> None:
        self._network, self.pretrained, self._device = network, pretrained, device
        self._tuned = {
            name: each for name, each in network.module.named_parameters() if each.requires_grad
        }
        self._optimizer = torch.optim.AdamW(
            self._tuned.values(), betas=(0.9, 0.98), weight_decay=0, fused=True
        )
        # Mixed precision uses bfloat16 and never float16, in which T5 overflows.
        self.is_mixed = device.type == "cuda" and torch.cuda.is_bf16_supported(False)

    def update(self, examples: Sequence[Example], number: int, rate: float) -> float:
        """Take one optimiser step on a batch, and return its mean loss per token."""
        # Seeded by the update's number, so that a resumed run draws the same dropout.
        torch.manual_seed(number)
        self._network.module.train()
        with self._precision():
            loss = self._network.loss(examples)
        torch.autograd.backward(loss)
        norm = torch.nn.utils.clip_grad_norm_(self._tuned.values(), _CLIP_NORM)
        if not (loss.isfinite() and norm.isfinite()):
            raise CrossgazeError(
                f"the loss is not a number at update {number + 1}: "
                "lower --learning-rate, and choose another --output"
            )
        self._optimizer.param_groups[0]["lr"] = rate
        self._optimizer.step()
        self._optimizer.zero_grad()
        return loss.item()

    def translate(self, examples: Sequence[Example]) -> list[str]:
        """Translate the examples' sources with greedy search."""
        pretrained, longest = self.pretrained, max(len(each.source) for each in examples)
        most_tokens = min(2 * longest + 10, pretrained.max_length - len(pretrained.decoder_prefix))
        self._network.module.eval()
        with torch.no_grad(), self._precision():
            found = self._network.translate(examples, most_tokens)
        rows = ([*row, pretrained.end] for row in found)
        return [pretrained.decode(row[: row.index(pretrained.end)]) for row in rows]

    def tuned_weights(self) -> Arrays:
        return {
            name: each.detach().cpu().contiguous().numpy() for name, each in self._tuned.items()
        }

    def state(self) -> Arrays:
        return self.tuned_weights() | state_arrays(self._optimizer, _OPTIMIZER)

    @torch.no_grad()
    def load(self, state: Arrays) -> None:
        """Restore what `state` or `tuned_weights` returned."""
        for name, weights in state.items():
            if not name.startswith(f"{_OPTIMIZER}."):
                self._tuned[name].copy_(torch.tensor(weights))
        load_state_arrays(self._optimizer, _OPTIMIZER, state)

    def _precision(self) -> torch.autocast:
        return torch.autocast(self._device.type, torch.bfloat16, enabled=self.is_mixed)
