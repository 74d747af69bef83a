"""Find out whether a model runs rightly on this machine, and how fast."""

import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from crossgaze.catalog.cache.bundles import prepare
from crossgaze.catalog.calibration.alignment_heads import shipped_text
from crossgaze.catalog.sources import ModelName, ModelSource, resolve
from crossgaze.catalog.special_tokens import SpecialTokens
from crossgaze.engine.interface import Device, Hypothesis, ScoreTask, SearchTask
from crossgaze.engine.runtime.cuda.capture_check import capture_fault
from crossgaze.engine.runtime.device import DeviceChoice, choose_device
from crossgaze.engine.runtime.loading import load_model
from crossgaze.engine.runtime.model import Model
from crossgaze.engine.runtime.node_placement import Placement, ProfiledSessions, placement
from crossgaze.engine.scheduling.scheduler import Scheduler
from crossgaze.errors import ModelError
from crossgaze.results import ModelInfo
from crossgaze.text.preprocess.vocabulary import Vocabulary
from crossgaze.translator import PrecisionChoice, Translator
from crossgaze_base.bundle import Bundle
from crossgaze_base.manifest import Precision

# The mean difference of a token's log probability that rounding can explain.
TOLERANCES: dict[Precision, float] = {"float32": 0.005, "float16": 0.05, "int8": 0.25}
BEAM_SIZE = 4
_COMPARED = 8
_TIMED_ALONE = 5
_MAX_TOKENS = 64


@dataclass(frozen=True)
class Agreement:
    """How far the model's log probabilities are from those of a reference run."""

    reference: str
    sentences: int
    same_text: int
    search_error: float
    score_error: float
    tolerance: float

    @property
    def holds(self) -> bool:
        return self.search_error <= self.tolerance and self.score_error <= self.tolerance


@dataclass(frozen=True)
class Speed:
    batch: int
    sentences_a_second: float
    seconds_alone: float


@dataclass(frozen=True)
class Captures:
    """Whether a GPU's steps are replayed as CUDA graphs."""

    unused_because: str | None = None
    fault: str | None = None


@dataclass(frozen=True)
class Checkup:
    """All that `crossgaze check` finds out."""

    model: ModelInfo
    placement: Placement
    agreement: Agreement
    speed: Speed
    captures: Captures | None = None  # None on a CPU

    @property
    def passes(self) -> bool:
        return self.agreement.holds and not (self.captures and self.captures.fault)


def check_model(
    name: ModelName,
    choice: DeviceChoice,
    precision: PrecisionChoice,
    threads: int | None,
    offline: bool,
    firefox_registry: str | None = None,
) -> Checkup:
    with Translator(
        name,
        device=choice,
        precision=precision,
        threads=threads,
        offline=offline,
        firefox_registry=firefox_registry,
    ) as translator:
        [info] = translator.models
        # Arithmetic can be checked on any text, so English stands in for a language without one.
        sentences = shipped_text(info.pairs[0][0] if info.pairs else "en") or shipped_text("en")
        speed = _speed(translator, info, sentences)
    source = resolve(name, firefox_registry)
    bundle = prepare(source, info.precision, offline=offline)
    device = choose_device(choice, info.precision)
    with closing(Scheduler(1, len(device.cards))) as scheduler:
        tested, sources = load_model(bundle, device), _sources(bundle, info, sentences[:_COMPARED])
        agreement = _agreement(scheduler, tested, *_reference(source, bundle, offline), sources)
        captures = _captures(tested, sources) if device.name == "cuda" else None
    return Checkup(info, _placement(bundle, device, sources[0]), agreement, speed, captures)


def _sources(bundle: Bundle, info: ModelInfo, sentences: list[str]) -> list[list[int]]:
    """The sentences as the model reads them in its first direction, or else for a summary."""
    card, vocabularies = bundle.manifest.model, Vocabulary.both(bundle.manifest.model, bundle.files)
    summarizing = card.summarizing.direction if card.summarizing else None
    direction = card.direction(*info.pairs[0]) if info.pairs else summarizing
    assert direction
    special = SpecialTokens.of(info.name, card, direction, *vocabularies)
    return [special.source(vocabularies[0].ids(each)[: special.room]) for each in sentences]


def _captures(model: Model, sources: list[list[int]]) -> Captures:
    if not model.graph_pool:
        return Captures("the bundle has no step of fixed shapes; export it again")
    if not model.device.captures:
        return Captures("CROSSGAZE_CUDA_GRAPHS is off")
    faults = (capture_fault(each, sources) for each in (model, *model.on_other_cards))
    return Captures(fault=model.graph_pool.fault or next(filter(None, faults), None))


def _speed(translator: Translator, info: ModelInfo, sentences: list[str]) -> Speed:
    settings = {"beam_size": BEAM_SIZE, "max_tokens": min(_MAX_TOKENS, info.max_length - 1)}
    run: Callable[..., object] = partial(translator.summarize, min_tokens=0)
    if info.pairs:
        run = partial(translator.translate, source=info.pairs[0][0], target=info.pairs[0][1])

    def seconds(texts: list[str]) -> float:
        started = time.perf_counter()
        run(texts, **settings)
        return time.perf_counter() - started

    seconds(sentences)  # the first run allocates memory and chooses kernels
    alone = statistics.median(seconds([each]) for each in sentences[:_TIMED_ALONE])
    return Speed(len(sentences), len(sentences) / seconds(sentences), alone)


def _reference(source: ModelSource, tested: Bundle, offline: bool) -> tuple[Bundle, str]:
    same = "the same bundle on the CPU" + (", in plain ONNX" if tested.manifest.functions else "")
    if source.kind == "bundle":
        return tested, same
    try:
        return prepare(source, "float32", offline=offline), "float32 on the CPU"
    except ModelError as error:  # the cache may hold a bundle without its checkpoint
        return tested, f"{same} (no float32: {error})"


def _agreement(
    scheduler: Scheduler, tested: Model, bundle: Bundle, described: str, sources: list[list[int]]
) -> Agreement:
    """The reference is forced along the tested model's tokens, so near ties do not count."""
    reference = Model(bundle, choose_device("cpu"))
    found, expected = (
        _search(scheduler, each, sources, _MAX_TOKENS) for each in (tested, reference)
    )
    tasks = [ScoreTask(source, best.ids) for source, best in zip(sources, found, strict=True)]
    scored, forced = (
        np.concatenate([each.log_probs for each in scheduler.score(model, tasks)])
        for model in (tested, reference)
    )
    searched = np.concatenate([each.log_probs for each in found])
    return Agreement(
        reference=described,
        sentences=len(sources),
        same_text=sum(a.ids == b.ids for a, b in zip(found, expected, strict=True)),
        search_error=float(np.abs(searched - forced).mean()),
        score_error=float(np.abs(scored - forced).mean()),
        tolerance=TOLERANCES[tested.bundle.manifest.precision],
    )


def _placement(bundle: Bundle, device: Device, source: list[int]) -> Placement:
    with tempfile.TemporaryDirectory() as folder, closing(Scheduler(1, 1)) as scheduler:
        sessions = ProfiledSessions(bundle, device, Path(folder))
        model = Model(bundle, device, sessions)
        [best] = _search(scheduler, model, [source], 2)
        list(scheduler.score(model, [ScoreTask(source, best.ids)]))
        return placement(sessions.end_profiles(), device.name)


def _search(
    scheduler: Scheduler, model: Model, sources: list[list[int]], max_tokens: int
) -> list[Hypothesis]:
    limit = min(max_tokens, model.card.max_length)
    tasks = [SearchTask(each, limit, BEAM_SIZE) for each in sources]
    return [found[0] for found in scheduler.search(model, BEAM_SIZE, tasks)]
