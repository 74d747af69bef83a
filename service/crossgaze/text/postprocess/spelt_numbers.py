"""Repair a number that the source spells out. German says its digits in the other order and French
counts in twenties, so a small model turns eighty-four into vierundvierzig."""

import re
from collections.abc import Callable

from crossgaze.text.spans import Edit

_ENGLISH_ONES = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_ENGLISH_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_ENGLISH = re.compile(
    rf"\b({'|'.join(_ENGLISH_TENS)})(?:[- ]({'|'.join(_ENGLISH_ONES)}))?\b",
    re.IGNORECASE | re.ASCII,
)
# With one of these, the number may be a part of a larger one, a year, a time, an ordinal or a
# fraction, which a translation rightly words in its own way.
_COMPLICATES = re.compile(
    r"hundred|thousand|illion|teen|dozen|score|half|quarter|ties\b|tieth|ty-(?:first|second|third"
    r"|\w+th)|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|past|to)"
    r" (?:twen|thir|for|fif)ty|ty (?:past|to)\b",
    re.IGNORECASE,
)
_GERMAN_ONES = ("ein", "zwei", "drei", "vier", "fünf", "sechs", "sieben", "acht", "neun")
_GERMAN_TENS = (
    "zwanzig",
    "dreißig",
    "vierzig",
    "fünfzig",
    "sechzig",
    "siebzig",
    "achtzig",
    "neunzig",
)
_FRENCH_ONES = (
    *("un", "deux", "trois", "quatre", "cinq", "six", "sept", "huit", "neuf", "dix", "onze"),
    *("douze", "treize", "quatorze", "quinze", "seize", "dix-sept", "dix-huit", "dix-neuf"),
)
_FRENCH_TENS = {20: "vingt", 30: "trente", 40: "quarante", 50: "cinquante", 60: "soixante"}


def _german(number: int) -> str:
    tens, ones = divmod(number, 10)
    return (f"{_GERMAN_ONES[ones - 1]}und" if ones else "") + _GERMAN_TENS[tens - 2]


def _french(number: int) -> str:
    rest = number % (20 if number >= 60 else 10)
    if number >= 80:
        return f"quatre-vingt-{_FRENCH_ONES[rest - 1]}" if rest else "quatre-vingts"
    joint = " et " if rest in (1, 11) else "-"
    return _FRENCH_TENS[number - rest] + (joint + _FRENCH_ONES[rest - 1] if rest else "")


# How each language spells 20 to 99, and what a model's attempt at one of those looks like.
_TARGETS: dict[str, tuple[Callable[[int], str], str]] = {
    "de": (_german, rf"(?:\w{{3,6}}und)?(?:{'|'.join(_GERMAN_TENS)}|dreissig)(?:s+ig)?"),
    "fr": (
        _french,
        rf"(?:quatre-vingts?|{'|'.join(_FRENCH_TENS.values())})"
        rf"(?:[- ]et[- ](?:une?|onze)\b|-(?:une|{'|'.join(_FRENCH_ONES)})\b){{0,3}}",
    ),
}


def spelt_number_edits(source: str, text: str, languages: tuple[str, str]) -> list[Edit]:
    """If the translation lacks one such number and has one that the source lacks, swap them."""
    own, target = (each.partition("-")[0] for each in languages)
    if own != "en" or target not in _TARGETS or "ty" not in source or _COMPLICATES.search(source):
        return []
    spell, attempt = _TARGETS[target]
    spelt = {_value(each) for each in _ENGLISH.finditer(source)}
    if not any(number % 10 for number in spelt):
        return []
    given = spelt | {int(each) for each in re.findall(r"(?<!\d)[2-9]\d(?!\d)", source)}
    values = {_folded(form): number for number in given for form in (spell(number), str(number))}
    written = list(re.finditer(rf"(?i)(?<![\w.,:])(?:{attempt}|[2-9]\d)(?!\w|[.,:]\d)", text))
    lost = spelt - {values.get(_folded(each[0])) for each in written}
    wrong = [each for each in written if _folded(each[0]) not in values]
    if len(lost) != 1 or len(wrong) != 1:
        return []
    [number], [found] = lost, wrong
    right = str(number) if found[0].isdigit() else spell(number)
    return [Edit(*found.span(), right.capitalize() if found[0][0].isupper() else right)]


def _value(match: re.Match[str]) -> int:
    ones = _ENGLISH_ONES.index(match[2].casefold()) + 1 if match[2] else 0
    return 10 * (_ENGLISH_TENS.index(match[1].casefold()) + 2) + ones


def _folded(word: str) -> str:
    """Without the differences that are no mistakes: case, hyphens, ß and the feminine of un."""
    return re.sub(r"une$", "un", word.casefold().replace("-", " "))
