"""A caller's own terms and patterns, which come back letter for letter."""

import math
import re
import time
from collections.abc import Sequence

import regex

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.errors import InvalidRequestError
from crossgaze.text.language.scripts import JOINING
from crossgaze.text.language.sentences import trimmed
from crossgaze.text.spans import Span

_SECONDS, _SECONDS_A_CHARACTER = 1.0, 5e-6
_MOST_REPEATS = 10_000
_COUNTED = re.compile(r"\{[\d,]*?(\d++),?\}")
# Recursion takes memory without bound, and verbose mode could hide a count.
_REFUSED = re.compile(r"\(\?(?:[R&\d]|P[>&]|[+-]\d|[a-zA-Z0-9]*x)")
_LETTER = rf"[^\W{JOINING}]"
_EDGE = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"


class Protection:
    """The terms and patterns that one request protects. It limits the time that they take in
    all."""

    def __init__(self, entries: Sequence[str] = ()) -> None:
        written = [each for each in entries if len(each) > 2 and each[0] == each[-1] == "/"]
        if sum(map(_repeats, written)) > _MOST_REPEATS:
            raise _refusal(f"the patterns' counts multiply to over {_MOST_REPEATS}; use + or *")
        self._patterns = [_compiled(each) for each in written]
        if terms := [" ".join(each.split()) for each in entries if each not in written]:
            whole = regex.compile(rf"{_EDGE}\L<terms>{_EDGE}", terms=terms, cache_pattern=False)
            self._patterns.append(whole)
        self._seconds = _SECONDS

    def spans(self, text: str) -> list[Span]:
        """Where the terms and patterns match. The spans may overlap."""
        self._seconds += len(text) * _SECONDS_A_CHARACTER
        found = []
        for pattern in self._patterns:
            checkpoint()
            started = time.thread_time()
            try:
                matches = pattern.finditer(text, concurrent=True, timeout=2 * _SECONDS)
                found += [trimmed(text, *each.span()) for each in matches]
            except TimeoutError:
                self._seconds = 0
            self._seconds -= time.thread_time() - started
            if self._seconds < 0:
                raise _refusal(f"/{pattern.pattern}/ takes too long on this text; simplify it")
        return [(start, end) for start, end in found if start < end]


def _repeats(entry: str) -> int:
    return math.prod(max(int(count), 1) for count in _COUNTED.findall(entry))


def _compiled(entry: str) -> regex.Pattern[str]:
    if _REFUSED.search(entry):
        raise _refusal(f"{entry} uses recursion or verbose mode; write it without")
    try:
        return regex.compile(entry[1:-1], cache_pattern=False)
    except (regex.error, ValueError, KeyError) as error:
        raise _refusal(f"{entry} is no regular expression: {error}") from None


def _refusal(cause: str) -> InvalidRequestError:
    return InvalidRequestError(cause, field="protect")
