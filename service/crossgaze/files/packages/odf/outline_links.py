"""Keep links that name a heading by its text arriving, once that text has changed."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from crossgaze.files.elements import Node
from crossgaze.files.packages.odf.namespaces import kind
from crossgaze.files.packages.odf.paragraph_pieces import pieces_of
from crossgaze.files.packages.odf.span_styles import SpanStyles
from crossgaze.text.spans import Edit

OUTLINE_LINK = re.compile(r"(?:\||%7[Cc])outline")
_ADDRESS = re.compile(r"#(.*)\|outline", re.DOTALL)
_NUMBER = re.compile(r"\d{1,9}\.")  # of one level
_MOST_LEVELS = 10


def headings_of(root: Node) -> list[str]:
    styles = SpanStyles(root)
    return [
        _name("".join(each.text or " " * (each.role == "tab") for each in pieces_of(node, styles)))
        for node in root.descendants("h")
        if kind(node) == "text:h"
    ]


def link_edits(root: Node, renamed: dict[str, str]) -> Iterator[Edit]:
    """A link is such as "#2.1.Results|outline", with or without the heading's number."""
    for node in root.descendants():
        if not OUTLINE_LINK.search(node.source, node.start, node.inner_start):
            continue
        for attribute in node.attributes():
            address = unquote(node.get(attribute))
            link = _ADDRESS.fullmatch(address) if attribute.endswith(":href") else None
            if link and (new := _renamed(link[1], renamed)):
                quoted = new.replace("%", "%25").replace("#", "%23")
                yield node.setting(attribute, f"#{quoted}|outline")


def _renamed(name: str, renamed: dict[str, str]) -> str | None:
    """A heading's own text may begin with a number too."""
    at = 0
    for _ in range(_MOST_LEVELS + 1):
        if new := renamed.get(_name(name[at:])):
            return None if new == _name(name[at:]) else name[:at] + new
        if not (number := _NUMBER.match(name, at)):
            break
        at = number.end()
    return None


def _name(text: str) -> str:
    return re.sub(" +", " ", text).strip()
