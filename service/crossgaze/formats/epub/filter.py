"""The filter for EPUB 2 and 3. A chapter is one unit, and so is each title and label."""

import re
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from types import MappingProxyType
from typing import NamedTuple

from crossgaze.chunks import TranslatedChunk
from crossgaze.formats.epub.publication import (
    MOST_ITEMS,
    Item,
    declaration_edits,
    items_of,
    linked_pictures,
    package_parts,
    plain_values,
)
from crossgaze.formats.epub.xhtml import ContentDocument
from crossgaze.formats.filter import Filter, Report, SourceFile
from crossgaze.formats.runs.paragraph import UnfitError
from crossgaze.formats.whole_text import LineCounter
from crossgaze.formats.xml.elements import Node
from crossgaze.formats.zipped import svg_pictures
from crossgaze.formats.zipped.archive import Archive
from crossgaze.formats.zipped.compressed_list import PackedList
from crossgaze.formats.zipped.limits import LONGEST_PLACE, TextSize
from crossgaze.formats.zipped.patches import Patch, Patches
from crossgaze.formats.zipped.unformatted_text import NOT_FOR_DOCUMENTS, PlainValue, plain_document
from crossgaze.formats.zipped.xml_parts import XmlParts
from crossgaze.review.report import Where
from crossgaze.text import sizes
from crossgaze.text.document import Document, Unit
from crossgaze.text.markup import TextFormat

_XHTML = ("application/xhtml+xml", "text/html", "text/x-oeb1-document")
_SVG = "image/svg+xml"
_NCX = "application/x-dtbncx+xml"
_NARRATION = "application/smil+xml"
# Such a picture places each letter, or has a font that may hold only the source's letters.
_TYPESET = (
    rb"""<(?:\w++:)?(?:text|tspan)\b[^<>]{0,500}?\sd?x\s*+=\s*+["'][-\d.]++[ ,]++[-\d.]"""
    rb"|<glyph\b|@font-face"
)
_GENERATED_WORDS = rb"""(?<![\w-])content\s*+:[^;{}"']{0,80}+["'][^"'\\;{}]{0,80}?[A-Za-z]{3}"""
# Library programs write a description as escaped HTML.
_HTML = re.compile(r"</(?:p|div|span|b|i|em|strong)>|<br\s*/?>", re.IGNORECASE)


class _Place(NamedTuple):
    """Where a unit stands in a book: it is a whole chapter, or a title or label in a part."""

    part: str
    value: PlainValue | None = None  # None for a chapter


class Book(Filter[_Place]):
    """The filter for an EPUB book."""

    subject = "book"
    refuses = MappingProxyType(NOT_FOR_DOCUMENTS)
    encoding = "utf-8"

    def __init__(self, file: SourceFile) -> None:
        self._file = file
        self._archive = archive = Archive(file.content, file.name)
        self._xml = xml = XmlParts(archive, strip=True)  # as reading systems do
        self._chapters: dict[str, Document] = {}
        self._listings = {part: xml.root(part) for part in package_parts(xml)}
        self._kept: dict[str, str] = {}  # for each reason, the first part that it applies to
        self._pictures: set[str] = set()  # in SVG, outside the spine
        self._left_pictures: list[str] = []
        self._sheets: set[str] = set()
        texts: dict[str, str] = {}  # of the chapters, which are all counted before any is read
        for part, package in list(self._listings.items()):
            for item in items_of(archive, part, package):
                self._take(item, texts)
        self._take_pictures(texts)
        for part in list(texts):
            ignored, label = file.text_format.ignore_tags, archive.label(part)
            read = sys.getsizeof(texts[part])
            chapter = ContentDocument(texts.pop(part), label, file.target, ignored).document
            self._chapters[part] = chapter
            archive.hold(sys.getsizeof(chapter.source) - read)
        size = TextSize(file.name)
        for unit in self._label_units():  # all are read, to find faults
            size.add(unit.document.source)
        self._offsets, self._length = dict[str, int](), 0
        for part, content in (self._chapters | self._listings).items():
            self._offsets[part] = self._length
            self._length += len(content.source)
        sections = (section for unit in self.units() for section in unit.document.read())
        self.is_markup = any(block.codes for section in sections for block in section.blocks)

    def units(self) -> Iterator[Unit[_Place]]:
        for part, chapter in self._chapters.items():
            yield Unit(_Place(part), chapter)
        yield from self._label_units()

    def _label_units(self) -> Iterator[Unit[_Place]]:
        for part, root in self._listings.items():
            for value in plain_values(root):
                if any(map(str.isalpha, text := value.text)):
                    yield Unit(_Place(part, value), self._document(text))

    def write(self, chunks: Iterable[TranslatedChunk[_Place]], report: Report) -> bytes:
        texts: dict[str, Iterable[str]] = {}
        patches, packed = Patches(self._xml, self._length), PackedList[str]()
        for unit, own in _reported(chunks, report, packed):
            part, value = unit.place
            if value is None:
                texts[part] = own
                continue
            try:
                patches.add(part, [value.patch("".join(own))])
            except UnfitError as error:
                message = f"{error}, so the source is kept"
                report.warn_at(_name(part, value.node), "untranslated", message)
        if texts or patches:
            for part, root in self._listings.items():
                patches.add(part, map(Patch.of, declaration_edits(root, self._file.target)))
            for reason, part in self._kept.items():
                report.warn_at(part, "untranslated", reason)
            for part in self._left_pictures:
                report.warn_at(part, "untranslated", svg_pictures.LEFT)
        return self._archive.with_parts(texts | patches.applied())

    def share_before(self, place: _Place, position: int) -> float:
        within = place.value.node.start if place.value else position
        return (self._offsets[place.part] + within) / self._length

    def _take(self, item: Item, chapters: dict[str, str]) -> None:
        part, media_type, is_in_spine = item
        if part in chapters or part in self._listings:
            return
        if media_type in _XHTML or (media_type == _SVG and is_in_spine):
            chapters[part] = self._xml.counted(self._archive.text(part))
        elif media_type == _NCX or part.endswith(".ncx"):
            self._listings[part] = self._xml.root(part)
        elif media_type == _SVG:
            self._pictures.add(part)
        elif media_type == "text/css" and part not in self._sheets:
            self._sheets.add(part)
            if self._archive.holds(part, _GENERATED_WORDS):
                self._kept.setdefault("words that a style sheet adds are left as they are", part)
        elif media_type == _NARRATION:
            self._kept.setdefault("the book's recorded narration is left as it is", part)
        elif is_in_spine and len(self._kept) < MOST_ITEMS:
            reason = f"pages of the type {media_type[:80]!r} are left as they are"
            self._kept.setdefault(reason, part)

    def _take_pictures(self, chapters: dict[str, str]) -> None:
        """A picture with words, if a chapter shows it, is translated as a chapter is."""
        archive = self._archive
        worded = {each for each in self._pictures if svg_pictures.shows_words(archive, each)}
        pending = list(reversed(chapters)) if worded else []
        while pending:
            page = pending.pop()
            for part in linked_pictures(archive, page, chapters[page]):
                if part not in worded or part in chapters:
                    continue
                worded.remove(part)
                if archive.holds(part, _TYPESET):
                    self._left_pictures.append(part)
                else:
                    chapters[part] = self._xml.counted(archive.text(part))
                    pending.append(part)
        # A style sheet may show the others as backgrounds.
        if worded and any(archive.holds(each, rb"(?i)\.svg") for each in self._sheets):
            self._left_pictures += sorted(worded - chapters.keys())

    def _document(self, text: str) -> Document:
        if _HTML.search(text):
            return TextFormat("html").parse(text, self._file.target)
        return plain_document(text)


def _reported(
    chunks: Iterable[TranslatedChunk[_Place]], report: Report, packed: PackedList[str]
) -> Iterator[tuple[Unit[_Place], Iterator[str]]]:
    """Each unit that has changed, with its translation, which waits in `packed`."""
    first, length, is_same, lines = len(packed), 0, True, None
    for chunk in chunks:
        unit, source = chunk.unit, chunk.unit.document.source
        lines = lines or LineCounter(source)
        report.take(chunk, partial(_where, unit.place, lines))
        for at in range(0, len(chunk.text), sizes.LOOKAHEAD):
            packed.append(chunk.text[at : at + sizes.LOOKAHEAD])
        is_same = is_same and source.startswith(chunk.text, length)
        length += len(chunk.text)
        if chunk.is_last:
            if not (is_same and length == len(source)):
                yield unit, packed.between(first, len(packed))
            first, length, is_same, lines = len(packed), 0, True, None


def _where(place: _Place, lines: LineCounter, position: int) -> Where:
    if place.value:
        return Where(_name(place.part, place.value.node))
    return Where(f"chapter {place.part[:LONGEST_PLACE]}, line {lines.where(position).line}")


def _name(part: str, node: Node) -> str:
    element = f"label {node.text.strip()[:40]!r}" if node.name == "text" else node.name
    return f"{part[:LONGEST_PLACE]}, {element}"
