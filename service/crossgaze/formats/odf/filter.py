"""The filter for OpenDocument texts and presentations. A paragraph is one unit."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from html import escape
from types import MappingProxyType

from crossgaze.chunks import TranslatedChunk, whole_units
from crossgaze.formats.filter import Filter, Report, SourceFile
from crossgaze.formats.odf.language_styles import language_edits
from crossgaze.formats.odf.namespaces import declared_prefixes, value
from crossgaze.formats.odf.outline_links import OUTLINE_LINK, Headings
from crossgaze.formats.odf.reader import pieces_of
from crossgaze.formats.odf.span_styles import SpanStyles
from crossgaze.formats.odf.visible_texts import Finder, Visible
from crossgaze.formats.odf.writer import paragraph_xml
from crossgaze.formats.runs.paragraph import Paragraph, UnfitError
from crossgaze.formats.runs.pieces import Piece, has_letters, layout_count, leaves, text_of
from crossgaze.formats.xml.elements import Node, escaped
from crossgaze.formats.zipped.archive import Archive
from crossgaze.formats.zipped.limits import ParagraphSize, TextSize
from crossgaze.formats.zipped.patches import Patch, Patches
from crossgaze.formats.zipped.plain_values import NOT_FOR_DOCUMENTS, plain_value
from crossgaze.formats.zipped.xml_parts import XmlParts
from crossgaze.review.excerpts import as_written
from crossgaze.review.report import Where
from crossgaze.text.document import Document, Unit
from crossgaze.text.long_strings import search
from crossgaze.util.lazy import cached_property
from crossgaze_base.textfile import UnreadableFileError

_TYPE = "application/vnd.oasis.opendocument."
_MANIFEST = "META-INF/manifest.xml"
_BODY = "content.xml"
_SIGNATURES = "META-INF/documentsignatures.xml"
_EMBEDDED = ("chart", "text", "presentation", "graphics", "spreadsheet")


@dataclass(frozen=True, eq=False)
class _Part:
    """An XML file of the document that may hold text."""

    name: str
    place: str  # empty if its texts have places of their own
    root: Node
    text_prefix: str
    offset: int  # the length of the parts before it


@dataclass(frozen=True)
class _FoundText:
    """A text as it is found in its part. It is converted for the pipeline only on demand."""

    part: _Part
    visible: Visible
    text: str = ""
    pieces: list[Piece] | None = None  # if it is a paragraph

    @cached_property
    def paragraph(self) -> Paragraph | None:
        return Paragraph(self.pieces) if self.pieces else None

    @property
    def document(self) -> Document:
        return self.paragraph.document if self.paragraph else plain_value(self.text)

    def where(self, _position: int) -> Where:
        return Where(self.visible.place)


class OpenDocument(Filter[int]):
    """The filter for ODT and ODP. A unit's place is how much of the XML comes before its end."""

    subject = "document"
    refuses = MappingProxyType({**NOT_FOR_DOCUMENTS, "ignore_tags": "is for HTML, XML and EPUB"})
    encoding = "utf-8"

    def __init__(self, file: SourceFile) -> None:
        self._target = file.target
        self._archive = Archive(file.content, file.name)
        self._parts: list[_Part] = []
        self._length = 0
        xml = XmlParts(self._archive)
        names = _part_names(xml)
        for name in names:  # so that all are counted before any is built
            xml.text(name)
        for name, place in names.items():
            root = xml.root(name)
            if name == _BODY:
                _check_type(root, file.name)
            prefix = declared_prefixes(root).get("text", "")
            self._parts.append(_Part(name, place, root, prefix, self._length))
            self._length += len(root.source)
        self._linking = [
            part
            for part in self._parts
            if not part.place and search(OUTLINE_LINK, part.root.source)
        ]
        self.is_markup, size, worded = False, TextSize(file.name), dict[_Part, None]()
        for each in _found_texts(self._parts):  # all is read, to find faults
            own = list(leaves(each.pieces or ()))
            ParagraphSize(each.visible.node).add(layout_count(own))
            size.add(each.text, len(own[1:]))
            if not self.is_markup and each.paragraph and (own[1:] or own != each.pieces):
                self.is_markup = each.paragraph.needs_alignment
            worded[each.part] = None
        self._worded = list(worded)
        self._headings = Headings(self._parts[0].root) if self._linking else None

    def units(self) -> Iterator[Unit[int]]:
        for each in _found_texts(self._worded):
            yield Unit(each.part.offset + each.visible.node.inner_end, each.document)

    def write(self, chunks: Iterable[TranslatedChunk[int]], report: Report) -> bytes:
        """The paragraphs are read again, since too many are in flight to hold their pieces."""
        patches = Patches(self._archive.name, self._length)
        for chunk, each in zip(whole_units(chunks), _found_texts(self._worded), strict=True):
            readable = partial(each.paragraph.readable, chunk) if each.paragraph else as_written
            report.take(chunk, each.where, readable)
            if each.visible.form == "kept":
                report.warn_at(each.visible.place, "untranslated", each.visible.reason)
            elif chunk.text != each.document.source:
                try:
                    patches.add(each.part.name, self._patches(chunk, each))
                except UnfitError as error:
                    message = f"{error}, so the source is kept"
                    report.warn_at(each.visible.place, "untranslated", message)
        if not patches.parts:
            return self._archive.with_parts({})
        if _SIGNATURES in self._archive:
            message = "it does not hold for the translation; sign that again"
            report.warn_at("signature", "structure_mismatch", message)
        for part in self._parts:
            if part.name in patches and _shows_as_picture(part):
                message = "it is translated, but its picture shows the source until it is opened"
                report.warn_at(part.place, "untranslated", message)
            patches.add(part.name, map(Patch.of, language_edits(part.root, self._target)))
        for part in self._linking:
            assert self._headings
            patches.add(part.name, map(Patch.of, self._headings.link_edits(part.root)))
        changed = (part for part in self._parts if part.name in patches)
        return self._archive.with_parts(
            {part.name: patches.applied(part.name, part.root.source) for part in changed}
        )

    def share_before(self, place: int, position: int) -> float:
        return place / self._length

    def _patches(self, chunk: TranslatedChunk[int], found_text: _FoundText) -> Iterator[Patch]:
        part, visible, node = found_text.part, found_text.visible, found_text.visible.node
        if found_text.paragraph:
            if pieces := found_text.paragraph.translated(chunk):
                if self._headings and part.name == _BODY:
                    self._headings.rename(node, pieces)
                prefix = f"{part.text_prefix}:" if part.text_prefix else node.prefix
                yield Patch(node.inner_start, node.inner_end, paragraph_xml(pieces, prefix))
        elif not chunk.text.strip():
            raise UnfitError("the translation is empty")
        elif chunk.text.split() == found_text.text.split():
            return
        elif visible.form == "attribute":
            yield Patch(*visible.span, [escape(chunk.text)])
        else:
            yield Patch.of(node.filling(escaped(chunk.text)))


def _found_texts(parts: Iterable[_Part]) -> Iterator[_FoundText]:
    for part in parts:
        styles = SpanStyles(part.root)
        for visible in Finder(part.place).within(part.root):
            node = visible.node
            if visible.form == "paragraph":
                if has_letters(pieces := pieces_of(node, styles)):
                    yield _FoundText(part, visible, text_of(leaves(pieces)), pieces)
            elif visible.form == "kept":
                yield _FoundText(part, visible)
            else:
                text = node.value_at(visible.span) if visible.form == "attribute" else node.text
                if any(map(str.isalpha, text)):
                    yield _FoundText(part, visible, text)


def _shows_as_picture(part: _Part) -> bool:
    """Whether a part is an embedded object with a stored picture. Only a chart is drawn afresh."""
    body = part.root.child("body")
    return bool(part.place and body and not body.child("chart"))


def _part_names(xml: XmlParts) -> dict[str, str]:
    """The parts that may hold text, each with its place for warnings. The body is the first."""
    archive = xml.archive
    entries = xml.root(_MANIFEST).children if _MANIFEST in archive else ()
    if "encrypted-package" in archive or any(each.child("encryption-data") for each in entries):
        raise UnreadableFileError(f"{archive.name} is encrypted; save a copy with no password")
    if _BODY not in archive:
        cause = f"is damaged, or is not an OpenDocument file: it lacks {_BODY}"
        raise UnreadableFileError(f"{archive.name} {cause}")
    names = {_BODY: "", "styles.xml": "", "meta.xml": "properties"}
    for entry in entries:
        folder, kind = value(entry, "full-path"), value(entry, "media-type").removeprefix(_TYPE)
        if kind in _EMBEDDED and folder.strip("/"):
            place = f"embedded {kind} {folder.strip('/')[:80]!r}"
            own = (f"{folder.strip('/')}/{each}" for each in (_BODY, "styles.xml"))
            names |= {name: place for name in own if name in archive}
    return {name: place for name, place in names.items() if name in archive}


def _check_type(root: Node, name: str) -> None:
    body = root.child("body")
    if not (body and body.children and "opendocument" in root.namespace):
        raise UnreadableFileError(f"{name} is not an OpenDocument file: {_BODY} has no body")
    if not (body.child("text") or body.child("presentation")):
        kind = next(iter(body.children)).name[:40]
        raise UnreadableFileError(
            f"{name} is an OpenDocument {kind}, and only texts and presentations are translated"
        )
