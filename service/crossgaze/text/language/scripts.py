"""Writing systems. The strings are the insides of character classes, for the `regex` module."""

from functools import lru_cache

import regex
from babel import Locale, localedata
from langcodes import Language

# Each character is a word or a syllable, so a full stop between two is no abbreviation's.
IDEOGRAPHIC = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
UNSPACED = rf"{IDEOGRAPHIC}\p{{Thai}}\p{{Lao}}\p{{Khmer}}\p{{Myanmar}}\p{{Tibetan}}"
# A word may touch the next one: Korean has spaces, but none before its particles.
JOINING = rf"{UNSPACED}\p{{Hangul}}"

_PROPERTY = r"\p{Script=%s}"
_MIXED_SCRIPTS = {
    "Hans": r"\p{Han}",
    "Hant": r"\p{Han}",
    "Jpan": IDEOGRAPHIC,
    "Kore": r"\p{Hangul}\p{Han}",
}
# Unicode has both kinds of Chinese as one script, but each of these encodings lacks the other's.
_CHARSETS = {"Hans": "gb2312", "Hant": "big5"}
_LETTERS = regex.compile(r"\p{L}+")
_MARK = regex.compile(r"\p{M}")
_UNSPACED_CHARACTER = regex.compile(rf"[{UNSPACED}\u3000-\u303f\uff00-\uffef]")


def is_unspaced(character: str) -> bool:
    """Whether it belongs to a script that puts no spaces between words."""
    return character > "\u0dff" and _UNSPACED_CHARACTER.match(character) is not None


@lru_cache(maxsize=1024)
def script_of(code: str) -> str:
    """Return the ISO 15924 script that the code names, or else its language's usual one."""
    return Language.get(code).maximize().script or "Latn"


def is_right_to_left(code: str) -> bool:
    return script_of(code) in ("Arab", "Hebr", "Thaa", "Nkoo", "Syrc", "Adlm", "Rohg")


def main_language(script: str) -> str | None:
    """Return the language that most text in this script is in."""
    return Language.make(script=script).maximize().language


def share_in(text: str, script: str) -> float:
    """The share of the text's letters that are in the script.

    They are counted in bytes, since a Chinese letter says more than a Latin one.
    """
    if text.isascii():
        return float(script == "Latn")
    letters = "".join(_LETTERS.findall(text))
    own = "".join(_runs_in(script).findall(letters))
    if charset := _CHARSETS.get(script):
        own = own.encode(charset, errors="ignore").decode(charset)
    return len(own.encode()) / max(len(letters.encode()), 1)


def is_in_script(character: str, script: str) -> bool:
    """A combining mark counts as part of any script."""
    return bool(_runs_in(script).match(character) or _MARK.match(character))


@lru_cache(maxsize=256)
def _runs_in(script: str) -> regex.Pattern[str]:
    try:
        return regex.compile(f"[{_MIXED_SCRIPTS.get(script) or _PROPERTY % script}]+")
    except regex.error:  # a style of writing, such as Fraktur, that Unicode has no letters for
        return _runs_in("Latn")


def is_written_unspaced(language: str) -> bool:
    """Whether the language has no spaces between words, judging by its own name in CLDR."""
    return localedata.exists(language) and is_unspaced((Locale(language).language_name or " ")[0])
