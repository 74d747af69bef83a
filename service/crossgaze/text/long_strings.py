"""Search and join strings of many megabytes, without one long call or a list of millions."""

import re
from collections.abc import Iterable, Iterator

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text import sizes

_WINDOW = 1 << 18  # characters
_BATCH = 4096  # strings


def search(
    pattern: re.Pattern[str], text: str, start: int = 0, end: int | None = None
) -> re.Match[str] | None:
    """A window at a time, since `re` holds the interpreter until it is done.

    It is for a pattern that shows within LOOKAHEAD characters whether it matches.
    """
    end = len(text) if end is None else end
    while end - start > _WINDOW + sizes.LOOKAHEAD:
        found = pattern.search(text, start, start + _WINDOW + sizes.LOOKAHEAD)
        if found and found.start() < start + _WINDOW:
            if whole := pattern.match(text, found.start(), end):
                return whole
            start = found.start() + 1
        else:
            start += _WINDOW
        checkpoint()
    return pattern.search(text, start, end)


def matches(
    pattern: re.Pattern[str], text: str, start: int = 0, end: int | None = None
) -> Iterator[re.Match[str]]:
    """As `search` finds them. None may be empty."""
    while found := search(pattern, text, start, end):
        checkpoint()
        yield found
        start = found.end()


def joined(texts: Iterable[str]) -> str:
    batches, batch = [], []
    for text in texts:
        batch.append(text)
        if len(batch) == _BATCH:
            checkpoint()
            batches.append("".join(batch))
            batch = []
    return "".join(batches + batch)
