"""A CDATA section that is all of an element's content, such as a feed's article."""

import re
from collections.abc import Iterator

from crossgaze.text import sizes
from crossgaze.text.inline.block import Syntax
from crossgaze.text.markup.blocks import WALL, Inline, Text, has_prose, in_pieces
from crossgaze.text.markup.code_lines import is_code
from crossgaze.text.markup.entities import decode
from crossgaze.text.spans import Edit, Mapped, Span

_START, _END = "<![CDATA[", "]]>"
_ELEMENT_END = re.compile(r"\s*+</")
_BLANK_LINE = re.compile(r"\n[ \t\r]*+\n")
_MARKUP = re.compile(r"<(pre|code|script|style)\b.*?(?:</\1>|\Z)|<[^<>]*+>", re.DOTALL)
_LABEL = re.compile(r"\s*+[^\W\d_a-z][^\W\d_A-Z]")


class _InCdata(Syntax):
    def escape(self, text: str) -> list[Edit]:
        return [Edit(*each.span(), "]]]]><![CDATA[>") for each in re.finditer(_END, text)]


def holds_text(source: str, section: Span) -> bool:
    """Whether a section ends its element, and has sentences or a label, and no program."""
    start, end = _inside(section)
    if not _ELEMENT_END.match(source, section[1]):
        return False
    text = _MARKUP.sub("", source[start : min(end, start + sizes.WHOLE)])
    return bool(has_prose(text) or _LABEL.match(text)) and not any(map(is_code, text.splitlines()))


def inlines(view: Mapped, section: Span) -> Iterator[Inline]:
    """The section's paragraphs. The tags in them are read later, as those of any text are."""
    start, end = _inside(section)
    syntax = _InCdata()
    while start < end:
        gap = _BLANK_LINE.search(view.text, start, end)
        last, following = gap.span() if gap else (end, end)
        yield WALL
        yield from (Text(decode(piece), syntax) for piece in in_pieces(view, start, last))
        start = following
    yield WALL


def _inside(section: Span) -> Span:
    return section[0] + len(_START), section[1] - len(_END)
