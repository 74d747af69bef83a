"""Load the models that a command needs."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from crossgaze.catalog.published.choices import ALL, languages_for, named_languages, remedy
from crossgaze.catalog.routing import Router
from crossgaze.catalog.sources import (
    ModelName,
    bundles_in,
    default_models,
    known_languages,
    resolve_all,
)
from crossgaze.engine.runtime.device import DeviceChoice
from crossgaze.errors import UnservedPairError
from crossgaze.fields import language_code, named_source
from crossgaze.formats.translation_memory.loading import MemoryFile
from crossgaze.translator import PrecisionChoice, Translator

logger = logging.getLogger(__name__)


def named_models(models: list[str] | None, model_dir: Path | None) -> list[ModelName]:
    return [*(models or []), *(bundles_in(model_dir) if model_dir else [])]


def suggest_languages(
    models: list[str] | None, model_dir: Path | None, languages: list[str] | None
) -> None:
    """For a service that was started with the default models."""
    if not (models or model_dir or named_languages(languages or ())):
        logger.info("For better and faster models, name your languages: --languages en,de,es")


def read_memories(paths: list[Path] | None, source: str, *targets: str) -> list[MemoryFile]:
    """A file that does not name its languages is taken to be in those of the command."""
    target = language_code(targets[0], "target") if len(targets) == 1 else None
    return [MemoryFile.read(path, named_source(source), target) for path in paths or ()]


def open_translator(
    models: list[str] | None,
    model_dir: Path | None,
    offline: bool,
    device: DeviceChoice,
    precision: PrecisionChoice,
    threads: int | None = None,
    languages: Sequence[str] | None = None,
    max_model_memory: int | None = None,
    *,
    pair: tuple[str, *tuple[str, ...]] | None = None,
    prefetch: bool = False,
    memory: Sequence[Path | MemoryFile] | None = None,
    firefox_registry: str | None = None,
) -> Translator:
    """With a `pair` (source or auto, then targets), models that would not be used are left out."""
    names = named_models(models, model_dir)
    if pair and not languages:
        source, needed = named_source(pair[0]), list[ModelName]()
        for target in (language_code(each, "target") for each in pair[1:]):
            try:
                needed += _needed(names or default_models(), source, target, firefox_registry)
            except UnservedPairError:
                if names or not (more := languages_for(source, target)):
                    raise
                # Of these, only what the text needs is fetched.
                languages = [*(languages or ()), *more] if source else [ALL]
        names = [each for each in names or default_models() if each in needed]
    return Translator(
        *names,
        device=device,
        precision=precision,
        threads=threads,
        offline=offline,
        languages=languages or (),
        max_model_memory=max_model_memory,
        prefetch=prefetch,
        memory=memory,
        firefox_registry=firefox_registry,
    )


def _needed(
    names: list[ModelName], source: str | None, target: str, registry: str | None
) -> list[ModelName]:
    sources = resolve_all(names, registry)
    known = {each.name: languages for each in sources if (languages := known_languages(each))}
    if len(known) < len(sources):  # any of the others may be one half of a way through English
        return names
    index = Router(known, remedy=partial(remedy, []))
    used = {name for route in index.routes(source, target) for name in route.models}
    return [name for name, each in zip(names, sources, strict=True) if each.name in used]
