"""Limits on how much of a resource file is held at once."""

import re

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text import sizes

# In characters. A longer file is translated in parts of about this size.
PART = 32_768
# The limit on an entry as it is written, with its key, its escapes and the comments within it.
LONGEST_ENTRY = 10 * sizes.WHOLE
ENTRY_TOO_LONG = f"an entry has over {LONGEST_ENTRY} characters"


def end_of_all(pattern: re.Pattern[str], text: str, start: int) -> int:
    """Match `pattern` repeatedly, and return where it stops. One long match would block threads."""
    while (match := pattern.match(text, start)) and match.end() > start:
        checkpoint()
        start = match.end()
    return start
