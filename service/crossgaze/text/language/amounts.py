"""The value of a number, however it is written: 25,000 and 2万5千 and 2만 5천 and 25 thousand."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from crossgaze.text.language.cldr import scale_words
from crossgaze.text.spans import Span

# Digits are grouped in threes, or as in India in twos before the last three.
WHOLE_NUMBER = (
    r"\d{1,2}(?:,\d\d){1,8},\d{3}(?!\d)|\d{1,3}(?:[ \xa0\u202f\u2009.,'’٬]\d{3})+(?!\d)|\d+"
)
_IN_DIGITS = rf"(?:{WHOLE_NUMBER})(?:[.,٫．]\d+)?"

_DIGITS = {
    letter: value
    for letters in ("〇一二三四五六七八九", "零壹贰叁肆伍陆柒捌玖", "영일이삼사오육칠팔구")
    for value, letter in enumerate(letters)
} | {"两": 2, "兩": 2}
_MYRIAD = 10**4
_POWERS = {"十拾십": 1, "百佰백": 2, "千仟천": 3, "万萬만": 4, "亿億억": 8, "兆조": 12}
_UNITS = {letter: 10**power for letters, power in _POWERS.items() for letter in letters}
_ENGLISH_ONES = "one two three four five six seven eight nine ten".split()  # noqa: SIM905
_TENS = (
    "twenty thirty forty fifty sixty seventy eighty ninety",
    "스물 서른 마흔 쉰 예순 일흔 여든 아흔",  # Korean's own, beside those from Chinese
)
_WORDS = {word: 10 * at for tens in _TENS for at, word in enumerate(tens.split(), 2)}
_WORDS |= {word: at for at, word in enumerate(_ENGLISH_ONES, 1)} | {"스무": 20}
# English is on one side of most translations. Chinese and Japanese also count in tenths.
_OTHER_SCALES = {"hundred": 100, "lakh": 10**5, "crore": 10**7, "bn": 10**9, "成": 10, "割": 10}
_UNIT = f"[{''.join(_UNITS)}]"
_PART = regex.compile(rf"{_IN_DIGITS}|[{''.join(_DIGITS)}]+|{_UNIT}|[A-Za-z]+|{'|'.join(_WORDS)}")
_NUMERAL = rf"""
    (?: (?:{_IN_DIGITS}) (?:[\ 多余餘]?(?={_UNIT}))? | [{"".join(_DIGITS)}] | {_UNIT} )
    (?: [{"".join(_DIGITS)}](?<!\d.) | {_UNIT} | (?<={_UNIT})\ ?(?:{_IN_DIGITS})
      | (?<=[만억조])\ (?=[{"".join(_DIGITS)}]?{_UNIT}) ){{0,24}}+
  | (?<!\p{{L}}) (?:{"|".join(_WORDS)}) (?:[-\ ](?:{"|".join(_ENGLISH_ONES)}))? (?![a-z])
  | (?<!\p{{L}}) a(?=\ )
"""
# Half past an hour; and 八折, a price of eight tenths, which is 20% off.
_IDIOM = regex.compile(r"[点點時时]半|시 ?반|(?P<paid>[一二三四五六七八九]{1,2}|\d\d?)折")
_RANGE_GAP = regex.compile(r"\s?[-–~～]\s?|\s?\p{L}{1,3}\s?")  # 2 to 3 million
_LONGEST_ENDING = 4  # letters that a language may add to a word such as "million"


class Amount(NamedTuple):
    """A number in a text, with each value that it may have."""

    span: Span
    values: frozenset[str]  # more than one where it can be read in several ways
    is_scaled: bool  # whether a word such as "million", or a character, multiplies it
    in_myriads: bool


def plain_digits(number: str) -> str:
    """Return the digits in ASCII, without their separators."""
    return "".join(str(unicodedata.decimal(each)) for each in number if each.isdecimal())


def amounts(text: str, languages: tuple[str, ...]) -> list[Amount]:
    """Find all that may be a number. Much of it, such as the 一 of 一共, is none."""
    pattern, scales = _reader(languages)
    found: list[Amount] = []
    following, factors = None, set[int]()
    for match in reversed(list(pattern.finditer(text))):
        numeral, scale = match["numeral"].lower(), match["scale"]
        values = set(_values(numeral))
        largest = max((_UNITS.get(each, 1) for each in numeral), default=1)
        own = scales.get(scale.lower(), set()) if scale else set()
        if own:
            values = {value * factor for value in values for factor in own}
        elif following and _RANGE_GAP.fullmatch(text, match.end(), following.start()):
            values |= {value * factor for value in values for factor in factors}
        if own or numeral != "a":
            keys = frozenset(f"{value:.15g}" for value in values)
            found.append(Amount(match.span(), keys, bool(own) or largest > 1, largest >= _MYRIAD))
        following, factors = match, own or {largest}
    return found[::-1] + list(_idioms(text))


def _idioms(text: str) -> Iterator[Amount]:
    for match in _IDIOM.finditer(text):
        values = {30}
        if match["paid"]:
            paid = int(f"{_value(match['paid']):.0f}".ljust(2, "0"))
            values = {paid, 100 - paid}
        yield Amount(match.span(), frozenset(map(str, values)), is_scaled=False, in_myriads=False)


def _values(numeral: str) -> Iterator[float]:
    parts = _PART.findall(numeral)
    if not parts:
        return
    yield _sum(parts)
    if first := regex.fullmatch(r"(\d+)[.,](\d{3})", parts[0]):  # 1.250 may also be 1¼
        yield _sum([f"{first[1]}.{first[2]}0", *parts[1:]])
    if len(parts) > 2 and len(parts[-1]) == 1 and parts[-1] not in _UNITS and parts[-2] in _UNITS:
        yield _sum(parts[:-1]) + _sum(parts[-1:]) * _UNITS[parts[-2]] / 10  # 两万五 is 25,000


def _sum(parts: list[str]) -> float:
    total = group = number = 0.0  # in myriads and above; below that; and not yet multiplied
    for part in parts:
        unit = _UNITS.get(part)
        if unit is None:
            number += _value(part)
        elif unit < _MYRIAD:
            group, number = group + (number or 1) * unit, 0
        elif total < unit:
            total, group, number = (total + group + number or 1) * unit, 0, 0
        else:
            total, group, number = total + (group + number or 1) * unit, 0, 0
    return total + group + number


def _value(part: str) -> float:
    if whole := regex.match(WHOLE_NUMBER, part):
        return float(f"{plain_digits(whole[0])}.{plain_digits(part[whole.end() :])}")
    if part[0] in _DIGITS and part not in _WORDS:
        return float("".join(str(_DIGITS[each]) for each in part))  # as years are: 二〇二四
    return _WORDS.get(part, 1)


@lru_cache(maxsize=64)
def _reader(languages: tuple[str, ...]) -> tuple[regex.Pattern[str], dict[str, set[int]]]:
    """A word may have several values, as "billion" has in English and in French."""
    scales = {word: {factor} for word, factor in _OTHER_SCALES.items()}
    for language in ("en", *languages):
        for word, factor in scale_words(language).items():
            if word[-1] not in _UNITS:
                scales.setdefault(word, set()).add(factor)
    words = sorted(scales, key=len, reverse=True)
    ending = rf"[\p{{L}}\p{{M}}]{{0,{_LONGEST_ENDING}}}+"
    long, short = ("|".join(regex.escape(w) for w in words if (len(w) > 4) == x) for x in (1, 0))
    alone = r"(?:(?<=\p{Han})|(?![\p{Latin}\p{Cyrillic}\p{Greek}]))"
    scale = rf"[\s-]?(?:(?P<scale>{long}){ending}|(?P<scale>{short}){alone})"
    pattern = rf"(?P<numeral>{_NUMERAL})(?:{scale})?"
    return regex.compile(pattern, regex.VERBOSE | regex.IGNORECASE), scales
