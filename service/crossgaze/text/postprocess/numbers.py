"""Repair numbers that a model has mangled, so that each is as it was or rightly localised."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

import regex

from crossgaze.text.language.cldr import number_signs
from crossgaze.text.language.frequencies import FUNCTION_WORD, rarity
from crossgaze.text.language.numbers import changed_number
from crossgaze.text.spans import Edit, Span

_NUMBER = re.compile(r"[0-9]++(?:[.,'’][0-9]++|[ \xa0\u202f][0-9]{3}(?![0-9]))*+")
_BEFORE, _AFTER = r"(?<![0-9])(?<![0-9][.,])", r"(?![.,]?[0-9])"
# What makes 3.11 a name, and no decimal.
_NAMING = regex.compile(
    r"(?r)(?:(?i:version|release|section|chapter|figure|table|\bv)|\w \p{Lu}\w*\p{Ll}\w*) ?"
)
_WORD_BEFORE = regex.compile(r"(?r)(\p{L}+) ")
_WORD_AFTER = regex.compile(r"\s?(?:(?P<unit>[%°\p{Sc}]|[gmsl]\b)|(?P<word>\p{L}+))")
_ALIKE = 0.75
_LONGEST = 40


def number_edits(source: str, text: str, languages: tuple[str, str]) -> list[Edit]:
    edits: dict[int, Edit] = {}
    for match in _NUMBER.finditer(source):
        number, digits = match[0], _digits(match[0])
        if (number == digits and len(digits) < 4) or len(number) > _LONGEST:
            continue
        right = right_spellings(source, match.span(), languages)
        for found in _written(number, source, text, languages):
            if _plain(found[0]) not in map(_plain, right):
                edits.setdefault(found.start(), Edit(*found.span(), right[0]))
    return list(edits.values())


def whole_number(source: str, span: Span) -> Span:
    """The number, with its groups and its decimals, that this span is a part of."""
    around = (x.span() for x in _NUMBER.finditer(source) if x.start() <= span[0] < x.end())
    return next(around, span)


def right_spellings(source: str, span: Span, languages: tuple[str, str]) -> list[str]:
    """The ways in which a translation may write the number at this span, the best first."""
    number, start = source[slice(*span)], span[0]
    is_named = _NAMING.match(source, max(start - _LONGEST, 0), start)
    if is_named and re.fullmatch(r"[0-9]{1,2}\.[0-9]{1,2}", number):
        return [number]
    spellings = _spellings(number, languages)
    if not _changes_worth(number, languages):
        return spellings
    if "." in number and (is_named or _may_be_name(source, span, languages[0])):
        return spellings
    return [each for each in spellings if each != number] or spellings


def _may_be_name(source: str, span: Span, language: str) -> bool:
    """Whether a number may be a name, as in "see rule 3.102 for this", where it counts nothing."""
    before = _WORD_BEFORE.match(source, max(span[0] - _LONGEST, 0), span[0])
    after = _WORD_AFTER.match(source, span[1])
    counts = after and (after["unit"] or rarity(after["word"], language) > FUNCTION_WORD)
    return bool(before and rarity(before[1], language) > FUNCTION_WORD and not counts)


def _changes_worth(number: str, languages: tuple[str, str]) -> bool:
    """Whether copying a number changes its value: to a German, 1,250 is one and a quarter."""
    (group, point), (own_group, own_point) = map(number_signs, languages)
    found = re.fullmatch(r"[1-9][0-9]{0,2}([.,])[0-9]{3}", number)
    return bool(found and (found[1] == group == own_point or found[1] == point == own_group))


def places_of(number: str, text: str) -> list[re.Match[str]]:
    """The places where a number's digits stand in a text, with any separators between them."""
    digits = _digits(number)
    pattern = _BEFORE + r"[.,'’\s]{0,2}".join(digits) + _AFTER
    return list(re.finditer(pattern, text)) if 0 < len(digits) <= _LONGEST else []


def _written(
    number: str, source: str, text: str, languages: tuple[str, str]
) -> Iterator[re.Match[str]]:
    """Where the model wrote a number: its digits, or else a number that is nearly the same."""
    digits = _digits(number)
    others = [each for each in _NUMBER.findall(source) if each != number]
    if digits in map(_digits, others):
        return
    same = places_of(number, text)
    yield from (each for each in same if each[0] == number or each[0] not in source)
    lost = None if same or len(digits) < 4 else changed_number(source, text, languages)
    if not lost or source[slice(*lost)] not in number or len(digits.strip("0")) < 3:
        return
    for found in _NUMBER.finditer(text):
        own = _digits(found[0])
        is_new = own not in map(_digits, others)
        if is_new and own[0] == digits[0] and SequenceMatcher(None, own, digits).ratio() >= _ALIKE:
            yield found
            return


def _spellings(number: str, languages: tuple[str, str]) -> list[str]:
    """The right ways to write a number in the target language, the best first."""
    (group, point), (own_group, own_point) = map(number_signs, languages)
    grouped = rf"[0-9]{{1,3}}(?:[{re.escape(_plain(group))} ][0-9]{{2,3}})+(?<=[0-9]{{3}})"
    parts = re.fullmatch(rf"({grouped}|[0-9]+)(?:{re.escape(point)}([0-9]+))?", _plain(number))
    if not parts:  # a date, an address or a version
        return [number]
    whole, decimals = _digits(parts[1]), own_point + parts[2] if parts[2] else ""
    threes = re.sub(r"(?<=.)(?=(?:...)+$)", " ", whole)
    forms = [threes.replace(" ", own_group) + decimals, threes + decimals, whole + decimals, number]
    return forms if parts[1] != whole else [forms[2], *forms]


def _digits(number: str) -> str:
    return re.sub("[^0-9]", "", number)


def _plain(number: str) -> str:
    return re.sub(r"\s", " ", number).replace("’", "'")
