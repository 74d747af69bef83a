"""What the filters for Office and OpenDocument share: XML parts are read, and then patched."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from crossgaze.chunks import TranslatedChunk, whole_units
from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.filter import Filter, Report
from crossgaze.formats.runs.paragraph import Paragraph, UnfitError
from crossgaze.formats.runs.pieces import Piece, has_letters, layout_count, leaves, text_of
from crossgaze.formats.zipped.limits import ParagraphSize, TextSize
from crossgaze.formats.zipped.patches import Patch, Patches
from crossgaze.formats.zipped.unformatted_text import PlainValue, plain_document
from crossgaze.formats.zipped.xml_parts import XmlParts
from crossgaze.review.excerpts import as_written
from crossgaze.review.report import Where
from crossgaze.text.document import Document, Kept, Section, Unit
from crossgaze.util.lazy import cached_property


@dataclass(frozen=True)
class TextUnit:
    """A paragraph, a cell or another text that is read as pieces, and how to write it anew."""

    where: str  # for a warning
    position: int  # in its part
    pieces: list[Piece]
    rewrite: Callable[[list[Piece]], Iterable[Patch]]

    @cached_property
    def paragraph(self) -> Paragraph:
        return Paragraph(self.pieces)


@dataclass(frozen=True)
class PlainUnit:
    """A text without formatting, whose line breaks are soft wraps."""

    where: str
    position: int
    value: PlainValue


@dataclass(frozen=True)
class Untranslated:
    """Text that a reader sees, and that is left as it is."""

    where: str
    position: int
    reason: str


Found = TextUnit | PlainUnit | Untranslated


class ZippedDocument(Filter[int]):
    """The base of those filters. A unit's place is how much of the parts' XML comes before it."""

    subject = "document"
    encoding = "utf-8"

    def _survey(self, xml: XmlParts, parts: Iterable[str]) -> None:
        """Read all the parts that may have text, to find faults. The constructor calls this."""
        self._xml, self._offsets, self._length = xml, dict[str, int](), 0
        for part in parts:
            self._offsets[part] = self._length
            self._length += len(xml.root(part).source)
        self.is_markup, size = False, TextSize(xml.archive.name)
        self._worded: dict[str, None] = {}  # the parts that do have text
        for part, found in self._texts(self._offsets):
            self._worded[part] = None
            if not isinstance(found, TextUnit):
                size.add(found.value.text if isinstance(found, PlainUnit) else "")
                continue
            ParagraphSize(xml.root(part)).add(breaks := layout_count(found.pieces))
            own = list(leaves(found.pieces))
            size.add(text_of(piece for piece in own if piece.role == "text"), len(own[1:]))
            is_plain = not breaks and len(found.pieces) == 1 and found.pieces[0].role == "text"
            if not (self.is_markup or is_plain):
                self.is_markup = found.paragraph.needs_alignment

    @abstractmethod
    def _read(self, name: str) -> Iterator[Found]:
        """The texts of the part with this name, in the order of reading."""

    @abstractmethod
    def _finish(self, patches: Patches, report: Report) -> None:
        """Add the other patches and warnings that are due if any text has changed."""

    def units(self) -> Iterator[Unit[int]]:
        for part, found in self._texts(self._worded):
            yield Unit(self._offsets[part] + found.position, _document(found))

    def write(self, chunks: Iterable[TranslatedChunk[int]], report: Report) -> bytes:
        """The paragraphs are read again, since too many are in flight to hold their pieces."""
        patches, texts = Patches(self._xml, self._length), self._texts(self._worded)
        for chunk, (part, found) in zip(whole_units(chunks), texts, strict=True):
            try:
                patches.add(part, _patches(chunk, found, report))
            except UnfitError as error:
                report.warn_at(found.where, "untranslated", f"{error}, so the source is kept")
        if patches:
            self._finish(patches, report)
        return self._xml.archive.with_parts(patches.applied())

    def share_before(self, place: int, position: int) -> float:
        return place / self._length

    def _texts(self, parts: Iterable[str]) -> Iterator[tuple[str, Found]]:
        for part in parts:
            for found in self._read(part):
                checkpoint()
                if not isinstance(found, TextUnit) or has_letters(found.pieces):
                    yield part, found


def _document(found: Found) -> Document:
    if isinstance(found, TextUnit):
        return found.paragraph.document
    if isinstance(found, PlainUnit):
        return plain_document(found.value.text)
    kept = Kept((0, 0), found.reason)
    return Document("", lambda: [Section(0, [], kept=[kept])], is_literal=True)


def _patches(chunk: TranslatedChunk[int], found: Found, report: Report) -> list[Patch]:
    """Report a text's translation, and return the patches that write it."""
    paragraph = found.paragraph if isinstance(found, TextUnit) else None
    readable = partial(paragraph.readable, chunk) if paragraph else as_written
    report.take(chunk, lambda _: Where(found.where), readable)
    if isinstance(found, TextUnit) and (pieces := found.paragraph.translated(chunk)):
        return list(found.rewrite(pieces))
    if isinstance(found, PlainUnit) and chunk.text.split() != found.value.text.split():
        return [found.value.patch(chunk.text)]
    return []
