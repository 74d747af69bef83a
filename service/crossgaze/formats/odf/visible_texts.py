"""Find what a reader sees in a part of an OpenDocument file, and say where each text stands."""

import re
from collections.abc import Callable, Iterator

import regex

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.odf.namespaces import kind, values
from crossgaze.formats.xml.elements import Node
from crossgaze.formats.zipped.filter import Found, PlainUnit, TextUnit, Untranslated
from crossgaze.formats.zipped.limits import LONGEST_PLACE
from crossgaze.formats.zipped.unformatted_text import PlainValue

_PARAGRAPHS = ("text:p", "text:h", "loext:p")
_PLAIN = {
    *("svg:title", "svg:desc", "dc:title", "dc:subject", "dc:description", "meta:keyword"),
    *("presentation:header-decl", "presentation:footer-decl"),
    *("text:index-title-template", "text:index-entry-span"),
    *("text:note-continuation-notice-forward", "text:note-continuation-notice-backward"),
    # Fields that hold text of their own, or a copy of some that is translated elsewhere.
    *("text:title", "text:subject", "text:description", "text:keywords", "text:chapter"),
    *("text:placeholder", "text:text-input", "text:page-continuation"),
}
_REFERENCES = ("text:bookmark-ref", "text:reference-ref", "text:sequence-ref", "text:note-ref")
_WORDED_REFERENCES = ("text", "caption", "category-and-value", "direction")
_INDEX_MARK = re.compile("text:(?:toc|user-index|alphabetical-index)-mark(?:-start)?")
_VARIABLES = {
    *("text:user-field-get", "text:user-field-input", "text:user-defined", "text:drop-down"),
    *("text:variable-set", "text:variable-get", "text:variable-input"),
    *("text:conditional-text", "text:hidden-text"),
}
_CELLS = ("table:table-cell", "table:covered-table-cell", "loext:table-cell")
_UNSEEN = ("text:tracked-changes", "table:tracked-changes", "office:scripts", "form:properties")
_ASIDES = {
    "text:note": "note",
    "office:annotation": "comment",
    ":annotation": "comment",
    "presentation:notes": "notes",
    "draw:frame": "frame",
}
_WORD = regex.compile(r"\p{L}{3}")
_IN_FORMAT = regex.compile(r"\b\p{L}\p{Ll}{2,}+\b")  # not a unit or a currency: kWh, USD


class Finder:
    """Finds the texts of one part. A note or the like comes before the paragraph that holds it."""

    def __init__(self, read_paragraph: Callable[[Node, str], TextUnit]) -> None:
        self._read_paragraph = read_paragraph
        self._paragraphs = self._slides = 0
        self._in_chart = False

    def walk(self, node: Node, outer: str) -> Iterator[Found]:
        """`outer` is the place around the element, which is empty in the document's body."""
        checkpoint()
        name = kind(node)
        self._in_chart |= name == "office:chart"
        # In a chart's data, a group's description is the address of the cells that it came from.
        if name in _UNSEEN or _is_computed(node, name) or (self._in_chart and name == "draw:g"):
            return
        place = self._place_of(node, name, outer)
        shown = place or f"paragraph {self._paragraphs + 1}"
        if attributes := _worded_attributes(name):
            for attribute, span in node.attributes().items():
                if attribute.rpartition(":")[2] in attributes:
                    yield from _plain(shown, PlainValue(node, span))
        if reason := _reason_to_keep(node, name):
            yield Untranslated(shown, node.inner_end, reason)
        if name in _PLAIN or (
            name in _REFERENCES and node.value("reference-format") in _WORDED_REFERENCES
        ):
            yield from _plain(shown, PlainValue(node))
            return
        for child in node.children:
            yield from self.walk(child, place)
        if name in _PARAGRAPHS and node.inner_start < node.end:
            yield self._read_paragraph(node, place)

    def _place_of(self, node: Node, name: str, outer: str) -> str:
        if name == "style:master-page" and not outer:
            shown = node.value("display-name") or node.value("name")
            return f"master page {shown[:LONGEST_PLACE]!r}"
        if name in ("office:styles", "office:automatic-styles", "style:handout-master"):
            return outer or "styles"
        if name in ("presentation:header-decl", "presentation:footer-decl"):
            return outer or node.name.removesuffix("-decl")
        if name == "draw:page" and not outer:
            self._slides += 1
            return f"slide {self._slides}"
        if name in _PARAGRAPHS and not outer:
            self._paragraphs += 1
            return f"paragraph {self._paragraphs}"
        if name in _ASIDES and outer and (name != "draw:frame" or outer.startswith("paragraph")):
            return f"{outer}, {_ASIDES[name]}" if len(outer) < LONGEST_PLACE else outer
        return outer


def _plain(where: str, value: PlainValue) -> Iterator[PlainUnit]:
    if any(map(str.isalpha, value.text)):
        yield PlainUnit(where, value.node.inner_end, value)


def _is_computed(node: Node, name: str) -> bool:
    """Whether an element is a cell that shows a number, a date or a formula's result."""
    own = values(node) if name in _CELLS else {}
    return "formula" in own or own.get("value-type", "string") not in ("string", "void")


def _worded_attributes(name: str) -> tuple[str, ...]:
    if name in ("text:a", "draw:a"):
        return ("title",)
    if name in _CELLS:
        return ("string-value",)
    if name == "loext:list-item":
        return ("display-text",)
    if name.startswith("form:"):
        return ("label", "title")
    return ("string-value", "key1", "key2") if _INDEX_MARK.fullmatch(name) else ()


def _reason_to_keep(node: Node, name: str) -> str:
    if name in _VARIABLES and _WORD.search(node.text):
        return f"the field {node.text[:40]!r} is left as it is, since conditions may test its value"
    if name == "text:ruby-text" and node.has_text:
        return "the reading aid above these words is left as it is"
    if name == "number:text" and _IN_FORMAT.search(node.text):
        return f"{node.text.strip()[:40]!r} in a number format is left as it is"
    if name == "draw:object-ole":
        return "the text in an embedded object of another program is left as it is"
    if name in ("form:text", "form:textarea", "form:combobox"):
        entry = node.value("current-value") or node.value("value")
        return "what is entered in a form is left as it is" if _WORD.search(entry) else ""
    if name in ("text:outline-level-style", "text:list-level-style-number"):
        label = node.value("num-prefix") + node.value("num-suffix")
        if _WORD.search(label):
            return f"the numbering's label {label.strip()[:40]!r} is left as it is"
    return ""
