"""The override tags of ASS, such as {\\i1}, which SubRip files borrow.

An override holds until another one undoes it, or else until its cue ends.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.inline.codes import InlineCode, partners_of
from crossgaze.text.markup.typed_tags import typed_codes
from crossgaze.text.spans import Edit, Span, with_edits

MOST_REOPENED = 2000  # characters of tags
_OVERRIDE = re.compile(r"\{\\[^{}]*+\}")
_OF_ANY_TAG = re.compile(r"[<\[{}%§|\\\x1b]")


def override_codes(text: str, tag: re.Pattern[str]) -> list[InlineCode]:
    """A code for each of a format's tags that is in braces. Comments and drawings stand alone."""
    spans = [each.span() for each in tag.finditer(text) if each[0][0] == "{"] if "{" in text else []
    if not spans:
        return []
    overrides = (Edit(*x, text[slice(*x)]) for x in spans if _OVERRIDE.fullmatch(text, *x))
    found = typed_codes(with_edits(_OF_ANY_TAG.sub("x", text), overrides))
    by_span = {each.span: each for each in found if each.kind != "word"}
    return [by_span.get(span) or InlineCode("void", span) for span in spans]


def override_pairs(text: str, tag: re.Pattern[str]) -> Iterator[tuple[Span, Span]]:
    """Each override with the one that undoes it, from the outermost inwards."""
    codes = override_codes(text, tag)
    for index, partner in sorted(partners_of(codes).items()):
        if index < partner:
            yield codes[index].span, codes[partner].span


def are_all_paired(text: str, tag: re.Pattern[str]) -> bool:
    """Whether a text ends in the style that it starts in."""
    codes = override_codes(text, tag)
    paired = partners_of(codes)
    spans = (each.span for at, each in enumerate(codes) if at not in paired)
    return not any("\\" in text[start:end] for start, end in spans)


def with_pairs_closed(parts: list[str], tag: re.Pattern[str]) -> list[str]:
    """End each pair that is open at the end of a cue's part, and open it again in the next."""
    text, ends = "".join(parts), list(accumulate(map(len, parts)))
    openings, closings = [""] * len(parts), [""] * len(parts)
    for opening, closing in override_pairs(text, tag) if len(parts) > 1 else ():
        for at in range(bisect_right(ends, opening[0]), bisect_right(ends, closing[0])):
            checkpoint()
            if len(openings[at + 1]) < MOST_REOPENED:
                closings[at] = text[slice(*closing)] + closings[at]
                openings[at + 1] += text[slice(*opening)]
    return list(map("".join, zip(openings, parts, closings, strict=True)))
