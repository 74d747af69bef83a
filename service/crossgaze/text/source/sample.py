"""The part of some documents that their language is told from."""

from collections.abc import Iterable, Iterator

from crossgaze.text import sizes
from crossgaze.text.document import Document
from crossgaze.text.source.normalize import normalized
from crossgaze.text.source.protected import protected_spans
from crossgaze.text.spans import Edit, Mapped

SAMPLE_CHARACTERS = 1000
_EXCERPTS = 5


def sample_of(documents: Iterable[Document]) -> str:
    """Their text without markup or, if it is long, excerpts from all over it: a line for each.

    All markup is read on the way, so this also raises whatever is wrong with it.
    """
    parts = [part + "\n" for document in documents for part in _wording(document)]
    length = sum(map(len, parts)) - 1
    if length <= SAMPLE_CHARACTERS:
        return "".join(parts)[:-1]
    size = SAMPLE_CHARACTERS // _EXCERPTS
    starts = ((length - size) * each // (_EXCERPTS - 1) for each in range(_EXCERPTS))
    return "\n".join(_excerpt(parts, start, start + size).replace("\n", " ") for start in starts)


def prose_of(sample: str) -> str:
    """Without addresses, code and placeholders, which belong to no language."""
    lines = (normalized(Mapped.verbatim(line)) for line in sample.split("\n"))
    return "\n".join(
        line.edited(Edit(start, end, " ") for start, end, _ in protected_spans(line.text)).text
        for line in lines
    )


def _wording(document: Document) -> Iterator[str]:
    source = document.source
    if not document.is_markup and len(source) > sizes.LOOKAHEAD:  # its layout is not worth the wait
        yield from (source[at : at + sizes.SECTION] for at in range(0, len(source), sizes.SECTION))
        return
    for section in document.read():
        if blocks := [*section.blocks, *section.attributes]:
            yield "\n".join(block.content.text.replace("\n", " ") for block in blocks)


def _excerpt(parts: list[str], start: int, end: int) -> str:
    """As from the parts joined, which could take four times their memory."""
    found, at = [], 0
    for part in parts:
        if at < end and start < at + len(part):
            found.append(part[max(start - at, 0) : end - at])
        at += len(part)
    return "".join(found)
