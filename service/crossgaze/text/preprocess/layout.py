"""A block's tags and line breaks, handed out to its sentences."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from crossgaze.text.document import Document
from crossgaze.text.inline.block import Block
from crossgaze.text.inline.codes import InlineCode, partners_of
from crossgaze.text.spans import OBJECT, Mapped, Span, starting_in

_SPACES = re.compile(r"\s+")
_LINE_END = re.compile(r"[\n\r\x0b\x0c\x85\u2028\u2029]")
_NO_BREAK = re.compile("[\xa0\u2007\u202f]")


class Gap(NamedTuple):
    """White space that comes back as it was written: a line break, a no-break space, an entity."""

    span: Span
    wraps: bool
    is_needed: bool  # it comes back even if the translation has no space for it to replace


class Layout:
    """Hands out a block's codes and gaps to its sentences, which must ask in order."""

    def __init__(self, document: Document, block: Block) -> None:
        self._codes = block.codes
        self._code_starts = [code.span[0] for code in block.codes]
        self._partners = partners_of(block.codes)
        self._claimed = 0
        self._gaps = list(_gaps(document, block))
        every = (*block.codes, *block.standalone.values())
        self._ordered = sorted(code.span[0] for code in every if code.keeps_order)

    @property
    def unclaimed(self) -> list[InlineCode]:
        return self._codes[self._claimed :]

    def claim(self, start: int, end: int, *, peek: bool = False) -> tuple[Span, list[InlineCode]]:
        """The codes within a span or touching it with a partner within, and the span with those."""
        codes, partners = self._codes, self._partners
        if not codes:
            return (start, end), []
        inner = range(bisect_left(self._code_starts, start), bisect_left(self._code_starts, end))
        first, last = inner.start, inner.stop
        index, edge = first - 1, start
        while index >= self._claimed and codes[index].span[1] == edge:
            edge = codes[index].span[0]
            if partners.get(index, -1) in inner or codes[index].kind == "key":
                first, start = index, edge
            index -= 1
        index, edge = last, end
        while index < len(codes) and codes[index].span[0] == edge:
            edge = codes[index].span[1]
            if partners.get(index, -1) in inner:
                last, end = index + 1, edge
            index += 1
        self._claimed = self._claimed if peek else last
        return (start, end), codes[first:last]

    def keeps_order(self, span: Span) -> bool:
        """Whether a code within the span forbids reordering."""
        return bisect_left(self._ordered, span[0]) < bisect_left(self._ordered, span[1])

    def gaps(self, sentence: Mapped) -> list[Gap]:
        """A sentence's gaps. Those inside a placeholder are copied with it, and are not listed."""
        if not self._gaps:
            return []
        within = starting_in(self._gaps, sentence.origin(0, len(sentence.text)))
        return [
            gap for gap in within if OBJECT not in sentence.text[slice(*sentence.locate(*gap.span))]
        ]


def _gaps(document: Document, block: Block) -> Iterator[Gap]:
    source, content, breaks = document.source, block.content, block.standalone
    written = source[slice(*content.origin(0, len(content.text)))]
    if content.text.isprintable() and "&" not in written:
        return
    for match in _SPACES.finditer(content.text):
        start, end = match.span()
        if match[0] == " " == source[content.starts[start]]:
            continue
        # A tag may stand in the middle of white space.
        cuts = [at for at in range(start + 1, end) if content.starts[at] > content.ends[at - 1]]
        for first, last in zip([start, *cuts], [*cuts, end], strict=True):
            span = content.origin(first, last)
            is_entity = "&" in source[slice(*span)]
            if _LINE_END.search(content.text, first, last):
                is_code = bool(breaks) and any(at in breaks for at in range(*span))
                yield Gap(span, wraps=True, is_needed=is_code or is_entity)
            elif is_entity or (
                document.is_rich_text and _NO_BREAK.search(content.text, first, last)
            ):
                yield Gap(span, wraps=False, is_needed=True)
