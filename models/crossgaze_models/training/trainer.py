"""Update a model one batch at a time, and save or restore its optimisers as plain arrays."""

import torch
from torch import Tensor

from crossgaze_base.errors import CrossgazeError
from crossgaze_models.architectures import EncoderDecoder
from crossgaze_models.checkpoint import Arrays
from crossgaze_models.config import PAD_ID, TrainingConfig
from crossgaze_models.training.batches import Batch, collate
from crossgaze_models.training.cluster import Cluster
from crossgaze_models.training.corpus import Example
from crossgaze_models.training.optimizers import build_optimizers, load_state_arrays, state_arrays

_SCALER = "scaler.0."


def summed_loss(model: EncoderDecoder, batch: Batch, label_smoothing: float = 0.0) -> Tensor:
    real = batch.target != PAD_ID
    features = model(batch.source, batch.lengths, batch.decoder_ids).features[real]
    return torch.nn.functional.cross_entropy(
        model.logits(features).float(),
        batch.target[real],
        reduction="sum",
        label_smoothing=label_smoothing,
    )


def weights_of(model: EncoderDecoder) -> Arrays:
    return {name: each.cpu().numpy().copy() for name, each in model.state_dict().items()}


def load_weights(model: EncoderDecoder, weights: Arrays) -> None:
    model.load_state_dict({name: torch.tensor(each) for name, each in weights.items()})


def diverged(update: int) -> CrossgazeError:
    return CrossgazeError(
        f"training diverged at update {update}: lower learning_rate, and choose another --output"
    )


class Trainer:
    def __init__(self, model: EncoderDecoder, config: TrainingConfig, cluster: Cluster) -> None:
        self.model = model.to(cluster.device)
        self.precision = _precision(config, cluster.device)
        self._config, self._cluster = config, cluster
        self._optimizers = build_optimizers(model, config)
        self._scaler = torch.GradScaler(
            cluster.device.type, enabled=self.precision == torch.float16
        )

    def update(self, examples: list[Example], number: int, rate: float) -> float:
        """Take one step on a batch, which the processes share. Return the summed loss."""
        cluster, parameters = self._cluster, list(self.model.parameters())
        # Seeded by the update's number, so that a resumed run draws the same dropout.
        torch.manual_seed(hash((self._config.seed, number, cluster.rank)) % 2**32)
        self.model.train()
        self.model.zero_grad()
        loss = torch.zeros((), device=cluster.device)
        if own := examples[cluster.rank :: cluster.size]:
            mixed = self.precision != torch.float32
            with torch.autocast(cluster.device.type, self.precision if mixed else None, mixed):
                batch = collate(own, cluster.device)
                loss = summed_loss(self.model, batch, self._config.label_smoothing)
        tokens = sum(len(each.target) for each in examples)
        scaled = self._scaler.scale(loss / tokens)
        if own:
            torch.autograd.backward(scaled)
        for each in parameters:
            each.grad = torch.zeros_like(each) if each.grad is None else each.grad
        loss = loss.detach()
        cluster.sum_in_place([loss, *(each.grad for each in parameters if each.grad is not None)])
        if not self._apply(parameters, rate) and not self._scaler.is_enabled():
            raise diverged(number)
        return loss.item() if loss.isfinite() else 0.0

    def optimizer_state(self) -> Arrays:
        scaler = self._scaler.state_dict()
        arrays = {_SCALER + name: torch.tensor(each).numpy() for name, each in scaler.items()}
        for index, optimizer in enumerate(self._optimizers):
            arrays |= state_arrays(optimizer, str(index))
        return arrays

    def load_optimizer_state(self, arrays: Arrays) -> None:
        for index, optimizer in enumerate(self._optimizers):
            load_state_arrays(optimizer, str(index), arrays)
        if keys := [key for key in arrays if key.startswith(_SCALER)]:
            scaler = {key.removeprefix(_SCALER): arrays[key].item() for key in keys}
            self._scaler.load_state_dict(scaler)

    def _apply(self, parameters: list[torch.nn.Parameter], rate: float) -> bool:
        """Step the optimisers. If a gradient overflowed, skip that and return False."""
        for optimizer in self._optimizers:
            self._scaler.unscale_(optimizer)
        # Clipping spreads one optimiser's overflow to the other's gradients, so both must skip.
        finite = bool(torch.nn.utils.clip_grad_norm_(parameters, self._config.clip_norm).isfinite())
        if finite:
            for optimizer in self._optimizers:
                for group in optimizer.param_groups:
                    group["lr"] = rate
                self._scaler.step(optimizer)
        self._scaler.update()
        return finite


def _precision(config: TrainingConfig, device: torch.device) -> torch.dtype:
    if config.precision != "auto":
        chosen: torch.dtype = getattr(torch, config.precision)
        return chosen
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    # Where a CPU only emulates bfloat16, it is many times slower than float32.
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
