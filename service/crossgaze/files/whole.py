"""Plain text, Markdown, HTML and XML: the whole file is one unit."""

from collections.abc import Iterable, Iterator

from crossgaze.files import charsets
from crossgaze.files.filter import Filter, Report, SourceFile, in_utf8
from crossgaze.results import LineWarning, TranslationWarning
from crossgaze.stretches import Stretch
from crossgaze.text.document import Unit
from crossgaze_models.textfile import count_line_ends


class WholeText(Filter[None]):
    subject = "text"

    def __init__(self, file: SourceFile) -> None:
        self._declaration = charsets.BY_FORMAT.get(file.text_format.name)
        text, self.encoding, self._marked = file.decode(self._declaration)
        self._document = file.text_format.parse(text, file.target)
        self.is_markup = self._document.is_markup

    def units(self) -> Iterator[Unit[None]]:
        yield Unit(None, self._document)

    def write(self, stretches: Iterable[Stretch[None]], report: Report) -> bytes:
        lines = LineCounter(self._document.source)

        def parts() -> Iterator[str]:
            for stretch in stretches:
                for warning in stretch.warnings:
                    report.warn(*lines.locate(warning))
                yield stretch.text

        return in_utf8(parts(), marked=self._marked, declaration=self._declaration)

    def share_before(self, place: None, position: int) -> float:
        return position / max(len(self._document.source), 1)


class LineCounter:
    """Gives a text's warnings their lines. They must come in order."""

    def __init__(self, text: str) -> None:
        self._text, self._position, self._line = text, 0, 1

    def locate(self, warning: TranslationWarning) -> LineWarning:
        start = warning.source_span[0]
        self._line += count_line_ends(self._text, self._position, start)
        self._position = start
        return LineWarning(self._line, warning.code, warning.message)
