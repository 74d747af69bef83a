"""A paragraph's elements as a flat row of pieces, each with the spans that it stands in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from crossgaze.formats.odf.namespaces import kind, value, values
from crossgaze.formats.odf.span_styles import Format, SpanStyles
from crossgaze.formats.xml.elements import Node
from crossgaze.formats.zipped.limits import ParagraphSize
from crossgaze.text.spans import Span

# `enter` and `leave` are the tags of an element that holds text, such as a link. `start` and `end`
# are the two empty elements around a range, such as a bookmark. An `object` takes a word's place,
# and so may a `picture`. A `point` has no width.
Role = Literal[
    "text", "tab", "line", "object", "picture", "point", "enter", "leave", "start", "end"
]

_WHITE_SPACE = re.compile(r"[ \t\r\n]+")
_POINTS = re.compile(
    r"text:(?:bookmark|change|soft-page-break|number|[a-z-]+-mark)|:fieldmark-separator"
)
_HOLDERS = ("text:a", "text:meta", "text:meta-field", "loext:content-control")
_SPANS_PER_PIECE = 4  # those around an element, which take as long as another element
_FEW = re.compile("[1-9][0-9]?")  # a longer row of spaces is copied as a tab is


@dataclass(slots=True, eq=False)
class Piece:
    role: Role
    spans: Format  # those inside `holder`
    holder: "Piece | None"  # the `enter` of the innermost element around it
    text: str = ""
    xml: Span = (0, 0)  # what is copied for it
    range_name: tuple[str, str] | None = None


def pieces_of(paragraph: Node, styles: SpanStyles) -> list[Piece]:
    reader = _Reader(styles, ParagraphSize(paragraph))
    reader.read(paragraph, (), None)
    _pair_ranges(reader.pieces)
    return reader.pieces


class _Reader:
    def __init__(self, styles: SpanStyles, size: ParagraphSize) -> None:
        self.pieces: list[Piece] = []
        self._styles, self._size = styles, size
        self._looks: set[int] = set()  # by identity, those that are held
        self._ignores_space = True  # as at the paragraph's start, and after a space

    def read(self, parent: Node, spans: Format, holder: Piece | None) -> None:
        for child in _content(parent):
            if isinstance(child, Node):
                self._size.add(1 + len(spans) // _SPANS_PER_PIECE)
                self._element(child, spans, holder)
            elif text := _WHITE_SPACE.sub(" ", child).removeprefix(" " * self._ignores_space):
                self._add(Piece("text", spans, holder, text))
                self._ignores_space = text.endswith(" ")

    def _element(self, node: Node, spans: Format, holder: Piece | None) -> None:
        name, piece = kind(node), Piece("point", spans, holder, xml=node.span)
        if name == "text:span":
            own = self._styles.format_of(node)
            if own and id(own[0]) not in self._looks:
                self._looks.add(id(own[0]))
                self._size.add(len(own[0].properties))
            if not (own and own[0].is_code):
                self.read(node, spans + own, holder)
            elif _is_filled(node):
                self._add(replace(piece, role="object"))
        elif name == "text:s":
            if _FEW.fullmatch(count := value(node, "c") or "1"):
                self._add(Piece("text", spans, holder, " " * int(count)))
            else:
                self._add(replace(piece, role="tab"))
        elif name == "text:ruby" and (base := node.child("ruby-base")) and _is_filled(base):
            self._holder(node, base, piece)
        elif (name in _HOLDERS or name.startswith(":")) and node.has_text:
            self._holder(node, node, piece)
        elif range_end := _range_end(node, name):
            piece.role, piece.range_name = range_end
            self.pieces.append(piece)
            self._ignores_space &= name != "office:annotation"
        elif _POINTS.fullmatch(name):
            self.pieces.append(piece)
        else:
            self._add(replace(piece, role=_role(node, name)))

    def _holder(self, node: Node, content: Node, piece: Piece) -> None:
        enter = replace(piece, role="enter", xml=(node.start, content.inner_start))
        last = self.pieces[-1] if self.pieces else None
        if last and last.role == "leave" and last.holder and _is_cut(last.holder, enter, node):
            enter = last.holder
            self.pieces.pop()
        else:
            self.pieces.append(enter)
        self.read(content, (), enter)
        self.pieces.append(Piece("leave", piece.spans, enter, xml=(content.inner_end, node.end)))

    def _add(self, piece: Piece) -> None:
        self._size.add(1, piece.text)
        self.pieces.append(piece)
        self._ignores_space = False


def _is_filled(node: Node) -> bool:
    return node.inner_start < node.inner_end


def _content(parent: Node) -> Iterator[Node | str]:
    text = parent.text_between
    done = parent.inner_start
    for child in parent.children:
        yield from (text(done, child.start), child)
        done = child.end
    yield text(done, parent.inner_end)


def _is_cut(first: Piece, second: Piece, node: Node) -> bool:
    """Whether they are the halves of one link."""
    (start, end), (other_start, other_end) = first.xml, second.xml
    if kind(node) != "text:a" or end - start != other_end - other_start:
        return False
    is_alike = first.spans == second.spans and first.holder is second.holder
    return is_alike and node.source.startswith(node.source[start:end], other_start)


def _role(node: Node, name: str) -> Role:
    if name in ("text:tab", "text:line-break"):
        return "tab" if name == "text:tab" else "line"
    if name.startswith(("draw:", "dr3d:")):
        shapes = node.children if name == "draw:a" else [node]
        is_in_line = any(value(each, "anchor-type") == "as-char" for each in shapes)
        return "picture" if is_in_line else "point"
    is_field = name.startswith(("text:", "presentation:", "loext:")) and name not in _HOLDERS
    return "object" if is_field and name != "text:note" else "point"


def _range_end(node: Node, name: str) -> tuple[Role, tuple[str, str]] | None:
    if name == "office:annotation":  # it starts the range that it comments on, if that has an end
        name += "-start"
    family, _, end = name.rpartition("-")
    if end not in ("start", "end"):
        return None
    own = values(node)
    # The end of a form field does not say which it ends.
    label = (
        "" if family == ":fieldmark" else own.get("name") or own.get("change-id") or own.get("id")
    )
    return "start" if end == "start" else "end", (family, label or "")


def _pair_ranges(pieces: list[Piece]) -> None:
    """A range that leaves the paragraph, or crosses a link or another range, is two points."""
    ended = {each.range_name for each in pieces if each.role == "end"}
    opened: list[Piece] = []
    depths: dict[tuple[str, str] | None, int] = {}

    def give_up(depth: int) -> None:
        for start in opened[depth:]:
            start.role = "point"
            depths.pop(start.range_name, None)
        del opened[depth:]

    entered = [0]  # for each open holder, how many ranges were open before it
    for piece in pieces:
        if piece.role == "enter":
            entered.append(len(opened))
        elif piece.role == "leave":
            give_up(entered.pop())
        elif piece.role == "start" and piece.range_name in ended:
            depths[piece.range_name] = len(opened)
            opened.append(piece)
        elif piece.role == "end" and (depth := depths.get(piece.range_name, -1)) >= entered[-1]:
            give_up(depth + 1)
            depths.pop(opened.pop().range_name, None)
        elif piece.role in ("start", "end"):
            piece.role = "point"
    give_up(0)
