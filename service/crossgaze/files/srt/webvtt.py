"""The filter for WebVTT. Its cues are translated as SubRip's are; this adds what SubRip lacks."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import groupby

from crossgaze.files.filter import Report, SourceFile
from crossgaze.files.srt.cues import SpokenLine
from crossgaze.files.srt.passages import Passage
from crossgaze.files.srt.styling import RUBY_TEXT, WEBVTT
from crossgaze.files.srt.subtitles import Subtitles
from crossgaze.files.srt.timestamps import with_timestamps
from crossgaze.files.srt.webvtt_blocks import Block, Echo, blocks, lines_and_echoes
from crossgaze.stretches import Stretch
from crossgaze.text.spans import Edit, with_edits
from crossgaze_models.textfile import Line

_FIELD = re.compile(r"\s*+(?P<name>Kind|Language)\s*+:\s*+(?P<value>[\w-]++)", re.IGNORECASE)
_RUBY_TEXT = re.compile(RUBY_TEXT)
# Few files name their kind. A chapter lasts longer than speech does, and says less in the time.
_CHAPTER_SECONDS, _CHAPTER_CHARACTERS_A_SECOND = 15, 4


class WebVtt(Subtitles):
    _styling = WEBVTT

    def __init__(self, file: SourceFile) -> None:
        self._kind = ""
        self._languages: list[Edit] = []
        self._kept: list[tuple[int, str]] = []  # lines, each with the reason
        self._parts: dict[int, str] = {}  # of the lines that are echoed, by their starts
        super().__init__(file)
        self._survey()
        self._echoes = [each for each in self._read() if isinstance(each, Echo)]
        self._origins = {echo.origin for echo in self._echoes}
        if self._kind == "chapters":  # a title is one line in a menu
            self._line_width = 0

    def write(self, stretches: Iterable[Stretch[Passage]], report: Report) -> bytes:
        self._parts = {}
        for line, reason in self._kept:
            report.warn(line, "untranslated", reason)
        return super().write(stretches, report)

    def _survey(self) -> None:
        """Find the file's kind and language, and all that it keeps in that language."""
        cues = characters = data = first_data = 0
        seconds = 0.0
        for block in blocks(self._text, self._file.name):
            if block.kind == "header":
                self._read_header(block)
            elif block.kind == "stray":
                reason = "this text has no times, so players do not show it; it is kept"
                self._kept.append((block.lines[0].number, reason))
            elif block.lines and (block.kind == "data" or self._kind == "metadata"):
                data, first_data = data + 1, first_data or block.lines[0].number
            elif block.cue:
                cues, characters = cues + 1, characters + block.size
                seconds += block.cue.end - block.cue.start
                self._kept += _ruby_texts(block.lines)
        if data:
            self._kept.append((first_data, f"cues that hold metadata are kept: {data} in all"))
        is_slow = seconds > max(_CHAPTER_SECONDS * cues, characters / _CHAPTER_CHARACTERS_A_SECOND)
        self._kind = self._kind or ("chapters" if is_slow else "")

    def _read_header(self, header: Block) -> None:
        target = self._file.target
        for line in header.lines:
            if not (field := _FIELD.match(line.text)):
                continue
            value, (start, end) = field["value"].lower(), field.span("value")
            if field["name"].lower() == "kind":
                self._kind = value
            elif not f"{value}-".startswith(f"{target.lower()}-"):
                self._languages.append(Edit(line.start + start, line.start + end, target))

    def _read(self) -> Iterator[SpokenLine | Echo]:
        found = blocks(self._text, self._file.name) if self._kind != "metadata" else ()
        return lines_and_echoes(found, cues_apart=self._kind == "chapters")

    def _lines(self) -> Iterator[SpokenLine]:
        return (each for each in self._read() if isinstance(each, SpokenLine))

    def _passages(self) -> Iterator[Passage]:
        for passage in super()._passages():
            if WEBVTT.is_balanced("".join(line.body for line in passage.lines)):
                yield passage
            else:  # a tag whose partner is in another passage must not move to another cue
                for _, own in groupby(passage.lines, lambda line: id(line.cue)):
                    yield Passage(list(own))

    def _copied(self, start: int, end: int) -> str:
        first, last = (bisect_left(self._languages, (at,)) for at in (start, end))
        edits = self._languages[first:last]
        first, last = (
            bisect_left(self._echoes, at, key=lambda echo: echo.line.span[0]) for at in (start, end)
        )
        for line, origin in self._echoes[first:last]:
            if origin in self._parts:  # an empty line would end the cue
                edits.append(Edit(*line.span, self._line(line, self._parts[origin]) or " "))
        return with_edits(self._text, edits, (start, end))

    def _line(self, line: SpokenLine, part: str) -> str:
        if line.span[0] in self._origins:
            self._parts[line.span[0]] = part
        written = super()._line(line, with_timestamps(part, line.timestamps))
        return written.replace("-->", "--&gt;")  # in a piece that was copied, it would end the cue


def _ruby_texts(lines: list[Line]) -> list[tuple[int, str]]:
    reason = "ruby text is kept as it is"
    return [(line.number, reason) for line in lines if _RUBY_TEXT.search(line.text)]
