"""Refuse a translated file that grows too large.

Repeated tags, escapes, plural forms and notes can each make a translation many times its source.
"""

from collections.abc import Iterable, Iterator

from crossgaze.formats.filter import SourceFile
from crossgaze.text.long_strings import slices
from crossgaze_base.textfile import unreadable

# In bytes. A larger file may grow in proportion, for a server that is set to accept such files.
MOST_ADDED_TO_TEXT = 64 << 20
LARGEST_RESOURCE = 100 << 20


def bounded(
    texts: Iterable[str], file: SourceFile, *, is_resource: bool = False, codec: str = "utf-8"
) -> Iterator[str]:
    """Pass on a file's translation in short pieces, until it would be too large in `codec`."""
    size, written = len(file.content), 0
    most = (
        max(LARGEST_RESOURCE, 5 * size) if is_resource else max(size + MOST_ADDED_TO_TEXT, 4 * size)
    )
    for text in texts:
        for piece in slices(text, 0, len(text)):
            if (written := written + len(piece.encode(codec, "replace"))) > most:
                raise unreadable(
                    file.name, 0, f"its translation would have over {most} bytes; split it"
                )
            yield piece
