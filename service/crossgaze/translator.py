"""The Python API, which the HTTP service and the command line are built on."""

import logging
from typing import Any, Literal, Self, get_args, overload

from crossgaze.catalog.cache import prepare
from crossgaze.catalog.loaded import ServedModel
from crossgaze.catalog.sources import ModelName, Source, resolve_all
from crossgaze.engine.cores import usable_cores
from crossgaze.engine.device import DeviceChoice, choose_device
from crossgaze.engine.model import Model
from crossgaze.errors import InvalidRequestError, ModelError
from crossgaze.memory import release_freed_memory
from crossgaze.pipeline.core import Pipeline
from crossgaze.requests import AlignRequest, AttentionRequest, TranslateRequest, validated
from crossgaze.results import AlignResult, AttentionResult, ModelInfo, Translation
from crossgaze_export.manifest import Precision

logger = logging.getLogger(__name__)

PrecisionChoice = Literal["auto", "float32", "int8", "float16"]
TextPair = tuple[str, str] | dict[str, str]


class Translator:
    """Loads models and translates with them. Calls from many threads share batches.

    A model is a hub name, a checkpoint folder, a bundle folder or a bundled model's name.
    """

    def __init__(
        self,
        *models: ModelName,
        device: DeviceChoice = "auto",
        precision: PrecisionChoice = "auto",
        threads: int | None = None,
        offline: bool = False,
    ) -> None:
        if precision not in get_args(PrecisionChoice):
            raise InvalidRequestError(
                f"precision: use one of {', '.join(get_args(PrecisionChoice))}"
            )
        if threads is not None and threads < 1:
            raise InvalidRequestError("threads: must be at least 1")
        fixed = None if precision == "auto" else precision
        loaded = [_load(source, device, fixed, offline) for source in resolve_all(models)]
        on_gpu = all(model.engine.device.name == "cuda" for model in loaded)
        workers = threads or (1 if on_gpu else usable_cores())
        for model in loaded:  # one model at most, since each would bring its own threads
            if model.engine.spread_lone_batches(workers):
                break
        self._pipeline = Pipeline(loaded, workers)
        release_freed_memory()

    @property
    def models(self) -> list[ModelInfo]:
        return [model.info() for model in self._pipeline.catalog.models]

    @overload
    def translate(self, text: str, *, target: str, **fields: Any) -> Translation: ...
    @overload
    def translate(self, text: list[str], *, target: str, **fields: Any) -> list[Translation]: ...
    def translate(
        self, text: str | list[str], *, target: str, **fields: Any
    ) -> Translation | list[Translation]:
        """Takes the fields of POST /v1/translate. A string gives one result, a list a list."""
        request = validated(TranslateRequest, {"text": text, "target": target, **fields})
        results = self._pipeline.translate(request)
        return results[0] if isinstance(text, str) else results

    def attention(self, text: str, *, target: str, **fields: Any) -> AttentionResult:
        """Takes the fields of POST /v1/attention. The weights are NumPy arrays."""
        request = validated(AttentionRequest, {"text": text, "target": target, **fields})
        return self._pipeline.attention(request)

    @overload
    def align(self, pairs: list[Any], *, target: str, **fields: Any) -> list[AlignResult]: ...
    @overload
    def align(self, pairs: TextPair, *, target: str, **fields: Any) -> AlignResult: ...
    def align(
        self, pairs: list[Any] | TextPair, *, target: str, **fields: Any
    ) -> AlignResult | list[AlignResult]:
        """Takes the fields of POST /v1/align. A pair is a dict or a (text, translation) tuple."""
        several = isinstance(pairs, list)
        given = {"pairs": pairs if several else [pairs], "target": target, **fields}
        request = validated(AlignRequest, given)
        results = self._pipeline.align(request)
        return results if several else results[0]

    def close(self) -> None:
        self._pipeline.scheduler.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def pipeline_of(translator: Translator) -> Pipeline:
    """For the service and the commands, which need more than the public methods give."""
    return translator._pipeline


def _load(
    source: Source, choice: DeviceChoice, precision: Precision | None, offline: bool
) -> ServedModel:
    best = choose_device(choice, precision).best_precision
    bundle = prepare(source, precision or best, offline=offline)
    held = bundle.manifest.precision
    if precision not in (None, held):
        raise ModelError(
            f"the bundle {source.location} holds {held}, not {precision}; "
            "leave the precision at auto, or export it again"
        )
    device = choose_device(choice, held)
    model = ServedModel(source.name, Model(bundle, device))
    logger.info("%s runs on %s in %s (%s)", source.name, device.name, held, device.reason)
    return model
