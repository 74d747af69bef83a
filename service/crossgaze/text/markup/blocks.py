"""Gathers a stream of text, inline tags and breaks into blocks, and those into sections."""

import re
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import Literal

import regex

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text import sizes
from crossgaze.text.document import Kept, Section
from crossgaze.text.inline.block import Block, Syntax
from crossgaze.text.inline.codes import InlineCode
from crossgaze.text.inline.drop_capitals import INITIAL
from crossgaze.text.language.by_language import CUES
from crossgaze.text.spans import OBJECT, Edit, Mapped, Span
from crossgaze.util.records import record

_LINE_END_IN_SPACES = re.compile(r"(?<![ \t])[ \t]*+[\r\n][ \t\r\n]*+")
_VISIBLE = re.compile(rf"[^\s{OBJECT}]")
_FINISHED = regex.compile(r"""[\p{Sentence_Terminal}:;…][\p{Pe}\p{Pf}"']*$""")
_UNFINISHED = regex.compile(rf" (?:{CUES.articles})$")
_PROSE = regex.compile(r"\b\p{L}++,? \p{L}++,? \p{L}{2}")
_MOST_WAITING = 256
_LONG = 256  # characters of a tag or an object


@record
class Text:
    """A run of text in a reader's stream, with the rules for writing its translation."""

    content: Mapped
    syntax: Syntax | None = None
    code: InlineCode | None = None  # the number or the line break that its one character stands for


@record
class Break:
    """A place where a block may end. It always ends at a `wall`, and at a `line` break unless the
    sentence runs on. A `wrap` is a line break in a heading. A `seam` lies between two elements, and
    ends a block if only the seam separates a word from a capitalised one."""

    kind: Literal["wall", "line", "wrap", "seam"]
    span: Span = (0, 0)


Inline = Text | InlineCode | Break
# A Block or an Edit here lies inside a tag, and comes before that tag's own code or break.
Found = Inline | Block | Edit | Kept
WALL = Break("wall")
SEAM = Break("seam")


def object_at(span: Span, *, is_number: bool = False, keeps_order: bool = False) -> Text:
    """A span of the source that takes a word's place in its sentence, and is copied."""
    code = None
    if is_number or keeps_order:
        code = InlineCode(
            "word", span, "number" if is_number else "format", keeps_order=keeps_order
        )
    return Text(Mapped.standing_for(OBJECT, span), code=code)


def has_visible_text(text: str) -> bool:
    return _VISIBLE.search(text) is not None


def has_prose(text: str) -> bool:
    """Whether a text has three words in a row, which program code seldom has."""
    return _PROSE.search(text) is not None


def in_pieces(view: Mapped, start: int, end: int) -> Iterator[Mapped]:
    """Cut a span of text into pieces of bounded size, after a space and not inside an entity."""
    while end - start > sizes.PIECE:
        limit = start + sizes.PIECE
        nearby = limit - sizes.PIECE // 8, limit
        cut = view.text.rfind(" ", *nearby) + 1 or max(view.text.rfind("&", *nearby), 0) or limit
        yield view.cut(start, cut)
        start = cut
    if start < end:
        yield view.cut(start, end)


def gather(inlines: Iterable[Inline]) -> list[Block]:
    """The blocks of a text that is short enough to be held whole."""
    return [block for section in sections(inlines, 0, sys.maxsize) for block in section.blocks]


def sections(found: Iterable[Found], end: int, size: int | None = None) -> Iterator[Section]:
    """Gather a reader's stream into sections. `end` is the length of the source."""
    size, draft = size or sizes.SECTION, _Draft()
    for item, ahead in _with_text_ahead(chain(found, [WALL])):
        checkpoint()
        draft.add(item, ahead)
        if draft.size >= (2 * size if draft.in_block else size):
            yield draft.take(draft.reached)
    yield draft.take(end)


class _Draft:
    """The section, and the last block in it, that are being filled."""

    def __init__(self) -> None:
        self.size = self.reached = 0
        self._blocks: list[Block] = []
        self._attributes: list[Block] = []
        self._edits: list[Edit] = []
        self._kept: list[Kept] = []
        self._texts: list[Text] = []
        self._codes: list[InlineCode] = []
        self._last_text = self._last_words = ""
        self._copied = 0  # the length of the long tags and objects in the block
        self._continues = False  # the block's start was in an earlier section

    @property
    def in_block(self) -> bool:
        return bool(self._texts or self._codes)

    @property
    def _is_initial(self) -> bool:
        """Whether the block so far could be a drop capital."""
        texts = (each.content.text for each in self._texts)
        return len(self._texts) <= 2 and bool(INITIAL.fullmatch("".join(texts).lstrip()))

    def add(self, item: Found, ahead: str) -> None:
        if isinstance(item, Text) and _hides_much(item.content):
            middle = len(item.content.text) // 2
            for half in (item.content.cut(0, middle), item.content.cut(middle)):
                self.add(Text(half, item.syntax), ahead)
            return
        self.size += sizes.TAG
        if isinstance(item, Text | InlineCode | Break) and (span := self._too_long(item)):
            item = Break("wall", span)
        if isinstance(item, Text):
            self._add_text(item)
        elif isinstance(item, Block):
            self._attributes.append(item)
            self.size += item.size
        elif isinstance(item, Edit):
            self._edits.append(item)
        elif isinstance(item, Kept):
            self._kept.append(item)
        elif isinstance(item, InlineCode):
            self._codes.append(item)
            self.reached = item.span[1]
        elif item.kind in ("line", "wrap") and runs_on(self._last_words, ahead):
            code = InlineCode("line break", item.span, "wrap" if item.kind == "wrap" else "format")
            self._add_text(Text(Mapped.standing_for("\n", item.span), code=code))
        elif item.kind != "seam" or (_collide(self._last_text, ahead) and not self._is_initial):
            self._end_block(unfinished=False)
            self._last_text = self._last_words = ""
            self._copied = 0
            self.reached = max(self.reached, item.span[1])

    def take(self, end: int) -> Section:
        if self.in_block:
            self._end_block(unfinished=True)
        attributes = sorted(self._attributes, key=lambda block: block.content.starts[0])
        section = Section(end, self._blocks, attributes, sorted(self._edits), self._kept)
        self._blocks, self._attributes, self._edits, self._kept, self.size = [], [], [], [], 0
        return section

    def _too_long(self, item: Inline) -> Span | None:
        """The span of a tag, an object or a break that the block has no room for."""
        if not isinstance(item, Text):
            start, end = item.span
        elif len(item.content.text) == 1:
            start, end = item.content.origin(0, 1)
        else:
            return None
        if end - start > _LONG:
            self._copied += end - start
        return (start, end) if self._copied > sizes.COPIED else None

    def _add_text(self, item: Text) -> None:
        self._texts.append(item)
        if text := item.content.text:
            self._last_text, self._last_words = text, text.rstrip() or self._last_words
            self.size += len(text)
            self.reached = item.content.ends[-1]

    def _end_block(self, *, unfinished: bool) -> None:
        texts = self._texts
        if (
            unfinished
            or self._continues
            or any(has_visible_text(each.content.text) for each in texts)
        ):
            content = _fold_wraps(Mapped.join([each.content for each in texts]))
            syntax = next((each.syntax for each in texts if each.syntax), None)
            standalone = {each.code.span[0]: each.code for each in texts if each.code}
            self._blocks.append(Block(content, self._codes, syntax, unfinished, standalone))
        self._texts, self._codes, self._continues = [], [], unfinished


def _hides_much(text: Mapped) -> bool:
    """Whether one of its characters stands for a long span of source, which counts on its own."""
    length = len(text.text)
    return length > 1 and text.ends[-1] - text.starts[0] - length > sizes.WHOLE


def _with_text_ahead(found: Iterable[Found]) -> Iterator[tuple[Found, str]]:
    """Pair each `line` and `seam` with the next visible character on its line, led by a space if
    one comes first. All other items are paired with an empty string."""
    waiting: list[Found] = []
    for item in found:
        is_break = isinstance(item, Break) and item.kind != "seam"
        is_visible = isinstance(item, Text) and bool(item.content.text.strip())
        if waiting and (is_break or is_visible or len(waiting) > _MOST_WAITING):
            yield from zip(waiting, _text_ahead([*waiting, item]), strict=False)
            waiting = []
        if waiting or (isinstance(item, Break) and item.kind != "wall"):
            waiting.append(item)
        else:
            yield item, ""


def _text_ahead(found: list[Found]) -> list[str]:
    aheads, ahead = [], ""
    for item in reversed(found):
        aheads.append(ahead)
        if isinstance(item, Text):
            text = item.content.text
            ahead = " " * text[:1].isspace() + (text.lstrip()[:1] or ahead.lstrip())
    return aheads[::-1]


def runs_on(before: str, ahead: str) -> bool:
    """Whether a sentence may run on over a line break, given the first character after it."""
    if ahead.strip().isalnum() and _UNFINISHED.search(before[-20:]):
        return True
    return bool(before) and ahead.islower() and not _FINISHED.search(before[-8:])


def _collide(before: str, ahead: str) -> bool:
    last, first = before[-1:], ahead[:1]
    ends_word = bool(last) and (last.isalnum() or last in ").:!?")
    return ends_word and first.isalpha() and not first.islower()


def _fold_wraps(content: Mapped) -> Mapped:
    """Make each line end, with the spaces around it, a single line break."""
    if "\n" not in content.text and "\r" not in content.text:
        return content
    edits = []
    for match in _LINE_END_IN_SPACES.finditer(content.text):
        if match[0] == "\n":
            continue
        start, end = match.span()
        # A tag among the spaces must stay outside the folded span.
        tags = [at for at in range(start + 1, end) if content.ends[at - 1] < content.starts[at]]
        for first, last in pairwise([start, *tags, end]):
            if content.text[first:last].strip(" \t"):
                edits.append(Edit(first, last, "\n"))
    return content.edited(edits)
