"""A paragraph's pieces as text with inline codes, and its translation as pieces again."""

import re
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

from crossgaze.chunks import TranslatedChunk
from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.runs.code_runs import with_code_as_words
from crossgaze.formats.runs.pieces import PLAIN, Piece, Style, main_style, text_of, tidied
from crossgaze.text.document import Document, Place, Section
from crossgaze.text.inline.block import Syntax
from crossgaze.text.inline.codes import CodeKind, CodeType, InlineCode, PackedCodes
from crossgaze.text.inline.drop_capitals import INITIAL
from crossgaze.text.markup.blocks import (
    Break,
    Inline,
    Text,
    has_prose,
    in_pieces,
    object_at,
    sections,
)
from crossgaze.text.preprocess.normalize import normalized
from crossgaze.text.spans import Edit, Mapped, Span, with_edits
from crossgaze.util.lazy import cached_property

# Each code takes one position of the document's source, which holds this character. Text never
# has it, since a control character becomes a code itself.
_FILLER = "\x1a"
_LOOK_BACK = 80  # characters
_FIRM_HYPHEN = re.compile(r"(?<!\w)(\w*+)\u2011(?=(\w*+))")
_HYPHEN = re.compile(rf"(?<!\w)(\w*+){_FILLER}{{0,8}}+-(?={_FILLER}{{0,8}}+(\w*+))")


class UnfitError(Exception):
    """A translation cannot be written, for the reason given."""


class _RunSyntax(Syntax):
    """It escapes nothing, since each format's writer does that."""

    kept_signs = "&<>"
    omits_empty_pairs = True


class _Item(NamedTuple):
    """A piece in the flat form of a paragraph."""

    piece: Piece
    kind: CodeKind | None = None  # only the two ends of a pair have it from the start
    style: Style = PLAIN  # of the text that an opening code encloses


class Paragraph:
    """A paragraph on its way through the pipeline.

    Text in the main style has no code around it, so a word that the translation adds has that
    style too. `document` holds no piece, since thousands of paragraphs may be in flight: a filter
    reads the paragraph again when it writes.
    """

    def __init__(self, pieces: list[Piece]) -> None:
        pieces = with_code_as_words(tidied(pieces))
        self._main = main_style(pieces) or PLAIN
        items = list(_nested(pieces, self._main))
        self._codes: list[InlineCode] = []
        self._items: list[_Item] = []  # one for each code
        parts, length = list[str](), 0
        for item, kind in zip(items, _kinds(items), strict=True):
            if kind:
                self._codes.append(InlineCode(kind, (length, length + 1), _type_of(item, kind)))
                self._items.append(item)
            parts.append(_FILLER if kind else item.piece.text)
            length += len(parts[-1])
        self._text = "".join(parts)
        self.needs_alignment = any(x.kind in ("open", "void") for x in self._codes)
        source, codes = self._text.replace("\u2011", "-"), self._codes
        self.document = Document(
            source,
            partial(_sections, source, PackedCodes(codes) if codes else ()),
            is_markup=bool(codes),
            is_literal=True,
            code_starts=array("I", [each.span[0] for each in codes]) if codes else (),
        )

    def translated(self, chunk: TranslatedChunk[Place]) -> list[Piece]:
        """A flat list, in which a group is followed by its content and its end. It is empty if
        a reader would see no change, so that the paragraph keeps its bytes."""
        source, text = self.document.source, chunk.text
        if sorted(index for _, index in chunk.anchors) != list(range(len(self._codes))):
            raise UnfitError("the translation has lost or repeated a part that is not text")
        old, new = (_words(self.readable(chunk, x, (0, len(x)))) for x in (source, text))
        if new == old:
            return []
        if not new:
            raise UnfitError("the translation is empty")
        text = _with_firm_hyphens(text, self._text)
        row, styles, done = list[Piece](), [self._main], 0
        for at, index in chunk.anchors:
            checkpoint()
            row.append(Piece("text", text[done:at], styles[-1]))
            piece, kind, style = self._items[index]
            row.append(piece)
            done = at + 1
            if kind == "open":
                styles.append(style)
            elif kind == "close":
                styles.pop()
        row.append(Piece("text", text[done:], styles[-1]))
        row = _in_range_order(row, [each.piece for each in self._items])
        return _joined_by_style([each for each in row if each.text or each.xml])

    def readable(self, chunk: TranslatedChunk[Place], text: str, span: Span) -> str:
        """A span of the source or of the chunk's text, as a reader sees it."""
        anchors = chunk.anchors if text is chunk.text else self._anchors
        within = anchors[bisect_left(anchors, span[:1]) : bisect_left(anchors, span[1:])]
        edits = [Edit(at, at + 1, _seen(self._items[index])) for at, index in within]
        return with_edits(text, edits, span)

    @cached_property
    def _anchors(self) -> list[tuple[int, int]]:
        return [(code.span[0], index) for index, code in enumerate(self._codes)]


def _nested(pieces: Collection[Piece], main: Style) -> Iterator[_Item]:
    """Turn runs into nested pairs of codes.

    A style stays open over other styles if it returns before the one around it does, and over
    what it raises. Spaces, and whatever else has no words, stay outside the pairs that they touch.
    """
    row = [part for each in pieces for part in _trimmed(each)]
    styles = list(map(_style_of_words, row))
    returns, next_use = [0] * len(row), dict[Style | None, int]()
    for at in reversed(range(len(row))):
        returns[at], next_use[styles[at]] = next_use.get(styles[at], len(row)), at
    next_use.setdefault(main, len(row))
    opened, waiting = [main], list[Piece]()

    def stays_open(piece: Piece, style: Style) -> bool:
        inner = opened[-1]
        if INITIAL.fullmatch(piece.text) and any(each.role == "line" for each in waiting):
            return False  # it may be a drop capital, which needs a pair of its own
        rises = style.is_raised and not (waiting or inner.is_raised)
        is_kept = inner == style or (rises and inner.properties < style.properties)
        return is_kept or next_use[inner] < next_use[opened[-2]]

    for at, (piece, style) in enumerate(zip(row, styles, strict=True)):
        checkpoint()
        if style is None:
            waiting.append(piece)
            continue
        while len(opened) > 1 and not stays_open(piece, style):
            opened.pop()
            yield _Item(Piece("void"), "close")
        for each in waiting:
            yield from _flattened(each, opened[-1])
        if piece.role == "text" and style != opened[-1]:
            opened.append(style)
            yield _Item(Piece("void"), "open", style)
        yield from _flattened(piece, style)
        next_use[style], waiting = returns[at], []
    yield from [_Item(Piece("void"), "close")] * (len(opened) - 1)
    for each in waiting:
        yield from _flattened(each, main)


def _flattened(piece: Piece, style: Style) -> Iterator[_Item]:
    if piece.role != "group":
        yield _Item(piece)
        return
    yield _Item(piece, "open", style)
    # A group's code does not say that its text is raised, so that takes a pair of its own.
    yield from [_Item(Piece("void"), "open", style)] * style.is_raised
    yield from _nested(piece.children, style)
    yield from [_Item(Piece("void"), "close")] * style.is_raised
    yield _Item(piece.closing or Piece("void"), "close")


def _style_of_words(piece: Piece) -> Style | None:
    if piece.role == "group":
        return main_style([piece])
    return piece.style if piece.role == "text" and not piece.text.isspace() else None


def _trimmed(piece: Piece) -> list[Piece]:
    """A text, with the spaces at its ends as pieces of their own."""
    if piece.role != "text" or (middle := piece.text.strip()) in ("", piece.text):
        return [piece]
    return [Piece("text", part, piece.style) for part in piece.text.partition(middle) if part]


def _kinds(items: list[_Item]) -> Iterator[CodeKind | None]:
    """The kind of each item's code, or None for text. That of a tab or a picture depends on the
    text around it."""
    aheads, ahead = [], ""  # the next visible character after each item
    for piece, _, _ in reversed(items):
        aheads.append(ahead)
        ahead = piece.text.lstrip()[:1] or ahead if piece.role == "text" else ahead
    before = ""  # the last words since the last break
    for (piece, kind, _), ahead in zip(items, reversed(aheads), strict=True):
        checkpoint()
        is_in_sentence = ahead.islower() or before.rstrip()[-1:] not in ("", ".", "!", "?", ":")
        if kind or piece.role == "void":
            yield kind or "void"
        elif piece.role == "text":
            before = (before + piece.text)[-_LOOK_BACK:]
            yield None
        elif piece.role == "word" or (piece.role == "picture" and is_in_sentence):
            yield "word"
        else:
            may_run_on = piece.role == "line" or (piece.role == "tab" and has_prose(before))
            before = ""
            yield "line break" if may_run_on else "block break"


def _type_of(item: _Item, kind: CodeKind) -> CodeType:
    piece = item.piece
    if kind != "open":
        return "number" if kind == "word" and piece.text[:1].isdigit() else "format"
    if piece.is_drop_capital:
        return "drop capital"
    if item.style.is_raised and piece.role != "group":
        return "raised"
    if piece.role == "group":
        return "link" if piece.link else "range"
    return "emphasis" if item.style.is_emphatic else "format"


def _seen(item: _Item) -> str:
    """What a reader sees in the place of a code."""
    piece = item.piece
    if piece.role in ("word", "picture"):
        return piece.text.replace("\u2011", "-") or "[…]"
    return " " if piece.role in ("line", "tab", "wall") and not item.kind else ""


def _sections(source: str, codes: Sequence[InlineCode]) -> Iterator[Section]:
    return sections(_inlines(Mapped.verbatim(source), codes), len(source))


def _inlines(view: Mapped, codes: Sequence[InlineCode]) -> Iterator[Inline]:
    done, syntax = 0, _RunSyntax()
    for code in codes:
        yield from (Text(each, syntax) for each in in_pieces(view, done, code.span[0]))
        done = code.span[1]
        if code.kind == "word":
            yield object_at(code.span, is_number=code.type == "number")
        elif code.kind in ("line break", "block break"):
            yield Break("line" if code.kind == "line break" else "wall", code.span)
        else:
            yield code
    yield from (Text(each, syntax) for each in in_pieces(view, done, len(view.text)))


def _words(text: str) -> str:
    """Without what a model is never shown, such as a double space."""
    return normalized(Mapped.verbatim(text)).text.strip()


def _with_firm_hyphens(translation: str, source: str) -> str:
    """A model reads plain hyphens. One beside the same word becomes non-breaking again."""
    if "\u2011" not in source:
        return translation
    lefts, rights = map(
        set, zip(*_FIRM_HYPHEN.findall(source.replace(_FILLER, "").casefold()), strict=True)
    )

    def restored(match: re.Match[str]) -> str:
        is_firm = match[1].casefold() in lefts or match[2].casefold() in rights
        return f"{match[0][:-1]}\u2011" if is_firm else match[0]

    return _HYPHEN.sub(restored, translation)


def _in_range_order(row: list[Piece], in_source: list[Piece]) -> list[Piece]:
    """The ends of a range that is no group have moved separately, and may have changed places."""
    order = {piece: at for at, piece in enumerate(in_source)}
    paired = {each.closing for each in in_source}
    places: defaultdict[str, list[int]] = defaultdict(list)
    for at, piece in enumerate(row):
        if piece.role == "void" and (piece.starts or piece.ends) and piece not in paired:
            places[piece.starts or piece.ends].append(at)
    for own in places.values():
        for at, piece in zip(
            own, sorted((row[at] for at in own), key=order.__getitem__), strict=True
        ):
            row[at] = piece
    return row


def _joined_by_style(row: list[Piece]) -> list[Piece]:
    joined: list[Piece] = []
    for style, own in groupby(row, lambda each: None if each.xml else each.style):
        pieces = list(own)
        joined += [Piece("text", text_of(pieces), style)] if style else pieces
    return joined
