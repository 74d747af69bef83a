"""What each stretch of a tagged paragraph is, in 12 bytes.

Thousands of paragraphs may be on their way through the pipeline, so a unit holds this and not the
paragraph's pieces. A filter reads those again when it writes.
"""

from array import array
from collections.abc import Iterator
from typing import Literal, get_args

from crossgaze.text.inline.codes import CodeKind, InlineCode
from crossgaze.text.markup.blocks import Break, Inline, Text, in_pieces, object_at
from crossgaze.text.markup.entities import IN_TEXT, decode
from crossgaze.text.spans import Mapped, Span

# A `blank` stands for one space. `long text` is handed on in pieces.
Kind = Literal[CodeKind, "text", "long text", "blank", "object", "line", "wall"]
_KINDS: tuple[Kind, ...] = get_args(Kind)


class InlineSpans:
    def __init__(self) -> None:
        self._rows = array("I")
        self.has_codes = False

    def add(self, kind: Kind, span: Span) -> None:
        self._rows.extend((_KINDS.index(kind), *span))
        self.has_codes |= kind in ("open", "close", "void")

    def read(self, source: str) -> Iterator[Inline]:
        view, numbers = Mapped.verbatim(source), iter(self._rows)
        for number, start, end in zip(numbers, numbers, numbers, strict=True):
            kind, span = _KINDS[number], (start, end)
            if kind == "text":
                yield Text(decode(view.cut(start, end)), IN_TEXT)
            elif kind == "long text":
                yield from (Text(decode(part), IN_TEXT) for part in in_pieces(view, start, end))
            elif kind == "blank":
                yield Text(Mapped.standing_for(" ", span), IN_TEXT)
            elif kind == "object":
                yield object_at(span)
            elif kind == "line" or kind == "wall":
                yield Break(kind, span)
            else:
                yield InlineCode(kind, span)
