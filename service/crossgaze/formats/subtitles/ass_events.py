"""Read the Dialogue events of an ASS or SSA file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.subtitles.cues import Cue, too_long
from crossgaze.formats.subtitles.karaoke import KARAOKE
from crossgaze.formats.subtitles.styling import ASS
from crossgaze.text import sizes
from crossgaze_base.textfile import Line, lines_of, unreadable

# Embedded fonts and pictures have no small letters, so their lines never start with these.
_HEAD = re.compile(
    r"[\s\ufeff]*+(?:(?P<kind>[Dd]ialogue|[Ff]ormat)\s*+:|(?i:\[(?:Events|Script Info)\]))"
)
# Players assume these fields if the Format line is missing.
_USUAL = "layer start end style name marginl marginr marginv effect text"
_TIME = re.compile(r"(\d{1,3}):(\d{1,2}):(\d{1,2})(?:[.:](\d{1,3}))?")
_PLACED = re.compile(r"\\(?:pos|move|org|i?clip)\s*+\(")
_SIGN_STYLE = re.compile(r"(?i:(?<![a-z])sign|title(?<!subtitle)|typeset)|\bTS\b")
_ALIGNMENT = re.compile(r"\\an?\d++")
_TEMPLATE = re.compile(r"(?:template|code)\b")
_LINE_BREAK = re.compile(rf"{ASS.tag.pattern}|(?P<break>\\[Nn])")
_MOST_FIELDS = _MOST_UNCLOSED = 100


class Event(NamedTuple):
    """A Dialogue line that has words."""

    cue: Cue
    text: Line  # its Text field
    words: str  # that field without its tags
    voice: tuple[str, ...]  # its style, its speaker and its place on the screen
    effect: str

    @property
    def is_sung(self) -> bool:
        return bool(KARAOKE.search(self.text.text))

    @property
    def is_fragment(self) -> bool:
        """Whether it is a syllable or a letter that a karaoke effect or a sign shows on its own."""
        is_generated = self.effect == "fx" and len(self.words.split()) == 1
        is_letter = len(self.words) == 1 and self.words.lower() != self.words.upper()
        return is_generated or is_letter

    def lines(self) -> list[Line]:
        """The parts of the text between its line breaks."""
        number, text, start, _ = self.text
        breaks = (each for each in _LINE_BREAK.finditer(text) if each["break"])
        edges = [0, *(edge for each in breaks for edge in each.span()), len(text)]
        return [
            Line(number, text[first:last], start + first, start + last)
            for first, last in zip(edges[::2], edges[1::2], strict=True)
        ]


def events(text: str, name: str) -> Iterator[Event]:
    names, is_ass = _USUAL.split(), False
    for line in lines_of(text):
        checkpoint()
        if not (head := _HEAD.match(line.text)):
            continue
        is_ass, kind = True, (head["kind"] or "").lower()
        if len(line.text) > sizes.COPIED:
            raise unreadable(name, line.number, f"an event has over {sizes.COPIED} characters")
        if kind == "format":
            names = _fields_of_events(line.text[head.end() :], name, line.number) or names
        elif kind and (event := _event(line, head.end(), names, name)):
            yield event
    if not is_ass:
        raise unreadable(name, 0, "it has no [Events] section, so it is no ASS or SSA file")


def _fields_of_events(listed: str, name: str, line: int) -> list[str] | None:
    """The names in a Format line, unless they are those of a style."""
    names = [each.strip().lower() for each in listed.split(",", _MOST_FIELDS)]
    if "start" not in names and "text" not in names:
        return None
    if names[-1] != "text":
        raise unreadable(name, line, "the last field in the events' Format line must be Text")
    return names


def _event(line: Line, start: int, names: list[str], name: str) -> Event | None:
    *values, text = line.text[start:].split(",", len(names) - 1)
    if len(values) + 1 < len(names):
        cause = f"the Dialogue has {len(values) + 1} fields, and the Format line has {len(names)}"
        raise unreadable(name, line.number, cause)
    # Each would start a search to the end of the line.
    if text.count("{", text.rfind("}") + 1) > _MOST_UNCLOSED:
        raise unreadable(name, line.number, f"over {_MOST_UNCLOSED} braces are never closed")
    fields = dict(zip(names, map(str.strip, values), strict=False))
    words, effect = re.sub(r"\\[Nn]", " ", ASS.plain(text)).strip(), fields.get("effect", "")
    if not any(map(str.isalnum, words)) or _TEMPLATE.match(effect):
        return None
    if len(text) > sizes.WHOLE:
        raise too_long(name, line.number)
    times = [_seconds(fields.pop(each, "")) for each in ("start", "end")]
    is_sign = bool(_PLACED.search(text) or _SIGN_STYLE.search(fields.get("style", "")))
    fields.pop("marked", None)
    voice = (*fields.values(), *_ALIGNMENT.findall(text)[:1])
    end = line.start + len(line.text)
    own = Line(line.number, text, end - len(text), end)
    return Event(Cue(times[0], times[1], is_sign), own, words, voice, effect)


def _seconds(time: str) -> float:
    """Players take a time that they cannot read, such as a negative one, for 0."""
    if not (found := _TIME.fullmatch(time)):
        return 0
    return int(found[1]) * 3600 + int(found[2]) * 60 + float(f"{found[3]}.{found[4] or 0}")
