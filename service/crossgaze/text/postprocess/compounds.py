"""Find where a compound divides, when it translates the words of two neighbouring pairs."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from crossgaze.text.inline.codes import InlineCode
from crossgaze.text.postprocess.detokenize import ModelOutput
from crossgaze.text.spans import Span

_SHORTEST_PART = 3  # letters
_LINKED = 0.3


class Compound(NamedTuple):
    """One target word for two source words, as "Lieferadresse" is for "delivery address"."""

    row: int  # the target word
    columns: tuple[int, int]  # the source words, in the order of their parts
    cut: int  # where its second part starts in the translation


def compounds(
    codes: Sequence[InlineCode], origins: list[Span], output: ModelOutput
) -> Iterator[Compound]:
    """`origins` are the source's words, as spans like the codes'."""
    for closing, opening in pairwise(codes):
        if closing.kind != "close" or opening.kind != "open":
            continue
        second = bisect_left(origins, (closing.span[0], 0))
        if 0 < second < len(origins) and origins[second][0] >= opening.span[1]:
            strengths = output.alignment.strengths[:, second - 1 : second + 1]
            row, other = strengths.argmax(axis=0).tolist() if len(strengths) else (0, 1)
            if row == other and strengths[row].min() >= _LINKED:
                yield from _divided(row, second - 1, output)


def _divided(row: int, first: int, output: ModelOutput) -> Iterator[Compound]:
    """It divides at the token where attention passes from one word to the other."""
    source, target = output.alignment.source, output.alignment.target
    (start, end), tokens = target.words[row], target.membership[row].nonzero()[0].tolist()
    pulls = output.attention[tokens] @ source.membership[first : first + 2].T
    leads = (pulls[:, 0] - pulls[:, 1]).tolist()
    fits = {
        cut: sum(leads[:at]) - sum(leads[at:])
        for at, token in enumerate(tokens)
        if start + _SHORTEST_PART <= (cut := target.tokens[token][0]) <= end - _SHORTEST_PART
    }
    if fits:
        cut = max(fits, key=lambda each: abs(fits[each]))
        yield Compound(row, (first, first + 1) if fits[cut] >= 0 else (first + 1, first), cut)
