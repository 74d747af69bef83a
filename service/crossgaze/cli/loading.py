"""The flags that choose models, and the translator that they describe."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from crossgaze.catalog.download.firefox_registry import VARIABLE as REGISTRY_VARIABLE
from crossgaze.catalog.published.choices import ALL, languages_for, named_languages, remedy
from crossgaze.catalog.routing import Router
from crossgaze.catalog.sources import (
    ModelName,
    bundles_in,
    default_models,
    known_languages,
    resolve_all,
)
from crossgaze.engine.runtime.device import DEVICE_CHOICES, DeviceChoice, is_device_choice
from crossgaze.errors import UnservedPairError
from crossgaze.formats.translation_memory.loading import MemoryFile
from crossgaze.request_fields import language_code, named_source
from crossgaze.translator import PrecisionChoice, Translator

logger = logging.getLogger(__name__)


def _known_device(choice: str) -> str:
    if not is_device_choice(choice):
        raise BadParameter(f"{choice!r} is not {DEVICE_CHOICES}")
    return choice


@dataclass(frozen=True)
class ModelOptions:
    """The flags that say which models a command uses, and where they run."""

    model: Annotated[
        list[str] | None,
        Option(
            "--model",
            envvar="CROSSGAZE_MODEL",
            metavar="MODEL",
            help="A name such as firefox-en-pt, a hub name, a checkpoint or bundle folder, or a "
            "bundled model. Repeatable.",
        ),
    ] = None
    model_dir: Annotated[
        Path | None, Option(envvar="CROSSGAZE_MODEL_DIR", help="Use every bundle in this folder.")
    ] = None
    languages: Annotated[
        list[str] | None,
        Option(
            envvar="CROSSGAZE_LANGUAGES",
            metavar="CODE,...",
            help="Take Firefox's or OPUS-MT's models for these languages, as in en,de,es; or all.",
        ),
    ] = None
    offline: Annotated[
        bool, Option("--offline", envvar="CROSSGAZE_OFFLINE", help="Never download a model.")
    ] = False
    firefox_registry: Annotated[
        str | None,
        Option(
            envvar=REGISTRY_VARIABLE,
            metavar="URL",
            help="A mirror's models.json, for Firefox's models. Default: Mozilla's.",
        ),
    ] = None
    device: Annotated[
        DeviceChoice,
        Option(
            envvar="CROSSGAZE_DEVICE",
            metavar="DEVICE",
            callback=_known_device,
            help=f"{DEVICE_CHOICES}. auto takes CUDA where it works.",
        ),
    ] = "auto"
    precision: Annotated[
        PrecisionChoice,
        Option(envvar="CROSSGAZE_PRECISION", help="auto is float16 on CUDA and int8 on the CPU."),
    ] = "auto"
    threads: Annotated[
        int | None,
        Option(
            envvar="CROSSGAZE_THREADS",
            min=1,
            help="For models on the CPU. Default: the usable cores.",
        ),
    ] = None

    def names(self) -> list[ModelName]:
        """The models that --model and --model-dir name."""
        return [*(self.model or []), *(bundles_in(self.model_dir) if self.model_dir else [])]


def suggest_languages(models: ModelOptions) -> None:
    """Tell a service that was started with the default models that there are better ones."""
    if not (models.model or models.model_dir or named_languages(models.languages or ())):
        logger.info("For better and faster models, name your languages: --languages en,de,es")


def read_memories(paths: list[Path] | None, source: str, *targets: str) -> list[MemoryFile]:
    """A file that does not name its languages is taken to be in those of the command."""
    target = language_code(targets[0], "target") if len(targets) == 1 else None
    return [MemoryFile.read(path, named_source(source), target) for path in paths or ()]


def open_translator(
    models: ModelOptions,
    *,
    pair: tuple[str, *tuple[str, ...]] | None = None,
    memory: Sequence[Path | MemoryFile] | None = None,
    max_model_memory: int | None = None,
    prefetch: bool = False,
) -> Translator:
    """With a `pair` (source or auto, then targets), models that would not be used are left out."""
    names, languages, registry = models.names(), models.languages, models.firefox_registry
    if pair and not languages:
        source, needed = named_source(pair[0]), list[ModelName]()
        for target in (language_code(each, "target") for each in pair[1:]):
            try:
                needed += _needed(names or default_models(), source, target, registry)
            except UnservedPairError:
                if names or not (more := languages_for(source, target)):
                    raise
                # Of these, only what the text needs is fetched.
                languages = [*(languages or ()), *more] if source else [ALL]
        names = [each for each in names or default_models() if each in needed]
    return Translator(
        *names,
        device=models.device,
        precision=models.precision,
        threads=models.threads,
        offline=models.offline,
        languages=languages or (),
        max_model_memory=max_model_memory,
        prefetch=prefetch,
        memory=memory,
        firefox_registry=registry,
    )


def _needed(
    names: list[ModelName], source: str | None, target: str, registry: str | None
) -> list[ModelName]:
    sources = resolve_all(names, registry)
    known = {each.name: languages for each in sources if (languages := known_languages(each))}
    if len(known) < len(sources):  # any of the others may be one half of a way through English
        return names
    router = Router(known, remedy=partial(remedy, []))
    used = {name for route in router.routes(source, target) for name in route.models}
    return [name for name, each in zip(names, sources, strict=True) if each.name in used]
