"""A module for each format. Each parses a string into a Document."""

from collections.abc import Collection
from typing import Literal

from crossgaze.text.document import Document
from crossgaze.text.markup.html import parse_html
from crossgaze.text.markup.markdown.leaves import parse_markdown
from crossgaze.text.markup.plain import parse_plain
from crossgaze.text.markup.xml import parse_xml


def parse(
    source: str,
    name: str,
    target_language: str,
    newlines: Literal["auto", "break"],
    ignore_tags: Collection[str] = (),
) -> Document:
    if name == "text":
        return parse_plain(source, newlines)
    if name == "markdown":
        return parse_markdown(source, target_language)
    return (parse_html if name == "html" else parse_xml)(
        source, target_language, ignore_tags=ignore_tags
    )
