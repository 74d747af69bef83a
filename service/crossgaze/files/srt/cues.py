"""Read the cues of a SubRip file, and tell their words from their styling."""

import re
from dataclasses import dataclass

from crossgaze_models.textfile import UnreadableFileError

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
class Line:
    """`before` and `after` hold the dash, the position and the tags around whole lines."""

    index: int  # in the file, from 0
    cue: Cue
    before: str
    body: str
    after: str

    @property
    def new_speaker(self) -> bool:
        return bool(_DASH.search(_BRACES.sub("", TAG.sub("", self.before))))


def spoken_lines(lines: list[str], name: str) -> list[Line]:
    cues: list[tuple[Cue, dict[int, str]]] = []
    for index, line in enumerate(lines):
        is_number = _NUMBER.fullmatch(line)
        opens_block = not (index and lines[index - 1].strip())
        following = lines[index + 1] if index + 1 < len(lines) else ""
        if times := _TIMES.fullmatch(line):
            cues.append((Cue(_seconds(*times.groups()[:4]), _seconds(*times.groups()[4:])), {}))
        elif not line.strip(" \t\ufeff\x1a") or (is_number and _TIMES.fullmatch(following)):
            continue
        elif is_number and opens_block:
            if following.strip():
                raise _needs_times(name, index + 2)
        elif not cues or _BROKEN_TIMES.match(line):
            raise _needs_times(name, index + 1)
        else:
            cues[-1][1][index] = line
    return [line for cue, own in cues for line in _peeled(cue, own) if line.body]


def _needs_times(name: str, line: int) -> UnreadableFileError:
    return UnreadableFileError(
        f"{name}, line {line}: expected a cue's times, such as 00:00:01,000 --> 00:00:03,500"
    )


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return int(hours or 0) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction or 0}")


def _peeled(cue: Cue, lines: dict[int, str]) -> list[Line]:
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

    peeled = []
    for index, (start, end) in bodies.items():
        opening, before = divide(index, 0, start)
        closing, after = divide(index, end, len(lines[index]))
        body = re.sub(r"[ \t\xa0]+", " ", lines[index][start:end])
        peeled.append(Line(index, cue, before, opening + body + closing, after))
    return peeled


def _body_span(line: str) -> tuple[int, int]:
    lead = _LEAD.match(line)
    assert lead  # it may be empty
    trails = (each.start() for each in _TRAIL.finditer(line, lead.end()) if each.end() == len(line))
    return lead.end(), next(trails, len(line))
