"""Find a glossary's source terms in a text."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.language.scripts import JOINING, UNSPACED
from crossgaze.text.preprocess.normalize import normalized
from crossgaze.text.spans import Mapped, Span

# A term begins and ends where these do: a word, or any other character.
_UNIT = regex.compile(rf"[[\w\p{{M}}]--[{UNSPACED}]]+|\S", regex.VERSION1)
_RUNS_ON = rf"[^\W{JOINING}]"


class TermMatch(NamedTuple):
    """An occurrence of a glossary's source term, with the translation that it demands."""

    span: Span
    target: str


class Glossary:
    """Source terms with their required translations.

    A look-up takes time by the text's length, however many entries there are. The glossaries
    `below` are tried in order for a term that this one lacks.
    """

    def __init__(self, entries: Mapping[str, str], below: Sequence["Glossary"] = ()) -> None:
        self.entries, self._below = entries, below
        self._targets: dict[str, str] = {}
        for source, target in entries.items():
            checkpoint()
            self._targets[_key(source)] = target
        longest = max(map(len, self._targets), default=0)
        self._longest: int = max([longest, *(each._longest for each in below)])

    def __bool__(self) -> bool:
        return bool(self._longest)

    def matches(self, text: str) -> list[TermMatch]:
        """Find the terms as whole words, ignoring case. Where terms overlap, the longest wins."""
        if not self._longest:
            return []
        taken, chosen = bytearray(len(text)), []
        for match in sorted(self._candidates(text), key=lambda each: each.span[0] - each.span[1]):
            start, end = match.span
            if not any(taken[start:end]):
                taken[start:end] = b"\1" * (end - start)
                chosen.append(match)
        return sorted(chosen)

    def covers(self, text: str) -> bool:
        """Whether all of the text's letters belong to terms."""
        within = sum(sum(map(str.isalpha, text[slice(*each.span)])) for each in self.matches(text))
        return bool(within) and within == sum(map(str.isalpha, text))

    def _candidates(self, text: str) -> Iterator[TermMatch]:
        units = [match.span() for match in _UNIT.finditer(text)]
        for index, (start, _) in enumerate(units):
            checkpoint()
            for last in range(index, len(units)):
                end = units[last][1]
                if end - start > self._longest:
                    break
                if target := self._target(text[start:end], _key(text[start:end])):
                    yield TermMatch(
                        (start, end), " ".join(unicodedata.normalize("NFC", target).split())
                    )

    def _target(self, term: str, key: str) -> str | None:
        if target := self._targets.get(key):
            return self.entries.get(term, target)  # such as US and us, which differ in case alone
        for each in self._below:
            if target := each._target(term, key):
                return target
        return None


def _key(term: str) -> str:
    if not term.isascii():
        if not term.isprintable():  # soft hyphens and the like, which the text has lost
            term = normalized(Mapped.verbatim(term)).text
        term = unicodedata.normalize("NFC", term).replace("’", "'")
    return " ".join(term.casefold().split())


@lru_cache(maxsize=1024)
def whole_word(term: str) -> regex.Pattern[str]:
    """Matches a target term standing alone; a lower-case one may take a capital."""
    first = regex.escape(term[0])
    if term.islower():
        first = f"(?:{first}|{regex.escape(term[0].upper())})"
    before, after = (
        guard if _UNIT.fullmatch(edge + "a") else ""
        for guard, edge in ((f"(?<!{_RUNS_ON})", term[0]), (f"(?!{_RUNS_ON})", term[-1]))
    )
    return regex.compile(before + first + regex.escape(term[1:]) + after)
