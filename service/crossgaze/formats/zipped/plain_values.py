"""Text without formatting in a document's XML: a title, a label or an attribute's value."""

from collections.abc import Iterator

from crossgaze.text.document import Document, Section
from crossgaze.text.markup.blocks import Text, in_pieces, sections
from crossgaze.text.spans import Mapped

NOT_FOR_DOCUMENTS = dict.fromkeys(
    ("format", "raw", "prefix", "newlines", "encoding"), "does not apply to a zipped document"
)


def plain_value(text: str) -> Document:
    """A document for such a text. Its line breaks are soft wraps, and nothing in it is syntax."""

    def read() -> Iterator[Section]:
        return sections(map(Text, in_pieces(Mapped.verbatim(text), 0, len(text))), len(text))

    return Document(text, read, is_markup=True, is_literal=True)
