"""A reader for each format of text. Each gives a Document."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import Literal

from crossgaze.text.document import Document
from crossgaze.text.markup.html import read_html
from crossgaze.text.markup.markdown.anchors import HeadingIds
from crossgaze.text.markup.markdown.lines import link_labels
from crossgaze.text.markup.markdown.reader import MarkdownOptions, read_markdown
from crossgaze.text.markup.plain import Newlines, read_plain, read_unbroken
from crossgaze.text.markup.tree import Role
from crossgaze.text.markup.xml import XmlOptions, read_xml
from crossgaze.text.markup.xml_parser import check_xml

Format = Literal["text", "html", "xml", "markdown", "mdx"]


@dataclass(frozen=True)
class TextFormat:
    """The format of a text, with the options for reading it."""

    name: Format = "text"
    newlines: Newlines = "auto"
    ignore_tags: Collection[str] = ()
    split_sentences: bool = True
    raw: bool = False
    heading_ids: HeadingIds = "linked"
    front_matter: bool = False
    inline_tags: Collection[str] = ()
    block_tags: Collection[str] = ()
    translate_tags: Collection[str] = ()

    @property
    def _for_xml(self) -> XmlOptions:
        roles: dict[str, Role] = dict.fromkeys(self.inline_tags, "inline")
        roles |= dict.fromkeys(self.block_tags, "block")
        return XmlOptions(frozenset(self.ignore_tags), frozenset(self.translate_tags), roles)

    def parse(self, source: str, target_language: str) -> Document:
        """Malformed XML is refused here. Other faults show as the document is read."""
        if self.raw:
            return Document.verbatim(source)
        if self.name in ("markdown", "mdx"):
            options = MarkdownOptions(self.name == "mdx", self.heading_ids, self.front_matter)
            labels = link_labels(source, is_mdx=options.is_mdx)
            read = partial(read_markdown, source, target_language, labels, options)
        elif self.name == "html":
            read = partial(read_html, source, target_language, self.ignore_tags)
        elif self.name == "xml":
            check_xml(source)
            read = partial(read_xml, source, target_language, self._for_xml)
        elif self.split_sentences or self.newlines == "break":
            read = partial(read_plain, source, self.newlines)
        else:
            read = partial(read_unbroken, source)
        return Document(source, read, is_markup=self.name != "text")
