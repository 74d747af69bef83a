"""Cut a sentence into pieces that are translated apart, when it has failed as a whole."""

import re
from bisect import bisect_left
from dataclasses import replace
from itertools import pairwise

from crossgaze.text.language.scripts import is_unspaced
from crossgaze.text.preprocess.segmenter import Segment
from crossgaze.text.spans import Span, object_places, starting_in

# Spaces, and the punctuation that ends the piece before, stay outside a piece.
_WORDS = re.compile(r"[\s,.;:!?，。、；：！？)\]]*+(.*\S|)", re.DOTALL)
_CLAUSE_END = re.compile("[,;:] |[，；：]")
_SHORTEST_CLAUSE = 25  # characters


def pieces_between_codes(segment: Segment) -> list[Segment]:
    """The pieces that have words. No word is cut, so a piece keeps the codes inside its words.

    If the codes must keep their order, the placeholders stay outside the pieces too.
    """
    content, objects = segment.content, object_places(segment.content.text)
    places = (content.position(each.span[0]) for each in segment.codes if each.kind != "key")
    cuts = {at for at in places if not _is_inside_word(content.text, at)}
    if segment.keeps_order:
        cuts.update(objects, (at + 1 for at in objects))
    return _pieces(segment, cuts)


def clauses(segment: Segment) -> list[Segment]:
    """The parts between commas and the like. A model seldom drops a number from so short a text."""
    text, cuts = segment.content.text, [0]
    for comma in _CLAUSE_END.finditer(text):
        if min(comma.end() - cuts[-1], len(text) - comma.end()) >= _SHORTEST_CLAUSE:
            cuts.append(comma.start())
    return _pieces(segment, set(cuts))


def _pieces(segment: Segment, cuts: set[int]) -> list[Segment]:
    text, pieces = segment.content.text, []
    objects = object_places(text)
    for start, end in pairwise(sorted({0, *cuts, len(text)})):
        words = _WORDS.match(text, start, end)
        assert words  # it may be empty
        if any(map(str.isalpha, words[1])):
            pieces.append(_piece(segment, words.span(1), objects))
    return pieces


def _is_inside_word(text: str, at: int) -> bool:
    around = text[at - 1 : at + 1] if at else ""
    return len(around) == 2 and around.isalnum() and not any(map(is_unspaced, around))


def _piece(segment: Segment, part: Span, objects: list[int]) -> Segment:
    content = segment.content.cut(*part)
    span = start, end = content.origin(0, len(content.text))
    keys = (each.span[0] for each in segment.codes if each.kind == "key" and each.span[1] == start)
    span = next(keys, start), end
    first, last = (bisect_left(objects, edge) for edge in part)
    return replace(
        segment,
        span=span,
        content=content,
        terms=[each for each in starting_in(segment.terms, span) if each.span[1] <= end],
        placeholders=segment.placeholders[first:last],
        codes=starting_in(segment.codes, span),
        gaps=list(starting_in(segment.gaps, span)),
        cut_from=None,
    )
