"""A module for each format. Each parses a string into a Document."""

from typing import Literal

from crossgaze.text.document import Document
from crossgaze.text.formats.html import parse_html
from crossgaze.text.formats.markdown import parse_markdown
from crossgaze.text.formats.plain import parse_plain
from crossgaze.text.formats.xml import parse_xml

_MARKUP = {"html": parse_html, "xml": parse_xml, "markdown": parse_markdown}


def parse(
    source: str, name: str, target_language: str, newlines: Literal["auto", "break"]
) -> Document:
    if name == "text":
        return parse_plain(source, newlines)
    return _MARKUP[name](source, target_language)
