"""Which of the loaded models serve a request: one, or two by way of English."""

from collections.abc import Sequence
from dataclasses import dataclass

from crossgaze.catalog.loaded import Route, ServedModel
from crossgaze.errors import InvalidRequestError, UnknownModelError, UnservedPairError
from crossgaze.requests import Routed
from crossgaze.text.language.detection import Detected, detect
from crossgaze_export.languages import fit, standard_code
from crossgaze_export.manifest import Direction

_PIVOT = "en"


@dataclass(frozen=True)
class Journey:
    legs: tuple[Route, ...]

    @property
    def source(self) -> str:
        return self.legs[0].direction.source

    @property
    def target(self) -> str:
        return self.legs[-1].direction.target

    @property
    def name(self) -> str:
        return "+".join(leg.model.name for leg in self.legs)


class Catalog:
    def __init__(self, models: list[ServedModel]) -> None:
        self.models = models

    def pairs(self) -> list[tuple[str, str]]:
        """Every pair that can be translated, the direct ones first."""
        direct = [
            (each.source, each.target) for m in self.models for each in m.engine.card.directions
        ]
        inward = [source for source, target in direct if fit(_PIVOT, target)]
        outward = [target for source, target in direct if fit(_PIVOT, source)]
        pivoted = [(a, b) for a in inward for b in outward if not fit(b, a)]
        return list(dict.fromkeys(direct + pivoted))

    def journeys(self, request: Routed) -> dict[str, Journey]:
        """By source language: one if the request names it, and else all that reach the target."""
        models = [each for each in self.models if request.model in (None, each.name)]
        if not models:
            loaded = ", ".join(model.name for model in self.models)
            raise UnknownModelError(f"model: {request.model!r} is not loaded; use one of {loaded}")
        routes = [route for model in models for route in model.routes]
        ways = find_ways([route.direction for route in routes], request)
        direct_first = sorted(ways.items(), key=lambda each: len(each[1]))
        return {source: Journey(tuple(routes[at] for at in way)) for source, way in direct_first}

    def direct_route(self, request: Routed, sample: str) -> Route:
        """For what needs one model's own attention."""
        journeys = self.journeys(request)
        source = next(iter(journeys))
        if len(journeys) > 1:
            target = language_field("target", request.target)
            source = detect_source(sample, journeys, target, one_model=True).source
        require_one_model(journeys[source], "target")
        return journeys[source].legs[0]


def detect_source(
    sample: str, journeys: dict[str, Journey], target: str, *, one_model: bool
) -> Detected:
    """With `one_model`, a way through English is refused, so a mere guess never takes it."""
    direct = [source for source, journey in journeys.items() if len(journey.legs) == 1]
    if one_model and direct and not (detected := detect(sample, direct, target)).other:
        return detected
    detected = detect(sample, list(journeys), target)
    return Detected(next(iter(journeys)), target) if detected.other == target else detected


def require_one_model(journey: Journey, field: str) -> None:
    if len(journey.legs) > 1:
        raise InvalidRequestError(
            f"{field}: {journey.source} to {journey.target} goes through English "
            f"({journey.name}), so it has no attention of its own; ask for each half"
        )


def language_field(field: str, code: str) -> str:
    standard = standard_code(code)
    if standard is None:
        raise UnservedPairError(f"{field}: {code!r} is not a language code; use one such as de")
    return standard


def find_ways(directions: Sequence[Direction], request: Routed) -> dict[str, list[int]]:
    """By source language, the indices of the directions to take in turn."""
    target = language_field("target", request.target)
    named = None if request.source.lower() == "auto" else language_field("source", request.source)
    ways = {}
    onward = _best(directions, _PIVOT, target)
    for source in [named] if named else dict.fromkeys(each.source for each in directions):
        if way := _best(directions, source, target):
            ways[directions[way[0]].source] = way
        elif onward and not fit(target, source) and (way := _best(directions, source, _PIVOT)):
            ways[directions[way[0]].source] = way + onward
    if not ways:
        pairs = list(dict.fromkeys(f"{each.source}→{each.target}" for each in directions))
        served = ", ".join(pairs[:20]) + (", …" if len(pairs) > 20 else "")
        subject = f"{request.model} does not translate" if request.model else "no model translates"
        raise UnservedPairError(
            f"target: {subject} {f'from {named} ' if named else ''}to {target}; served: {served}"
        )
    return ways


def _best(directions: Sequence[Direction], source: str, target: str) -> list[int]:
    """The first direction that fits best, if any does."""
    fits = [fit(source, each.source) * fit(target, each.target) for each in directions]
    return [fits.index(max(fits))] if any(fits) else []
