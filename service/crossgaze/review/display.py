"""How figures and users' text are shown, in a report as in a file's comments."""

import math
import re

# What would end a comment, has no place in XML, or would turn the words around it backwards.
_UNSHOWABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def percent(similarity: float) -> str:
    """Rounded down, so that only an exact match has 100%."""
    return f"{math.floor(round(similarity * 100, 6))}%"


def visible(text: str, *, but: str = "") -> str:
    """With control characters spelt as Python spells them."""
    return _UNSHOWABLE.sub(lambda each: each[0] if each[0] in but else ascii(each[0])[1:-1], text)
