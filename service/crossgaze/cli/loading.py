"""Load the models that a command needs."""

from pathlib import Path

from crossgaze.engine.device import DeviceChoice
from crossgaze.options import Routed, validated
from crossgaze.pipeline.routes import direction_fits, unserved_pair
from crossgaze.sources import ModelName, bundles_in, default_models, known_directions, resolve_all
from crossgaze.translator import PrecisionChoice, Translator
from crossgaze_export.manifest import Direction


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
    needed, seen = [], list[Direction]()
    for name, source in zip(names, resolve_all(names), strict=True):
        directions = known_directions(source)
        fresh = [
            each
            for each in directions or []
            if not any((each.source, each.target) == (old.source, old.target) for old in seen)
        ]
        if directions is None or any(direction_fits(fresh, request)):
            needed.append(name)
        seen += fresh
    if not needed:
        raise unserved_pair(seen, request)
    return needed
