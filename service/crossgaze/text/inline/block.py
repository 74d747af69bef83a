"""A paragraph as text and inline codes, and what its format demands of a translation."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import ClassVar, NamedTuple

from crossgaze.text import sizes
from crossgaze.text.inline.codes import InlineCode
from crossgaze.text.spans import Edit, Mapped, Span
from crossgaze.util.records import record


class Change(NamedTuple):
    """A replacement for a span of a translated sentence, made as the sentence is written."""

    span: Span
    text: str = ""
    copies: Sequence[Span] = ()  # spans of the source, which are written after `text`
    code: InlineCode | None = None  # the inline code that it writes, if it writes one


class Syntax:
    """The rules for writing a sentence into a format. This base class demands nothing."""

    # Signs that a translation must keep, as it must keep those that are written as entities.
    kept_signs: ClassVar[str] = ""
    # Whether a code is read as one only where it touches a word, as Markdown's asterisks are.
    has_flanking_codes: ClassVar[bool] = False
    # Whether formatting that holds no text is left out of the file, as an empty run is.
    omits_empty_pairs: ClassVar[bool] = False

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
    # The line breaks and numbers that a newline or an OBJECT stands for, by where each starts.
    standalone: Mapping[int, InlineCode] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return len(self.content.text) + sizes.TAG * len(self.codes)

    def positions(self) -> list[int]:
        """For each of `codes`, the index in `content` of the character that follows it."""
        return [self.content.position(code.span[0]) for code in self.codes]
