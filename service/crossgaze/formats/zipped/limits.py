"""The limits on a document's text. A paragraph is held whole, at about 1 KB for each piece."""

import re

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.xml.elements import Node
from crossgaze_base.textfile import UnreadableFileError

LONGEST_TEXT = 250_000  # characters of a paragraph, a cell or a value
MOST_PIECES = 50_000  # of a paragraph
LONGEST_FORMATTING = 16_384  # characters of the XML that is repeated for each piece of a run
MOST_CHARACTERS = 20_000_000  # to translate, with their tags
LONGEST_PLACE = 120  # characters of a name that every warning repeats
# What an escaped character or an unusual space, and a tag, count as. Each text counts as one tag
# more, which limits the number of texts too.
_PER_ENTITY, _PER_TAG = 5, 10
_SPELT = re.compile(r"[&<>]|[^\S ]|(?<= ) ")


class ParagraphSize:
    """Counts a paragraph as it is read, to refuse it before it is held."""

    def __init__(self, paragraph: Node) -> None:
        self._paragraph = paragraph
        self._pieces = self._characters = 0

    def add(self, pieces: int = 1, text: str = "") -> None:
        checkpoint()
        self._pieces += pieces
        self._characters += len(text)
        if self._pieces > MOST_PIECES:
            what = "runs, properties, tabs and other elements"
            raise self._paragraph.refusal(f"a paragraph has over {MOST_PIECES} {what}; split it")
        if self._characters > LONGEST_TEXT:
            raise self._paragraph.refusal(
                f"a paragraph has over {LONGEST_TEXT} characters; split it"
            )


class TextSize:
    """Counts all that a document has to translate, much of which may be in flight at once."""

    def __init__(self, name: str) -> None:
        self._name, self._characters = name, 0

    def add(self, text: str, tags: int = 0) -> None:
        """Count a text, with a rough figure for its entities and tags."""
        spelt = len(_SPELT.findall(text))
        self._characters += len(text) + _PER_ENTITY * spelt + _PER_TAG * (tags + 1)
        if self._characters > MOST_CHARACTERS:
            raise UnreadableFileError(
                f"{self._name} has over {MOST_CHARACTERS} characters to translate; split it"
            )


def check_formatting(node: Node, end: int) -> None:
    """Refuse an element whose XML, from its start up to `end`, is too long to repeat."""
    if end - node.start > LONGEST_FORMATTING:
        tag = node.tag[:40]
        raise node.refusal(f"the formatting in <{tag}> has over {LONGEST_FORMATTING} characters")
