"""A paragraph as text and inline codes, and what its format demands of a translation."""

from collections.abc import Sequence
from dataclasses import field
from typing import NamedTuple

from crossgaze.text import sizes
from crossgaze.text.inline.codes import CodeKind, InlineCode
from crossgaze.text.spans import Edit, Mapped, Span
from crossgaze.util.records import record


class Change(NamedTuple):
    """A replacement for a span of a translated sentence, made as the sentence is written."""

    span: Span
    text: str = ""
    copies: Sequence[Span] = ()  # spans of the source, which are written after `text`
    tag: CodeKind | None = None  # if it copies an inline code


class Syntax:
    """The rules for writing a sentence into a format. This base class demands nothing."""

    def escape(self, text: str) -> list[Edit]:
        """The edits that keep a translation from being read as markup."""
        return []

    def repair(self, changes: list[Change], text: str, source: str, span: Span) -> list[Change]:
        """Keep codes working beside their new neighbours. `text` is to replace `span`."""
        return changes


@record
class Block:
    """A paragraph, heading, cell or attribute value. No sentence runs over its ends.

    `content` is its text. An OBJECT there stands for something that takes a word's place, and a
    newline for a line break that a sentence runs over. The source of such a break, which may
    include a quote mark, an indent or a <br>, replaces a space of the translation.
    """

    content: Mapped
    codes: list[InlineCode] = field(default_factory=list)  # those with no character in `content`
    syntax: Syntax | None = None
    unfinished: bool = False  # it was too long to hold, and the next block continues it
    # The codes that an OBJECT or a newline in `content` stands for, where the reader knows more
    # of them than that character says.
    standalone: Sequence[InlineCode] = ()

    @property
    def size(self) -> int:
        return len(self.content.text) + sizes.TAG * len(self.codes)
