"""Load the models that a command needs."""

from pathlib import Path

from crossgaze.catalog.routing import Index
from crossgaze.catalog.sources import (
    ModelName,
    bundles_in,
    default_models,
    known_directions,
    resolve_all,
)
from crossgaze.engine.device import DeviceChoice
from crossgaze.fields import language_code, named_source
from crossgaze.translator import PrecisionChoice, Translator


def open_translator(
    models: list[str] | None,
    model_dir: Path | None,
    offline: bool,
    device: DeviceChoice,
    precision: PrecisionChoice,
    threads: int | None = None,
    *,
    pair: tuple[str, str] | None = None,
) -> Translator:
    """With a `pair` (source or auto, target), models that would not be used are left out."""
    given: list[ModelName] = [*(models or []), *(bundles_in(model_dir) if model_dir else [])]
    names = given or list[ModelName](default_models())
    if pair and len(names) > 1:
        names = _needed(names, named_source(pair[0]), language_code(pair[1], "target"))
    return Translator(*names, device=device, precision=precision, threads=threads, offline=offline)


def _needed(names: list[ModelName], source: str | None, target: str) -> list[ModelName]:
    sources = resolve_all(names)
    known = {each.name: directions for each in sources if (directions := known_directions(each))}
    if len(known) < len(sources):  # any of the others may be one half of a way through English
        return names
    used = {leg.model for route in Index(known).routes(source, target) for leg in route.legs}
    return [name for name, each in zip(names, sources, strict=True) if each.name in used]
