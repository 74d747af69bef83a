"""The engine that runs in this process, on ONNX Runtime."""

import gc
import itertools
import weakref
from collections.abc import Generator, Iterable, Sequence

from crossgaze.engine.interface import (
    Device,
    Engine,
    Hypothesis,
    QueueSizes,
    Scored,
    ScoreTask,
    SearchTask,
    StepListener,
)
from crossgaze.engine.runtime.loading import load_model
from crossgaze.engine.runtime.model import Model
from crossgaze.engine.scheduling.cores import usable_cores
from crossgaze.engine.scheduling.scheduler import Scheduler
from crossgaze.errors import CancelledError
from crossgaze_base.bundle import Bundle


class LocalEngine(Engine):
    def __init__(self, devices: Sequence[Device], threads: int | None = None) -> None:
        """Start the workers for the models on `devices`: one for each core, and for each card."""
        cards = max((len(each.cards) for each in devices if each.name == "cuda"), default=0)
        uses_cpu = any(each.name == "cpu" for each in devices)
        self._cores = (threads or usable_cores()) if uses_cpu else 0
        self._scheduler = Scheduler(self._cores, cards)
        self._models: dict[str, Model] = {}
        self._numbers = itertools.count(1)

    def load(self, bundle: Bundle, device: Device) -> str:
        name = f"{bundle.folder.name}#{next(self._numbers)}"
        self._models[name] = load_model(bundle, device)
        return name

    def allow_threads(self, model: str) -> bool:
        loaded = self._models.get(model)  # another thread may have unloaded it already
        return loaded is not None and loaded.spread_lone_batches(self._cores)

    def unload(self, model: str) -> None:
        self._scheduler.forget(self._models[model])
        weights = weakref.ref(self._models.pop(model).bundle)
        if weights():  # a request that failed or was cancelled may have left it in a cycle
            gc.collect()

    def search(
        self, model: str, beam_size: int, tasks: Iterable[SearchTask], *, in_order: bool = False
    ) -> Generator[list[Hypothesis], None, None]:
        return self._scheduler.search(self._loaded(model), beam_size, tasks, in_order=in_order)

    def score(self, model: str, tasks: Iterable[ScoreTask]) -> Generator[Scored, None, None]:
        return self._scheduler.score(self._loaded(model), tasks)

    def queue_sizes(self) -> QueueSizes:
        return self._scheduler.queue_sizes()

    def is_healthy(self, stuck_seconds: float) -> bool:
        return self._scheduler.is_healthy(stuck_seconds)

    def watch_steps(self, listener: StepListener) -> None:
        self._scheduler.on_step = listener

    def close(self) -> None:
        self._scheduler.close()
        self._models.clear()

    def _loaded(self, model: str) -> Model:
        if (loaded := self._models.get(model)) is None:
            raise CancelledError("the translator was closed")
        return loaded
