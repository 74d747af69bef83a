"""Which language pairs a model translates, as sets that need not be multiplied out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from crossgaze_base.languages import SAME_SCRIPT, base_language, fit


class Match(NamedTuple):
    """A model's language pair, and how well it fits the pair that was asked for."""

    fit: int  # higher is better
    source: str
    target: str


@dataclass(frozen=True)
class Group:
    """The pairs from each of some sources to each of some targets.

    A language is not paired with itself, unless that is the group's only pair.
    """

    sources: tuple[str, ...]
    targets: tuple[str, ...]

    def pairs(self) -> Iterator[tuple[str, str]]:
        return ((a, b) for a in self.sources for b in self.targets if self.joins(a, b))

    def joins(self, source: str, target: str) -> bool:
        """Whether the pair counts, which it does not if the source is in the target language."""
        return len(self.sources) == len(self.targets) == 1 or fit(target, source) < SAME_SCRIPT

    def matches(self, source: str, target: str) -> Iterator[Match]:
        sources, targets = self._by_language
        for a in sources.get(base_language(source), ()):
            for b in targets.get(base_language(target), ()):
                if self.joins(a, target) and (both := fit(source, a) * fit(target, b)):
                    yield Match(both, a, b)

    @cached_property
    def _by_language(self) -> list[dict[str, list[str]]]:
        sides: list[dict[str, list[str]]] = [{}, {}]
        for side, codes in zip(sides, (self.sources, self.targets), strict=True):
            for code in codes:
                side.setdefault(base_language(code), []).append(code)
        return sides


@dataclass(frozen=True)
class LanguagePairs:
    """All the language pairs that one model translates."""

    groups: tuple[Group, ...]

    @staticmethod
    def of(pairs: Iterable[tuple[str, str]]) -> "LanguagePairs":
        return LanguagePairs(tuple(Group((source,), (target,)) for source, target in pairs))

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(code for each in self.groups for code in each.sources))

    @property
    def targets(self) -> list[str]:
        return list(dict.fromkeys(code for each in self.groups for code in each.targets))

    def pairs(self) -> Iterator[tuple[str, str]]:
        return (pair for each in self.groups for pair in each.pairs())

    def best(self, source: str, target: str) -> Match | None:
        """Return the first of the pairs that fit best, if any fits."""
        matches = (match for each in self.groups for match in each.matches(source, target))
        return max(matches, key=lambda each: each.fit, default=None)
