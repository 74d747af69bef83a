"""Estimate whether a translation still fits its box on a slide, and at what size it would.

No font is read. Widths are Arial's, scaled for other well-known fonts. A box has at least the room
that its source text takes by the same estimate, so an error in it mostly cancels out.
"""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.runs.pieces import Piece, leaves

OVERFLOW = "its translation seems too long for its box even in smaller type; shorten it"
# Far more than a presentation that people make. Text beyond these is not fitted.
MOST_PARAGRAPHS, MOST_IN_BOX = 100_000, 200
MOST_NEIGHBOURS = 500  # on a slide with more shapes, none is taken to have free room
LONGEST_TAG = 4096  # of a style, which every paragraph that inherits from it reads again
LINE_HEIGHT = 1.2  # times the size of the font
_STEPS = [1 - step / 20 for step in range(9)]  # down to 60%
_SMALLEST = 8  # points
_SLACK = 1.03  # for what the estimate may have missed, once a text has to shrink
_SPILL = 0.05  # a line that does not wrap may reach into its box's margins
_BOLD = 1.08
_EMS = {
    letter: width
    for width, letters in {
        0.22: "'’ijl|",
        0.28: " !,./:;I[\\]ft",
        0.33: '()-`r{}"*',
        0.5: "Jcksvxyz",
        0.67: "&ABEFKPSTVXYZ",
        0.72: "CDHNRUw",
        0.8: "GOQMm",
        0.94: "%W@",
    }.items()
    for letter in letters
}
_FONTS = {
    re.compile("mono|courier|consolas"): 1.4,
    re.compile("narrow|condensed"): 0.82,
    re.compile("calibri|carlito|corbel|candara|times|liberation serif|garamond|gill"): 0.92,
    re.compile("verdana|dejavu|montserrat|century gothic|black"): 1.14,
}
_WIDE = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uff60"
# A line may end after a space, a hyphen or a Chinese or Japanese character.
_WORD = re.compile(rf"([{_WIDE}]|[^ \-{_WIDE}]++-?|-|(?= ))( *+)")
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")  # Thai and its like


class Type(NamedTuple):
    """How a paragraph is set. Lengths are in points."""

    size: float
    font: str = ""
    is_bold: bool = False
    indent: float = 0
    line_height: float = LINE_HEIGHT  # times the size
    spacing: float = 0  # before and after it


class BoxParagraph(NamedTuple):
    source: str
    translation: str
    type: Type


class Box(NamedTuple):
    """The room for text, in points, and the scale at which its source is shown."""

    width: float
    height: float
    wraps: bool = True
    scale: float = 1
    spare: float = 0  # free room that its text may grow into: below it, or beside it if unwrapped


class Rectangle(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    def turned(self) -> "Rectangle":
        return Rectangle(self.top, self.left, self.height, self.width)


class Fit(NamedTuple):
    scale: float
    overflows: bool


class _Extent(NamedTuple):
    width: float  # of the widest thing that cannot be broken
    height: float


def shown_text(pieces: Sequence[Piece]) -> str:
    spelt = {"line": "\n", "tab": "    "}
    return "".join(spelt.get(each.role, each.text) for each in leaves(pieces))


def needed_fit(box: Box, paragraphs: Sequence[BoxParagraph]) -> Fit | None:
    """None if the translation fits as it is. Otherwise its box must wrap, as shrinking needs."""
    before = _extent(box, [(each.source, each.type) for each in paragraphs], box.scale)
    room = _Extent(max(box.width, before.width), max(box.height, before.height))
    texts = [(each.translation, each.type) for each in paragraphs]
    after = _extent(box, texts, box.scale)
    across, down = (0, box.spare) if box.wraps else (max(box.spare, room.width * _SPILL), 0)
    if after.width <= room.width + across and after.height <= room.height + down:
        return None
    width = room.width if box.wraps else box.width
    largest = box.scale * max(each.type.size for each in paragraphs)
    steps = [each for each in _STEPS if each == 1 or each * largest >= _SMALLEST]
    for step in steps:
        after = _extent(box._replace(wraps=True), texts, box.scale * step, _SLACK)
        if after.width <= width and after.height <= room.height:
            return Fit(box.scale * step, False)
    return Fit(box.scale * steps[-1], True)


def spare_room(
    own: Rectangle, shapes: Sequence[Rectangle], *, downwards: bool, is_at_start: bool
) -> float:
    """How much a box can grow before it meets an edge of one of the shapes, the slide among them.

    Text that is not set at the top or the left may grow both ways.
    """
    if downwards:
        own, shapes = own.turned(), [each.turned() for each in shapes]
    beside = (x for x in shapes if -x.height < x.top - own.top < own.height and x != own)
    edges = [edge - own.left for each in beside for edge in (each.left, each.left + each.width)]
    after = min((each - own.width for each in edges if each >= own.width - 1), default=0)
    before = min((-each for each in edges if each <= 1), default=0)
    return max(after if is_at_start else min(before, after), 0)


def heights(width: float, paragraphs: Sequence[BoxParagraph]) -> tuple[float, float]:
    """The heights of the source and of the translation, in a box that grows with its text."""
    box = Box(width, 0)
    before = _extent(box, [(each.source, each.type) for each in paragraphs], 1)
    after = _extent(box, [(each.translation, each.type) for each in paragraphs], 1)
    return before.height, after.height


def _extent(box: Box, texts: Sequence[tuple[str, Type]], scale: float, slack: float = 1) -> _Extent:
    widest = height = 0.0
    for text, own in texts:
        em = own.size * scale * slack * _font_width(own.font) * (_BOLD if own.is_bold else 1)
        room = max((box.width - own.indent) / em, 1) if box.wraps else math.inf
        for line in text.split("\n"):
            count, longest = _wrapped(line, room)
            widest = max(widest, own.indent + longest * em)
            height += count * own.size * scale * own.line_height
        height += own.spacing * scale
    return _Extent(widest, height)


def _wrapped(line: str, room: float) -> tuple[int, float]:
    """The number of lines, and the width of the longest word, or of all if there is no wrapping."""
    checkpoint()
    count, used, longest = 1, 0.0, 0.0
    for word, spaces in _WORD.findall(line):
        width = sum(map(_width, word))
        if used and used + width > room:
            count, used = count + 1, 0
        used += width
        if used > room:  # it is broken at any letter
            count, used = count + int(used // room), used % room
        if not _UNSPACED.match(word):
            longest = max(longest, width)
        used += len(spaces) * _EMS[" "]
    return count, used if room == math.inf else longest


@lru_cache(maxsize=4096)
def _width(letter: str) -> float:
    if unicodedata.category(letter) in ("Mn", "Cf"):
        return 0
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.08  # a full em, even beside a narrow Latin font
    return _EMS.get(unicodedata.normalize("NFD", letter)[0], 0.7 if letter.isupper() else 0.56)


@lru_cache(maxsize=64)
def _font_width(name: str) -> float:
    return next((width for font, width in _FONTS.items() if font.search(name.lower())), 1)
