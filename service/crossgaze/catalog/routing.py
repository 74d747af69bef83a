"""Choose the models for a language pair: one, or two with English as the pivot language."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from crossgaze.errors import InvalidRequestError, UnknownModelError, UnservedPairError
from crossgaze.util.lazy import cached_property
from crossgaze_base.language_pairs import Group, LanguagePairs
from crossgaze_base.languages import base_language, fit

PIVOT = "en"
_NAMED = 20  # the most models or pairs that a message lists
_REMEMBERED = 1024
_ADD_A_SUMMARIZER = (
    "add --model google-t5/t5-small or facebook/bart-large-cnn, or export an older T5 bundle again"
)

# Given an unserved source (None for any) and target, says what the operator could do about it.
Remedy = Callable[[str | None, str], str | None]


@dataclass(frozen=True)
class Leg:
    """One step of a route: a model's name, and the two languages that it translates between."""

    model: str
    source: str
    target: str


@dataclass(frozen=True)
class Route:
    """The way from one language to another: one leg, or two that meet in English."""

    legs: tuple[Leg, ...]

    @property
    def source(self) -> str:
        return self.legs[0].source

    @property
    def target(self) -> str:
        return self.legs[-1].target

    @property
    def models(self) -> list[str]:
        return [leg.model for leg in self.legs]

    @property
    def name(self) -> str:
        return "+".join(self.models)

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


class Router:
    """Finds routes from the known models' languages alone. Earlier models are preferred."""

    def __init__(
        self,
        models: Mapping[str, LanguagePairs],
        summarizers: Sequence[str] = (),
        remedy: Remedy = lambda source, target: None,
    ) -> None:
        self._models, self._summarizers, self._remedy = models, summarizers, remedy
        self._by_source: dict[str, list[tuple[str, Group]]] = {}
        for name, languages in models.items():
            for group in languages.groups:
                for language in set(map(base_language, group.sources)):
                    self._by_source.setdefault(language, []).append((name, group))
        self._remembered = lru_cache(_REMEMBERED)(self._routes)

    @cached_property
    def pairs(self) -> list[tuple[str, str]]:
        """Every pair that can be translated, the direct ones first."""
        direct = dict.fromkeys(pair for each in self._models.values() for pair in each.pairs())
        inward = [source for source, target in direct if fit(PIVOT, target)]
        outward = [target for source, target in direct if fit(PIVOT, source)]
        return list(direct | {(a, b): None for a in inward for b in outward if not fit(b, a)})

    def routes(self, source: str | None, target: str, model: str | None = None) -> Sequence[Route]:
        """The best route from `source` or, if that is None, from each language, direct ones first.

        If `source` names no script, routes from its other scripts follow where their model differs.
        """
        self._require(model)
        if not (routes := self._remembered(source, target, model)):
            raise self._unserved(source, target, model)
        return routes

    def summarizer(self, model: str | None) -> str:
        self._require(model)
        if able := [name for name in self._summarizers if model in (None, name)]:
            return able[0]
        subject = f"{model} does not summarise" if model else "no model here summarises"
        remedy = f"use {_some(self._summarizers)}" if self._summarizers else _ADD_A_SUMMARIZER
        raise InvalidRequestError(f"{subject}; {remedy}", field="model")

    def _require(self, model: str | None) -> None:
        if model is not None and model not in self._models:
            known = _some(list(self._models))
            raise UnknownModelError(f"{model!r} is not loaded; use one of {known}", field="model")

    def _routes(self, source: str | None, target: str, model: str | None) -> tuple[Route, ...]:
        own = [self._models[model]] if model else self._models.values()
        sources = [source] if source else [code for each in own for code in each.sources]
        onward, routes = self._best(PIVOT, target, model), {}
        for each in dict.fromkeys(sources):
            if direct := self._best(each, target, model):
                routes[direct.source] = Route((direct,))
            elif onward and not fit(target, each) and (inward := self._best(each, PIVOT, model)):
                routes[inward.source] = Route((inward, onward))
        found = sorted(routes.values(), key=lambda route: len(route.legs))
        if found and source and "-" not in source:
            found += self._in_other_scripts(found[0], target, model)
        return tuple(found)

    def _in_other_scripts(self, usual: Route, target: str, model: str | None) -> list[Route]:
        """Clients send `sr` and `zh` in either script, and Firefox's models read only one."""
        groups = self._by_source[language := base_language(usual.source)]
        codes = dict.fromkeys(code for _, group in groups for code in group.sources)
        return [
            route
            for code in codes
            if code.startswith(f"{language}-") and not fit(code, usual.source)
            for route in self._routes(code, target, model)
            if route.models[0] != usual.models[0]
        ]

    def _best(self, source: str, target: str, model: str | None) -> Leg | None:
        """The model whose languages fit best, or the earliest of those that fit equally."""
        matches = [
            (name, match)
            for name, group in self._by_source.get(base_language(source), ())
            if model in (None, name)
            for match in group.matches(source, target)
        ]
        if not matches:
            return None
        name, best = max(matches, key=lambda each: each[1].fit)
        return Leg(name, best.source, best.target)

    def _unserved(self, source: str | None, target: str, model: str | None) -> UnservedPairError:
        own = [self._models[model]] if model else self._models.values()
        pairs = (pair for each in own for pair in itertools.islice(each.pairs(), _NAMED + 1))
        served = _some(list(dict.fromkeys(map("→".join, pairs)))) or "none"
        subject = f"{model} does not translate" if model else "no model translates"
        way = f"from {source} to {target}" if source else f"to {target}"
        remedy = None if model else self._remedy(source, target)
        parts = [f"{subject} {way}", *filter(None, [remedy]), f"served: {served}"]
        return UnservedPairError("; ".join(parts), field="target")


def _some(names: Sequence[str]) -> str:
    return ", ".join([*names[:_NAMED], *["…"] * (len(names) > _NAMED)])
