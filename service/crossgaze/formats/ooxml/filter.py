"""What the filters for Word, PowerPoint and Excel share: parts are read, and then patched."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from html import escape
from types import MappingProxyType
from typing import ClassVar

from crossgaze.chunks import TranslatedChunk, whole_units
from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.filter import Filter, Report, SourceFile
from crossgaze.formats.ooxml.proofing import Proofing
from crossgaze.formats.ooxml.relationships import Package
from crossgaze.formats.runs.paragraph import Paragraph, UnfitError
from crossgaze.formats.runs.pieces import Piece, has_letters, layout_count, leaves, text_of
from crossgaze.formats.xml.elements import Node, escaped
from crossgaze.formats.zipped.archive import Archive
from crossgaze.formats.zipped.limits import ParagraphSize, TextSize
from crossgaze.formats.zipped.patches import Patch, Patches
from crossgaze.review.excerpts import as_written
from crossgaze.review.report import Where
from crossgaze.text.document import Document, Kept, Section, Unit
from crossgaze.util.lazy import cached_property

# The properties that are translated, which a content control may show.
SHOWN_PROPERTIES = ("title", "subject", "description")
_SIGNED = "its digital signature does not hold for the translation; sign it again"
_IN_ATTRIBUTE = str.maketrans({"\n": "&#10;", "\r": "&#13;", "\t": "&#9;"})


@dataclass(frozen=True)
class TextUnit:
    """A paragraph, a cell or an attribute's value, and how to write its translation."""

    where: str  # for a warning
    position: int  # in its part
    pieces: list[Piece]
    rewrite: Callable[[list[Piece]], Iterable[Patch]]


@dataclass(frozen=True)
class Untranslated:
    """Text that a reader sees, and that is left as it is."""

    where: str
    position: int
    reason: str


Found = TextUnit | Untranslated


@dataclass(frozen=True)
class Part:
    """One XML file in the package, with the name that warnings give it."""

    name: str
    kind: str  # of the relationship that leads to it
    where: str
    package: Package

    @property
    def root(self) -> Node:
        return self.package.root(self.name)


# A text's place is how much of the parts' XML comes before it.
Place = int


@dataclass(frozen=True)
class _FoundText:
    """A text as it is found in its part. It is converted for the pipeline only on demand."""

    part: Part
    found: Found

    @cached_property
    def text(self) -> Paragraph | None:
        return Paragraph(self.found.pieces) if isinstance(self.found, TextUnit) else None


class OfficeFile(Filter[Place]):
    """The base of the Office filters. A subclass says which parts have text, and reads them."""

    subject = "document"
    refuses = MappingProxyType(
        dict.fromkeys(
            ("format", "raw", "prefix", "encoding", "newlines", "ignore_tags"),
            "does not apply to an Office file",
        )
    )
    root_name: ClassVar[str]  # of the main part
    most_elements: ClassVar[int | None] = None  # if it is not the usual limit

    def __init__(self, file: SourceFile) -> None:
        self.encoding = "utf-8"
        self._proofing = Proofing.of(file.target)
        self._package = Package(Archive(file.content, file.name), self.most_elements)
        self._parts: dict[str, Part] = {}  # those with text, in the order of reading
        self._gather(Part(self._package.main(self.root_name), "officeDocument", "", self._package))
        self._add_related("", "properties", ["core-properties"])
        self._offsets, self._length = dict[str, int](), 0
        for part in self._parts.values():
            self._offsets[part.name] = self._length
            self._length += len(part.root.source)
        self.is_markup, size, worded = False, TextSize(file.name), dict[str, Part]()
        for each in self._found_texts(self._parts.values()):  # all is read, to find faults
            pieces = each.found.pieces if isinstance(each.found, TextUnit) else []
            ParagraphSize(each.part.root).add(breaks := layout_count(pieces))
            own = list(leaves(pieces))
            size.add(text_of(piece for piece in own if piece.role == "text"), len(own[1:]))
            is_plain = not breaks and len(pieces) == 1 and pieces[0].role == "text"
            if not (self.is_markup or is_plain) and each.text:
                self.is_markup = each.text.needs_alignment
            worded[each.part.name] = each.part
        self._worded = worded.values()

    @abstractmethod
    def _gather(self, main: Part) -> None:
        """Add the parts that have text."""

    @abstractmethod
    def _read(self, part: Part) -> Iterator[Found]: ...

    def _follow_ups(self) -> Iterator[tuple[str, Patch]]:
        """The other patches that are due if any text changes, each with the name of its part."""
        for part in self._parts.values():
            if part.kind == "core-properties" and (language := part.root.child("language")):
                yield part.name, Patch.of(language.filling(self._proofing.tag))

    def units(self) -> Iterator[Unit[Place]]:
        for each in self._found_texts(self._worded):
            place = self._offsets[each.part.name] + each.found.position
            if isinstance(each.found, Untranslated):
                yield Unit(place, _only_warning(each.found.reason))
            elif each.text:
                yield Unit(place, each.text.document)

    def write(self, chunks: Iterable[TranslatedChunk[Place]], report: Report) -> bytes:
        """The paragraphs are read again, since too many are in flight to hold their pieces."""
        package = self._package
        patches = Patches(package.archive.name, self._length)
        for chunk, each in zip(whole_units(chunks), self._found_texts(self._worded), strict=True):
            patches.add(each.part.name, _patches(chunk, each, report))
        if patches.parts:
            for name, patch in self._follow_ups():
                patches.add(name, [patch])
            if any(each.kind == "origin" for each in package.related("")):
                report.warn_at(self.subject, "signature", _SIGNED)
        return package.archive.with_parts(
            {name: patches.applied(name, package.text(name)) for name in patches.parts}
        )

    def share_before(self, place: Place, position: int) -> float:
        return place / self._length

    def _found_texts(self, parts: Iterable[Part]) -> Iterator[_FoundText]:
        for part in parts:
            for found in _properties(part) if part.kind == "core-properties" else self._read(part):
                checkpoint()
                if isinstance(found, Untranslated) or has_letters(found.pieces):
                    yield _FoundText(part, found)

    def _add(self, name: str, kind: str, where: str) -> Part:
        if name not in self._parts:
            self._package.text(name)
            self._parts[name] = Part(name, kind, where, self._package)
        return self._parts[name]

    def _add_related(self, name: str, where: str, kinds: Collection[str]) -> None:
        """Add the parts of these kinds that a part leads to, and those that they lead to."""
        pending = [name]
        while pending:
            for each in self._package.related(pending.pop()):
                checkpoint()
                is_new = each.part in self._package.archive and each.part not in self._parts
                if each.kind in kinds and is_new:
                    pending.append(self._add(each.part, each.kind, where).name)


def content_unit(node: Node, where: str) -> TextUnit:
    """The unit for an element that holds plain text."""

    def rewrite(pieces: list[Piece]) -> list[Patch]:
        return [Patch.of(node.filling(escaped(text_of(pieces))))]

    return TextUnit(where, node.start, [Piece("text", node.text)], rewrite)


def attribute_units(node: Node, names: Collection[str], where: str) -> Iterator[TextUnit]:
    for spelt, span in node.attributes().items():
        if spelt.rpartition(":")[2] in names:

            def rewrite(pieces: list[Piece], span: tuple[int, int] = span) -> list[Patch]:
                return [Patch(*span, [in_attribute(text_of(pieces))])]

            yield TextUnit(where, node.start, [Piece("text", node.value_at(span))], rewrite)


def in_attribute(text: str) -> str:
    quoted = escaped(text).replace('"', escape('"')).replace("'", escape("'"))
    return quoted.translate(_IN_ATTRIBUTE)


def _properties(part: Part) -> Iterator[Found]:
    for node in part.root.children:
        if node.name in SHOWN_PROPERTIES:
            yield content_unit(node, f"the file's {node.name}")


def _only_warning(reason: str) -> Document:
    return Document("", lambda: [Section(0, [], kept=[Kept((0, 0), reason)])], is_literal=True)


def _patches(chunk: TranslatedChunk[Place], found_text: _FoundText, report: Report) -> list[Patch]:
    found, paragraph = found_text.found, found_text.text
    readable = partial(paragraph.readable, chunk) if paragraph else as_written
    report.take(chunk, lambda _: Where(found.where), readable)
    if isinstance(found, Untranslated) or paragraph is None:
        return []
    try:
        return list(found.rewrite(pieces)) if (pieces := paragraph.translated(chunk)) else []
    except UnfitError as error:
        report.warn_at(found.where, "untranslated", f"{error}, so the source is kept")
        return []
