"""Read a text file that is too large to hold, a part at a time."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.translation_memory.pair import fault
from crossgaze.text import sizes
from crossgaze_base.textfile import Line, count_line_ends, find_codec, lines_of, note_encoding

CHUNK = 1 << 18  # bytes
_LONGEST_LINE = 20 * sizes.WHOLE


def read_chunks(path: Path, declaration: re.Pattern[str] | None = None) -> Iterator[str]:
    """`declaration` is one of the patterns in `charsets`."""
    codec = _codec_of(path, declaration)
    decoder, line, is_first = codecs.getincrementaldecoder(codec)(), 1, True
    with path.open("rb") as file:
        while True:
            checkpoint()
            content = file.read(CHUNK)
            try:
                text = decoder.decode(content, final=not content)
            except UnicodeDecodeError as error:
                line += count_line_ends(error.object[: error.start].decode(codec, "replace"))
                cause = f"not valid {codec.removesuffix('-sig')}; save it as UTF-8"
                raise fault(path, line, cause) from error
            if "\0" in text:
                line += count_line_ends(text, 0, text.index("\0"))
                raise fault(path, line, "holds a NUL byte, so it is not text")
            if not content:
                return
            yield text.removeprefix("\ufeff") if is_first else text
            line, is_first = line + (text.count("\n") or text.count("\r")), False


def stream_lines(path: Path, declaration: re.Pattern[str] | None = None) -> Iterator[Line]:
    """They end at LF, CRLF or CR."""
    rest, before, offset = "", 0, 0
    for chunk in read_chunks(path, declaration):
        text = rest + chunk
        whole = text.rstrip("\r")  # a line feed may follow in the next chunk
        cut = max(whole.rfind("\n"), whole.rfind("\r")) + 1
        yield from _moved_lines(text[:cut], before, offset)
        rest, before, offset = text[cut:], before + count_line_ends(text, 0, cut), offset + cut
        if len(rest) > _LONGEST_LINE:
            raise fault(path, before + 1, f"a line has over {_LONGEST_LINE} characters")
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
    match = declaration.match(head.decode("latin-1")) if declaration else None
    declared = match[match.lastgroup] if match and match.lastgroup else None
    codec = find_codec(sample, str(path), declared=declared)
    if not sample.isascii() and not (declared and not declared.lower().startswith("utf")):
        note_encoding(str(path), codec, "save it as UTF-8")
    return codec
