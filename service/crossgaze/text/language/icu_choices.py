"""ICU MessageFormat's `plural`, `selectordinal` and `select`, read with their positions."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.long_strings import search
from crossgaze.text.spans import Span

# ICU has no dollar sign or hyphen in a name, but libraries that borrow its syntax do.
NAME = r"\$?\w[\w.-]*+"
CHOICE = re.compile(
    rf"\{{\s*+(?P<name>{NAME})\s*+,\s*+(?P<kind>plural|selectordinal|select)\s*+,"
    r"\s*+(?:offset:\s*+(?P<offset>[0-9]{1,9}))?"
)
# An apostrophe quotes only where a character of the syntax follows it.
QUOTED = r"''|'[{}#|](?:[^']|'')*+'"
# A word between quoted braces, as in '{'name'}', shows the reader a name and is kept whole.
QUOTED_NAME = r"'\{++'(?:[^\s'{}]++|\{\w++\})'\}++'(?!')"
_KEY = re.compile(r"\s*+(?:(?P<key>[^\s{}]++)\s*+\{|\})")
_BRACE = re.compile(rf"{QUOTED}|[{{}}]")
_LONGEST = 20_000


class Choice(NamedTuple):
    """One `plural`, `selectordinal` or `select` argument of an ICU message."""

    span: Span
    name: str
    kind: str
    offset: int
    branches: dict[str, Span]  # by key, without their braces


def choices(text: str) -> Iterator[Choice]:
    """Yield the outermost choices that are well formed."""
    at = 0
    while head := search(CHOICE, text, at):
        checkpoint()
        branches, at = _branches(text, head.end(), head.start() + _LONGEST)
        if "other" in branches:
            offset = int(head["offset"] or 0)
            yield Choice((head.start(), at), head["name"], head["kind"], offset, branches)


def _branches(text: str, at: int, limit: int) -> tuple[dict[str, Span], int]:
    """Return the branches, or none if the choice is malformed, and how far the text was read."""
    branches: dict[str, Span] = {}
    while key := _KEY.match(text, at, limit):
        if not key["key"]:
            return branches, key.end()
        depth = 1
        for brace in _BRACE.finditer(text, key.end(), limit):
            depth += (brace[0] == "{") - (brace[0] == "}")
            if not depth:
                branches[key["key"]], at = (key.end(), brace.start()), brace.end()
                break
        else:
            return {}, limit
    return {}, at
