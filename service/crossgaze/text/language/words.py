"""Words: the units that are aligned, and that tags are put around."""

from collections.abc import Sequence
from itertools import pairwise

import regex

from crossgaze.text.language.scripts import UNSPACED
from crossgaze.text.spans import Span

_LETTER = rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}]]"
_WORD = regex.compile(
    rf"(?P<unspaced>[{UNSPACED}][{UNSPACED}\p{{M}}]*)"
    rf"|{_LETTER}{{1,2}}['’](?={_LETTER}{{3}})"  # an elided article, as in l'eau
    rf"|{_LETTER}+(?:['’]{_LETTER}+)*"
    r"|\d+(?:[.,]\d+)*"
    r"|(?=\S)\X",
    regex.VERSION1,
)


def word_spans(text: str, token_spans: Sequence[Span], whole: Sequence[Span] = ()) -> list[Span]:
    """Words, numbers and punctuation marks. Each span in `whole` is one word, whatever it holds.

    In a script without spaces, the model's own tokens stand in for words.
    """
    spans: list[Span] = []
    token_starts, done = {start for start, _ in token_spans}, 0
    for start, end in [*whole, (len(text), len(text))]:
        for match in _WORD.finditer(text, done, start):
            first, last = match.span()
            if match.lastgroup:
                cuts = [first, *(at for at in range(first + 1, last) if at in token_starts), last]
                spans += pairwise(cuts)
            else:
                spans.append((first, last))
        if start < end:
            spans.append((start, end))
        done = end
    return spans


def spaced_spans(text: str) -> list[Span]:
    """The words of tokenised text: whatever spaces separate."""
    return [match.span() for match in regex.finditer(r"\S+", text)]
