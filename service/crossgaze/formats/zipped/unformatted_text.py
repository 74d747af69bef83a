"""Text without formatting in a document's XML: a title, a label or an attribute's value."""

from html import escape
from typing import NamedTuple

from crossgaze.formats.runs.paragraph import UnfitError
from crossgaze.formats.xml.elements import Node, escaped
from crossgaze.formats.zipped.patches import Patch
from crossgaze.text.document import Document
from crossgaze.text.markup.plain import read_unbroken
from crossgaze.text.spans import Span

NOT_FOR_DOCUMENTS = dict.fromkeys(
    ("format", "raw", "prefix", "newlines", "encoding"), "does not apply to a zipped document"
)


class PlainValue(NamedTuple):
    """An element's text, or the value of one of its attributes."""

    node: Node
    span: Span | None = None  # of the attribute's value

    @property
    def text(self) -> str:
        return self.node.value_at(self.span) if self.span else self.node.text

    def patch(self, translation: str) -> Patch:
        if not translation.strip():
            raise UnfitError("the translation is empty")
        if self.span:
            return Patch(*self.span, [escape(translation)])
        return Patch.of(self.node.filling(escaped(translation)))


def plain_document(text: str) -> Document:
    """A document for such a text. Its line breaks are soft wraps, and nothing in it is syntax."""
    return Document(text, lambda: read_unbroken(text), is_markup=True, is_literal=True)
