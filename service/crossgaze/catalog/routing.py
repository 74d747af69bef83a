"""Which models serve a language pair: one, or two by way of English. It needs no weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from crossgaze.errors import InvalidRequestError, UnknownModelError, UnservedPairError
from crossgaze_export.languages import fit
from crossgaze_export.manifest import Direction

_PIVOT = "en"
_PAIRS_NAMED = 20


@dataclass(frozen=True)
class Leg:
    """One model, by its name, in one of the directions on its card."""

    model: str
    direction: Direction


@dataclass(frozen=True)
class Route:
    """The way from one language to another: one leg, or two that meet in English."""

    legs: tuple[Leg, ...]

    @property
    def source(self) -> str:
        return self.legs[0].direction.source

    @property
    def target(self) -> str:
        return self.legs[-1].direction.target

    @property
    def name(self) -> str:
        return "+".join(leg.model for leg in self.legs)

    @property
    def is_direct(self) -> bool:
        return len(self.legs) == 1

    def require_direct(self, field: str) -> None:
        if not self.is_direct:
            raise InvalidRequestError(
                f"{self.source} to {self.target} goes through English ({self.name}), "
                "so it has no attention of its own; ask for each half",
                field=field,
            )


class Index:
    """The directions on every known model's card, in the order in which models are preferred."""

    def __init__(self, directions: Mapping[str, Sequence[Direction]]) -> None:
        self._names = list(directions)
        self._legs = [Leg(name, each) for name, own in directions.items() for each in own]

    def pairs(self) -> list[tuple[str, str]]:
        """Every pair that can be translated, the direct ones first."""
        direct = _pairs(self._legs)
        inward = [source for source, target in direct if fit(_PIVOT, target)]
        outward = [target for source, target in direct if fit(_PIVOT, source)]
        pivoted = [(a, b) for a in inward for b in outward if not fit(b, a)]
        return list(dict.fromkeys(direct + pivoted))

    def routes(self, source: str | None, target: str, model: str | None = None) -> list[Route]:
        """The best from `source` or, without one, from each language. Direct ones come first."""
        legs = [leg for leg in self._legs if model in (None, leg.model)]
        if not legs:
            known = ", ".join(self._names)
            raise UnknownModelError(f"{model!r} is not loaded; use one of {known}", field="model")
        onward, routes = _best(legs, _PIVOT, target), {}
        for each in [source] if source else dict.fromkeys(leg.direction.source for leg in legs):
            if direct := _best(legs, each, target):
                routes[direct.direction.source] = Route((direct,))
            elif onward and not fit(target, each) and (inward := _best(legs, each, _PIVOT)):
                routes[inward.direction.source] = Route((inward, onward))
        if not routes:
            raise _unserved(legs, source, target, model)
        return sorted(routes.values(), key=lambda route: len(route.legs))


def _best(legs: Sequence[Leg], source: str, target: str) -> Leg | None:
    """The first that fits best, if any does."""
    fits = [fit(source, leg.direction.source) * fit(target, leg.direction.target) for leg in legs]
    return legs[fits.index(max(fits))] if any(fits) else None


def _pairs(legs: Sequence[Leg]) -> list[tuple[str, str]]:
    return list(dict.fromkeys((leg.direction.source, leg.direction.target) for leg in legs))


def _unserved(
    legs: Sequence[Leg], source: str | None, target: str, model: str | None
) -> UnservedPairError:
    pairs = ["→".join(pair) for pair in _pairs(legs)]
    served = ", ".join(pairs[:_PAIRS_NAMED] + ["…"] * (len(pairs) > _PAIRS_NAMED))
    subject = f"{model} does not translate" if model else "no model translates"
    way = f"from {source} to {target}" if source else f"to {target}"
    return UnservedPairError(f"{subject} {way}; served: {served}", field="target")
