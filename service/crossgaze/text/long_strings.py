"""Search, cut and join strings of many megabytes in short steps, so that other threads can run."""

import re
from collections.abc import Iterable, Iterator

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text import sizes

_WINDOW = 1 << 18  # characters
_BATCH = 4096  # strings


def search(
    pattern: re.Pattern[str], text: str, start: int = 0, end: int | None = None
) -> re.Match[str] | None:
    """Search a window at a time, since `re` holds the interpreter lock until it is done.

    The pattern must show within sizes.LOOKAHEAD characters whether it matches.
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
    """All the matches that `search` finds. The pattern must not match an empty string."""
    while found := search(pattern, text, start, end):
        checkpoint()
        yield found
        start = found.end()


def slices(text: str, start: int, end: int, size: int = _WINDOW) -> Iterator[str]:
    """text[start:end] in pieces, since one copy of it could take four bytes for each character."""
    for at in range(start, end, size):
        checkpoint()
        yield text[at : min(at + size, end)]


def joined(texts: Iterable[str]) -> str:
    batches, batch = [], []
    for text in texts:
        batch.append(text)
        if len(batch) == _BATCH:
            checkpoint()
            batches.append("".join(batch))
            batch = []
    return "".join(batches + batch)
