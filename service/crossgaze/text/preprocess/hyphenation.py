"""Join the words that a hyphen has divided at the end of a line, as in text copied from a PDF."""

import regex

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.language.frequencies import FUNCTION_WORD, is_listed, rarity
from crossgaze.text.spans import Edit, Mapped

_DIVIDED = regex.compile(
    r"""(?<!\p{L}) (?P<first>\p{L}{1,40}+) (?P<hyphen>[\-\u00ad\u2010]) (?P<wrap>\r?\n)
    (?=(?P<second>\p{Ll}{2,40}+))""",
    regex.VERBOSE,
)


def dehyphenated(content: Mapped, language: str) -> Mapped:
    if "\n" not in content.text:
        return content
    edits = []
    for word in _DIVIDED.finditer(content.text):
        checkpoint()
        first, second = word["first"], word["second"]
        start = word.start("hyphen")
        if word["hyphen"] != "\u00ad" and not is_listed(first + second, language):
            if _is_conjunction(second, language):
                continue
            if is_listed(first, language) and is_listed(second, language):  # as in "well-known"
                start = word.start("wrap")
        edits.append(Edit(start, word.end(), ""))
    return content.edited(edits)


def _is_conjunction(word: str, language: str) -> bool:
    """Whether a word may follow a hyphen that waits for a later word, as in "pre- and post-war"."""
    return len(word) <= 4 and rarity(word, language) < FUNCTION_WORD
