"""Writing systems. The strings are the insides of character classes, for the `regex` module."""

import regex
from babel import Locale, localedata

# Each character is a word or a syllable, so a full stop between two is no abbreviation's.
IDEOGRAPHIC = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
UNSPACED = rf"{IDEOGRAPHIC}\p{{Thai}}\p{{Lao}}\p{{Khmer}}\p{{Myanmar}}\p{{Tibetan}}"
# A word may touch the next one: Korean has spaces, but none before its particles.
JOINING = rf"{UNSPACED}\p{{Hangul}}"

_UNSPACED_CHARACTER = regex.compile(rf"[{UNSPACED}\u3000-\u303f\uff00-\uffef]")


def is_unspaced(character: str) -> bool:
    """Whether it belongs to a script that puts no spaces between words."""
    return character > "\u0dff" and _UNSPACED_CHARACTER.match(character) is not None


def is_written_unspaced(language: str) -> bool:
    """Judged by its own name for itself, in CLDR."""
    return localedata.exists(language) and is_unspaced((Locale(language).language_name or " ")[0])
