"""Write pieces as the content of an OpenDocument paragraph."""

import re
from collections.abc import Iterator
from itertools import groupby

from crossgaze.formats.runs.pieces import Piece
from crossgaze.formats.xml.elements import escaped
from crossgaze.text.spans import Span

_SPACES = re.compile(" +")


def paragraph_xml(pieces: list[Piece], prefix: str) -> Iterator[str | Span]:
    """What is copied is given as a span of the part. `prefix` is that of the text namespace."""
    ignores_space = True  # an application would, if one were written here as it is
    for style, own in groupby(_with_strays_outside(pieces), lambda each: each.style):
        yield style.tags[0]
        for piece in own:
            yield from piece.xml or [_spaced(piece.text, prefix, ignores_space)]
            if not piece.xml:
                ignores_space = piece.text.endswith(" ")
            elif piece.role in ("word", "picture", "tab", "line"):
                ignores_space = piece.role in ("tab", "line")
        yield style.tags[1]


def _with_strays_outside(pieces: list[Piece]) -> Iterator[Piece]:
    """A link on a slide can hold nothing but text, so a field that has moved into it follows it."""
    link, strays = None, list[Piece]()
    for piece in pieces:
        if link and piece.role in ("word", "picture") and piece.xml and not piece.link:
            strays.append(piece)
            continue
        yield piece
        if link and piece is link.closing:
            yield from strays
            link, strays = None, []
        elif not link and piece.role == "group" and piece.link:
            link = piece


def _spaced(text: str, prefix: str, ignores_space: bool) -> str:
    def spelt(spaces: re.Match[str]) -> str:
        plain = "" if ignores_space and spaces.start() == 0 else " "
        count = len(spaces[0]) - len(plain)
        amount = f' {prefix}c="{count}"' if count > 1 else ""
        return plain + (f"<{prefix}s{amount}/>" if count else "")

    return _SPACES.sub(spelt, escaped(text))
