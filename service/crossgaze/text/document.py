"""What every format is parsed into: the runs of text to translate, as spans of the source.

Whatever lies outside the translated sentences is copied from the source as it stands.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from crossgaze.text.spans import Edit, Mapped, Span

# In a block's content: something that takes a word's place and is copied, such as inline code.
OBJECT = "\ufffc"


class Mark(NamedTuple):
    """An inline tag. It has no character in the content, and moves with the words around it.

    A close pairs with the nearest unpaired open before it, whatever their names.
    """

    kind: Literal["open", "close", "void"]
    span: Span


@dataclass(frozen=True)
class Block:
    """A paragraph, heading, cell or attribute value. No sentence runs over its ends.

    A line break in `content` is a soft wrap. Its span of the source, which may take in a quote
    mark, an indent or a <br>, replaces a space of the translation.
    """

    content: Mapped
    marks: list[Mark] = field(default_factory=list)
    # Given a translated sentence, the edits that keep it from being read as markup.
    escape: Callable[[str], list[Edit]] | None = None


@dataclass(frozen=True)
class Document:
    """Each list is in the source's order, and its members do not overlap."""

    source: str
    blocks: list[Block]
    # Blocks inside tags, such as alt text. They may lie within a mark or an object of `blocks`.
    attributes: list[Block] = field(default_factory=list)
    # Fixed changes outside any text, such as a new lang value or quotes around a bare value.
    edits: list[Edit] = field(default_factory=list)
