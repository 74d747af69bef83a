"""What every format is read into: the runs of text to translate, as spans of the source.

Whatever lies outside the translated sentences is copied from the source as it stands.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, Literal, NamedTuple, TypeVar

from crossgaze.text import sizes
from crossgaze.text.spans import Edit, Mapped, Span
from crossgaze.util.records import record

# In a block's content: something that takes a word's place and is copied, such as inline code.
OBJECT = "\ufffc"

Place = TypeVar("Place", covariant=True)
MarkKind = Literal["open", "close", "void", "key"]


class Mark(NamedTuple):
    """An inline tag. It has no character in the content, and moves with the words around it.

    A close pairs with the nearest unpaired open before it, whatever their names. A `key` is a
    keyboard accelerator's sign, which goes before a letter.
    """

    kind: MarkKind
    span: Span


def partners_of(marks: Sequence[Mark]) -> dict[int, int]:
    """From the index of each mark that has a partner to that partner's."""
    partners: dict[int, int] = {}
    opened: list[int] = []
    for index, mark in enumerate(marks):
        if mark.kind == "open":
            opened.append(index)
        elif mark.kind == "close" and opened:
            partners |= {index: opened[-1], opened.pop(): index}
    return partners


class Change(NamedTuple):
    """What takes the place of a span of a translated sentence, when that is written."""

    span: Span
    text: str = ""
    copies: Sequence[Span] = ()  # of the source, written after `text`
    tag: MarkKind | None = None  # if it copies an inline tag


class Syntax:
    """What a format demands of a sentence that is written into it."""

    def escape(self, text: str) -> list[Edit]:
        """The edits that keep a translation from being read as markup."""
        raise NotImplementedError

    def repair(self, changes: list[Change], text: str, source: str, span: Span) -> list[Change]:
        """Keep tags working beside their new neighbours. `text` is to replace `span`."""
        return changes


@record
class Block:
    """A paragraph, heading, cell or attribute value. No sentence runs over its ends.

    A line break in `content` is a soft wrap. Its span of the source, which may take in a quote
    mark, an indent or a <br>, replaces a space of the translation.
    """

    content: Mapped
    marks: list[Mark] = field(default_factory=list)
    syntax: Syntax | None = None
    unfinished: bool = False  # it was too long to hold, and the next block is more of it

    @property
    def size(self) -> int:
        return len(self.content.text) + sizes.TAG * len(self.marks)


class Kept(NamedTuple):
    """Wording that a reader will see, and that is left in the source language on purpose."""

    span: Span
    reason: str


@dataclass(frozen=True)
class Section:
    """As much of a document as is read at a time. Each list is in order, without overlaps."""

    end: int  # no later section has anything before this position
    blocks: list[Block]
    # Blocks inside tags, such as alt text. They may lie within a mark or an object of `blocks`.
    attributes: list[Block] = field(default_factory=list)
    # Fixed changes outside any text, such as a new lang value or quotes around a bare value.
    edits: list[Edit] = field(default_factory=list)
    kept: list[Kept] = field(default_factory=list)


class Argument(NamedTuple):
    """A placeholder that its file declares, such as %d in a c-format message."""

    span: Span
    is_number: bool


@dataclass(frozen=True)
class Document:
    """A text in its format. `read` parses as it goes, from the start at each call."""

    source: str
    read: Callable[[], Iterable[Section]]
    is_markup: bool = False
    arguments: Sequence[Argument] = ()  # in order; the result says where each has gone
    # The number to show the model for a placeholder, by where that starts. It selects a plural.
    counts: Mapping[int, str] = field(default_factory=dict)
    wants_links: bool = False  # its writer needs the word links, whatever the caller asked for
    is_literal: bool = False  # ICU branches, links and accelerators in it are not looked for
    doubles_apostrophes: bool = False  # as MessageFormat demands

    @staticmethod
    def verbatim(source: str) -> "Document":
        """One block, whatever its length and its layout."""
        section = Section(len(source), [Block(Mapped.verbatim(source))])
        return Document(source, lambda: [section], is_literal=True)

    def held(self) -> "Document":
        """Parsed now, and never again. It then takes many times the memory of its source."""
        sections = list(self.read())
        return replace(self, read=lambda: sections)


@dataclass(frozen=True)
class Unit(Generic[Place]):
    """One text of a request or of a file: a whole page, a catalog's message, a few subtitles."""

    place: Place  # where it stands, in the terms of whoever made it
    document: Document
    translation: str | None = None  # one that it has already, and keeps
