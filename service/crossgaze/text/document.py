"""A document, which every format is read into. Its text to translate is given as spans of the
source, and all else is copied from the source as it stands."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, NamedTuple, TypeVar

from crossgaze.text.inline.block import Block
from crossgaze.text.spans import Edit, Mapped, Span

Place = TypeVar("Place", covariant=True)


class Kept(NamedTuple):
    """Text that a reader will see, and that is left in the source language on purpose."""

    span: Span
    reason: str


@dataclass(frozen=True)
class Section:
    """The part of a document that is read at one time. Each list is in order, without overlaps."""

    end: int  # no later section has anything before this position
    blocks: list[Block]
    # Blocks inside tags, such as alt text. They may lie within a code or an object of `blocks`.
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
    """A source text with the means to parse it. Each call of `read` starts from the beginning, and
    parses only as far as its caller reads."""

    source: str
    read: Callable[[], Iterable[Section]]
    is_markup: bool = False
    arguments: Sequence[Argument] = ()  # in order
    # The number to show the model for a placeholder, by the placeholder's start, so that the model
    # chooses a certain plural form.
    counts: Mapping[int, str] = field(default_factory=dict)
    wants_links: bool = False  # its writer needs the word links, whatever the caller asked for
    is_literal: bool = False  # ICU branches, links and accelerators in it are not looked for
    doubles_apostrophes: bool = False  # as MessageFormat demands
    is_flutter: bool = False  # so `=1` and `one` are the same case of a plural
    # For a paragraph of a zipped document, where each of its inline codes starts.
    code_starts: Sequence[int] | None = None

    @property
    def anchors(self) -> Sequence[int]:
        """The positions of the source that the result reports on, saying where each has gone."""
        return self.code_starts or [each.span[0] for each in self.arguments]

    @property
    def is_rich_text(self) -> bool:
        """Whether its format has inline codes, even if it has none itself."""
        return self.is_markup or self.code_starts is not None

    @staticmethod
    def verbatim(source: str) -> "Document":
        """A document that is one block, whatever its length and its layout."""
        section = Section(len(source), [Block(Mapped.verbatim(source))])
        return Document(source, lambda: [section], is_literal=True)

    def held(self) -> "Document":
        """A copy that is parsed once, now. It takes many times the memory of its source."""
        sections = list(self.read())
        return replace(self, read=lambda: sections)


@dataclass(frozen=True)
class Unit(Generic[Place]):
    """One text of a request or of a file: a whole page, a catalog's message, a few subtitles."""

    place: Place  # where it stands, in the terms of the filter or request that made it
    document: Document
