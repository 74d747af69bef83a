"""Read the cues of a SubRip file, and tell their words from their styling."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

from crossgaze.text import sizes
from crossgaze.text.spans import Span
from crossgaze.work import pause
from crossgaze_models.textfile import Line, UnreadableFileError, lines_of

TAG = re.compile(r"<(?P<closes>/?)(?P<name>[ibus]|font)(?:\s[^<>]{0,200}+)?>", re.IGNORECASE)
_TIME = r"(?:(\d{1,3}):)?(\d{1,2}):(\d{1,2})(?:[,.:](\d{1,3}))?"
_TIMES = re.compile(rf"\s*+{_TIME}\s*+-{{1,2}}>\s*+{_TIME}(?:\s.*)?")
_BROKEN_TIMES = re.compile(r"\s*+\d[^>]{0,20}-->|\s*+\d++:\d\d:\d\d[,.]\d++\s*+[-–—>]")
_NUMBER = re.compile(r"[\s\ufeff]*+\d++\s*+")
_STYLE = r"\{\\[^{}]{0,200}+\}|[\s♪♫\u200e\u200f\u202a-\u202c]"
_LEAD = re.compile(rf"(?:{TAG.pattern}|{_STYLE}|[-‐–—](?!\d)|>>)*+", re.IGNORECASE)
_TRAIL = re.compile(rf"(?:{TAG.pattern}|{_STYLE})++", re.IGNORECASE)
_DASH = re.compile("[-‐–—]|>>")
_BRACES = re.compile(r"\{[^{}]*+\}")


@dataclass(frozen=True)
class Cue:
    start: float  # in seconds
    end: float


@dataclass(frozen=True)
class SpokenLine:
    """`before` and `after` hold the dash, the position and the tags around whole lines."""

    number: int
    span: Span  # in the file, without its line end
    cue: Cue
    before: str
    body: str
    after: str

    @property
    def new_speaker(self) -> bool:
        return bool(_DASH.search(_BRACES.sub("", TAG.sub("", self.before))))


def spoken_lines(text: str, name: str) -> Iterator[SpokenLine]:
    """Read a cue at a time."""
    cue, own, size, opens_block = None, list[Line](), 0, True
    for line, following in pairwise(chain(lines_of(text), [Line(0, "", 0, 0)])):
        pause()
        is_number = _NUMBER.fullmatch(line.text)
        if times := _TIMES.fullmatch(line.text):
            yield from _peeled(cue, own) if cue else ()
            cue, own, size = (
                Cue(_seconds(*times.groups()[:4]), _seconds(*times.groups()[4:])),
                [],
                0,
            )
        elif not line.text.strip(" \t\ufeff\x1a") or (
            is_number and _TIMES.fullmatch(following.text)
        ):
            pass
        elif is_number and opens_block:
            if following.text.strip():
                raise _needs_times(name, following.number)
        elif not cue or _BROKEN_TIMES.match(line.text):
            raise _needs_times(name, line.number)
        elif (size := size + len(line.text)) > sizes.WHOLE:
            cause = f"a cue has over {sizes.WHOLE} characters"
            raise UnreadableFileError(f"{name}, line {line.number}: {cause}")
        else:
            own.append(line)
        opens_block = not line.text.strip()
    yield from _peeled(cue, own) if cue else ()


def _needs_times(name: str, line: int) -> UnreadableFileError:
    return UnreadableFileError(
        f"{name}, line {line}: expected a cue's times, such as 00:00:01,000 --> 00:00:03,500"
    )


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return int(hours or 0) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction or 0}")


def _peeled(cue: Cue, own: list[Line]) -> Iterator[SpokenLine]:
    lines = {index: line.text for index, line in enumerate(own)}
    bodies = {index: _body_span(line) for index, line in lines.items()}
    # A tag at a line's edge belongs with the words if its partner stands among them.
    inline: set[tuple[int, int]] = set()
    opened: list[tuple[int, int]] = []
    for index, line in lines.items():
        for tag in TAG.finditer(line):
            if not tag["closes"]:
                opened.append((index, tag.start()))
            elif opened:
                pair = [opened.pop(), (index, tag.start())]
                if any(bodies[row][0] <= at < bodies[row][1] for row, at in pair):
                    inline.update(pair)

    def divide(index: int, start: int, end: int) -> tuple[str, str]:
        """An edge's inline tags, and the rest of it."""
        line, moved, kept = lines[index], [], []
        for tag in TAG.finditer(line, start, end):
            if (index, tag.start()) in inline:
                moved.append(tag[0])
                kept.append(line[start : tag.start()])
                start = tag.end()
        return "".join(moved), "".join(kept) + line[start:end]

    for index, (start, end) in bodies.items():
        pause()
        opening, before = divide(index, 0, start)
        closing, after = divide(index, end, len(lines[index]))
        body = re.sub(r"[ \t\xa0]+", " ", lines[index][start:end])
        if body := opening + body + closing:
            span = own[index].start, own[index].start + len(lines[index])
            yield SpokenLine(own[index].number, span, cue, before, body, after)


def _body_span(line: str) -> tuple[int, int]:
    lead = _LEAD.match(line)
    assert lead  # it may be empty
    trails = (each.start() for each in _TRAIL.finditer(line, lead.end()) if each.end() == len(line))
    return lead.end(), next(trails, len(line))
