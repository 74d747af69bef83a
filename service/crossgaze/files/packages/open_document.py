"""The filter for OpenDocument texts and presentations. A paragraph is one unit."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import MappingProxyType

from crossgaze.files.elements import Node, escaped, read_root
from crossgaze.files.filter import Filter, Report, SourceFile
from crossgaze.files.packages.archive import Archive
from crossgaze.files.packages.odf.language_styles import language_edits
from crossgaze.files.packages.odf.namespaces import declared_prefixes, value
from crossgaze.files.packages.odf.outline_links import OUTLINE_LINK, headings_of, link_edits
from crossgaze.files.packages.odf.paragraph_pieces import pieces_of
from crossgaze.files.packages.odf.paragraph_xml import paragraph_xml
from crossgaze.files.packages.odf.span_styles import SpanStyles
from crossgaze.files.packages.odf.tagged_paragraph import TaggedParagraph
from crossgaze.files.packages.odf.visible_texts import Finder, Visible
from crossgaze.files.packages.plain_values import NOT_FOR_DOCUMENTS, has_letters, plain_value
from crossgaze.review.shortlist import Where
from crossgaze.stretches import Stretch, whole_units
from crossgaze.text.document import Unit
from crossgaze.text.spans import Edit, Span, with_edits
from crossgaze_models.textfile import UnreadableFileError

_TYPE = "application/vnd.oasis.opendocument."
_MANIFEST = "META-INF/manifest.xml"
_BODY = "content.xml"
_SIGNATURES = "META-INF/documentsignatures.xml"
_EMBEDDED = ("chart", "text", "presentation", "graphics", "spreadsheet")


@dataclass(frozen=True, eq=False)
class _Part:
    name: str
    place: str  # empty if its texts have places of their own
    root: Node
    styles: SpanStyles
    text_prefix: str
    offset: int  # the length of the parts before it


@dataclass(frozen=True)
class _Place:
    part: _Part
    visible: Visible
    paragraph: TaggedParagraph | None = None

    def where(self, _position: int) -> Where:
        return Where(self.visible.place)


class OpenDocument(Filter[_Place]):
    subject = "document"
    refuses = MappingProxyType({**NOT_FOR_DOCUMENTS, "ignore_tags": "is for HTML, XML and EPUB"})
    encoding = "utf-8"

    def __init__(self, file: SourceFile) -> None:
        self._target = file.target
        self._archive = archive = Archive(file.content, file.name)
        self._parts: list[_Part] = []
        self._length = 0
        for name, place in _part_names(archive).items():
            root = read_root(archive.text(name), archive.label(name))
            if name == _BODY:
                _check_type(root, file.name)
            prefix = declared_prefixes(root).get("text", "")
            self._parts.append(_Part(name, place, root, SpanStyles(root), prefix, self._length))
            self._length += len(root.source)
        paragraphs = (unit.place.paragraph for unit in self.units())
        self.is_markup = any(each and each.has_marks for each in paragraphs)

    def units(self) -> Iterator[Unit[_Place]]:
        for part in self._parts:
            for visible in Finder(part.place).within(part.root):
                node = visible.node
                if visible.form == "paragraph":
                    pieces = pieces_of(node, part.styles)
                    if any(has_letters(each.text) for each in pieces):
                        paragraph = TaggedParagraph(pieces)
                        yield Unit(_Place(part, visible, paragraph), paragraph.document)
                elif visible.form == "kept":
                    yield Unit(_Place(part, visible), plain_value(""))
                elif has_letters(text := node.get(visible.detail) if visible.detail else node.text):
                    yield Unit(_Place(part, visible), plain_value(text))

    def write(self, stretches: Iterable[Stretch[_Place]], report: Report) -> bytes:
        edits: dict[_Part, list[Edit]] = {part: [] for part in self._parts}
        for stretch in whole_units(stretches):
            place = stretch.unit.place
            report.take(stretch, place.where, place.paragraph.shown if place.paragraph else str)
            if place.visible.form == "kept":
                report.warn_at(place.visible.place, "untranslated", place.visible.detail)
            elif stretch.text != stretch.unit.document.source:
                _add_edit(stretch, edits[place.part], report)
        if not any(edits.values()):
            return self._archive.with_parts({})
        if _SIGNATURES in self._archive:
            message = "it does not hold for the translation; sign that again"
            report.warn_at("signature", "structure_mismatch", message)
        texts = {}
        for part, own in edits.items():
            if own and _shows_as_picture(part):
                message = "it is translated, but its picture shows the source until it is opened"
                report.warn_at(part.place, "untranslated", message)
            if own := [*own, *language_edits(part.root, self._target)]:
                texts[part.name] = with_edits(part.root.source, own)
        return self._archive.with_parts(self._with_outline_links(texts))

    def share_before(self, place: _Place, position: int) -> float:
        return (place.part.offset + place.visible.node.inner_end) / self._length

    def _with_outline_links(self, texts: dict[str, str]) -> dict[str, str]:
        linking = [
            part for part in self._parts if not part.place and OUTLINE_LINK.search(part.root.source)
        ]
        if not linking or _BODY not in texts:
            return texts
        old, new = self._parts[0].root, read_root(texts[_BODY], _BODY)
        # Of two headings with one text, a link goes to the first.
        renamed = dict(reversed(list(zip(headings_of(old), headings_of(new), strict=True))))
        for part in linking:
            text = texts.get(part.name, part.root.source)
            root = new if part.name == _BODY else read_root(text, part.name)
            texts[part.name] = with_edits(text, link_edits(root, renamed))
        return texts


def _add_edit(stretch: Stretch[_Place], edits: list[Edit], report: Report) -> None:
    part, visible = stretch.unit.place.part, stretch.unit.place.visible
    paragraph, node = stretch.unit.place.paragraph, visible.node
    wording = paragraph.wording if paragraph else str.split
    if not (words := wording(stretch.text)):
        message = "the translation is empty, so the source is kept"
        report.warn_at(visible.place, "untranslated", message)
    elif words == wording(stretch.unit.document.source):
        return  # as a name is, which so keeps even the formats inside its words
    elif paragraph:
        inner = []  # those of its notes and frames, which came just before
        while edits and edits[-1].start >= node.inner_start:
            inner.append(edits.pop())
        inner.sort()

        def copy(span: Span) -> str:
            first, last = (bisect_left(inner, (edge,)) for edge in span)
            return with_edits(node.source, inner[first:last], span)

        prefix = f"{part.text_prefix}:" if part.text_prefix else node.prefix
        edits.append(node.filling(paragraph_xml(paragraph, stretch.text, copy, prefix)))
    elif visible.form == "attribute":
        edits.append(node.setting(visible.detail, stretch.text))
    else:
        edits.append(node.filling(escaped(stretch.text)))


def _shows_as_picture(part: _Part) -> bool:
    """Of embedded objects, only a chart is drawn afresh when the document is loaded."""
    body = part.root.child("body")
    return bool(part.place and body and not body.child("chart"))


def _part_names(archive: Archive) -> dict[str, str]:
    """Those that may hold text, each with its place. The body is the first."""
    entries = []
    if _MANIFEST in archive:
        entries = list(read_root(archive.text(_MANIFEST), archive.label(_MANIFEST)).children)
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
            names |= {f"{folder.strip('/')}/{each}": place for each in (_BODY, "styles.xml")}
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
