"""A filter reads a file's bytes into units, and writes their translations back into bytes."""

import codecs
import io
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

from crossgaze.chunks import TranslatedChunk
from crossgaze.formats.charsets import declaring_utf8, decode_file
from crossgaze.results import LeftValue, LineWarning
from crossgaze.review.excerpts import Excerpt, Readable, as_written, excerpts
from crossgaze.review.qa_notes import QaNotes
from crossgaze.review.report import MOST_LISTED, Review, Where
from crossgaze.text.document import Document, Unit
from crossgaze.text.markup import TextFormat
from crossgaze_base.textfile import Decoded

Place = TypeVar("Place")

_WARNINGS_LISTED, _CHARACTERS_LISTED = 100_000, 15_000_000
_LONGEST_LEFT = 200  # characters that are listed of a value


@dataclass(frozen=True)
class SourceFile:
    """A file to translate, with the caller's options for it."""

    name: str
    content: bytes = field(repr=False)
    encoding: str | None
    text_format: TextFormat
    source: str | None  # language codes
    target: str
    line_width: int  # of subtitles; 0 is no limit
    reading_speed: float
    columns: Sequence[str] = ()  # of a table
    # Whether the caller's glossary or memory says what a value is in the target language.
    has_given_translation: Callable[[str], bool] = field(default=lambda _: False, compare=False)
    has_line_width: bool = False  # the caller has given one
    only_source: str | None = None  # the one language that the models translate from, if only one

    def decode(self, declaration: re.Pattern[str] | None = None) -> Decoded:
        return decode_file(self.content, self.name, self.encoding, declaration)


@dataclass
class Report:
    """The warnings about a file. All are counted, but only a limited number are listed.

    If there is a `review`, it is given the warnings too, and the file's sentences.
    """

    review: Review | None = None
    warnings: list[LineWarning] = field(default_factory=list)
    count: int = 0
    left: list[LeftValue] = field(default_factory=list)
    left_count: int = 0
    _listed: int = 0  # characters
    _taken: int = 0  # characters of the current unit's translation so far

    def warn(self, line: int, code: str, message: str) -> None:
        self.warn_at("", code, message, line)

    def warn_at(self, place: str, code: str, message: str, line: int = 0) -> None:
        """Warn about a `place` such as "slide 3", for a document that has no lines."""
        self._list(Where(place, line), code, message)
        if self.review:
            self.review.add(Where(place, line), Excerpt(warnings=((code, message),)))

    def take(
        self,
        chunk: TranslatedChunk[Any],
        locate: Callable[[int], Where],
        readable: Readable = as_written,
    ) -> None:
        """Report a unit's next chunk. `locate` is given a position in the unit's source."""
        for each in chunk.warnings:
            self._list(locate(each.source_span[0]), each.code, each.message)
        if self.review:
            texts = chunk.unit.document.source, chunk.text
            found = excerpts(*texts, chunk.sentences, chunk.warnings, self._taken, readable)
            for position, excerpt in found:
                self.review.add(locate(position), excerpt)
        self._taken = 0 if chunk.is_last else self._taken + len(chunk.text)

    def take_entry(self, where: Where, qa_notes: QaNotes, *, is_named: bool = True) -> None:
        """Report a catalog's entry. One whose key is its source text is not `is_named`."""
        for warning in qa_notes.warnings:
            self._list(where, *warning)
        if self.review:
            for excerpt in qa_notes.excerpts:
                self.review.add(where if is_named else Where(line=where.line), excerpt)

    def leave(self, key: str, line: int, value: str, reason: str) -> None:
        """Note a value that is no prose. It is not a warning, since nothing is wrong."""
        shown = value[:_LONGEST_LEFT] + "…" * (len(value) > _LONGEST_LEFT)
        self.left_count += 1
        if self.left_count <= MOST_LISTED:
            self.left.append(LeftValue(key, line, shown, reason))
        if self.review:
            self.review.leave(Where(f"key {key!r}" if key != value else "", line), shown, reason)

    def _list(self, where: Where, code: str, message: str) -> None:
        self.count += 1
        if self.count <= _WARNINGS_LISTED and self._listed < _CHARACTERS_LISTED:
            located = f"{where.place}: {message}" if where.place else message
            self._listed += len(located)
            self.warnings.append(LineWarning(where.line, code, located))


@dataclass(frozen=True)
class SourceUnits(Generic[Place]):
    """The units of a file that are to be translated, as the pipeline takes them."""

    units: Callable[[], Iterable[Unit[Place]]]  # starts again at each call
    sample: Callable[[], Iterable[Document]]  # what the language is detected from
    is_markup: bool
    language: str | None = None  # that the file declares
    share_before: Callable[[Place, int], float] = lambda place, position: 0  # see `Filter`


class Filter(ABC, Generic[Place]):
    """The reader and writer of one file. Its constructor refuses a faulty file."""

    subject: ClassVar[str] = "file"  # what a warning calls the whole
    refuses: ClassVar[Mapping[str, str]] = {}  # options that cannot apply, each with the reason
    takes: ClassVar[Collection[str]] = ()  # its options among file_types.FOR_SOME_FILES
    language: str | None = None  # that the file says it is in
    encoding: str  # that the file was read in
    is_markup: bool  # its units may have inline tags

    @abstractmethod
    def __init__(self, file: SourceFile) -> None: ...

    @abstractmethod
    def units(self) -> Iterator[Unit[Place]]:
        """The units to translate, in the file's order. Each call reads them lazily anew."""

    def source_units(self) -> SourceUnits[Place]:
        return SourceUnits(
            self.units, self.sample, self.is_markup, self.language, self.share_before
        )

    def sample(self) -> Iterator[Document]:
        """The texts from which the file's language is detected."""
        return (unit.document for unit in self.units())

    @abstractmethod
    def write(self, chunks: Iterable[TranslatedChunk[Place]], report: Report) -> bytes:
        """The file, with the translation of each unit."""

    @abstractmethod
    def share_before(self, place: Place, position: int) -> float:
        """How much of the file lies before a position in a unit, from 0 to 1."""


def in_utf8(
    parts: Iterable[str], *, marked: bool, declaration: re.Pattern[str] | None = None
) -> bytes:
    """A text file's bytes, with a byte order mark if `marked`, and declaring what they are."""
    written = io.BytesIO()
    written.write(codecs.BOM_UTF8 * marked)
    written.writelines(part.encode() for part in parts)
    return declaring_utf8(written.getvalue(), declaration)


def first_line_end(text: str) -> str:
    """The kind of line end that the text has first. New lines are given the same."""
    # A search by pattern would hold up all other threads on a file of one line.
    start = min((at for at in map(text.find, "\r\n") if at >= 0), default=0)
    found = re.match(r"\r{0,2}\n|\r", text[start : start + 3])
    return found[0] if found else "\n"


def unchanged_warning(target: str) -> LineWarning:
    message = f"the file seems to be in {target} already, so its text is unchanged"
    return LineWarning(1, "wrong_language", message)
