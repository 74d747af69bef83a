"""A filter reads a file's bytes into units, and writes their translations back into bytes."""

import codecs
import io
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Generic, TypeVar

from crossgaze.files.charsets import declaring_utf8, decode_file
from crossgaze.results import LineWarning
from crossgaze.stretches import Stretch
from crossgaze.text.document import Document, Unit
from crossgaze.text.markup import TextFormat
from crossgaze_models.textfile import Decoded

Place = TypeVar("Place")

_WARNINGS_LISTED = 100_000


@dataclass(frozen=True)
class SourceFile:
    """A file, and what the caller says about it."""

    name: str
    content: bytes = field(repr=False)
    encoding: str | None
    text_format: TextFormat
    source: str | None  # language codes
    target: str
    line_width: int  # of subtitles; 0 is no limit
    reading_speed: float
    columns: Sequence[str] = ()  # of a table

    def decode(self, declaration: re.Pattern[str] | None = None) -> Decoded:
        return decode_file(self.content, self.name, self.encoding, declaration)


@dataclass
class Report:
    """A file's warnings. All are counted, though a hopeless file's are too many to list."""

    warnings: list[LineWarning] = field(default_factory=list)
    count: int = 0

    def warn(self, line: int, code: str, message: str) -> None:
        self.count += 1
        if self.count <= _WARNINGS_LISTED:
            self.warnings.append(LineWarning(line, code, message))

    def warn_at(self, place: str, code: str, message: str, line: int = 0) -> None:
        """`place` is such as "slide 3". A zipped document has no lines."""
        self.warn(line, code, f"{place}: {message}")


class Filter(ABC, Generic[Place]):
    """It refuses a faulty file on construction, and holds little more than the file's text."""

    subject: ClassVar[str] = "file"  # what a warning calls the whole
    refuses: ClassVar[Mapping[str, str]] = {}  # options that cannot apply, each with the reason
    takes: ClassVar[Collection[str]] = ()  # those of the options that only some filters have
    language: str | None = None  # that the file says it is in
    encoding: str  # that the file was read in
    is_markup: bool  # its units may have inline tags

    @abstractmethod
    def __init__(self, file: SourceFile) -> None: ...

    @abstractmethod
    def units(self) -> Iterator[Unit[Place]]:
        """In the file's order, read as they are asked for, from the start at each call."""

    def sample(self) -> Iterator[Document]:
        """What its language is detected from."""
        return (unit.document for unit in self.units() if unit.translation is None)

    @abstractmethod
    def write(self, stretches: Iterable[Stretch[Place]], report: Report) -> bytes:
        """The file, with the translation of each unit that had none."""

    @abstractmethod
    def share_before(self, place: Place, position: int) -> float:
        """How much of the file lies before a position in a unit, from 0 to 1."""


def in_utf8(
    parts: Iterable[str], *, marked: bool, declaration: re.Pattern[str] | None = None
) -> bytes:
    """A text file's bytes, with a byte order mark if `marked`, and declaring what they are."""
    written = io.BytesIO()
    written.writelines(part.encode() for part in parts)
    return b"".join([codecs.BOM_UTF8 * marked, *declaring_utf8(written.getbuffer(), declaration)])


def unchanged_warning(target: str) -> LineWarning:
    message = f"the file seems to be in {target} already, so its text is unchanged"
    return LineWarning(1, "wrong_language", message)
