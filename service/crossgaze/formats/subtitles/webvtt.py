"""The filter for WebVTT. Its cues are translated as SubRip's are; this adds what SubRip lacks."""

import heapq
import re
from array import array
from collections.abc import Iterable, Iterator

from crossgaze.chunks import TranslatedChunk
from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.filter import Report, SourceFile
from crossgaze.formats.subtitles.cues import SpokenLine
from crossgaze.formats.subtitles.passages import Passage
from crossgaze.formats.subtitles.srt import Subtitles
from crossgaze.formats.subtitles.styling import RUBY_TEXT, WEBVTT
from crossgaze.formats.subtitles.timestamps import with_timestamps
from crossgaze.formats.subtitles.webvtt_blocks import (
    MOST_ROLLING_LINES,
    Block,
    Echo,
    blocks,
    lines_and_echoes,
)
from crossgaze.text.long_strings import joined

_FIELD = re.compile(r"\s*+(?P<name>Kind|Language)\s*+:\s*+(?P<value>[\w-]++)", re.IGNORECASE)
_RUBY_TEXT = re.compile(RUBY_TEXT)
# Few files name their kind. A chapter lasts longer than speech does, and says less in the time.
_CHAPTER_SECONDS, _CHAPTER_CHARACTERS_A_SECOND = 15, 4


class WebVtt(Subtitles):
    """The filter for WebVTT, which adds headers, voices, timestamps and rolling captions."""

    _styling = WEBVTT

    def __init__(self, file: SourceFile) -> None:
        self._kind = ""
        # A file may have millions of each of these.
        self._languages = array("Q")  # where each code that must change starts and ends
        self._kept, self._reasons = array("I"), list[str]()  # lines, and why each is kept
        super().__init__(file)
        self._survey()
        if self._kind == "chapters":  # a title is one line in a menu
            self._line_width = 0

    def write(self, chunks: Iterable[TranslatedChunk[Passage]], report: Report) -> bytes:
        # The latest translated lines, which may be echoed, by their starts.
        self._parts: dict[int, str] = {}
        edges = iter(self._languages)
        echoes = ((*each.line.span, each) for each in self._read() if isinstance(each, Echo))
        codes = ((start, end, None) for start, end in zip(edges, edges, strict=True))
        self._changes: Iterator[tuple[int, int, Echo | None]] = heapq.merge(codes, echoes)
        self._change = next(self._changes, None)
        for line, reason in zip(self._kept, self._reasons, strict=True):
            checkpoint()
            report.warn(line, "untranslated", reason)
        return super().write(chunks, report)

    def _keep(self, line: int, reason: str) -> None:
        self._kept.append(line)
        self._reasons.append(reason)

    def _survey(self) -> None:
        """Find the file's kind and language, and all that it keeps in that language."""
        cues = characters = data = first_data = 0
        seconds = 0.0
        for block in blocks(self._text, self._file.name):
            if block.kind == "header":
                self._read_header(block)
            elif block.kind == "stray":
                reason = "this text has no times, so players do not show it; it is kept"
                self._keep(block.lines[0].number, reason)
            elif block.lines and (block.kind == "data" or self._kind == "metadata"):
                data, first_data = data + 1, first_data or block.lines[0].number
            elif block.cue:
                cues, characters = cues + 1, characters + block.size
                seconds += block.cue.end - block.cue.start
                for line in block.lines:
                    if _RUBY_TEXT.search(line.text):
                        self._keep(line.number, "ruby text is kept as it is")
        if data:
            self._keep(first_data, f"cues that hold metadata are kept: {data} in all")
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
                self._languages.extend((line.start + start, line.start + end))

    def _read(self) -> Iterator[SpokenLine | Echo]:
        found = blocks(self._text, self._file.name) if self._kind != "metadata" else ()
        return lines_and_echoes(found, cues_apart=self._kind == "chapters")

    def _lines(self) -> Iterator[SpokenLine]:
        return (each for each in self._read() if isinstance(each, SpokenLine))

    def _may_join(self, cues: list[list[SpokenLine]]) -> bool:
        """A tag whose partner is in another passage must not move to another cue."""
        return WEBVTT.is_balanced("".join(line.body for own in cues for line in own))

    def _copied(self, start: int, end: int) -> str:
        return joined(self._changed(start, end))

    def _changed(self, done: int, end: int) -> Iterator[str]:
        """Copy text, with the target's code in headers and the translations of echoed lines."""
        while self._change and self._change[0] < end:
            (start, after, echo), self._change = self._change, next(self._changes, None)
            if start < done or (echo and echo.origin not in self._parts):
                continue
            yield self._text[done:start]
            if echo:  # an empty line would end the cue
                yield self._spelt(echo.line, self._parts[echo.origin]) or " "
            else:
                yield self._file.target
            done = after
        yield self._text[done:end]

    def _line(self, line: SpokenLine, part: str) -> str:
        self._parts[line.span[0]] = part
        if len(self._parts) > MOST_ROLLING_LINES:
            del self._parts[next(iter(self._parts))]
        return self._spelt(line, part)

    def _spelt(self, line: SpokenLine, part: str) -> str:
        written = super()._line(line, with_timestamps(part, line.timestamps))
        return written.replace("-->", "--&gt;")  # in a piece that was copied, it would end the cue
