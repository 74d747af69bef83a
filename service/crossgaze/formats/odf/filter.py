"""The filter for OpenDocument texts and presentations. A paragraph is one unit."""

from collections.abc import Iterator
from functools import partial
from types import MappingProxyType

from crossgaze.formats.filter import Report, SourceFile
from crossgaze.formats.odf.language_styles import language_edits
from crossgaze.formats.odf.namespaces import declared_prefixes
from crossgaze.formats.odf.outline_links import OUTLINE_LINK, Headings
from crossgaze.formats.odf.reader import pieces_of
from crossgaze.formats.odf.slide_fitting import Fitting
from crossgaze.formats.odf.span_styles import SpanStyles
from crossgaze.formats.odf.visible_texts import Finder
from crossgaze.formats.odf.writer import paragraph_xml
from crossgaze.formats.runs.pieces import Piece
from crossgaze.formats.xml.elements import Node
from crossgaze.formats.zipped import svg_pictures
from crossgaze.formats.zipped.archive import Archive
from crossgaze.formats.zipped.filter import Found, TextUnit, ZippedDocument
from crossgaze.formats.zipped.patches import Patch, Patches
from crossgaze.formats.zipped.unformatted_text import NOT_FOR_DOCUMENTS
from crossgaze.formats.zipped.xml_parts import XmlParts
from crossgaze.text.long_strings import search

_TYPE = "application/vnd.oasis.opendocument."
_MANIFEST = "META-INF/manifest.xml"
_BODY, _STYLES = "content.xml", "styles.xml"
_SIGNATURES = "META-INF/documentsignatures.xml"
_EMBEDDED = ("chart", "text", "presentation", "graphics", "spreadsheet")


class OpenDocument(ZippedDocument):
    """The filter for ODT and ODP."""

    refuses = MappingProxyType({**NOT_FOR_DOCUMENTS, "ignore_tags": "is for HTML, XML and EPUB"})

    def __init__(self, file: SourceFile) -> None:
        self._target = file.target
        xml = XmlParts(Archive(file.content, file.name))
        self._places = _part_names(xml)
        for name in self._places:  # so that all are counted before any is built
            xml.text(name)
        _check_type(xml.root(_BODY), xml.archive)
        self._survey(xml, self._places)
        own = (name for name, place in self._places.items() if not place)
        self._linking = [name for name in own if search(OUTLINE_LINK, xml.text(name))]
        self._headings = Headings(xml.root(_BODY)) if self._linking else None
        body, self._fitting = xml.root(_BODY).child("body"), None
        if body and body.child("presentation"):
            common = xml.root(_STYLES) if _STYLES in self._places else None
            self._fitting = Fitting(xml.root(_BODY), common)

    def _read(self, name: str) -> Iterator[Found]:
        root = self._xml.root(name)
        styles, prefix = SpanStyles(root), declared_prefixes(root).get("text")

        def paragraph(node: Node, where: str) -> TextUnit:
            rewrite = partial(self._rewritten, name, node, f"{prefix}:" if prefix else node.prefix)
            return TextUnit(where, node.inner_end, pieces_of(node, styles), rewrite)

        return Finder(paragraph).walk(root, self._places[name])

    def _rewritten(self, part: str, node: Node, prefix: str, pieces: list[Piece]) -> list[Patch]:
        if self._headings and part == _BODY:
            self._headings.rename(node, pieces)
        if self._fitting and part == _BODY:
            self._fitting.note(node, pieces)
        return [Patch(node.inner_start, node.inner_end, paragraph_xml(pieces, prefix))]

    def _finish(self, patches: Patches, report: Report) -> None:
        if _SIGNATURES in self._xml.archive:
            message = "it does not hold for the translation; sign that again"
            report.warn_at("signature", "structure_mismatch", message)
        if self._fitting:
            patches.add(_BODY, self._fitting.patches(report))
        archive = self._xml.archive
        for name in archive.parts:
            if name.lower().endswith(".svg") and svg_pictures.shows_words(archive, name):
                report.warn_at(f"picture {name[:80]!r}", "untranslated", svg_pictures.LEFT)
        for name, place in self._places.items():
            root = self._xml.root(name)
            if place and name in patches and _shows_as_picture(root):
                message = "it is translated, but its picture shows the source until it is opened"
                report.warn_at(place, "untranslated", message)
            patches.add(name, map(Patch.of, language_edits(root, self._target)))
            if self._headings and name in self._linking:
                patches.add(name, map(Patch.of, self._headings.link_edits(root)))


def _shows_as_picture(embedded: Node) -> bool:
    """Whether an embedded object has a stored picture. Only a chart is drawn afresh."""
    body = embedded.child("body")
    return bool(body and not body.child("chart"))


def _part_names(xml: XmlParts) -> dict[str, str]:
    """The parts that may hold text, each with its place for warnings. The body is the first."""
    archive = xml.archive
    entries = xml.root(_MANIFEST).children if _MANIFEST in archive else ()
    if "encrypted-package" in archive or any(each.child("encryption-data") for each in entries):
        raise archive.refusal("is encrypted; save a copy with no password")
    if _BODY not in archive:
        raise archive.refusal(f"is damaged, or is not an OpenDocument file: it lacks {_BODY}")
    names = {_BODY: "", _STYLES: "", "meta.xml": "properties"}
    for entry in entries:
        folder, kind = entry.value("full-path"), entry.value("media-type").removeprefix(_TYPE)
        if kind in _EMBEDDED and folder.strip("/"):
            place = f"embedded {kind} {folder.strip('/')[:80]!r}"
            own = (f"{folder.strip('/')}/{each}" for each in (_BODY, _STYLES))
            names |= {name: place for name in own if name in archive}
    return {name: place for name, place in names.items() if name in archive}


def _check_type(root: Node, archive: Archive) -> None:
    body = root.child("body")
    if not (body and body.children and "opendocument" in root.namespace):
        raise archive.refusal(f"is not an OpenDocument file: {_BODY} has no body")
    if not (body.child("text") or body.child("presentation")):
        kind = next(iter(body.children)).name[:40]
        raise archive.refusal(
            f"is an OpenDocument {kind}, and only texts and presentations are translated"
        )
