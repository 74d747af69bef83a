"""Character references: read from the source, and written where a translation needs them."""

import re
from collections.abc import Mapping
from html import unescape
from html.entities import html5

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text import sizes
from crossgaze.text.inline.block import Syntax
from crossgaze.text.spans import OBJECT, Edit, Mapped

_REFERENCE = re.compile(r"&(?:#[0-9]++|#[xX][0-9a-fA-F]++|[^\W\d][\w:.-]*+(?=;)|\w++)(?!=);?")
_SPELLINGS = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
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
    found = _REFERENCE.finditer(text.text)
    return text.edited(Edit(*each.span(), _read(each)) for each in found)


def _read(reference: re.Match[str]) -> str:
    found = meaning(reference[0])
    # With no semicolon, an unknown name is plain text, as in AT&T.
    return found if found != OBJECT or reference[0].endswith(";") else reference[0]


def decoded(text: str) -> str:
    """The text that `decode` would give, for a caller that needs no positions."""
    parts, done = [], 0
    while done < len(text):  # in windows, since `sub` holds two strings for each reference
        checkpoint()
        cut = text.find("&", done + sizes.SECTION)
        cut = len(text) if cut < 0 else cut
        parts.append(_REFERENCE.sub(_read, text[done:cut]))
        done = cut
    return "".join(parts)


class Escapes(Syntax):
    """A syntax in which certain characters have other spellings."""

    def __init__(self, spellings: Mapping[str, str]) -> None:
        self._spellings = spellings
        self._special = re.compile(f"[{re.escape(''.join(spellings))}]")

    def extended(self, spellings: Mapping[str, str]) -> "Escapes":
        return Escapes({**self._spellings, **spellings})

    def escape(self, text: str) -> list[Edit]:
        return [Edit(*x.span(), self._spellings[x[0]]) for x in self._special.finditer(text)]


IN_TEXT = Escapes(_SPELLINGS)
IN_QUOTES = {'"': Escapes(_SPELLINGS | {'"': "&quot;"}), "'": Escapes(_SPELLINGS | {"'": "&#39;"})}
