"""Inline codes: whatever stands in a paragraph and is not its text, in the terms of XLIFF."""

from array import array
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from crossgaze.text.spans import Span

CodeKind = Literal[
    "open",  # pairs with the next "close" at the same depth
    "close",
    "void",  # stands alone, takes no room and follows its word: a comment, a footnote's mark
    "key",  # a keyboard accelerator's sign, which goes before a letter
    "word",  # stands alone in a word's place: inline code, a field, a picture in a sentence
    "line break",  # a sentence may run on over it
    "block break",  # no sentence runs over it, and nothing moves past it
]
CodeType = Literal[
    "emphasis",  # bold, italic, underlined, struck through or highlighted
    "format",  # any other formatting, or formatting of an unknown kind
    "raised",  # or lowered
    "ordinal",  # raises the ending of an ordinal number, or of an abbreviation
    "drop capital",
    "link",
    "range",  # marks some text for another purpose: a bookmark, a tracked insertion
    "wrap",  # of a "line break" that only shapes a heading
    "number",  # of a "word" that shows a number, such as a page reference
]
_FEW = 64


class InlineCode(NamedTuple):
    """A tag, a field or another piece of markup in a paragraph, which is copied from the source.

    The format's reader says what the code means. Nothing after the reader looks at its spelling.
    """

    kind: CodeKind
    span: Span
    type: CodeType = "format"  # that of a pair is given on its opening code
    name: str = ""  # tells which code of a stored translation answers to which of its source
    moved_to: int | None = None  # where it acts, if its span takes in a space between words
    keeps_order: bool = False  # it must not change places with another such code

    @property
    def place(self) -> Span:
        """The span of the source that decides which words the code goes with."""
        return self.span if self.moved_to is None else (self.moved_to, self.moved_to)


class Placed(NamedTuple):
    """A code with its position in a translated sentence."""

    at: int
    code: InlineCode
    spaced: bool = False  # it stood alone between words, and needs a space of its own


def partners_of(codes: Sequence[InlineCode]) -> dict[int, int]:
    """Maps the index of each paired code to its partner's."""
    partners: dict[int, int] = {}
    opened: list[int] = []
    for index, code in enumerate(codes):
        if code.kind == "open":
            opened.append(index)
        elif code.kind == "close" and opened:
            partners |= {index: opened[-1], opened.pop(): index}
    return partners


class PackedCodes(Sequence[InlineCode]):
    """A list of codes in a fraction of its memory, for the many that wait in the pipeline."""

    __slots__ = ("_meanings", "_rows")

    def __init__(self, codes: Sequence[InlineCode]) -> None:
        meanings: dict[tuple[CodeKind, CodeType, str, bool], int] = {}
        self._rows = array("i")
        for kind, span, type, name, moved_to, keeps_order in codes:
            meaning = meanings.setdefault((kind, type, name, keeps_order), len(meanings))
            self._rows.extend((meaning, *span, -1 if moved_to is None else moved_to))
        self._meanings = tuple(meanings)

    def __len__(self) -> int:
        return len(self._rows) // 4

    def __iter__(self) -> Iterator[InlineCode]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, at: Any) -> Any:
        at = range(len(self))[at]
        if isinstance(at, range):
            return [self[each] for each in at]
        meaning, start, end, moved_to = self._rows[4 * at : 4 * at + 4]
        kind, type, name, keeps_order = self._meanings[meaning]
        moved = None if moved_to < 0 else moved_to
        return InlineCode(kind, (start, end), type, name, moved, keeps_order)


def packed(codes: list[InlineCode]) -> Sequence[InlineCode]:
    """A short list is left as it is, since that is quicker to read."""
    return codes if len(codes) <= _FEW else PackedCodes(codes)
