"""Format numbers and users' text for a reviewer, both in the report and in a file's comments."""

import math
import re

# Characters that would end a comment, are illegal in XML, or reverse the text's direction.
_UNSHOWABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def percent(similarity: float) -> str:
    """A similarity as a percentage, rounded down so that only an exact match has 100%."""
    return f"{math.floor(round(similarity * 100, 6))}%"


def visible(text: str, *, but: str = "") -> str:
    """Replace control characters, except those in `but`, with Python's escapes for them."""
    return _UNSHOWABLE.sub(lambda each: each[0] if each[0] in but else ascii(each[0])[1:-1], text)
