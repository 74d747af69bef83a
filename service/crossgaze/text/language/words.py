"""Words: the units that are aligned, and that tags are put around."""

import re
from collections.abc import Iterator, Sequence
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
# The same for text in Latin letters without combining marks, where it is three times as fast.
_LATIN = "A-Za-zªµºÀ-ÖØ-öø-ɏ"
_LATIN_WORD = re.compile(
    rf"[{_LATIN}]{{1,2}}['’](?=[{_LATIN}]{{3}})|[{_LATIN}]++(?:['’][{_LATIN}]++)*+"
    r"|[0-9]++(?:[.,][0-9]++)*+|[^ ]"
)
_NOT_LATIN = re.compile("[^ -~¡-¬®-ɏ‐-‧€\ufffc]")


def word_spans(text: str, token_spans: Sequence[Span], whole: Sequence[Span] = ()) -> list[Span]:
    """Words, numbers and punctuation marks. Each span in `whole` is one word, whatever it holds.

    In a script without spaces, the model's own tokens stand in for words.
    """
    spans: list[Span] = []
    is_latin, done = not _NOT_LATIN.search(text), 0
    token_starts = set() if is_latin else {start for start, _ in token_spans}
    for start, end in [*whole, (len(text), len(text))]:
        if is_latin:
            spans += map(re.Match.span, _LATIN_WORD.finditer(text, done, start))
        else:
            spans += _in_any_script(text, (done, start), token_starts)
        if start < end:
            spans.append((start, end))
        done = end
    return spans


def _in_any_script(text: str, within: Span, token_starts: set[int]) -> Iterator[Span]:
    for match in _WORD.finditer(text, *within):
        first, last = match.span()
        if match.lastgroup:
            cuts = (at for at in range(first + 1, last) if at in token_starts)
            yield from pairwise([first, *cuts, last])
        else:
            yield first, last


def spaced_spans(text: str) -> list[Span]:
    """The words of tokenised text: whatever spaces separate."""
    return [match.span() for match in regex.finditer(r"\S+", text)]
