"""How much of a file of strings is held at once, and how large its translation may be."""

import re
from collections.abc import Iterable, Iterator

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text import sizes
from crossgaze_base.textfile import UnreadableFileError

# In characters. A longer file is translated in parts of about this size.
PART = 32_768
# An entry as it is written, with its key, its escapes and the comments within it.
LONGEST_ENTRY = 10 * sizes.WHOLE
ENTRY_TOO_LONG = f"an entry has over {LONGEST_ENTRY} characters"

_MOST_WRITTEN = 100 * 1024 * 1024  # bytes
_MOST_GROWTH = 5  # so that a server that takes larger files can write them too


def end_of_all(pattern: re.Pattern[str], text: str, start: int) -> int:
    """Where `pattern` stops matching over and over. No other thread runs during a single match."""
    while (match := pattern.match(text, start)) and match.end() > start:
        checkpoint()
        start = match.end()
    return start


def slices(text: str, start: int, end: int) -> Iterator[str]:
    """A copy of all of it could take four bytes for each character."""
    for at in range(start, end, PART):
        checkpoint()
        yield text[at : min(at + PART, end)]


def within_limit(chunks: Iterable[bytes], name: str, source_size: int) -> Iterator[bytes]:
    """A translated file's bytes. Plural forms, targets and notes can multiply a file."""
    size, most = 0, max(_MOST_WRITTEN, _MOST_GROWTH * source_size)
    for chunk in chunks:
        if (size := size + len(chunk)) > most:
            raise UnreadableFileError(
                f"{name}: its translation would have over {most} bytes; split it"
            )
        yield chunk
