"""Keep links that name a heading by its text working when that text is translated."""

import re
from collections.abc import Iterable, Iterator
from html import escape
from urllib.parse import unquote

from crossgaze.formats.odf.namespaces import kind
from crossgaze.formats.odf.reader import pieces_of
from crossgaze.formats.odf.span_styles import SpanStyles
from crossgaze.formats.runs.pieces import Piece, leaves
from crossgaze.formats.xml.elements import Node
from crossgaze.text.spans import Edit

OUTLINE_LINK = re.compile(r"(?:\||%7[Cc])outline")
MOST_IN_HEADINGS = 5_000_000  # characters, if there are such links
_PER_HEADING = 50
_ADDRESS = re.compile(r"#(.*)\|outline", re.DOTALL)
_NUMBER = re.compile(r"\d{1,9}\.")  # of one level
_MOST_LEVELS = 10


class Headings:
    """The old and new texts of a document's headings. Of two alike, a link goes to the first."""

    def __init__(self, root: Node) -> None:
        styles, size = SpanStyles(root), 0
        firsts: dict[str, int] = {}
        for node in root.descendants("h"):
            if (
                kind(node) == "text:h"
                and (name := _text(leaves(pieces_of(node, styles)))) not in firsts
            ):
                firsts[name] = node.index
                if (size := size + len(name) + _PER_HEADING) > MOST_IN_HEADINGS:
                    problem = f"it links to headings, which have over {MOST_IN_HEADINGS} characters"
                    raise root.refusal(problem)
        self._names = {index: name for name, index in firsts.items()}
        self._renamed = {name: name for name in firsts}

    def rename(self, paragraph: Node, translation: Iterable[Piece]) -> None:
        if paragraph.index in self._names:
            self._renamed[self._names[paragraph.index]] = _text(translation)

    def link_edits(self, root: Node) -> Iterator[Edit]:
        """Update links such as "#2.1.Results|outline", with or without the heading's number."""
        for node in root.descendants():
            if not OUTLINE_LINK.search(node.source, node.start, node.inner_start):
                continue
            for attribute, span in node.attributes().items():
                is_address = attribute.endswith(":href")
                link = is_address and _ADDRESS.fullmatch(unquote(node.value_at(span)))
                if link and (new := self._new_name(link[1])):
                    quoted = new.replace("%", "%25").replace("#", "%23")
                    yield Edit(*span, escape(f"#{quoted}|outline"))

    def _new_name(self, name: str) -> str | None:
        """A link's new name, if it has one. A heading's own text may begin with a number too."""
        at = 0
        for _ in range(_MOST_LEVELS + 1):
            if new := self._renamed.get(_name(name[at:])):
                return None if new == _name(name[at:]) else name[:at] + new
            if not (number := _NUMBER.match(name, at)):
                break
            at = number.end()
        return None


def _text(pieces: Iterable[Piece]) -> str:
    text = "".join(" " * (each.role == "tab") if each.xml else each.text for each in pieces)
    return _name(re.sub("[\t\r\n]", " ", text))


def _name(text: str) -> str:
    return re.sub(" +", " ", text).strip()
