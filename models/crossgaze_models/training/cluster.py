"""Distributed training: a run has one process, or all those that torchrun started."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar, cast

import torch
import torch.distributed as distributed

from crossgaze_base.errors import CrossgazeError

T = TypeVar("T")


@dataclass(frozen=True)
class Cluster:
    """The processes of a training run, as one of them sees them."""

    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """Whether this is the leader. Only it touches the output folder, so no disk is shared."""
        return self.rank == 0

    def from_leader(self, make: Callable[[], T]) -> T:
        """Run `make` on the leader, and give everyone its result or its error."""
        if self.size == 1:
            return make()
        box: list[object] = [None]
        if self.leads:
            try:
                box[0] = make()
            except CrossgazeError as error:
                box[0] = error
        distributed.broadcast_object_list(box)
        if isinstance(box[0], CrossgazeError):
            raise box[0]
        return cast(T, box[0])

    def agrees_on(self, value: object) -> bool:
        """Whether every process holds this same value."""
        values = [value] * self.size
        if self.size > 1:
            distributed.all_gather_object(values, value)
        return all(each == value for each in values)

    def sum_in_place(self, tensors: list[torch.Tensor]) -> None:
        if self.size > 1:
            flat = torch.cat([each.flatten() for each in tensors])
            distributed.all_reduce(flat)
            totals = torch.split(flat, [each.numel() for each in tensors])
            for each, total in zip(tensors, totals, strict=True):
                each.copy_(total.view_as(each))


def training_device(choice: str) -> torch.device:
    """A process has one GPU: the one that torchrun gave it, that of cuda:N, or the first."""
    if choice == "cpu" or (choice == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise CrossgazeError(f"cannot use CUDA: PyTorch {torch.__version__} finds no GPU")
    named = choice.partition(":")[2]
    card = int(os.environ.get("LOCAL_RANK", named if named.isdecimal() else 0))
    if card >= (count := torch.cuda.device_count()):
        raise CrossgazeError(f"cannot use cuda:{card}: the last GPU is cuda:{count - 1}")
    torch.cuda.set_device(card)
    return torch.device("cuda", card)


@contextmanager
def join_cluster(choice: str) -> Iterator[Cluster]:
    device = training_device(choice)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Cluster(device)
        return
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Cluster(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
