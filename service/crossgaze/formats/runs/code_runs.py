"""Runs that their style or their font marks as program code, as <code> does in HTML."""

import re
from collections.abc import Iterator
from dataclasses import replace

from crossgaze.formats.runs.pieces import Piece, Style, leaves

# Word's own styles for code, and those that Pandoc writes.
_CODE_STYLE = re.compile(
    r"rStyle\(val=(?:HTML(?:Code|Keyboard|Sample|Typewriter)|VerbatimChar|(?:Inline|Source)?Code"
    r"(?:Char)?|[A-Za-z]+Tok)\)"
)
_FIXED_WIDTH = re.compile(
    r"(?:rFonts\(.*\bascii|latin\(.*\btypeface|rFont\(val|font-name)="
    r"(?:Courier|Consolas|Menlo|Monaco|Lucida Console|Cascadia|[\w ]{1,30} (?:Mono|Code)\b)"
)
_MOST_WORDS = 6


def with_code_as_words(pieces: list[Piece]) -> list[Piece]:
    """A fixed-width font marks only a few words among others as code, since whole scripts and
    letters are typed in one too."""
    texts = [each for each in leaves(pieces) if each.role == "text"]
    styles = {each.style for each in texts if each.style.properties}
    code = {each for each in styles if any(map(_CODE_STYLE.match, each.properties))}
    fixed = {each for each in styles if any(map(_FIXED_WIDTH.match, each.properties))}
    if not (code or fixed):
        return pieces
    few = sum(len(each.text.split()) for each in texts if each.style in fixed) <= 2 * _MOST_WORDS
    others = (each.text for each in texts if each.style not in fixed)
    has_prose = any(any(map(str.isalpha, each)) for each in others)
    return list(_marked(pieces, code, fixed if few and has_prose else set()))


def _marked(pieces: list[Piece], code: set[Style], fixed: set[Style]) -> Iterator[Piece]:
    for piece in pieces:
        text = piece.text
        if piece.children:
            yield replace(piece, children=list(_marked(piece.children, code, fixed)))
        elif (piece.role == "text" and (core := text.strip())) and (
            piece.style in code or (piece.style in fixed and len(core.split()) <= _MOST_WORDS)
        ):
            before, _, after = text.partition(core)
            yield from [replace(piece, text=before)] if before else ()
            yield replace(piece, role="word", text=core)
            yield from [replace(piece, text=after)] if after else ()
        else:
            yield piece
