"""Find a number that a translation has changed, allowing for how each language writes them."""

import re

from crossgaze.text.language.amounts import WHOLE_NUMBER, Amount, amounts, plain_digits
from crossgaze.text.language.by_language import CUES
from crossgaze.text.spans import Span

_SPELLED_OUT_UP_TO = 20
_NUMBER = re.compile(WHOLE_NUMBER)
_AFTERNOON = re.compile(rf"(\d{{1,2}})(?:[:.]\d\d)? ?(?:{CUES.afternoon})\b", re.IGNORECASE)
_MYRIAD = re.compile("[万萬亿億兆만억조]")
# Enough Chinese numerals that they are no idiom, as 十分 and 千万 are.
_SPELLED_OUT = re.compile("[一二两兩三四五六七八九][十百千万萬亿億]")


def _numbers(text: str) -> dict[str, Span]:
    """Find each number, without its grouping. A decimal fraction counts as two numbers."""
    found: dict[str, Span] = {}
    for match in _NUMBER.finditer(text):
        found.setdefault(plain_digits(match[0]).lstrip("0"), match.span())
    found.pop("", None)
    return found


def changed_number(source: str, target: str, languages: tuple[str, ...] = ()) -> Span | None:
    """The first number of the source that its translation lacks."""
    given = _numbers(source)
    if not given and not _SPELLED_OUT.search(source):
        return None
    written = _numbers(target)
    same = _equivalents(f"{source} {target}", given | written)
    lost, new = _absent(given, written, target, same), _absent(written, given, source, same)
    if (
        not lost
        and not _MYRIAD.search(source + target)
        and not (new and _SPELLED_OUT.search(source))
    ):
        return None
    # The digits differ, but what they are worth may not.
    ours, theirs = amounts(source, languages), amounts(target, languages)
    lost, new = _not_worth(lost, ours, theirs, same), _not_worth(new, theirs, ours, same)
    # A small number may be spelled out, unless another has taken its place.
    for digits, span in lost.items():
        if new or len(digits) > 2 or int(digits) > _SPELLED_OUT_UP_TO:
            return span
    others = _unmatched(theirs, ours)
    for amount in _unmatched(ours, theirs):
        text = source[slice(*amount.span)]
        if new and _SPELLED_OUT.search(text):
            return amount.span
        if any(_is_rescaled(amount, text, other, target[slice(*other.span)]) for other in others):
            return amount.span
    return None


def _equivalents(texts: str, numbers: dict[str, Span]) -> dict[str, str]:
    """Pair up numbers that mean the same: 3 pm and 15, or the 1980s and the 80s."""
    hours = {str(int(hour)): str(int(hour) + 12) for hour in _AFTERNOON.findall(texts)}
    decades = {each: each[2:] for each in numbers if re.fullmatch(r"1[5-9][1-9]0|20[1-9]0", each)}
    return hours | decades | {other: one for one, other in (hours | decades).items()}


def _absent(
    numbers: dict[str, Span], others: dict[str, Span], other_text: str, same: dict[str, str]
) -> dict[str, Span]:
    parts = {plain_digits(each).lstrip("0") for each in re.findall(r"\d+", other_text)}
    return {
        digits: span
        for digits, span in numbers.items()
        if digits not in others and digits not in parts and same.get(digits) not in others
    }


def _not_worth(
    numbers: dict[str, Span], own: list[Amount], others: list[Amount], same: dict[str, str]
) -> dict[str, Span]:
    """Keep the numbers that are no part of an amount which the other text has too."""
    values = {value for each in others for value in each.values}
    matched = {at for each in own if each.values & values for at in range(*each.span)}
    return {
        digits: span
        for digits, span in numbers.items()
        if span[0] not in matched and same.get(digits) not in values
    }


def _unmatched(own: list[Amount], others: list[Amount]) -> list[Amount]:
    values = {value for each in others for value in each.values}
    return [each for each in own if each.is_scaled and values.isdisjoint(each.values)]


def _is_rescaled(one: Amount, text: str, other: Amount, other_text: str) -> bool:
    """Whether the digits are the same but the unit is not, as when 3 billion becomes 3亿."""
    digits = plain_digits(text)
    return (
        one.in_myriads != other.in_myriads and bool(digits) and digits == plain_digits(other_text)
    )
