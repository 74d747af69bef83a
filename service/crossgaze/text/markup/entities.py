"""Character references: read from the source, and written where a translation needs them."""

import re
from collections.abc import Iterator
from html import unescape
from html.entities import html5

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text import sizes
from crossgaze.text.inline.block import Syntax
from crossgaze.text.spans import OBJECT, Edit, Mapped

_REFERENCE = re.compile(r"&(?:#[0-9]++|#[xX][0-9a-fA-F]++|[^\W\d][\w:.-]*+(?=;)|\w++)(?!=);?")
_SPELLINGS = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;"}
_LONGEST_NUMERIC = 16


def meaning(reference: str) -> str:
    """The characters that a reference stands for, or OBJECT if they are unknown."""
    if not reference.startswith("&#"):
        return html5.get(reference[1:], OBJECT)
    decoded = unescape(reference) if len(reference) <= _LONGEST_NUMERIC else ""
    return OBJECT if decoded in ("", "\ufffd") else decoded


def decode(text: Mapped) -> Mapped:
    if "&" not in text.text:
        return text
    return text.edited(_meanings(text.text))


def _meanings(text: str) -> Iterator[Edit]:
    for match in _REFERENCE.finditer(text):
        found = meaning(match[0])
        # With no semicolon, an unknown name is plain text, as in AT&T.
        if found != OBJECT or match[0].endswith(";"):
            yield Edit(*match.span(), found)


def decoded(text: str) -> str:
    """The text that `decode` would give, for a caller that needs no positions."""

    def read(match: re.Match[str]) -> str:
        found = meaning(match[0])
        return found if found != OBJECT or match[0].endswith(";") else match[0]

    parts, done = [], 0
    while done < len(text):  # in windows, since `sub` holds two strings for each reference
        checkpoint()
        cut = text.find("&", done + sizes.SECTION)
        cut = len(text) if cut < 0 else cut
        parts.append(_REFERENCE.sub(read, text[done:cut]))
        done = cut
    return "".join(parts)


class _Entities(Syntax):
    """A syntax in which certain characters are written as entities."""

    def __init__(self, characters: str) -> None:
        self._special = re.compile(f"[{characters}]")

    def escape(self, text: str) -> list[Edit]:
        return [Edit(*each.span(), _SPELLINGS[each[0]]) for each in self._special.finditer(text)]


IN_TEXT = _Entities("&<>")
IN_QUOTES = {quote: _Entities("&<>" + quote) for quote in "\"'"}
