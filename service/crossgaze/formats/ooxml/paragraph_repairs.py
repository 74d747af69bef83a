"""Put right what translation disturbs in a paragraph, before it is written."""

import re
from itertools import groupby

from crossgaze.formats.ooxml.run_pieces import Piece, text_of

_FIRM_HYPHEN = re.compile(r"(?<!\w)(\w*+)\u2011(?=(\w*+))")
_TAGS = "(?:<[^<>]*+>){0,8}+"
_HYPHEN = re.compile(rf"(?<!\w)(\w*+){_TAGS}-(?={_TAGS}(\w*+))")


def with_firm_hyphens(translation: str, source: str) -> str:
    """A model reads plain hyphens. One beside the same word becomes non-breaking again."""
    if "\u2011" not in source:
        return translation
    lefts, rights = map(set, zip(*_FIRM_HYPHEN.findall(source.casefold()), strict=True))

    def restored(match: re.Match[str]) -> str:
        is_firm = match[1].casefold() in lefts or match[2].casefold() in rights
        return f"{match[0][:-1]}\u2011" if is_firm else match[0]

    return _HYPHEN.sub(restored, translation)


def with_starts_first(row: list[Piece]) -> list[Piece]:
    """The ends of a range that crosses another have moved separately, and may have swapped."""
    ends: dict[str, int] = {}
    for at, piece in enumerate(row):
        if piece.ends:
            ends[piece.ends] = at
        elif (end := ends.pop(piece.starts, None)) is not None:
            row[at], row[end] = row[end], piece
    return row


def joined_by_style(row: list[Piece]) -> list[Piece]:
    """One piece for each stretch of text in one style."""
    joined: list[Piece] = []
    for style, own in groupby(row, lambda each: None if each.xml else each.style):
        pieces = list(own)
        joined += [Piece("text", text_of(pieces), style)] if style else pieces
    return joined
