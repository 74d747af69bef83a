"""Read a WebVTT file's blocks, and the spoken lines of its cues."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from typing import Literal, NamedTuple

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.subtitles.cues import (
    BROKEN_TIMES,
    Cue,
    SpokenLine,
    cue_of,
    needs_times,
    peeled,
    too_long,
)
from crossgaze.formats.subtitles.styling import WEBVTT
from crossgaze.formats.subtitles.timestamps import without_timestamps
from crossgaze.text import sizes
from crossgaze_base.textfile import Line, lines_of, unreadable

_SIGNATURE = re.compile(r"[\s\ufeff]*+WEBVTT(?!\S)")
_COMMENT_OR_SETTINGS = re.compile(r"NOTE(?!\S)|(?:STYLE|REGION)\s*+$")
_JSON_OBJECT = re.compile(r"""[\s\[]*+\{\s*+["}]""")
_THUMBNAIL = re.compile(r"\S+\.(?:jpe?g|png|webp|avif|gif)(?:[?#]\S*+)?|[^\s#]*+#xywh=\S++", re.I)
_SPACE = re.compile(r"\s")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*+)?(?:\s(?P<name>[^<>]*+))?>")
_VOICE_EDGE = re.compile(r"(?=<v[.\s>])|(?<=</v>)")
_ROLLING_GAP = 0.1  # in seconds, the most between a cue and one that carries its lines on
MOST_ROLLING_LINES = 4


@dataclass
class Block:
    """The lines between two empty lines. A `stray` block is text without times, which players
    skip."""

    kind: Literal["header", "unspoken", "stray", "cue", "data"]
    cue: Cue | None = None
    lines: list[Line] = field(default_factory=list)  # of a cue, only its payload
    size: int = 0


class Echo(NamedTuple):
    """A line of rolling captions that was spoken in an earlier cue, and is still on screen."""

    line: SpokenLine
    origin: int  # where that line starts in the file


def blocks(text: str, name: str) -> Iterator[Block]:
    if not _SIGNATURE.match(text):
        raise unreadable(
            name, 1, "expected WEBVTT; add that line, or name the file .srt if it is SubRip"
        )
    for block in _split(text, name):
        if block.cue and _is_data("\n".join(line.text for line in block.lines).strip()):
            block.kind = "data"
        yield block


def _split(text: str, name: str) -> Iterator[Block]:
    block: Block | None = None
    after_blank = True
    for line, following in pairwise(chain(lines_of(text), [Line(0, "", 0, 0)])):
        checkpoint()
        is_blank = not line.text.strip(" \t\ufeff\x1a")
        cue = cue_of(line.text)
        # Only an empty line ends a block: YouTube writes lines of one space inside its cues.
        # But such a line does part blocks if what follows it plainly starts one.
        opening = _opening(line.text) if after_blank and not is_blank else None
        is_identifier = after_blank and not is_blank and bool(cue_of(following.text))
        if block and (cue or opening or is_identifier or not line.text):
            yield block
            block = None
        if cue:
            block = Block("cue", cue)
        elif not is_blank and (opening or not is_identifier):
            block = block or opening or Block("stray")
            _add(block, line, name)
        after_blank = is_blank
    if block:
        yield block


def _opening(line: str) -> Block | None:
    if _SIGNATURE.match(line):  # again in each segment of a stream
        return Block("header")
    return Block("unspoken") if _COMMENT_OR_SETTINGS.match(line) else None


def _add(block: Block, line: Line, name: str) -> None:
    if block.kind == "unspoken":
        return
    if BROKEN_TIMES.match(line.text):
        raise needs_times(name, line.number, "00:01.000 --> 00:03.500")
    if block.size > sizes.WHOLE:  # the rest of such a block is not needed
        return
    block.lines.append(line)
    block.size += len(line.text)
    if block.cue and block.size > sizes.WHOLE and not _JSON_OBJECT.match(block.lines[0].text):
        raise too_long(name, line.number)


def _is_data(payload: str) -> bool:
    if _JSON_OBJECT.match(payload) or (
        not _SPACE.search(payload) and _THUMBNAIL.fullmatch(payload)
    ):
        return True
    try:
        return payload.startswith(("[", "{")) and json.loads(payload) is not None
    except (ValueError, RecursionError):  # such as [Music]
        return False


def lines_and_echoes(found: Iterable[Block], *, cues_apart: bool) -> Iterator[SpokenLine | Echo]:
    shown: list[Echo] = []  # the last cue's lines, each as a later cue would repeat it
    turn, voice = 0, ""
    for block in found:
        if block.kind != "cue" or not block.cue:
            continue
        pieces, voices = _by_voice(block.lines)
        lines = [without_timestamps(each) for each in peeled(block.cue, pieces, WEBVTT)]
        lines = [line for line in lines if WEBVTT.plain(line.body).strip()]
        # A line cannot be echoed without the partners of its tags.
        is_closed = all(WEBVTT.is_balanced(line.body) for line in lines)
        earlier = [echo.line for echo in shown]
        repeated = _rolled_over(earlier, lines) if is_closed and not cues_apart else 0
        origins = [echo.origin for echo in shown[len(shown) - repeated :]]
        yield from map(Echo, lines, origins)
        # The same words in other tags are a highlight that moves, and not more of the sentence.
        turn += cues_apart or (not repeated and _words(earlier) == _words(lines))
        for line in lines[repeated:]:
            checkpoint()
            speaking = voices[line.span[0]]
            if speaking is not None and speaking != voice:
                turn, voice = turn + 1, speaking
            yield replace(line, turn=turn)
        origins += [line.span[0] for line in lines[repeated:]]
        shown = list(map(Echo, lines, origins)) if is_closed else []


def _by_voice(lines: list[Line]) -> tuple[list[Line], dict[int, str | None]]:
    """The lines, cut where a voice starts or ends; and each piece's voice, by the piece's start.

    It is None until the cue names one, since many files name a voice only where it changes.
    """
    pieces: list[Line] = []
    voices: dict[int, str | None] = {}
    voice: str | None = None
    for line in lines:
        start = line.start
        for text in filter(None, _VOICE_EDGE.split(line.text)):
            checkpoint()
            if tag := _VOICE.match(text):
                voice = WEBVTT.decoded(tag["name"] or "").strip()
            pieces.append(Line(line.number, text, start, start + len(text)))
            voices[start] = voice
            voice = "" if text.endswith("</v>") else voice
            start += len(text)
    return pieces, voices


def _words(lines: list[SpokenLine]) -> list[str]:
    return [WEBVTT.plain(line.body) for line in lines]


def _rolled_over(earlier: list[SpokenLine], lines: list[SpokenLine]) -> int:
    """How many of a cue's first lines are the last lines of the cue before it."""
    if not earlier or not lines or lines[0].cue.start - earlier[0].cue.end > _ROLLING_GAP:
        return 0
    for count in range(min(len(earlier), len(lines), MOST_ROLLING_LINES), 0, -1):
        pairs = zip(earlier[-count:], lines, strict=False)
        if all(old.body == new.body and not new.timestamps for old, new in pairs):
            return count
    return 0
