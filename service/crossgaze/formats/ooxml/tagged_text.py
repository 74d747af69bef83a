"""A paragraph's pieces as a short string with numbered tags, and its translation as pieces."""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise

import regex

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.ooxml.paragraph_repairs import (
    joined_by_style,
    with_firm_hyphens,
    with_starts_first,
)
from crossgaze.formats.ooxml.run_pieces import (
    PLAIN,
    Piece,
    Style,
    main_style,
    text_of,
    tidied,
    with_whole_words,
)
from crossgaze.formats.zipped.inline_spans import InlineSpans, Kind
from crossgaze.text.document import Document, Section
from crossgaze.text.inline.codes import CodeKind
from crossgaze.text.markup.blocks import has_prose, sections
from crossgaze.text.preprocess.normalize import normalized
from crossgaze.text.spans import Mapped
from crossgaze.util.lazy import cached_property

# The pipeline goes by spelling: what starts with a digit is a number, <sup> keeps to its base,
# and a space that is written as an entity returns.
_TAG = re.compile(r"(?:0(?=<number))?<(?P<end>/)?(?P<name>[a-z]+) (?P<index>\d+)>")
_SPELLINGS = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\xa0": "&#160;", "\u202f": "&#8239;"}
_SPELT = str.maketrans({**_SPELLINGS, "\u2011": "-"})
_MEANINGS = {spelling: character for character, spelling in _SPELLINGS.items()}
_ENTITY = re.compile("|".join(_MEANINGS))
_LABEL = regex.compile(r"\P{L}*+[\p{Lu}\p{Ll}]\P{L}*+")
_DIGITS = "0123456789"
_LOOK_BACK = 80  # characters


class UnfitError(Exception):
    """A translation cannot be written, for the reason given."""


class TaggedText:
    def __init__(self, pieces: list[Piece]) -> None:
        pieces = tidied(pieces)
        self._main = main_style(pieces) or PLAIN
        self._tagged: list[Piece] = []  # by the number in its tag
        self._row: list[tuple[str, Piece, CodeKind | None]] = []  # each with its spelling
        self._add(pieces, self._main)
        self._mend_numbers()
        source = "".join(spelling for spelling, _, _ in self._row)
        inlines = self._inlines()
        self.document = Document(
            source,
            lambda: map(_without_labels, sections(inlines.read(source), len(source))),
            is_markup=inlines.has_codes,
            is_literal=True,
        )

    def readable(self, message: str) -> str:
        """A warning, with what a reader sees in the place of any tag that it quotes."""
        return _TAG.sub(lambda tag: self._texts.get(tag[0]) or "…", message)

    @cached_property
    def _texts(self) -> dict[str, str]:
        return {spelling: piece.text for spelling, piece, _ in self._row}

    def shown(self, tagged: str) -> str:
        """A part of the source or of its translation, as a reader sees it."""

        def seen(tag: re.Match[str]) -> str:
            piece = self._tagged[int(tag["index"])]
            if piece.role in ("word", "picture"):
                return piece.text.translate(_SPELT) or "[…]"
            return " " if piece.role in ("line", "tab", "wall") else ""

        return _unspelt(_TAG.sub(seen, tagged))

    def is_same(self, translation: str) -> bool:
        """But for what a model is never shown, such as a double space or a tag within a word."""
        source = self.document.source
        return translation == source or self._wording(translation) == self._wording(source)

    def pieces(self, translation: str) -> list[Piece]:
        """A flat row, in which a group is its start, its content and its end."""
        if sorted(_TAG.findall(translation)) != sorted(_TAG.findall(self.document.source)):
            raise UnfitError("the translation has lost or repeated a part that is not text")
        if not self._wording(translation):
            raise UnfitError("the translation is empty")
        translation = with_firm_hyphens(translation, text_of(each for _, each, _ in self._row))
        row, styles, done = list[Piece](), [self._main], 0
        for tag in _TAG.finditer(translation):
            checkpoint()
            row.append(Piece("text", _unspelt(translation[done : tag.start()]), styles[-1]))
            piece, done = self._tagged[int(tag["index"])], tag.end()
            if piece.role != "group":
                row.append(piece)
                continue
            if tag["end"]:
                del styles[-1:]
            else:
                styles.append(piece.style)
            row.append(Piece("void", xml=piece.closing if tag["end"] else piece.xml))
        row.append(Piece("text", _unspelt(translation[done:]), styles[-1]))
        return joined_by_style(with_starts_first([each for each in row if each.text or each.xml]))

    def _add(self, pieces: Collection[Piece], main: Style) -> None:
        """A style that returns before the one around it does is kept open meanwhile. Spaces, and
        whatever else has no wording, stay outside the tags that they touch."""
        row = [part for each in with_whole_words(pieces, main) for part in _trimmed(each)]
        styles = [main_style([each]) if _has_wording(each) else None for each in row]
        returns, next_use = [0] * len(row), dict[Style | None, int]()
        for at in reversed(range(len(row))):
            returns[at], next_use[styles[at]] = next_use.get(styles[at], len(row)), at
        next_use.setdefault(main, len(row))
        opened, closings, waiting = [main], list[str](), list[Piece]()
        for at, (piece, style) in enumerate(zip(row, styles, strict=True)):
            checkpoint()
            if style is None:
                waiting.append(piece)
                continue
            while closings and opened[-1] != style and next_use[opened[-1]] >= next_use[opened[-2]]:
                self._close(closings.pop())
                opened.pop()
            for each in waiting:
                self._add_piece(each, opened[-1])
            if piece.role == "text" and style != opened[-1]:
                opened.append(style)
                closings.append(self._open(Piece("group", style=style)))
            self._add_piece(piece, style)
            next_use[style], waiting = returns[at], []
        for closing in reversed(closings):
            self._close(closing)
        for each in waiting:
            self._add_piece(each, main)

    def _add_piece(self, piece: Piece, style: Style) -> None:
        if piece.role == "text":
            self._row.append((piece.text.translate(_SPELT), piece, None))
        elif piece.role == "group":
            closing = self._open(replace(piece, style=style))
            self._add(piece.children, style)
            self._close(closing)
        else:
            is_number = piece.role == "word" and piece.text[:1].isdigit()
            tag = f"{'0<number' if is_number else '<' + piece.role} {len(self._tagged)}>"
            self._tagged.append(piece)
            self._row.append((tag, piece, "void" if piece.role == "void" else None))

    def _open(self, group: Piece) -> str:
        """Gives the tag that closes it."""
        name = f"{'sup' if group.style.is_raised else 'g'} {len(self._tagged)}"
        self._tagged.append(group)
        self._row.append((f"<{name}>", group, "open"))
        return f"</{name}>"

    def _close(self, tag: str) -> None:
        self._row.append((tag, Piece("group"), "close"))

    def _mend_numbers(self) -> None:
        """A tag that starts or ends inside a number, and holds more, takes all of the number.
        The pipeline would otherwise read two."""
        row = self._row
        shown = [at for at, (_, _, kind) in enumerate(row) if not kind]
        for left, right in pairwise(shown):
            (head, first, _), (tail, second, _) = row[left], row[right]
            between = row[left + 1 : right]
            if not (head[-1:].isdigit() and second.role == "text" and tail[:1].isdigit()):
                continue
            if not between or any("sup " in spelling for spelling, _, _ in between):
                continue
            if between[0][2] == "close" and head.rstrip(_DIGITS):
                cut = len(head + tail) - len(tail.lstrip(_DIGITS))
            elif between[-1][2] == "open" and tail.lstrip(_DIGITS):
                cut = len(head.rstrip(_DIGITS))
            else:
                continue
            row[left], row[right] = (
                ((head + tail)[:cut], first, None),
                ((head + tail)[cut:], second, None),
            )

    def _inlines(self) -> InlineSpans:
        inlines = InlineSpans()
        aheads, ahead = [], ""  # the next visible character after each
        for _, piece, _ in reversed(self._row):
            aheads.append(ahead)
            ahead = piece.text.lstrip()[:1] or ahead if piece.role == "text" else ahead
        start, before = 0, ""  # the last words since the last break
        for spelling, piece, kind in self._row:
            checkpoint()
            span, ahead = (start, start + len(spelling)), aheads.pop()
            if kind:
                inlines.add(kind, span)
            elif piece.role == "text":
                inlines.add("text", span)
                before = (before + piece.text)[-_LOOK_BACK:]
            else:
                inlines.add(own := _kind(piece, before, ahead), span)
                before = before if own == "object" else ""
            start = span[1]
        return inlines

    def _wording(self, tagged: str) -> str:
        def shown(tag: re.Match[str]) -> str:
            if tag["name"] in ("word", "number", "picture"):
                return tag[0]
            return " " if tag["name"] in ("line", "tab", "wall") else ""

        return normalized(Mapped.verbatim(_unspelt(_TAG.sub(shown, tagged)))).text.strip()


def _kind(piece: Piece, before: str, ahead: str) -> Kind:
    if piece.role == "line" or (piece.role == "tab" and has_prose(before)):
        return "line"
    is_in_sentence = ahead.islower() or before.rstrip()[-1:] not in ("", ".", "!", "?", ":")
    if piece.role == "word" or (piece.role == "picture" and is_in_sentence):
        return "object"
    return "wall"


def _without_labels(section: Section) -> Section:
    """A letter on its own, such as a column's "A" or an item's "a)", is no word."""
    blocks = [
        each
        for each in section.blocks
        if each.unfinished or not _LABEL.fullmatch(each.content.text)
    ]
    return replace(section, blocks=blocks)


def _has_wording(piece: Piece) -> bool:
    return piece.role == "group" or (piece.role == "text" and not piece.text.isspace())


def _trimmed(piece: Piece) -> list[Piece]:
    """A text, with the spaces at its ends as pieces of their own."""
    if piece.role != "text" or (middle := piece.text.strip()) in ("", piece.text):
        return [piece]
    return [Piece("text", part, piece.style) for part in piece.text.partition(middle) if part]


def _unspelt(text: str) -> str:
    return _ENTITY.sub(lambda entity: _MEANINGS[entity[0]], text)
