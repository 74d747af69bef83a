"""The one rule by which every resource format leaves a value untranslated."""

import re
from collections.abc import Sequence
from html import unescape

from crossgaze.formats.filter import SourceFile
from crossgaze.formats.resources.not_prose.keys import reason_by_key
from crossgaze.formats.resources.not_prose.names import reason_as_name
from crossgaze.formats.resources.not_prose.shapes import BOOLEAN, reason_by_shape

# Most strings start as a sentence does and have no sign of code, which is quick to see.
_SENTENCE = re.compile(r"[A-Z][a-z]{2,}+ [a-z]{2,}+\b[^;=*(]*+")


def why_not_prose(
    text: str, key: Sequence[str], file: SourceFile, declared: str | None = None
) -> str:
    """What a value is, such as "date pattern", or nothing if it is to be translated.

    `declared` is the language that the file says it is in.
    """
    if _SENTENCE.fullmatch(text):
        return ""
    value = (unescape(text) if "&" in text and ";" in text else text).strip()
    if value.count('"') == 2 and value[0] == value[-1] == '"':  # as people write .properties
        value = value[1:-1]
    language, by_shape = file.source or declared or file.only_source, reason_by_shape(value)
    # A glossary may well have "true" or "bold", and does not mean these settings by them.
    if by_shape == BOOLEAN:
        return by_shape
    if not by_shape and (by_key := reason_by_key(value, key, language)):
        return by_key
    reason = by_shape or reason_as_name(value, language)
    return "" if reason and file.has_given_translation(value) else reason


def remark_on(reason: str) -> str:
    """The line for a reviewer, in the formats that have a place for it."""
    return f"left as it is: {reason}"
