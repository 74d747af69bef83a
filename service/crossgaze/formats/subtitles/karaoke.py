"""The tags of ASS that go with a place in their line, and not with a word: karaoke's timing, and a
colour that changes from letter to letter. They keep their order and their share of the line."""

import re
from array import array
from bisect import bisect_left
from dataclasses import replace
from itertools import pairwise

import regex

from crossgaze.formats.subtitles.cues import SpokenLine, Timestamps
from crossgaze.formats.subtitles.overrides import override_pairs
from crossgaze.formats.subtitles.styling import ASS

KARAOKE = re.compile(r"\\(?:k[fot]?|K)[\d.]*+\s*+[\\}]")
_FEWEST_IN_WORDS = 3  # tags that are in no pair
# A tag may stand before any of these, but not within one.
_PIECE = regex.compile(r"\\[Nh{}]|\X")


def without_timing(line: SpokenLine, *, is_sung: bool) -> SpokenLine:
    """Take the tags out of a line's words, if it is sung or they run through its letters."""
    if "{" not in line.body:
        return line
    tags = list(ASS.tag.finditer(line.body))
    edges = [0, *(edge for each in tags for edge in each.span()), len(line.body)]
    texts = [line.body[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    sides = zip(tags, pairwise(texts), strict=True)
    in_words = {tag.span() for tag, (a, b) in sides if a[-1:].isalpha() and b[:1].isalpha()}
    if len(in_words) >= _FEWEST_IN_WORDS and not is_sung:
        # A pair around a part of a word goes with that word.
        in_words.difference_update(*override_pairs(line.body, ASS.tag))
    if not (tags and (is_sung or len(in_words) >= _FEWEST_IN_WORDS)):
        return line
    body, length = "".join(texts), 0
    shares, starts_word = array("d"), bytearray()
    for before in texts[:-1]:
        length += len(before)
        shares.append(length / len(body))
        starts_word.append(" " in body[max(length - 1, 0) : length + 1])
    timing = Timestamps("\n".join(each[0] for each in tags), shares, bytes(starts_word))
    return replace(line, body=re.sub("  +", " ", body), timestamps=timing)


def with_timing(text: str, timing: Timestamps | None) -> str:
    """Put a line's tags back. One that stood between words does so again."""
    if not timing:
        return text
    letters = [*(each.start() for each in _PIECE.finditer(text)), len(text)]
    words = [at for at in letters if text[at - 1 : at] in (" ", "\n")]
    parts, done = [], 0
    for tag, share, starts_word in zip(timing.tags.split("\n"), *timing[1:], strict=True):
        places, ideal = words if starts_word and words else letters, share * len(text)
        at = bisect_left(places, ideal)
        cut = max(min(places[max(at - 1, 0) : at + 1], key=lambda x: abs(x - ideal)), done)
        parts += [text[done:cut], tag]
        done = cut
    return "".join(parts) + text[done:]
