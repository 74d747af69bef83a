"""Load the models that a command needs."""

from pathlib import Path

from crossgaze.catalog.routing import find_ways
from crossgaze.catalog.sources import (
    ModelName,
    bundles_in,
    default_models,
    known_directions,
    resolve_all,
)
from crossgaze.engine.device import DeviceChoice
from crossgaze.requests import Routed, validated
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
        names = _needed(names, validated(Routed, {"source": pair[0], "target": pair[1]}))
    return Translator(*names, device=device, precision=precision, threads=threads, offline=offline)


def _needed(names: list[ModelName], request: Routed) -> list[ModelName]:
    known = [known_directions(source) for source in resolve_all(names)]
    if None in known:  # any of the others may be one half of a way through English
        return names
    owners = [name for name, directions in zip(names, known, strict=True) for _ in directions or ()]
    ways = find_ways([each for directions in known for each in directions or ()], request)
    used = {owners[at] for way in ways.values() for at in way}
    return [name for name in names if name in used]
