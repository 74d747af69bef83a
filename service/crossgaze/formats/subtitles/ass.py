"""The filter for ASS and SSA. Their events are translated as SubRip's cues are."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from crossgaze.chunks import TranslatedChunk
from crossgaze.formats.filter import Report, SourceFile
from crossgaze.formats.subtitles.ass_events import Event, events
from crossgaze.formats.subtitles.cues import SpokenLine, peeled
from crossgaze.formats.subtitles.karaoke import with_timing, without_timing
from crossgaze.formats.subtitles.passages import Passage
from crossgaze.formats.subtitles.srt import Subtitles
from crossgaze.formats.subtitles.styling import ASS
from crossgaze.text import sizes
from crossgaze.text.markup.blocks import runs_on
from crossgaze.text.markup.plain import columns, is_dangling

_NO_WRAPPING = re.compile(r"(?<![^\r\n])WrapStyle *+: *+2")
_WRAP_STYLE = re.compile(r"\\q(\d)")
_NEW_LOOK = re.compile(r"\\(?:r|f[ns]|1?c&)[^\\}]*+")


class Ass(Subtitles):
    """The filter for ASS and SSA, which add styles, speakers, signs, drawings and karaoke."""

    _styling = ASS

    def __init__(self, file: SourceFile) -> None:
        self._fragments = self._first_fragment = self._widest = 0
        super().__init__(file)
        self._line_end = r"\N"
        self._player_wraps = not _NO_WRAPPING.search(self._text, 0, sizes.LOOKAHEAD)

    def write(self, chunks: Iterable[TranslatedChunk[Passage]], report: Report) -> bytes:
        if self._fragments:
            message = f"events that show one syllable or letter are kept: {self._fragments} in all"
            report.warn(self._first_fragment, "untranslated", message)
        return super().write(chunks, report)

    def _lines(self) -> Iterator[SpokenLine]:
        turn = fragments = 0
        last: Event | None = None
        for event in events(self._text, self._file.name):
            if event.is_fragment:
                fragments, last = fragments + 1, None
                self._fragments = max(self._fragments, fragments)
                self._first_fragment = self._first_fragment or event.text.number
                continue
            turn += not (last and _continues(last, event))
            before, is_sung, last = None, event.is_sung, event
            for line in peeled(event.cue, event.lines(), ASS):
                turn += bool(before and _is_another_text(before, line))
                if not event.cue.is_sign:
                    self._widest = max(self._widest, columns(ASS.visible(line.body)))
                yield replace(without_timing(line, is_sung=is_sung), turn=turn)
                before = line

    def _width(self, lines: list[SpokenLine]) -> int:
        """Unless a width is asked for, a line is broken only where the player would not do it."""
        if lines[0].cue.is_sign:
            return 0
        if self._file.has_line_width:
            return self._line_width
        styles = (_WRAP_STYLE.search(each.before) for each in lines)
        own = next((each[1] for each in styles if each), None)
        player_wraps = own != "2" if own else self._player_wraps
        return 0 if player_wraps else max(self._line_width, self._widest)

    def _line(self, line: SpokenLine, part: str) -> str:
        return super()._line(line, with_timing(part, line.timestamps))


def _continues(last: Event, event: Event) -> bool:
    """Whether a sentence may run on from one event into the next."""
    if any(each.cue.is_sign or each.effect or each.is_sung for each in (last, event)):
        return False
    follows = last.cue.start < last.cue.end <= event.cue.start
    return follows and last.voice == event.voice and last.words != event.words


def _is_another_text(line: SpokenLine, following: SpokenLine) -> bool:
    """Whether an event's next line is a text of its own, as a sign's second line often is."""
    looks = [set(_NEW_LOOK.findall(each.before)) for each in (line, following)]
    has_gap = following.span[0] - line.span[1] > len(r"\N")
    if not (has_gap or line.cue.is_sign or looks[1] - looks[0]):
        return False
    first, second = ASS.plain(line.body), ASS.plain(following.body)
    dangles = any(map(is_dangling, first.lower().rsplit(maxsplit=1)[-1:]))
    is_one_script = first[-1:].isascii() == second[:1].isascii()
    return has_gap or not (is_one_script and (dangles or runs_on(first, second[:1])))
