"""Criteria with wildcards, as in COUNTIF(A:A,"*fruit"), and an index of many of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from fnmatch import translate

from crossgaze.concurrency.cancellation import checkpoint

_LONGEST = 255  # Excel's
_GRAM = 4  # characters
_AT_ONCE = 128  # this many characters count as one comparison
_COMPILING = 500  # a criterion counts as this many comparisons


def has_wildcards(criterion: str) -> bool:
    return "*" in criterion or "?" in criterion


class Criteria:
    """Finds the criteria that a text fits, without trying all of them.

    Each is filed under its rarest n-gram, which any text that fits it must hold.
    """

    def __init__(self, criteria: Collection[str], count: Callable[[int], None]) -> None:
        """`count` is told of the work that is done, in comparisons."""
        self._count = count
        count(_COMPILING * len(criteria))
        uses = Counter(gram for each in criteria for gram in _grams(each))
        self._filed: dict[str, list[tuple[str, re.Pattern[str]]]] = defaultdict(list)
        for criterion in criteria:
            checkpoint()
            rarest = min(_grams(criterion), key=lambda each: (uses[each], -len(each)), default="")
            self._filed[rarest].append((criterion, _pattern(criterion)))
        self._lengths = {len(each) for each in self._filed}

    def fitted_by(self, text: str) -> Iterator[str]:
        text = text.casefold()
        self._count(1 + len(text) * len(self._lengths) // _AT_ONCE)
        grams = (text[at : at + n] for n in self._lengths for at in range(len(text) + 1 - n))
        for gram in dict.fromkeys(filter(self._filed.__contains__, grams)):
            for criterion, pattern in self._filed[gram]:
                self._count(1 + len(text) * (1 + len(criterion) // 8) // _AT_ONCE)
                if pattern.match(text):
                    yield criterion


def _grams(criterion: str) -> list[str]:
    literals = re.findall("[^*?]+", criterion.casefold()) if len(criterion) <= _LONGEST else []
    return [x[at : at + _GRAM] for x in literals for at in range(max(len(x) - _GRAM, 0) + 1)]


def _pattern(criterion: str) -> re.Pattern[str]:
    """Excel's wildcards are a shell's without the brackets."""
    # Excel fails on a longer criterion, and it is safer to keep a text than to translate it.
    glob = criterion.casefold().replace("[", "[[]") if len(criterion) <= _LONGEST else "*"
    return re.compile(translate(glob))
