"""The element tree that every markup format builds, and its reading as a Document."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

from crossgaze.text.document import Block, Document, Mark
from crossgaze.text.markup.blocks import (
    SEAM,
    WALL,
    Break,
    Inline,
    Text,
    gather,
    has_wording,
    object_at,
)
from crossgaze.text.markup.entities import ESCAPE_IN_QUOTES, decode
from crossgaze.text.markup.tag_syntax import Attribute, refusal
from crossgaze.text.spans import Edit, Span

MAX_DEPTH = 256
TOO_DEEP = f"markup is nested more than {MAX_DEPTH} levels deep"

_READABLE = frozenset({"alt", "title", "placeholder", "aria-label"})
_LANGUAGE = frozenset({"lang", "xml:lang"})

# `either` is inline if it has text beside it. `item` is an inline element that menus are made of.
# `open`, `close` and `void` are a single mark, whatever they hold, and so is a `gap`, which may
# stand for a tab or a line end.
Role = Literal["block", "inline", "either", "item", "line", "open", "close", "void", "gap"]


@dataclass(slots=True)
class Element:
    name: str
    role: Role
    opening: Span
    attributes: list[Attribute] = field(default_factory=list)
    # None inherits.
    translate: bool | None = None
    # Its content is code or the like, and stays as it is.
    opaque: bool = False
    # Text within its tags that is not an attribute, and changes that translating it calls for.
    labels: list[Block] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)
    children: list["Element | Inline"] = field(default_factory=list)
    closing: Span | None = None
    end: int = 0


class Tree:
    """Built from left to right."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.stack = [Element("", "block", (0, 0))]
        self._depths: defaultdict[str, list[int]] = defaultdict(list)
        self._reached = 0

    def add(self, piece: Inline) -> None:
        if not isinstance(piece, Text):
            self._reached = max(self._reached, piece.span[1])
        elif piece.content.text:
            self._reached = piece.content.ends[-1]
        else:
            return
        self.stack[-1].children.append(piece)

    def add_empty(self, element: Element) -> None:
        self.stack[-1].children.append(element)
        self._reached = element.end = element.opening[1]

    def open(self, element: Element) -> None:
        if len(self.stack) > MAX_DEPTH:
            raise refusal(self.source, element.opening[0], TOO_DEEP)
        self.add_empty(element)
        self._depths[element.name].append(len(self.stack))
        self.stack.append(element)

    def depth_of(self, *names: str) -> int:
        """The depth of the innermost open element with one of these names, or 0."""
        return max((found[-1] for name in names if (found := self._depths.get(name))), default=0)

    def close(self, depth: int, closing: Span | None = None) -> None:
        """End the element at this depth, and those left open inside it."""
        while len(self.stack) > depth:
            element = self.stack.pop()
            self._depths[element.name].pop()
            if closing and len(self.stack) == depth:
                element.closing = closing
                self._reached = closing[1]
            element.end = self._reached

    def document(self, target_language: str) -> Document:
        self.close(1)
        reader = _Reader(target_language)
        reader.read_children(self.stack[0], translate=True, in_sentence=False)
        attributes = sorted(reader.attributes, key=lambda block: block.content.starts[0])
        return Document(self.source, gather(reader.pieces), attributes, sorted(reader.edits))


class _Reader:
    def __init__(self, target_language: str) -> None:
        self.target_language = target_language
        self.pieces: list[Inline] = []
        self.attributes: list[Block] = []
        self.edits: list[Edit] = []

    def read_children(self, parent: Element, *, translate: bool, in_sentence: bool) -> None:
        in_sentence = in_sentence or any(
            isinstance(child, Text) and has_wording(child.content.text) for child in parent.children
        )
        previous: Element | None = None
        for child in parent.children:
            if not isinstance(child, Element):
                if translate:
                    self.pieces.append(child)
                continue
            if child.children and not in_sentence:
                if previous:
                    self.pieces.append(WALL if previous.role == child.role == "item" else SEAM)
                previous = child
            self._read(child, translate, in_sentence)

    def _read(self, element: Element, inherited: bool, in_sentence: bool) -> None:
        translate = inherited if element.translate is None else element.translate
        if translate:
            self._read_attributes(element)
        role, whole = element.role, (element.opening[0], element.end)
        if role == "block" or (role == "either" and not in_sentence) or not inherited:
            self.pieces.append(WALL)
            if not element.opaque:
                self.read_children(element, translate=translate, in_sentence=False)
            self.pieces.append(WALL)
        elif role == "open" or role == "close":
            self.pieces.append(Mark(role, whole))
        elif role == "line" and not element.children:
            self.pieces.append(Break("line", whole))
        elif role == "gap":
            self.pieces += [Mark("void", whole), SEAM]
        elif role == "void" or not element.children:
            self.pieces.append(Mark("void", whole))
        elif element.opaque or not translate:
            self.pieces.append(object_at(whole))
        else:
            self.pieces.append(Mark("open" if element.closing else "void", element.opening))
            self.read_children(element, translate=True, in_sentence=in_sentence)
            if element.closing:
                self.pieces.append(Mark("close", element.closing))

    def _read_attributes(self, element: Element) -> None:
        self.attributes += element.labels
        self.edits += element.edits
        for name, value, quote in element.attributes:
            start, end = value.origin(0, len(value.text))
            # On code, lang often names a programming language.
            if name in _LANGUAGE and value.text and not element.opaque:
                added = "" if quote else '"'
                self.edits.append(Edit(start, end, added + self.target_language + added))
            elif name in _READABLE:
                blocks = gather([Text(decode(value), ESCAPE_IN_QUOTES[quote or '"'])])
                if blocks and not quote:
                    if '"' in value.text:  # Broken quoting: quotes around it would end early.
                        continue
                    self.edits += [Edit(start, start, '"'), Edit(end, end, '"')]
                self.attributes += blocks
