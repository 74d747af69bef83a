"""Give the model plain characters, while spans still point at the caller's."""

import unicodedata
from collections.abc import Iterator

import regex

from crossgaze.text.language.scripts import UNSPACED
from crossgaze.text.preprocess.notations import ISOLATED_VALUE
from crossgaze.text.spans import Edit, Mapped

# Soft hyphens, zero-width spaces and direction marks; joiners only where they do nothing.
_INVISIBLE = (
    r"[\u00ad\u034f\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff]"
    r"|(?<![^\p{Latin}\p{Cyrillic}\p{Greek}\p{P}\s\u00ad\u200b-\u200d])[\u200c\u200d]"
)
# In a script without spaces, a line may be wrapped in the middle of a word.
_UNSPACED_WRAP = rf"(?<=[{UNSPACED}，、])\r?\n(?=[{UNSPACED}])"
_HIDDEN = regex.compile(rf"{ISOLATED_VALUE}(*SKIP)(*FAIL)|(?:{_INVISIBLE})+|{_UNSPACED_WRAP}")
_ODD_SPACE = regex.compile(r"\s{2,}|[^\S ]")
_COMPOSABLE = regex.compile(r"[\u1100-\u11ff]+|\P{M}\p{M}+|[^\x00-\u036f]")


def normalized(content: Mapped) -> Mapped:
    """The text in NFC, without invisible characters, and with single plain spaces."""
    if not content.text.isascii():
        content = content.edited(Edit(*each.span(), "") for each in _HIDDEN.finditer(content.text))
        if not unicodedata.is_normalized("NFC", content.text):
            content = content.edited(_compositions(content.text))
    if content.text.isprintable() and "  " not in content.text:
        return content
    return content.edited(Edit(*each.span(), " ") for each in _ODD_SPACE.finditer(content.text))


def _compositions(text: str) -> Iterator[Edit]:
    for match in _COMPOSABLE.finditer(text):
        # Reordering an endless pile of marks would take quadratic time.
        if len(match[0]) < 64 and (composed := unicodedata.normalize("NFC", match[0])) != match[0]:
            yield Edit(*match.span(), composed)
