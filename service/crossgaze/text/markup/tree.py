"""The element tree that every markup format builds, and its reading as sections.

The tree is never whole. It is built only as far ahead as its reader looks, and what has been read
is let go.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text import sizes
from crossgaze.text.document import Kept, Section
from crossgaze.text.inline.block import Block
from crossgaze.text.inline.codes import CodeKind, CodeType, InlineCode
from crossgaze.text.language.scripts import is_unspaced
from crossgaze.text.markup.blocks import (
    SEAM,
    WALL,
    Break,
    Found,
    Inline,
    Text,
    gather,
    has_visible_text,
    in_pieces,
    object_at,
    sections,
)
from crossgaze.text.markup.code_types import code_type, is_line_break, names_drop_capital
from crossgaze.text.markup.entities import IN_QUOTES, IN_TEXT, decode
from crossgaze.text.markup.icons import takes_a_words_place
from crossgaze.text.markup.tag_syntax import MOST_ATTRIBUTES, Attribute, refusal
from crossgaze.text.spans import Edit, Mapped, Span

MAX_DEPTH = 256
TOO_DEEP = f"markup is nested more than {MAX_DEPTH} levels deep"

_ARIA = ("label", "description", "placeholder", "roledescription", "valuetext")
_TOOLTIPS = ("data-tooltip", "data-bs-title", "data-original-title", "data-tippy-content")
READABLE = frozenset({"alt", "title", "placeholder", *_TOOLTIPS, *(f"aria-{x}" for x in _ARIA)})
_TAG = re.compile("<[^<>]*+>|^[^<>]*+>|<[^<>]*+$")
# How XLIFF writers name a code that is a line break, or one end of a tag.
_NO_WORD = re.compile("lb$|x-(?:html-)?br$|START_|CLOSE_|LINE_BREAK")
_HEADING = re.compile("h[1-6]")
_LANGUAGE = frozenset({"lang", "xml:lang"})

# `either` is inline if it has text beside it. `open`, `close` and `void` are a single code,
# whatever they hold, and so is a `gap`, which may stand for a tab or a line end. A `note` only
# carries edits and warnings. An `icon` holds the name of a picture, and a `control` is a button.
Role = Literal[
    "block", "inline", "either", "line", "open", "close", "void", "gap", "note", "icon", "control"
]
# A parser adds a little to its tree each time that it is advanced.
Building = Iterator[None]


@dataclass(slots=True)
class Element:
    """An element of HTML, XML or Markdown, with those of its children that are still unread."""

    name: str
    role: Role
    opening: Span
    attributes: Sequence[Attribute] = ()
    # None means that the parent decides.
    translate: bool | None = None
    # Its content is code or the like, and stays as it is.
    opaque: bool = False
    # Text in its tags that is no attribute, such as a link's title in Markdown, and the edits and
    # warnings that translating it calls for.
    labels: Sequence[Block] = ()
    edits: Sequence[Edit] = ()
    kept: Sequence[Kept] = ()
    readable: frozenset[str] = READABLE  # the attributes to translate
    may_be_word: bool = False  # it may take a word's place if it is empty
    # The tree fills in the remaining fields.
    unread: list["Element | Inline"] = field(default_factory=list)
    has_children: bool = False
    has_visible_text: bool = False  # it has text of its own, outside its child elements
    is_open: bool = False
    opened_at: int = 0  # the tree's size when it opened
    grown_at: int = 0  # the tree's size when it gained its last child
    closing: Span | None = None
    end: int = 0


class Tree:
    """A partial element tree, which a parser builds from left to right."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.stack = [Element("", "block", (0, 0), is_open=True)]
        self.size = 0  # of all that was ever added
        self._depths: defaultdict[str, list[int]] = defaultdict(list)
        self._reached = 0
        self._attributes = 0  # of the open elements

    def add(self, inline: Inline) -> None:
        if not isinstance(inline, Text):
            self._reached = max(self._reached, inline.span[1])
        elif text := inline.content.text:
            self._reached = inline.content.ends[-1]
            self.size += len(text)
            self.stack[-1].has_visible_text |= has_visible_text(text)
        else:
            return
        self._append(inline)

    def add_text(self, view: Mapped, start: int, end: int) -> Building:
        """Add the text between two tags, in which & starts an entity."""
        for piece in in_pieces(view, start, end):
            self.add(Text(decode(piece), IN_TEXT))
            yield

    def add_empty(self, element: Element) -> None:
        self._append(element)
        self.size += sizes.TAG * len(element.attributes)
        self._reached = element.end = element.opening[1]

    def open(self, element: Element) -> None:
        if len(self.stack) > MAX_DEPTH:
            raise refusal(self.source, element.opening[0], TOO_DEEP)
        self._attributes += len(element.attributes)
        if self._attributes > 2 * MOST_ATTRIBUTES:
            problem = f"elements within each other have over {2 * MOST_ATTRIBUTES} attributes"
            raise refusal(self.source, element.opening[0], problem)
        self.add_empty(element)
        element.is_open, element.opened_at = True, self.size
        self._depths[element.name].append(len(self.stack))
        self.stack.append(element)

    def depth_of(self, *names: str) -> int:
        """The depth of the innermost open element with one of these names, or 0."""
        depth = 0
        for found in filter(None, map(self._depths.get, names)):
            depth = max(depth, found[-1])
        return depth

    def close(self, depth: int, closing: Span | None = None) -> None:
        """End the element at this depth, and those left open inside it."""
        while len(self.stack) > depth:
            element = self.stack.pop()
            self._attributes -= len(element.attributes)
            self._depths[element.name].pop()
            if not self._depths[element.name]:
                del self._depths[element.name]
            if closing and len(self.stack) == depth:
                element.closing = closing
                self._reached = closing[1]
            element.is_open, element.end = False, self._reached

    def sections(self, building: Building, target_language: str) -> Iterator[Section]:
        reader = _Reader(self, building, target_language)
        found = reader.read_children(self.stack[0], translate=True, in_sentence=False)
        return sections(found, len(self.source))

    def _append(self, child: Element | Inline) -> None:
        parent = self.stack[-1]
        parent.unread.append(child)
        self.size += sizes.TAG
        parent.has_children, parent.grown_at = True, self.size


def _stands_for_word(element: Element, source: str) -> bool:
    """Whether an empty element takes a word's place: it is in a sentence, and touches no word."""
    if not element.may_be_word or any(
        _NO_WORD.match(each.value.text) for each in element.attributes
    ):
        return False
    start, end = element.opening[0], element.end
    around = source[max(start - 200, 0) : start], source[end : end + 200]
    before, after = (_TAG.sub("", each) for each in around)
    if any(each.isalnum() and not is_unspaced(each) for each in before[-1:] + after[:1]):
        return False
    opens_sentence = before.rstrip()[-1:] in ("", ".", "!", "?", "。")
    following = after.lstrip()[:1]
    return not opens_sentence or not (following.isupper() or not following)


def _type_of(element: Element, parent: Element) -> CodeType:
    own = code_type(element.name, element.attributes)
    is_first = element.opening[0] == parent.opening[1]
    if own in ("emphasis", "format") and (
        names_drop_capital(element.attributes)
        or (is_first and names_drop_capital(parent.attributes))
    ):
        return "drop capital"
    return own


class _Reader:
    """Walks a tree while it is built, and gives its text, codes and breaks in order."""

    def __init__(self, tree: Tree, building: Building, target_language: str) -> None:
        self._tree, self._building, self._target_language = tree, building, target_language

    def read_children(
        self, parent: Element, *, translate: bool, in_sentence: bool
    ) -> Iterator[Found]:
        follows_element = False
        for child in self._take_children(parent):
            if not isinstance(child, Element):
                if translate:
                    yield child
                continue
            self._build(child, child.opened_at + sizes.LOOKAHEAD)
            in_sentence = in_sentence or parent.has_visible_text
            if child.has_children and not in_sentence:
                yield from [SEAM] if follows_element else ()
                follows_element = True
            yield from self._read(child, parent, translate, in_sentence)

    def _read(
        self, element: Element, parent: Element, inherited: bool, in_sentence: bool
    ) -> Iterator[Found]:
        translate = inherited if element.translate is None else element.translate
        if translate and (element.attributes or element.labels or element.edits or element.kept):
            yield from self._read_attributes(element)
        role = element.role
        if role == "note":
            return
        if role == "control":
            is_inline = in_sentence and not self._touches_word(element)
            role = "inline" if is_inline else "block"
        if role == "block" or (role == "either" and not in_sentence) or not inherited:
            yield Break("wall", (element.opening[0], element.opening[0]))
            if element.opaque or role == "icon":
                self._skip(element)
            else:
                yield from self.read_children(element, translate=translate, in_sentence=False)
            yield WALL
        elif role == "open" or role == "close":
            yield InlineCode(role, self._skip(element), _type_of(element, parent))
        elif (role == "line" and not element.has_children) or is_line_break(
            element.name, element.attributes
        ):
            yield Break("wrap" if _HEADING.fullmatch(parent.name) else "line", self._skip(element))
        elif role == "icon":
            span = self._skip(element)
            is_word = takes_a_words_place(self._tree.source, span)
            yield from [object_at(span)] if is_word else (InlineCode("void", span), SEAM)
        elif not element.has_children and _stands_for_word(element, self._tree.source):
            yield object_at(self._skip(element))
        elif role == "gap" or (role == "either" and not element.has_children):
            yield from (InlineCode("void", self._skip(element)), SEAM)
        elif role == "void" or not element.has_children:
            yield InlineCode("void", self._skip(element))
        elif element.opaque or not translate:
            first = None if element.opaque or not element.unread else element.unread[0]
            is_number = isinstance(first, Text) and first.content.text[:1].isdigit()
            yield object_at(self._skip(element), is_number=is_number)
        else:
            # One that is too long to see the end of is taken to have an end tag.
            kind: CodeKind = "open" if element.closing or element.is_open else "void"
            yield InlineCode(kind, element.opening, _type_of(element, parent))
            yield from self.read_children(element, translate=True, in_sentence=in_sentence)
            if element.closing:
                yield InlineCode("close", element.closing)

    def _touches_word(self, element: Element) -> bool:
        source, start, end = self._tree.source, element.opening[0], element.end
        around = source[max(start - 1, 0) : start], "" if element.is_open else source[end : end + 1]
        return any(each.isalnum() and not is_unspaced(each) for each in around)

    def _read_attributes(self, element: Element) -> Iterator[Block | Edit | Kept]:
        yield from element.labels
        yield from element.edits
        yield from element.kept
        for name, value, quote in element.attributes:
            start, end = value.origin(0, len(value.text))
            # On code, lang often names a programming language.
            is_language = name in _LANGUAGE and value.text and not element.opaque
            if len(value.text) > sizes.WHOLE and (is_language or name in element.readable):
                problem = f"the attribute {name} has over {sizes.WHOLE} characters"
                raise refusal(self._tree.source, start, problem)
            if is_language:
                added = "" if quote else '"'
                yield Edit(start, end, added + self._target_language + added)
            elif name in element.readable:
                blocks = gather([Text(decode(value), IN_QUOTES[quote or '"'])])
                if blocks and not quote:
                    if '"' in value.text:  # Broken quoting: quotes around it would end early.
                        yield Kept((start, end), f"the quotes around {name} are broken")
                        continue
                    yield from (Edit(start, start, '"'), Edit(end, end, '"'))
                yield from blocks

    def _take_children(self, parent: Element) -> Iterator[Element | Inline]:
        """Give each child only once the tree is built well past it: what follows may change its
        role."""
        while parent.unread or parent.is_open:
            ready = len(parent.unread)
            start = parent.grown_at if ready else self._tree.size
            self._build(parent, start + sizes.LOOKAHEAD // 2)
            children, parent.unread = parent.unread[:ready], parent.unread[ready:]
            yield from children

    def _skip(self, element: Element) -> Span:
        """Pass over all that an element holds, and return its whole span."""
        while element.is_open:
            stack = self._tree.stack
            for inner in stack[next(at for at, each in enumerate(stack) if each is element) :]:
                inner.unread = []
            self._build(element, self._tree.size + sizes.LOOKAHEAD)
        return element.opening[0], element.end

    def _build(self, element: Element, size: int) -> None:
        """Advance the parser until the element has ended, or the tree has this size."""
        tree = self._tree
        while element.is_open and tree.size < size:
            checkpoint()
            if next(self._building, "done"):
                tree.close(1)
                tree.stack[0].is_open = False
