"""What the filters for Word, PowerPoint and Excel share."""

from abc import abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from types import MappingProxyType
from typing import ClassVar

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.filter import Report, SourceFile
from crossgaze.formats.ooxml.proofing import Proofing
from crossgaze.formats.ooxml.relationships import Package
from crossgaze.formats.runs.pieces import Piece, text_of
from crossgaze.formats.xml.elements import Node, escaped
from crossgaze.formats.zipped import svg_pictures
from crossgaze.formats.zipped.archive import Archive
from crossgaze.formats.zipped.filter import Found, TextUnit, ZippedDocument
from crossgaze.formats.zipped.patches import Patch, Patches

# The properties that are translated, which a content control may show.
SHOWN_PROPERTIES = ("title", "subject", "description")
_SIGNED = "its digital signature does not hold for the translation; sign it again"
_LEFT = {
    "control": "the text of an ActiveX control is left as it is",
    "slicer": "a slicer's caption is left as it is",
    "timeline": "a timeline's caption is left as it is",
}
_IN_ATTRIBUTE = str.maketrans(
    {'"': "&quot;", "'": "&#x27;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
)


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


class OfficeFile(ZippedDocument):
    """The base of the Office filters. A subclass says which parts have text, and reads them."""

    refuses = MappingProxyType(
        dict.fromkeys(
            ("format", "raw", "prefix", "encoding", "newlines", "ignore_tags"),
            "does not apply to an Office file",
        )
    )
    root_name: ClassVar[str]  # of the main part
    most_elements: ClassVar[int | None] = None  # if it is not the usual limit

    def __init__(self, file: SourceFile) -> None:
        self._proofing = Proofing.of(file.target)
        self._package = Package(Archive(file.content, file.name), self.most_elements)
        self._parts: dict[str, Part] = {}  # those with text, in the order of reading
        self._gather(Part(self._package.main(self.root_name), "officeDocument", "", self._package))
        self._add_related("", "properties", ["core-properties"])
        self._survey(self._package, self._parts)

    @abstractmethod
    def _gather(self, main: Part) -> None:
        """Add the parts that have text."""

    @abstractmethod
    def _texts_in(self, part: Part) -> Iterator[Found]: ...

    def _read(self, name: str) -> Iterator[Found]:
        part = self._parts[name]
        return _properties(part) if part.kind == "core-properties" else self._texts_in(part)

    def _finish(self, patches: Patches, report: Report) -> None:
        for part in self._parts.values():
            if part.kind == "core-properties" and (language := part.root.child("language")):
                patches.add(part.name, [Patch.of(language.filling(self._proofing.tag))])
        self._warn_of_other_parts(report)
        if any(each.kind == "origin" for each in self._package.related("")):
            report.warn_at(self.subject, "signature", _SIGNED)

    def _warn_of_other_parts(self, report: Report) -> None:
        """Office keeps a bitmap beside each SVG picture, and that could not follow its text."""
        archive, seen = self._package.archive, set[str]()
        for part in self._parts.values():
            reasons: dict[str, None] = {}
            for each in self._package.related(part.name):
                checkpoint()
                if each.kind in _LEFT:
                    reasons[_LEFT[each.kind]] = None
                elif each.part.lower().endswith(".svg") and each.part not in seen:
                    seen.add(each.part)
                    if svg_pictures.shows_words(archive, each.part):
                        reasons[svg_pictures.LEFT] = None
            for reason in reasons:
                where = f"sheet {part.where}" if part.kind == "sheet" else part.where
                report.warn_at(where or self.subject, "untranslated", reason)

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
    return escaped(text).translate(_IN_ATTRIBUTE)


def _properties(part: Part) -> Iterator[Found]:
    for node in part.root.children:
        if node.name in SHOWN_PROPERTIES:
            yield content_unit(node, f"the file's {node.name}")
