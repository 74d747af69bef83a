"""Elements whose text is the name of an icon, which a font draws as a picture."""

import re

from crossgaze.text.spans import Span

_ELEMENT = re.compile(r"(?:\w++-)*icon", re.IGNORECASE)
_FONT = re.compile(
    r"""material[-\ ]?(?:icon|symbol) | google[-\ ]symbols | \b(?:mat|md|v|q)-icon(?![\w-])
    | \bss-(?:icon|standard|social|gizmo|pika)\b | \b(?:lsf|liga|ligature)\b""",
    re.VERBOSE | re.IGNORECASE,
)
_CLASS = re.compile(r"(?<![\w-])(?!(?:has|with|no)[-_])(?:[\w-]*[-_])?(?:icons?|symbols)(?![\w-])")
_NAME = re.compile(r"\s{0,200}+(?:[a-z\d]++(?:[-_][a-z\d]++)*+)\s{0,200}+</")
_AFTER_WORD = re.compile(r"[^\W_],?\s+\Z")
_GOES_ON = re.compile(r"\s++[^\W\d_]|[.,;:!?)]")


def is_icon(name: str, source: str, opening: Span) -> bool:
    """Whether an element holds just an icon's name. `opening` is the span of its start tag."""
    start, end = opening
    if not _NAME.match(source, end, end + 500):
        return False
    tag = source[start : min(end, start + 1000)]
    if _ELEMENT.fullmatch(name) or _FONT.search(tag):
        return True
    # Any element may be styled with an icon beside its word, but these two are then the icon.
    is_hidden = name.lower() == "i" and "aria-hidden" in tag
    return is_hidden or (name.lower() in ("i", "span") and _CLASS.search(tag) is not None)


def takes_a_words_place(source: str, icon: Span) -> bool:
    """Whether an icon is part of a sentence, as in "Tap ⚙ to begin", and no label's decoration."""
    start, end = icon
    follows_word = _AFTER_WORD.search(source, max(start - 80, 0), start)
    return bool(follows_word and _GOES_ON.match(source, end, end + 80))
