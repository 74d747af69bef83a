"""Write a translated paragraph as OpenDocument's XML."""

import re
from collections.abc import Iterator
from itertools import groupby

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.odf.paragraph_pieces import Piece
from crossgaze.formats.odf.span_styles import Format, within
from crossgaze.formats.odf.tagged_paragraph import TAG, TaggedParagraph
from crossgaze.formats.xml.elements import escaped, unescaped
from crossgaze.text.spans import Span

_SPACES = re.compile(" +")


def translated_pieces(paragraph: TaggedParagraph, translation: str) -> list[Piece]:
    pieces = [each for each in _pieces(paragraph, translation) if each.text or each.role != "text"]
    _put_ranges_in_order(pieces, paragraph.tagged)
    return pieces


def paragraph_xml(pieces: list[Piece], prefix: str) -> Iterator[str | Span]:
    """With spans of the part for what is copied. `prefix` is that of the text namespace."""
    for spans, group in groupby(_written(pieces, prefix), lambda each: each[0]):
        opening, closing = within(spans)
        yield opening
        yield from (xml for _, xml in group)
        yield closing


def _pieces(paragraph: TaggedParagraph, translation: str) -> Iterator[Piece]:
    holders: list[Piece | None] = [None]
    runs: list[Piece] = []  # whose formats' tags are open
    strays: list[
        Piece
    ] = []  # a link on a slide can hold nothing but text, so they wait for its end
    ended: Piece | None = None  # the run just before
    done = 0
    for tag in [*TAG.finditer(translation), None]:
        checkpoint()
        piece = paragraph.tagged[int(tag["number"])] if tag else None
        text = unescaped(translation[done : tag.start() if tag else None])
        spans = runs[-1].spans if runs else paragraph.ordinary[holders[-1]]
        if ended and ended in paragraph.spaced_after and text.startswith(" "):
            yield Piece("text", ended.spans, holders[-1], " ")
            text = text[1:]
        opened = piece if tag and not tag["closes"] and piece in paragraph.spaced_before else None
        if opened and text.endswith(" "):
            yield Piece("text", spans, holders[-1], text[:-1])
            text, spans = " ", opened.spans
        yield Piece("text", spans, holders[-1], text)
        if not (tag and piece):
            break
        done, ended = tag.end(), None
        if piece.role == "text":
            if tag["closes"]:
                ended = runs.pop()
            else:
                runs.append(piece)
        elif piece.role == "enter":
            holders.append(piece)
            yield piece
        elif piece.role == "leave":
            holders.pop()
            yield from (piece, *strays)
            strays = []
        elif piece.role == "object" and holders[-1] not in (None, piece.holder):
            strays.append(piece)
        else:
            yield piece


def _put_ranges_in_order(pieces: list[Piece], in_source: list[Piece]) -> None:
    """The ends of a range that are not paired move apart, and could change places."""
    order = {piece: at for at, piece in enumerate(in_source)}
    places: dict[tuple[str, str], list[int]] = {}
    for at, piece in enumerate(pieces):
        if piece.range_name and piece.role == "point":
            places.setdefault(piece.range_name, []).append(at)
    for own in places.values():
        ends = sorted((pieces[at] for at in own), key=order.__getitem__)
        for at, piece in zip(own, ends, strict=True):
            pieces[at] = piece


def _written(pieces: list[Piece], prefix: str) -> Iterator[tuple[Format, str | Span]]:
    ignores_space = True  # a reader would, if one were written here as it is
    for piece in pieces:
        if piece.role == "text":
            yield piece.spans, _spaced(piece.text, prefix, ignores_space)
            ignores_space = piece.text.endswith(" ")
        elif piece.role == "enter":
            yield from (((), within(piece.spans)[0]), ((), piece.xml))
        elif piece.role == "leave":
            yield from (((), piece.xml), ((), within(piece.spans)[1]))
        else:
            yield piece.spans, piece.xml
            if piece.role in ("object", "tab", "line"):
                ignores_space = piece.role != "object"


def _spaced(text: str, prefix: str, ignores_space: bool) -> str:
    def spelt(spaces: re.Match[str]) -> str:
        plain = "" if ignores_space and spaces.start() == 0 else " "
        count = len(spaces[0]) - len(plain)
        amount = f' {prefix}c="{count}"' if count > 1 else ""
        return plain + (f"<{prefix}s{amount}/>" if count else "")

    return _SPACES.sub(spelt, escaped(text))
