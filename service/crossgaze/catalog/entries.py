"""The models on offer, and all that is known of each while it is not in memory."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from crossgaze.catalog.cache.bundles import find_cached, locate, revision_of
from crossgaze.catalog.cache.fallbacks import with_cached_fallbacks
from crossgaze.catalog.cache.fetcher import Fetcher
from crossgaze.catalog.cache.prune import Lease
from crossgaze.catalog.loaded_model import LoadedModel
from crossgaze.catalog.published.choices import ModelChoice, choices_for
from crossgaze.catalog.published.tables import PublishedModel
from crossgaze.catalog.routing import PIVOT
from crossgaze.catalog.sources import ModelName, ModelSource, default_models, remote, resolve_all
from crossgaze.engine.interface import Device
from crossgaze.engine.runtime.device import DeviceChoice, choose_device
from crossgaze.errors import ModelError
from crossgaze.results import ModelInfo, ModelState
from crossgaze_base.bundle import read_manifest
from crossgaze_base.language_pairs import LanguagePairs
from crossgaze_base.languages import SAME_SCRIPT, fit
from crossgaze_base.manifest import Manifest, Precision, SearchDefaults
from crossgaze_models.firefox.folder import FirefoxFolder

logger = logging.getLogger(__name__)

MEGABYTE = 1_000_000
# Beside the files: sessions, and the tokenizers' tables.
_BYTES_A_MODEL, _BYTES_A_PIECE = 8 * MEGABYTE, 400
# Without our kernels, ONNX Runtime keeps copies of the weights in a layout of its own.
_REPACKED = 2.0
_LONGEST_PAUSE = 30  # seconds, before a request tries a failed model again
_MOST_PAIRS_LISTED = 1000
_PINNED_DIGITS = 16


@dataclass(eq=False)
class Entry:
    """One model that can be served, loaded or not. The pool's lock guards what changes."""

    source: ModelSource
    languages: LanguagePairs
    device: Device
    precision: Precision
    listed: PublishedModel | None = None  # where it comes from the catalogue
    folder: Path | None = None  # of its bundle, once there is one
    manifest: Manifest | None = None
    lease: Lease | None = None  # on the folder, which is read again after an eviction
    model: LoadedModel | None = None
    is_busy: bool = False  # it is being fetched or loaded
    has_room: bool = False  # it is loaded or being loaded
    is_leaving: bool = False  # its room is wanted, so it takes no new requests
    held_since: list[float] = field(default_factory=list)  # by each request that uses it
    last_used: float = 0.0
    failure: str | None = None
    failures: int = 0  # in a row
    retry_at: float = 0.0

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def state(self) -> ModelState:
        if self.model or self.is_busy:
            return "loaded" if self.model else "loading"
        return "failed" if self.failure else "available"

    @property
    def size(self) -> int:
        """An estimate of its memory once loaded, in bytes."""
        assert self.manifest
        files = sum(each.size for each in self.manifest.files.values())
        is_repacked = self.device.name == "cpu" and not self.device.kernels
        tables = _BYTES_A_MODEL + _BYTES_A_PIECE * self.manifest.dimensions.vocabulary
        return int(files * (_REPACKED if is_repacked else 1)) + tables

    @property
    def licence(self) -> str:
        own = self.manifest.model.licence if self.manifest else ""
        return own or (self.listed.licence.lower() if self.listed else "")

    def found_at(self, folder: Path) -> None:
        self.lease = Lease(folder)
        self.manifest, self.folder = read_manifest(folder), folder
        if self.source.kind == "firefox":  # if the cache is cleared, the same one is fetched again
            self.source = replace(self.source, revision=revision_of(folder)[:_PINNED_DIGITS])

    def note_outcome(self, failure: str | None) -> None:
        self.is_busy, self.failure = False, failure
        self.failures = self.failures + 1 if failure else 0
        self.retry_at = time.monotonic() + min(2 ** (self.failures - 1), _LONGEST_PAUSE)

    def describe(self) -> ModelInfo:
        manifest = self.manifest
        card, dimensions = (manifest.model, manifest.dimensions) if manifest else (None, None)
        is_firefox = self.source.kind == "firefox"
        usual_attention = ("cross", "encoder") if is_firefox else ("cross", "encoder", "decoder")
        usual_search = SearchDefaults(beam_size=1) if is_firefox else SearchDefaults()
        return ModelInfo(
            name=self.name,
            architecture=card.architecture if card else "firefox" if is_firefox else "marian",
            pairs=_listed_pairs(self.languages),
            device=self.device.name,
            device_reason=self.device.reason,
            precision=self.precision,
            layers=dimensions.layers if dimensions else 0,
            heads=dimensions.heads if dimensions else 0,
            attention=list(dimensions.attention if dimensions else usual_attention),
            calibrated=bool(manifest and manifest.alignment_heads),
            alignment_heads=manifest.alignment_heads if manifest else [],
            search_defaults=card.search if card else usual_search,
            max_length=card.max_length if card else 0,
            credit=card.credit if card else "",
            state=self.state,
            licence=self.licence,
            sources=self.languages.sources,
            targets=self.languages.targets,
            summarizes=bool(card and card.summarizing),
            warnings=[*(manifest.warnings if manifest else []), *filter(None, [self.failure])],
        )


def entries_for(
    models: Sequence[ModelName],
    languages: Sequence[str],
    choice: DeviceChoice,
    precision: Precision | None,
    offline: bool,
    registry: str | None = None,
) -> list[Entry]:
    """List the named models, and then the catalogue's for the language pairs that those lack.

    If neither models nor languages are named, list the default models.
    """
    sources = resolve_all(models if models or languages else default_models(), registry)
    named = [_named_entry(each, choice, precision, offline) for each in sources]
    lacking = [
        each
        for each in choices_for(languages)
        if not any(_serves(entry.languages, each.taken) for entry in named)
    ]
    if not lacking:
        return named
    precision = precision or choose_device(choice).best_precision
    device, entries = choose_device(choice, precision), []
    chosen = with_cached_fallbacks(lacking, precision, offline, registry)
    for model, rows in _by_model(chosen).items():
        source = remote(model, registry)
        if any(each.name == source.name for each in named):
            source = replace(source, name=model if source.kind == "hub" else f"mozilla/{model}")
        own = LanguagePairs.of((row.source, row.target) for row in rows)
        entries.append(entry := Entry(source, own, device, precision, rows[0]))
        if folder := find_cached(source, precision):
            try:
                entry.found_at(folder)
            except ModelError as error:  # one damaged bundle must not stop the service
                entry.note_outcome(str(error))
    return named + entries


def _named_entry(
    source: ModelSource, choice: DeviceChoice, precision: Precision | None, offline: bool
) -> Entry:
    """A named model is fetched and exported at once, since only its bundle has its languages."""
    best = choose_device(choice, precision).best_precision
    folder = _located(source, precision or best, offline)
    manifest = read_manifest(folder)
    if precision not in (None, held := manifest.precision):
        raise ModelError(
            f"the bundle {source.location} holds {held}, not {precision}; "
            "leave the precision at auto, or export it again"
        )
    device = choose_device(choice, held)
    entry = Entry(source, manifest.model.languages, device, held)
    entry.found_at(folder)
    return entry


def _located(source: ModelSource, precision: Precision, offline: bool) -> Path:
    """The export of a Firefox model takes more memory than serving it, and not all comes back.
    So it gets a process of its own, as the catalogue's models do."""
    is_firefox = source.kind == "firefox" or (
        source.kind == "checkpoint" and FirefoxFolder.of(Path(source.location))
    )
    if not is_firefox:
        return locate(source, precision, offline=offline)
    if exported := find_cached(source, precision):
        return exported
    logger.info("Preparing %s for its first use", source)
    return Fetcher(offline).fetch(source, precision)


def _by_model(choices: Sequence[ModelChoice]) -> dict[str, list[PublishedModel]]:
    by_model: dict[str, list[PublishedModel]] = {}
    for taken, _ in choices:
        by_model.setdefault(taken.model, []).append(taken)
    # A request that names opus-mt-en-zh, which is on offer for zh-Hant, must get Simplified for
    # `zh`. Other requests are not affected, since the first model that fits answers them.
    order = list(by_model)
    for taken, other in choices:
        later = order[order.index(taken.model) :]
        rows = by_model[other.model] if other and other.model in later else []
        if other and any(row.language == other.language for row in rows):
            rows.insert(0, other)
    return by_model


def reverse_of(entry: Entry, others: Sequence[Entry]) -> tuple[Path, str] | None:
    """Find a bundle from English into one of `entry`'s source languages, and give that language."""
    found = (
        (other.folder, language)
        for language in entry.languages.sources
        for other in others
        if other.folder and other is not entry and other.languages.best(PIVOT, language)
    )
    return next(found, None)


def _serves(languages: LanguagePairs, row: PublishedModel) -> bool:
    match = languages.best(row.source, row.target)
    fits = (fit(row.source, match.source), fit(row.target, match.target)) if match else (0,)
    return min(fits) >= SAME_SCRIPT


def _listed_pairs(languages: LanguagePairs) -> list[tuple[str, str]]:
    """List a model's pairs. Of a large many-to-many model, list only those with English."""
    pairs: list[tuple[str, str]] = []
    for group in languages.groups:
        if len(group.sources) * len(group.targets) > _MOST_PAIRS_LISTED:
            pairs += [(PIVOT, each) for each in group.targets if PIVOT in group.sources]
            pairs += [(each, PIVOT) for each in group.sources if PIVOT in group.targets]
            pairs = [(source, target) for source, target in pairs if source != target]
        else:
            pairs += group.pairs()
    return pairs
