"""Read a text file that is too large to hold, a part at a time."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.charsets import declared_charset
from crossgaze.text import sizes
from crossgaze_base.textfile import (
    Line,
    checked_text,
    count_line_ends,
    find_codec,
    lines_of,
    note_encoding,
    unreadable,
)

CHUNK = 1 << 18  # bytes
_LONGEST_LINE = 20 * sizes.WHOLE


def read_chunks(path: Path, declaration: re.Pattern[str] | None = None) -> Iterator[str]:
    """The decoded text in pieces. `declaration` is one of the patterns in `charsets`."""
    codec = _codec_of(path, declaration)
    decoder, line, is_first = codecs.getincrementaldecoder(codec)(), 1, True
    with path.open("rb") as file:
        while True:
            checkpoint()
            content = file.read(CHUNK)
            text = checked_text(
                partial(decoder.decode, content, not content), codec, str(path), line
            )
            if not content:
                return
            yield text.removeprefix("\ufeff") if is_first else text
            line, is_first = line + (text.count("\n") or text.count("\r")), False


def stream_lines(path: Path, declaration: re.Pattern[str] | None = None) -> Iterator[Line]:
    """A file's lines, which end at LF, CRLF or CR."""
    rest, before, offset = "", 0, 0
    for chunk in read_chunks(path, declaration):
        text = rest + chunk
        whole = text.rstrip("\r")  # a line feed may follow in the next chunk
        cut = max(whole.rfind("\n"), whole.rfind("\r")) + 1
        yield from _moved_lines(text[:cut], before, offset)
        rest, before, offset = text[cut:], before + count_line_ends(text, 0, cut), offset + cut
        if len(rest) > _LONGEST_LINE:
            raise unreadable(path, before + 1, f"a line has over {_LONGEST_LINE} characters")
    yield from _moved_lines(rest, before, offset)


def _moved_lines(text: str, before: int, offset: int) -> Iterator[Line]:
    for number, line, start, end in lines_of(text):
        if start < end:
            yield Line(before + number, line, offset + start, offset + end)


def _codec_of(path: Path, declaration: re.Pattern[str] | None) -> str:
    with path.open("rb") as file:
        head = file.read(CHUNK)
        # ASCII tells nothing of the encoding.
        further = (each for each in iter(partial(file.read, CHUNK), b"") if not each.isascii())
        sample = head + next(further, b"") if head.isascii() else head
    declared = declared_charset(head, declaration)
    codec = find_codec(sample, str(path), declared=declared)
    if not sample.isascii() and not (declared and not declared.lower().startswith("utf")):
        note_encoding(str(path), codec, "save it as UTF-8")
    return codec
