"""Optimisers and the learning rate's schedule."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from crossgaze_models.checkpoint import Arrays
from crossgaze_models.config import TrainingConfig


class Muon(torch.optim.Optimizer):
    """Momentum whose update is made orthogonal (Jordan et al. 2024), scaled to AdamW's size.

    torch.optim.Muon always computes in bfloat16, which most CPUs can only emulate.
    """

    def __init__(self, matrices: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay, "momentum": 0.9})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for matrix in group["params"]:
                state = self.state[matrix]
                if not state:
                    state["momentum"] = torch.zeros_like(matrix)
                state["momentum"].lerp_(matrix.grad, 1 - group["momentum"])
                update = _orthogonal(matrix.grad.lerp(state["momentum"], group["momentum"]))
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                matrix.sub_(update, alpha=group["lr"] * 0.2 * max(matrix.shape) ** 0.5)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Push all singular values towards 1 with Newton-Schulz steps."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = matrix.T if tall else matrix
    gram = x @ x.T
    # The Gram matrix bounds the largest singular value tightly, which saves a step.
    bound = torch.linalg.matrix_norm(gram).clamp(min=1e-20)
    x, gram = x / bound.sqrt(), gram / bound
    for step in range(4):
        if step:
            gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.T if tall else x


def build_optimizers(model: nn.Module, config: TrainingConfig) -> list[torch.optim.Optimizer]:
    hidden, tables, vectors = [], [], []
    for name, parameter in model.named_parameters():
        if parameter.ndim < 2 or min(parameter.shape) == 1:
            vectors.append(parameter)
        elif "embedding" in name or config.optimizer == "adamw":
            tables.append(parameter)
        else:
            hidden.append(parameter)
    groups: list[dict[str, Any]] = [{"params": tables}, {"params": vectors, "weight_decay": 0.0}]
    rate, decay = config.learning_rate, config.weight_decay
    adam = torch.optim.AdamW(groups, rate, (0.9, 0.98), weight_decay=decay, fused=True)
    return [adam, Muon(hidden, rate, decay)] if hidden else [adam]


def state_arrays(optimizer: torch.optim.Optimizer, prefix: str) -> Arrays:
    """The optimiser's state, under keys of the form PREFIX.PARAMETER.NAME."""
    return {
        f"{prefix}.{parameter}.{name}": value.cpu().contiguous().numpy()
        for parameter, values in optimizer.state_dict()["state"].items()
        for name, value in values.items()
    }


def load_state_arrays(optimizer: torch.optim.Optimizer, prefix: str, arrays: Arrays) -> None:
    state: dict[int, dict[str, Tensor]] = {}
    for key, array in arrays.items():
        if key.startswith(f"{prefix}."):
            _, parameter, name = key.split(".")
            state.setdefault(int(parameter), {})[name] = torch.tensor(array)
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})


def learning_rate(config: TrainingConfig, update: int, total: int) -> float:
    return config.learning_rate * rate_share(update, total, min(config.warmup_updates, total // 4))


def rate_share(update: int, total: int, warmup: int) -> float:
    """A linear warm-up, then a linear decay that ends at zero."""
    return min((update + 1) / (warmup + 1), (total - update) / (total - warmup))
