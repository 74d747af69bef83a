"""Plain text, Markdown, HTML and XML: the whole file is one unit."""

from collections.abc import Iterable, Iterator

from crossgaze.chunks import TranslatedChunk
from crossgaze.formats import charsets
from crossgaze.formats.filter import Filter, Report, SourceFile, in_utf8
from crossgaze.formats.size_limit import bounded
from crossgaze.results import LineWarning, TranslationWarning
from crossgaze.review.report import Where
from crossgaze.text.document import Unit
from crossgaze_base.textfile import count_line_ends


class WholeText(Filter[None]):
    subject = "text"

    def __init__(self, file: SourceFile) -> None:
        self._file = file
        self._declaration = charsets.BY_FORMAT.get(file.text_format.name)
        text, self.encoding, self._marked = file.decode(self._declaration)
        self._document = file.text_format.parse(text, file.target)
        self.is_markup = self._document.is_markup

    def units(self) -> Iterator[Unit[None]]:
        yield Unit(None, self._document)

    def write(self, chunks: Iterable[TranslatedChunk[None]], report: Report) -> bytes:
        lines = LineCounter(self._document.source)

        def parts() -> Iterator[str]:
            for chunk in chunks:
                report.take(chunk, lines.where)
                yield chunk.text

        return in_utf8(
            bounded(parts(), self._file), marked=self._marked, declaration=self._declaration
        )

    def share_before(self, place: None, position: int) -> float:
        return position / max(len(self._document.source), 1)


class LineCounter:
    """A finder of the line at a position in a text. It counts on from the last position."""

    def __init__(self, text: str) -> None:
        self._text, self._position, self._line = text, 0, 1

    def locate(self, warning: TranslationWarning) -> LineWarning:
        return LineWarning(self.where(warning.source_span[0]).line, warning.code, warning.message)

    def where(self, position: int) -> Where:
        self._line += count_line_ends(self._text, self._position, position)
        self._line -= count_line_ends(self._text, position, self._position)
        self._position = position
        return Where(line=self._line)
