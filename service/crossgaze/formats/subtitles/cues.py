"""Read the cues of a SubRip file, and tell their words from their styling."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.subtitles.overrides import override_pairs
from crossgaze.formats.subtitles.styling import SUBRIP, Styling
from crossgaze.text import sizes
from crossgaze.text.spans import Span
from crossgaze_base.textfile import Line, UnreadableFileError, lines_of, unreadable

_TIME = r"(?:(\d{1,3}):)?(\d{1,2}):(\d{1,2})(?:[,.:](\d{1,3}))?"
_TIMES = re.compile(rf"\s*+{_TIME}\s*+-{{1,2}}>\s*+{_TIME}(?:\s.*)?")
BROKEN_TIMES = re.compile(r"\s*+\d[^>]{0,20}-->|\s*+\d++:\d\d:\d\d[,.]\d++\s*+[-–—>]")
_NUMBER = re.compile(r"[\s\ufeff]*+\d++\s*+")
_DASH = re.compile("[-‐–—]|>>")
_BRACES = re.compile(r"\{[^{}]*+\}")
_SPACES = re.compile(rf"({_BRACES.pattern})|[ \t\xa0]{{2,}}+|[\t\xa0]")  # outside braces


@dataclass(frozen=True)
class Cue:
    """The time during which one subtitle is on screen."""

    start: float  # in seconds
    end: float
    is_sign: bool = False  # it is placed on the picture, and is no speech


class Timestamps(NamedTuple):
    """The times at which words are spoken. They are taken out of their line, to be put back after.

    A line may have thousands, so there is no object for each.
    """

    tags: str  # parted by line ends
    shares: "array[float]"  # for each, the share of the line's text that comes before it
    # In WebVTT, whether each one's word is in a <c> of its own, as YouTube writes it. In ASS,
    # whether each stands between words.
    wraps: bytes


@dataclass(frozen=True)
class SpokenLine:
    """A line of a cue that has words. `body` is translated. `before` and `after` hold the dash, the
    position and the tags around whole lines."""

    number: int
    span: Span  # in the file, without its line end
    cue: Cue
    before: str
    body: str
    after: str
    styling: Styling
    turn: int = 0  # no sentence runs from one turn into the next
    timestamps: Timestamps | None = None

    @property
    def new_speaker(self) -> bool:
        return bool(_DASH.search(_BRACES.sub("", self.styling.plain(self.before))))


def spoken_lines(text: str, name: str) -> Iterator[SpokenLine]:
    """The lines of a SubRip file that have words, read a cue at a time."""
    cue, own, size, opens_block = None, list[Line](), 0, True
    for line, following in pairwise(chain(lines_of(text), [Line(0, "", 0, 0)])):
        checkpoint()
        is_number = _NUMBER.fullmatch(line.text)
        if timed := cue_of(line.text):
            yield from peeled(cue, own, SUBRIP) if cue else ()
            cue, own, size = timed, [], 0
        elif not line.text.strip(" \t\ufeff\x1a") or (
            is_number and _TIMES.fullmatch(following.text)
        ):
            pass
        elif is_number and opens_block:
            if following.text.strip():
                raise needs_times(name, following.number)
        elif not cue or BROKEN_TIMES.match(line.text):
            raise needs_times(name, line.number)
        elif (size := size + len(line.text)) > sizes.WHOLE:
            raise too_long(name, line.number)
        else:
            own.append(line)
        opens_block = not line.text.strip()
    yield from peeled(cue, own, SUBRIP) if cue else ()


def cue_of(line: str) -> Cue | None:
    """The cue that a line gives the times of, or None."""
    times = _TIMES.fullmatch(line)
    return Cue(_seconds(*times.groups()[:4]), _seconds(*times.groups()[4:])) if times else None


def too_long(name: str, line: int) -> UnreadableFileError:
    return unreadable(name, line, f"a cue has over {sizes.WHOLE} characters")


def needs_times(
    name: str, line: int, example: str = "00:00:01,000 --> 00:00:03,500"
) -> UnreadableFileError:
    return unreadable(name, line, f"expected a cue's times, such as {example}")


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return int(hours or 0) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction or 0}")


def peeled(cue: Cue, own: list[Line], styling: Styling) -> Iterator[SpokenLine]:
    """A cue's lines that have words, each split into its body and its edges."""
    lines = [line.text for line in own]
    bodies = [_body_span(line, styling) for line in lines]
    inline = _inline_tags(lines, bodies, styling)

    def divide(index: int, start: int, end: int) -> tuple[str, str]:
        """An edge's inline tags, and the rest of it."""
        line, moved, kept = lines[index], [], []
        for tag in styling.tag.finditer(line, start, end):
            if (index, tag.start()) in inline:
                moved.append(tag[0])
                kept.append(line[start : tag.start()])
                start = tag.end()
        return "".join(moved), "".join(kept) + line[start:end]

    for index, (start, end) in enumerate(bodies):
        checkpoint()
        opening, before = divide(index, 0, start)
        closing, after = divide(index, end, len(lines[index]))
        body = _SPACES.sub(lambda each: each[1] or " ", lines[index][start:end])
        if body := opening + body + closing:
            span = own[index].start, own[index].start + len(lines[index])
            yield SpokenLine(own[index].number, span, cue, before, body, after, styling)


def _inline_tags(lines: list[str], bodies: list[Span], styling: Styling) -> set[tuple[int, int]]:
    """The tags that move with the words, by line and position. One at a line's edge does if its
    partner stands among the words, or if it must stay inside such a pair."""
    pairs: list[tuple[tuple[int, int], tuple[int, int]]] = []
    opened: list[tuple[int, int]] = []
    for index, line in enumerate(lines):
        for tag in styling.tag.finditer(line):
            if tag["name"] and not tag["closes"]:
                opened.append((index, tag.start()))
            elif tag["name"] and opened:
                pairs.append((opened.pop(), (index, tag.start())))
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    for spans in override_pairs(" ".join(lines), styling.tag):
        places = [(row := bisect_right(starts, at) - 1, at - starts[row]) for at, _ in spans]
        pairs.append((places[0], places[1]))
    inline: set[tuple[int, int]] = set()
    reach = (0, 0)  # of the inline pairs so far
    for pair in sorted(pairs):
        is_inside = styling.nests_strictly and pair[1] < reach
        if is_inside or any(bodies[row][0] <= at < bodies[row][1] for row, at in pair):
            inline.update(pair)
            reach = max(reach, pair[1])
    return inline


def _body_span(line: str, styling: Styling) -> tuple[int, int]:
    checkpoint()
    lead = styling.lead.match(line)
    assert lead  # it may be empty
    trails = (
        each.start() for each in styling.trail.finditer(line, lead.end()) if each.end() == len(line)
    )
    return lead.end(), next(trails, len(line))
