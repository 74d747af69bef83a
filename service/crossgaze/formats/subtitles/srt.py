"""The filter for SubRip. Each passage is one unit, whose translation is cut into lines again."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby
from types import MappingProxyType

from crossgaze.chunks import TranslatedChunk, whole_units
from crossgaze.formats.filter import Filter, Report, SourceFile, first_line_end, in_utf8
from crossgaze.formats.size_limit import bounded
from crossgaze.formats.subtitles.cue_split import Cut, share_out, wrapped
from crossgaze.formats.subtitles.cues import Cue, SpokenLine, spoken_lines
from crossgaze.formats.subtitles.overrides import are_all_paired, with_pairs_closed
from crossgaze.formats.subtitles.passages import Passage, ends_in_stop, passages
from crossgaze.formats.subtitles.styling import SUBRIP
from crossgaze.review.report import Where
from crossgaze.text.document import Unit
from crossgaze.text.language.periods import UNDETERMINED
from crossgaze.text.markup.plain import columns
from crossgaze_base.textfile import UnreadableFileError

_FEW_STOPS = 0.15  # of the lines


class Subtitles(Filter[Passage]):
    """The filter for SubRip. Other formats override `_styling`, `_lines` and `_line` at least."""

    _styling = SUBRIP
    refuses = MappingProxyType(
        dict.fromkeys(("format", "raw", "prefix"), "does not apply to subtitles")
    )
    takes = ("line_width", "reading_speed")

    def __init__(self, file: SourceFile) -> None:
        self._file, self._line_width = file, file.line_width
        self._text, self.encoding, self._marked = file.decode()
        if not self._text or self._text.isspace():
            raise UnreadableFileError(f"{file.name} is empty")
        # Only tags among the words need a model that can place them. All is read, to find faults.
        self.is_markup, stops, count = False, 0, 0
        for line in self._lines():
            self.is_markup |= any(x[0][0] == "<" for x in self._styling.tag.finditer(line.body))
            stops, count = stops + ends_in_stop(line), count + 1
        self._has_stops = stops > _FEW_STOPS * count
        self._line_end = first_line_end(self._text)

    def units(self) -> Iterator[Unit[Passage]]:
        for passage in self._passages():
            yield Unit(passage, passage.document(self._file.target))

    def write(self, chunks: Iterable[TranslatedChunk[Passage]], report: Report) -> bytes:
        written = self._written(whole_units(chunks), report)
        return in_utf8(bounded(written, self._file), marked=self._marked)

    def share_before(self, place: Passage, position: int) -> float:
        return place.lines[-1].span[1] / len(self._text)

    def _lines(self) -> Iterator[SpokenLine]:
        return spoken_lines(self._text, self._file.name)

    def _passages(self) -> Iterator[Passage]:
        file = self._file
        language, may_join = file.source or UNDETERMINED, file.text_format.newlines == "auto"
        lines = self._lines()
        for passage in passages(lines, language, may_join=may_join, has_stops=self._has_stops):
            cues = [list(own) for _, own in groupby(passage.lines, lambda line: id(line.cue))]
            if len(cues) == 1 or self._may_join(cues):
                yield passage
            else:
                yield from map(Passage, cues)

    def _may_join(self, cues: list[list[SpokenLine]]) -> bool:
        """A style that lasts to the end of its cue must not move to another cue."""
        texts = ("".join(line.body for line in own) for own in cues)
        return all(are_all_paired(each, self._styling.tag) for each in texts)

    def _width(self, lines: list[SpokenLine]) -> int:
        """The most columns in a line of the cue that has these lines. 0 is no limit."""
        return self._line_width

    def _copied(self, start: int, end: int) -> str:
        """The text between translated lines. It is asked for in the file's order."""
        return self._text[start:end]

    def _line(self, line: SpokenLine, part: str) -> str:
        """A line with its part of a translation, which may be empty, in the place of its words."""
        return line.before + part.replace("\n", self._line_end) + line.after

    def _written(
        self, translated: Iterable[TranslatedChunk[Passage]], report: Report
    ) -> Iterator[str]:
        done, pace = 0, _Pace(self._file.reading_speed, report)
        decoded, visible = self._styling.decoded, self._styling.visible
        for chunk in translated:
            passage, lines = chunk.unit.place, chunk.unit.place.lines
            report.take(chunk, partial(_where, passage), lambda text, at: visible(text[slice(*at)]))
            if not self._styling.plain(chunk.text).strip():
                message = "the translation is empty, so the source is kept"
                report.warn(lines[0].number, "untranslated", message)
            elif decoded(chunk.text) != decoded(chunk.unit.document.source):
                yield from self._passage(chunk, done, pace)
                done = lines[-1].span[1]
        pace.finish()
        yield self._copied(done, len(self._text))

    def _passage(self, chunk: TranslatedChunk[Passage], done: int, pace: "_Pace") -> list[str]:
        """The file from `done` to the end of the passage."""
        written: list[str] = []
        last_kept = 0
        for line, part in zip(chunk.unit.place.lines, _parts(chunk, self._width), strict=True):
            between, done = self._copied(done, line.span[0]), line.span[1]
            if part:
                pace.add(line, part)
                written += [between, self._line(line, part)]
                last_kept = len(written) - 1
            else:  # a blank line would end the cue
                written[last_kept] += self._line(line, "").strip()
                written.append(between.rstrip("\r\n"))
        return written


class _Pace:
    """Warns of cues that are too long to read in their time. A cue may span several passages."""

    def __init__(self, limit: float, report: Report) -> None:
        self._limit, self._report = limit, report
        self._cue: Cue | None = None
        self._line = self._characters = 0

    def add(self, line: SpokenLine, text: str) -> None:
        if line.cue is not self._cue:
            self.finish()
            self._cue, self._line, self._characters = line.cue, line.number, 0
        self._characters += columns(line.styling.visible(text))

    def finish(self) -> None:
        seconds = self._cue.end - self._cue.start if self._cue and not self._cue.is_sign else 0
        if self._limit and seconds > 0 and (speed := self._characters / seconds) > self._limit:
            message = f"the cue has {speed:.1f} characters a second, over {self._limit:g}"
            self._report.warn(self._line, "reading_speed", message)


def _where(passage: Passage, position: int) -> Where:
    at = bisect_right(passage.starts, position, hi=len(passage.lines)) - 1
    return Where(line=passage.lines[at].number)


def _parts(
    result: TranslatedChunk[Passage], width_of: Callable[[list[SpokenLine]], int]
) -> list[str]:
    """For each line, its part of the translation. A cue's first line always has one."""
    lines, starts = result.unit.place.lines, result.unit.place.starts
    styling = lines[0].styling
    cues = [list(own) for _, own in groupby(range(len(lines)), lambda at: id(lines[at].cue))]
    knots = [(0, 0), (starts[-1], len(result.text))]
    knots[1:1] = [(each.source_span[0], each.target_span[0]) for each in result.sentences[1:]]
    shares = share_out(
        result.text,
        [Cut(_counterpart(at, knots), at) for at in (starts[own[0]] for own in cues[1:])],
        styling,
        result.links,
    )
    parts: list[str] = []
    shown = ""
    for own, share in zip(cues, with_pairs_closed(shares, styling.tag), strict=True):
        width = width_of([lines[at] for at in own])
        shown = share or shown  # with fewer words than cues, the last word stays on screen
        start, end = starts[own[0]], starts[own[-1] + 1]
        ideals = [(starts[at] - start) * len(shown) / (end - start) for at in own[1:]]
        own_parts = share_out(shown, list(map(Cut, ideals)), styling)
        room = width - max(
            columns(styling.visible(lines[at].before + lines[at].after)) for at in own
        )
        if width and any(columns(styling.visible(each)) > room for each in own_parts):
            rows = wrapped(shown, len(own), max(room, 1), styling)
            own_parts = [*rows[: len(own) - 1], "\n".join(filter(None, rows[len(own) - 1 :]))]
        parts += own_parts
    return parts


def _counterpart(position: int, knots: list[tuple[int, int]]) -> float:
    """The position that lies as far into the translated sentence as this one does into its own."""
    at = bisect_right(knots, position, key=lambda knot: knot[0])
    (source, target), (source_end, target_end) = knots[at - 1], knots[at]
    return target + (position - source) * (target_end - target) / (source_end - source)
