"""The loaded models, lent to requests."""

import logging
import os
from collections.abc import Sequence

from crossgaze.catalog.cache import prepare
from crossgaze.catalog.loaded import LoadedLeg, LoadedModel
from crossgaze.catalog.routing import Index, Leg
from crossgaze.catalog.sources import Source
from crossgaze.engine.cores import usable_cores
from crossgaze.engine.device import Device, DeviceChoice, choose_device
from crossgaze.engine.replicas import load_model
from crossgaze.engine.scheduler import Scheduler
from crossgaze.errors import CancelledError, CrossgazeError, ModelError
from crossgaze.memory import release_freed_memory
from crossgaze.results import ModelInfo
from crossgaze_export.manifest import Manifest, Precision

logger = logging.getLogger(__name__)


class Pool:
    """Loads models, and has the workers that run them. What it knows of a model outlives the
    weights, which are freed as soon as neither the pool nor a request holds them."""

    def __init__(
        self,
        sources: Sequence[Source],
        device: DeviceChoice,
        precision: Precision | None,
        threads: int | None,
        offline: bool,
    ) -> None:
        self._loaded = {each.name: _load(each, device, precision, offline) for each in sources}
        engines = {name: model.engine for name, model in self._loaded.items()}
        self._known = {name: (each.bundle.manifest, each.device) for name, each in engines.items()}
        self.index = Index({name: each.card.directions for name, each in engines.items()})
        on_gpu = [each for each in engines.values() if each.device.name == "cuda"]
        workers = (threads or usable_cores()) if len(on_gpu) < len(engines) else 0
        for engine in engines.values():  # one at most, since each would bring its own threads
            if engine.spread_lone_batches(workers):
                break
        self.scheduler = Scheduler(
            workers, max((1 + len(each.on_other_cards) for each in on_gpu), default=0)
        )
        self._process = os.getpid()
        release_freed_memory()

    def describe(self) -> list[ModelInfo]:
        return [_info(name, *known) for name, known in self._known.items()]

    def lend(self, leg: Leg) -> LoadedLeg:
        if os.getpid() != self._process:
            raise CrossgazeError(
                "this Translator was made before a fork, which its threads do not survive; "
                "make one in each process, or share one between threads"
            )
        if (model := self._loaded.get(leg.model)) is None:
            raise CancelledError("the translator was closed")
        return model.leg(leg.direction)

    def close(self) -> None:
        if os.getpid() != self._process:  # its locks and threads are the parent's
            return
        self.scheduler.close()
        self._loaded = {}
        release_freed_memory()


def _load(
    source: Source, choice: DeviceChoice, precision: Precision | None, offline: bool
) -> LoadedModel:
    best = choose_device(choice, precision).best_precision
    bundle = prepare(source, precision or best, offline=offline)
    held = bundle.manifest.precision
    if precision not in (None, held):
        raise ModelError(
            f"the bundle {source.location} holds {held}, not {precision}; "
            "leave the precision at auto, or export it again"
        )
    device = choose_device(choice, held)
    model = LoadedModel(source.name, load_model(bundle, device))
    logger.info("%s runs on %s in %s (%s)", source.name, device.name, held, device.reason)
    return model


def _info(name: str, manifest: Manifest, device: Device) -> ModelInfo:
    card, dimensions = manifest.model, manifest.dimensions
    return ModelInfo(
        name=name,
        architecture=card.architecture,
        pairs=[(each.source, each.target) for each in card.directions],
        device=device.name,
        device_reason=device.reason,
        precision=manifest.precision,
        layers=dimensions.layers,
        heads=dimensions.heads,
        attention=list(dimensions.attention),
        calibrated=bool(manifest.alignment_heads),
        alignment_heads=manifest.alignment_heads,
        search_defaults=card.search,
        max_length=card.max_length,
        credit=card.credit,
    )
