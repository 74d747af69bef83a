"""Text without formatting in a document's XML: a title, a label or an attribute's value."""

from crossgaze.text.document import Document
from crossgaze.text.markup.plain import read_unbroken

NOT_FOR_DOCUMENTS = dict.fromkeys(
    ("format", "raw", "prefix", "newlines", "encoding"), "does not apply to a zipped document"
)


def plain_value(text: str) -> Document:
    """A document for such a text. Its line breaks are soft wraps, and nothing in it is syntax."""
    return Document(text, lambda: read_unbroken(text), is_markup=True, is_literal=True)
