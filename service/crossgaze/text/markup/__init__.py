"""A reader for each format of text. Each gives a Document."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import Literal

from crossgaze.text.document import Document
from crossgaze.text.markup.html import read_html
from crossgaze.text.markup.markdown.reader import read_markdown
from crossgaze.text.markup.plain import Newlines, read_plain, read_unbroken
from crossgaze.text.markup.xml import read_xml

Format = Literal["text", "html", "xml", "markdown"]


@dataclass(frozen=True)
class TextFormat:
    """How a text is to be read."""

    name: Format = "text"
    newlines: Newlines = "auto"
    ignore_tags: Collection[str] = ()
    split_sentences: bool = True
    raw: bool = False

    def parse(self, source: str, target_language: str) -> Document:
        if self.raw:
            return Document.verbatim(source)
        if self.name == "markdown":
            return Document(source, partial(read_markdown, source, target_language), is_markup=True)
        if self.name != "text":
            reader = read_html if self.name == "html" else read_xml
            read = partial(reader, source, target_language, ignore_tags=self.ignore_tags)
            return Document(source, read, is_markup=True)
        if self.split_sentences or self.newlines == "break":
            return Document(source, partial(read_plain, source, self.newlines))
        return Document(source, partial(read_unbroken, source))
