"""Read an OpenDocument paragraph into pieces."""

import re
from collections.abc import Iterator

from crossgaze.formats.odf.namespaces import kind, values
from crossgaze.formats.odf.span_styles import CODE, SpanStyles
from crossgaze.formats.runs.pieces import PLAIN, Piece, Role, Style, with_ranges
from crossgaze.formats.xml.elements import Node
from crossgaze.formats.zipped.limits import ParagraphSize
from crossgaze.formats.zipped.patches import Xml

_WHITE_SPACE = re.compile(r"[ \t\r\n]+")
_POINTS = re.compile(
    r"text:(?:bookmark|change|soft-page-break|number|[a-z-]+-mark)|:fieldmark-separator"
)
_HOLDERS = ("text:a", "text:meta", "text:meta-field", "loext:content-control")
_DEEPEST = 8  # elements that hold text within each other, beyond which their tags are walls
_TAGS_PER_PIECE = 160  # characters of the spans around an element, which cost as much as another
_FEW = re.compile("[1-9][0-9]?")  # a longer row of spaces is copied as a tab is


def pieces_of(paragraph: Node, styles: SpanStyles) -> list[Piece]:
    reader = _Reader(styles, ParagraphSize(paragraph))
    return with_ranges(reader.read(paragraph, PLAIN, []), "void")


class _Reader:
    """A piece's style is that of the spans inside the innermost link or other holder of text."""

    def __init__(self, styles: SpanStyles, size: ParagraphSize) -> None:
        self._styles, self._size = styles, size
        self._held: set[int] = set()  # the identities of the styles that have been counted
        self._ignores_space = True  # as at the paragraph's start, and after a space
        self._depth, self._link = 0, ""

    def read(self, parent: Node, style: Style, into: list[Piece]) -> list[Piece]:
        for child in _content(parent):
            if isinstance(child, Node):
                self._size.add(1 + len(style.tags[0]) // _TAGS_PER_PIECE)
                self._element(child, style, into)
            elif text := _WHITE_SPACE.sub(" ", child).removeprefix(" " * self._ignores_space):
                self._add(Piece("text", text, style), into)
                self._ignores_space = text.endswith(" ")
        return into

    def _element(self, node: Node, style: Style, into: list[Piece]) -> None:
        name, xml = kind(node), [node.span]
        if name == "text:span":
            inner = self._styles.style_of(node, style)
            if id(inner) not in self._held:
                self._held.add(id(inner))
                self._size.add(len(inner.properties))
            if CODE not in inner.properties:
                self.read(node, inner, into)
            elif _is_filled(node):
                self._add(Piece("word", "", style, xml, link=self._link), into)
        elif name == "text:s":
            is_few = _FEW.fullmatch(count := node.value("c") or "1")
            spaces = Piece("text", " " * int(count), style) if is_few else None
            self._add(spaces or Piece("tab", "", style, xml), into)
        elif name == "text:ruby" and (base := node.child("ruby-base")) and _is_filled(base):
            self._holder(node, base, style, into)
        elif (name in _HOLDERS or name.startswith(":")) and node.has_text:
            self._holder(node, node, style, into)
        elif any(names := _range_names(node, name)) or _POINTS.fullmatch(name):
            into.append(Piece("void", "", style, xml, starts=names[0], ends=names[1]))
            self._ignores_space &= name != "office:annotation"
        else:
            role = _role(node, name)
            shown = node.text if role == "word" and not node.descendant_count else ""
            self._add(Piece(role, shown, style, xml, link=self._link), into)

    def _holder(self, node: Node, content: Node, style: Style, into: list[Piece]) -> None:
        """The spans around it stay around it, since a link on a slide can hold nothing but text."""
        start: Xml = [style.tags[0], (node.start, content.inner_start)]
        end: Xml = [(content.inner_end, node.end), style.tags[1]]
        is_link, outer = kind(node) == "text:a", self._link
        link = style.tags[0] + node.source[node.start : node.inner_start] if is_link else ""
        self._size.add(len(link) // _TAGS_PER_PIECE)
        self._depth, self._link = self._depth + 1, link or outer
        if self._depth > _DEEPEST:
            into.append(Piece("wall", xml=start))
            self.read(content, PLAIN, into).append(Piece("wall", xml=end))
        else:
            children, closing = self.read(content, PLAIN, []), Piece("void", xml=end)
            into.append(Piece("group", xml=start, children=children, closing=closing, link=link))
        self._depth, self._link = self._depth - 1, outer

    def _add(self, piece: Piece, into: list[Piece]) -> None:
        self._size.add(1, piece.text)
        into.append(piece)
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


def _role(node: Node, name: str) -> Role:
    if name in ("text:tab", "text:line-break"):
        return "tab" if name == "text:tab" else "line"
    if name.startswith(("draw:", "dr3d:")):
        shapes = node.children if name == "draw:a" else [node]
        is_in_line = any(each.value("anchor-type") == "as-char" for each in shapes)
        return "picture" if is_in_line else "void"
    is_field = name.startswith(("text:", "presentation:", "loext:")) and name not in _HOLDERS
    return "word" if is_field and name != "text:note" else "void"


def _range_names(node: Node, name: str) -> tuple[str, str]:
    """The names of the range that an element starts, and of the one that it ends."""
    if name == "office:annotation":  # it starts the range that it comments on, if that has an end
        name += "-start"
    family, _, end = name.rpartition("-")
    if end not in ("start", "end"):
        return "", ""
    # The end of a form field does not say which field it ends.
    own = {} if family == ":fieldmark" else values(node)
    label = f"{family} {own.get('name') or own.get('change-id') or own.get('id')}"
    return (label, "") if end == "start" else ("", label)
