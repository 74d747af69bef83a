"""Translate some paragraphs of a page, each parsed in the context of the whole page."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from crossgaze.chunks import TranslatedChunk
from crossgaze.formats.filter import Report, SourceFile, SourceUnits
from crossgaze.formats.whole_text import LineCounter
from crossgaze.results import LineWarning
from crossgaze.review.report import Review
from crossgaze.sync.file_plan import Services, TextPair
from crossgaze.sync.pages.paragraphs import Paragraph
from crossgaze.text.document import Section, Unit
from crossgaze.text.spans import with_edits


class DueParagraphs:
    """The paragraphs of a page that need translating. A unit's place is its start in the page."""

    def __init__(self, file: SourceFile, text: str, due: Sequence[Paragraph]) -> None:
        # Headings get their ids later, when the links of the whole site are considered.
        self._format = replace(file.text_format, heading_ids="none")
        self._text, self._target = text, file.target
        self._whole = self._format.parse(text, file.target)
        self._is_markup = self._whole.is_markup
        self._bodies: dict[int, str] = {}
        self._due: list[tuple[Paragraph, Section]] = []
        for paragraph, section in zip(due, self._sections(due), strict=True):
            blocks = (*section.blocks, *section.attributes)
            has_words = any(any(map(str.isalpha, each.content.text)) for each in blocks)
            if has_words or section.kept or (paragraph.is_prose and not self._is_markup):
                self._due.append((paragraph, section))
            else:
                span = paragraph.start, paragraph.end
                self._bodies[paragraph.start] = with_edits(text, section.edits, span)

    def translate(
        self, services: Services, memory: Sequence[TextPair], review: Review | None
    ) -> tuple[dict[int, str], list[LineWarning]]:
        """Give each paragraph's new body by the paragraph's start, and the warnings."""
        if not self._due:
            return self._bodies, []
        source = SourceUnits[int](
            self._units,
            lambda: [self._whole],  # one new paragraph tells little about the language
            self._is_markup,
            share_before=lambda start, position: (start + position) / len(self._text),
        )
        with services.translate(source, memory) as translated:
            report = translated.new_report(review, "text")
            self._note_bodies(translated.chunks, report)
        return self._bodies, report.warnings

    def _units(self) -> Iterator[Unit[int]]:
        if not self._is_markup:
            for paragraph, _ in self._due:
                text = paragraph.marker + paragraph.body
                start = paragraph.start - len(paragraph.marker)
                yield Unit(start, self._format.parse(text, self._target))
            return
        # The pipeline returns a chunk for each section, so the gaps get empty sections.
        sections, done = [], 0
        for paragraph, section in self._due:
            sections += [Section(paragraph.start, [])] * (paragraph.start > done) + [section]
            done = paragraph.end
        sections.append(Section(len(self._text), []))
        yield Unit(0, replace(self._whole, read=lambda: sections))

    def _note_bodies(self, chunks: Iterable[TranslatedChunk[int]], report: Report) -> None:
        lines, texts = LineCounter(self._text), list[str]()
        is_open = False
        for chunk in chunks:
            offset = chunk.unit.place
            report.take(chunk, lambda at, offset=offset: lines.where(offset + at))  # type: ignore[misc]
            texts.append(texts.pop() + chunk.text if is_open else chunk.text)
            is_open = not (self._is_markup or chunk.is_last)
        remaining, done = iter(texts), 0
        for paragraph, _ in self._due:
            if not self._is_markup:
                body = next(remaining).removeprefix(paragraph.marker)
            elif len(texts) == 1:  # it is in the target language already
                body = paragraph.body
            else:
                if paragraph.start > done:
                    next(remaining)
                body, done = next(remaining), paragraph.end
            self._bodies[paragraph.start] = body.strip()

    def _sections(self, due: Sequence[Paragraph]) -> list[Section]:
        """Parse the whole page, and sort what it contains into one section for each paragraph."""
        sections = [Section(each.end, []) for each in due]
        starts, nowhere = [each.start for each in due], Section(0, [])

        def around(position: int) -> Section:
            at = bisect_right(starts, position) - 1
            return sections[at] if at >= 0 and position < due[at].end else nowhere

        for section in self._whole.read() if self._is_markup else ():
            last = nowhere
            for block in section.blocks:
                text = block.content.text  # the space around it lies between the paragraphs
                first = len(text) - len(text.lstrip())
                last = around(block.content.starts[first]) if first < len(text) else last
                last.blocks.append(block)
            for block in section.attributes:
                around(block.content.starts[0]).attributes.append(block)
            for edit in section.edits:
                # The quote that closes a value can stand just past the paragraph's end.
                own = around(edit.start)
                (around(edit.start - 1) if own is nowhere else own).edits.append(edit)
            for kept in section.kept:
                around(kept.span[0]).kept.append(kept)
        return sections
