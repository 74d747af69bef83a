"""A translation has no place for a code inside a word or a number, so it goes to an edge."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.inline.block import Block
from crossgaze.text.inline.codes import InlineCode, partners_of
from crossgaze.text.language.scripts import is_unspaced
from crossgaze.text.language.words import word_spans

# With its sign, its decimals, its groups of thousands, or the minutes of a time.
_NUMBER = re.compile(r"(?:(?<!\w)[-+−])?\d++(?:[.,:]\d++|['’\xa0\u202f]\d{3}(?!\d))*+")
_INSIDE = re.compile(r"(?<=[^ ])[^ ]?\w")
_SOFT_HYPHENS = str.maketrans("\xad\u200c\u200d\u2060", "aaaa")  # they part no word
_LONGEST_AFFIX = 3  # letters, as in M<sup>lle</sup>


class _Depths(NamedTuple):
    """How many pairs of each type are open."""

    raised: int = 0
    links: int = 0
    ranges: int = 0
    formats: int = 0


def with_whole_words(block: Block) -> Block:
    """Each word that codes cut into parts takes the codes of one part.

    That is the longest part in a link, or else the longest formatted part, but never a few raised
    letters. The other parts lose their codes, which would otherwise land on unrelated words.
    """
    text, positions = block.content.text, block.positions()
    if not any(_INSIDE.match(text, at) for at in positions):
        return block
    codes, partners = list(block.codes), partners_of(block.codes)
    depths = _depths(codes, partners)

    def holds_nothing(at: int) -> bool:
        return codes[at].kind == "void" or (
            at in partners and positions[partners[at]] == positions[at]
        )

    parts = list(pairwise([0, *positions, len(text)]))  # part i lies just before code i
    # Formatting that all the words have does not make a part stand out.
    worded = (at for at, part in enumerate(parts) if any(map(str.isalnum, text[slice(*part)])))
    usual = min((depths[at].formats for at in worded), default=0)
    numbers = [each.span() for each in _NUMBER.finditer(text)]
    for start, end in word_spans(text.translate(_SOFT_HYPHENS), (), numbers):
        inner = range(bisect_right(positions, start), bisect_left(positions, end))
        if not inner or is_unspaced(text[start]) or all(map(holds_nothing, inner)):
            continue
        checkpoint()
        ranks = {}
        for at in range(inner.start, inner.stop + 1):
            if length := min(parts[at][1], end) - max(parts[at][0], start):
                own = depths[at]
                stands_out = own.formats + own.raised > usual and own.links <= 0
                is_affix = own.raised > 0 and length <= _LONGEST_AFFIX
                ranks[at] = not is_affix, own.links, own.ranges, stands_out, length
        chosen, edges = max(ranks, key=ranks.__getitem__), block.content.origin(start, end)
        for at in inner:
            codes[at] = codes[at]._replace(moved_to=edges[at >= chosen])
    return replace(block, codes=codes)


def _depths(codes: list[InlineCode], partners: dict[int, int]) -> list[_Depths]:
    """Before each code, and after the last. A pair from an earlier block ends below zero."""
    fields = {"raised": 0, "ordinal": 0, "link": 1, "range": 2}
    counts, depths = [0, 0, 0, 0], [_Depths()]
    for index, code in enumerate(codes):
        own = codes[min(index, partners.get(index, index))].type
        counts[fields.get(own, 3)] += (code.kind == "open") - (code.kind == "close")
        depths.append(_Depths(*counts))
    return depths
