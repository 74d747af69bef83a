"""Take a sample of some documents' text, from which to detect their language."""

from collections.abc import Iterable
from typing import NamedTuple

from crossgaze.text import sizes
from crossgaze.text.document import Document
from crossgaze.text.preprocess.normalize import normalized
from crossgaze.text.preprocess.protected import protected_spans
from crossgaze.text.spans import Edit, Mapped

SAMPLE_CHARACTERS = 1000
_THOROUGH_CHARACTERS = 4000
_EXCERPT = 200


class Sample(NamedTuple):
    """The text that a language is detected from."""

    text: str  # without markup; if there is much, excerpts from all over it, each on new lines
    is_whole: bool  # it is all of their text
    is_complete: bool  # the documents were read to their end, so their markup has no fault


def sample_of(documents: Iterable[Document], *, thorough: bool = False) -> Sample:
    """Sample the first few dozen pages. A `thorough` sample is larger, and covers all pages."""
    most = _THOROUGH_CHARACTERS if thorough else SAMPLE_CHARACTERS
    parts, size = list[str](), 0
    for document in documents:
        source = document.source
        if not document.is_markup and len(source) > sizes.OPENING:  # parsing is not worth the wait
            parts += (
                source[at : at + sizes.SECTION] for at in range(0, len(source), sizes.SECTION)
            )
            continue
        for section in document.read():
            if size > sizes.OPENING and not thorough:
                return Sample(_excerpts(parts, most), is_complete=False, is_whole=False)
            blocks = [*section.blocks, *section.attributes]
            parts += ["".join(each.content.text.replace("\n", " ") + "\n" for each in blocks)]
            size += sum(block.size for block in blocks)
    is_whole = sum(map(len, parts)) - 1 <= most
    return Sample(_excerpts(parts, most), is_complete=True, is_whole=is_whole)


def prose_of(sample: str) -> str:
    """A sample without its addresses, code and placeholders, which belong to no language."""
    lines = (normalized(Mapped.verbatim(line)) for line in sample.split("\n"))
    return "\n".join(
        line.edited(Edit(start, end, " ") for start, end, _ in protected_spans(line.text)).text
        for line in lines
    )


def _excerpts(parts: list[str], most: int) -> str:
    length, count = sum(map(len, parts)) - 1, most // _EXCERPT
    if length <= most:
        return "".join(parts)[:-1]
    starts = ((length - _EXCERPT) * each // (count - 1) for each in range(count))
    return "\n".join(_excerpt(parts, start, start + _EXCERPT) for start in starts)


def _excerpt(parts: list[str], start: int, end: int) -> str:
    """A slice of the parts as if they were joined. Joining could take four times their memory."""
    found, at = [], 0
    for part in parts:
        if at < end and start < at + len(part):
            found.append(part[max(start - at, 0) : end - at])
        at += len(part)
    return "".join(found)
