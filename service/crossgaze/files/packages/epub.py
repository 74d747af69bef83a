"""The filter for EPUB 2 and 3. A chapter is one unit, and so is each title and label."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from types import MappingProxyType

from crossgaze.files.elements import Node, escaped
from crossgaze.files.filter import Filter, Report, SourceFile
from crossgaze.files.packages.archive import Archive
from crossgaze.files.packages.plain_values import NOT_FOR_DOCUMENTS, has_letters, plain_value
from crossgaze.files.packages.publication import (
    Item,
    Wording,
    declaration_edits,
    items_of,
    package_parts,
    root_of,
    wording_of,
)
from crossgaze.files.packages.xhtml import ContentDocument
from crossgaze.files.whole import LineCounter
from crossgaze.review.shortlist import Where
from crossgaze.stretches import Stretch
from crossgaze.text.document import Document, Unit
from crossgaze.text.markup import TextFormat
from crossgaze.text.spans import Edit, with_edits

_XHTML = ("application/xhtml+xml", "text/html", "text/x-oeb1-document")
_SVG = "image/svg+xml"
_NCX = "application/x-dtbncx+xml"
_NARRATION = "application/smil+xml"
# Library programs write a description as escaped HTML.
_HTML = re.compile(r"</(?:p|div|span|b|i|em|strong)>|<br\s*/?>", re.IGNORECASE)


@dataclass(frozen=True)
class _Place:
    part: str
    content: ContentDocument | Wording


class Book(Filter[_Place]):
    subject = "book"
    refuses = MappingProxyType(NOT_FOR_DOCUMENTS)
    encoding = "utf-8"

    def __init__(self, file: SourceFile) -> None:
        self._file = file
        self._archive = archive = Archive(file.content, file.name)
        self._chapters: dict[str, ContentDocument] = {}
        self._listings = {part: root_of(archive, part) for part in package_parts(archive)}
        self._kept: dict[str, str] = {}  # for each reason, the first part that it applies to
        for part, package in list(self._listings.items()):
            for item in items_of(archive, part, package):
                self._take(item)
        self._offsets, self._length = dict[str, int](), 0
        for part, source in [
            *((part, each.document.source) for part, each in self._chapters.items()),
            *((part, each.source) for part, each in self._listings.items()),
        ]:
            self._offsets[part], self._length = self._length, self._length + len(source)
        sections = (section for unit in self.units() for section in unit.document.read())
        self.is_markup = any(block.marks for section in sections for block in section.blocks)

    def units(self) -> Iterator[Unit[_Place]]:
        for part, chapter in self._chapters.items():
            yield Unit(_Place(part, chapter), chapter.document)
        for part, root in self._listings.items():
            for wording in wording_of(root):
                node, attribute = wording
                text = node.get(attribute) if attribute else node.text
                if has_letters(text):
                    yield Unit(_Place(part, wording), self._document(text))

    def write(self, stretches: Iterable[Stretch[_Place]], report: Report) -> bytes:
        texts: dict[str, str] = {}
        edits: dict[str, list[Edit]] = {part: [] for part in self._listings}
        for unit, text in _reported(stretches, report):
            part, content = unit.place.part, unit.place.content
            if text == unit.document.source:
                continue
            if isinstance(content, ContentDocument):
                texts[part] = content.written(text)
            elif not text.strip():
                message = "the translation is empty, so the source is kept"
                report.warn_at(_name(part, content.node), "untranslated", message)
            elif content.attribute:
                edits[part].append(content.node.setting(content.attribute, text))
            else:
                edits[part].append(content.node.filling(escaped(text)))
        if texts or any(edits.values()):
            for part, root in self._listings.items():
                if own := [*edits[part], *declaration_edits(root, self._file.target)]:
                    texts[part] = with_edits(root.source, own)
            for reason, part in self._kept.items():
                report.warn_at(part, "untranslated", reason)
        return self._archive.with_parts(texts)

    def share_before(self, place: _Place, position: int) -> float:
        if isinstance(place.content, Wording):
            position = place.content.node.start
        return (self._offsets[place.part] + position) / self._length

    def _take(self, item: Item) -> None:
        archive, (part, media_type, is_in_spine) = self._archive, item
        if part in self._chapters or part in self._listings:
            return
        if media_type in _XHTML or (media_type == _SVG and is_in_spine):
            text, ignored = archive.text(part), self._file.text_format.ignore_tags
            label = archive.label(part)
            self._chapters[part] = ContentDocument(text, label, self._file.target, ignored)
        elif media_type == _NCX or part.endswith(".ncx"):
            self._listings[part] = root_of(archive, part)
        elif media_type == _NARRATION:
            self._kept.setdefault("the book's recorded narration is left as it is", part)
        elif is_in_spine:
            reason = f"pages of the type {media_type[:80]!r} are left as they are"
            self._kept.setdefault(reason, part)

    def _document(self, text: str) -> Document:
        if _HTML.search(text):
            return TextFormat("html").parse(text, self._file.target)
        return plain_value(text)


def _reported(
    stretches: Iterable[Stretch[_Place]], report: Report
) -> Iterator[tuple[Unit[_Place], str]]:
    """Each unit with its whole translation. Its sentences and links are let go as they come."""
    parts: list[str] = []
    for stretch in stretches:
        unit, place = stretch.unit, stretch.unit.place
        if not parts:
            lines = LineCounter(unit.document.source)
        report.take(stretch, partial(_where, place, lines))
        parts.append(stretch.text)
        if stretch.is_last:
            yield unit, "".join(parts)
            parts = []


def _where(place: _Place, lines: LineCounter, position: int) -> Where:
    if isinstance(place.content, Wording):
        return Where(_name(place.part, place.content.node))
    return Where(f"chapter {place.part}, line {lines.where(position).line}")


def _name(part: str, node: Node) -> str:
    return (
        f"{part}, label {node.text.strip()[:40]!r}"
        if node.name == "text"
        else f"{part}, {node.name}"
    )
