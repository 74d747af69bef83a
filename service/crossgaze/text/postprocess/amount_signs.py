"""Give an amount back its currency or its per cent sign, where a model has changed or lost it."""

from collections import Counter

import regex

from crossgaze.text.language.frequencies import FUNCTION_WORD, rarity
from crossgaze.text.postprocess.numbers import places_of
from crossgaze.text.spans import Edit

_NUMBER = regex.compile(r"\d++(?:[.,]\d++)*+")
_ANY_SIGN = regex.compile(r"[\p{Sc}%]")
_SIGN_BEFORE = regex.compile(r"(?r)(?<!\d\s?)(?P<sign>\p{Sc})\s?")
_SIGN_AFTER = regex.compile(r"\s?(?P<sign>[\p{Sc}%])(?!\s?\d)")
_NAME_AFTER = regex.compile(r"\s(?P<sign>(?i:(?P<euro>euros?)|d[oó]ll?ar(?:s|es|i)?))\b")
_WORD_AFTER = regex.compile(r" (\p{L}++)")
# As in pour cent, por ciento, la sută, Prozent and procent.
_HUNDRED = regex.compile(r"(?i)[czs]ent|cien|sut[aă]|sto\b|[%％٪]")
_MOST_NUMBERS = 20


def sign_edits(source: str, text: str, language: str) -> list[Edit]:
    """Only a number that each text has once is surely the same amount in both."""
    numbers = list(_NUMBER.finditer(source)) if _ANY_SIGN.search(source) else []
    counts, edits = Counter(each[0] for each in numbers), []
    for number in numbers[:_MOST_NUMBERS]:
        own = _sign_beside(source, *number.span())
        if not own or counts[number[0]] > 1 or len(places := places_of(number[0], text)) != 1:
            continue
        start, end = places[0].span()
        written = _sign_beside(text, start, end)
        if own["sign"] == "%":
            edits += [Edit(end, end, "%")] if not written and _is_bare(text, end, language) else []
        elif written and written["sign"] not in (own["sign"], "%"):
            edits.append(Edit(*written.span("sign"), own["sign"]))
        elif (name := _NAME_AFTER.match(text, end)) and not written:
            is_other = own["sign"] != ("€" if name["euro"] else "$")
            edits += [Edit(*name.span("sign"), own["sign"])] if is_other else []
    return edits


def _sign_beside(text: str, start: int, end: int) -> regex.Match[str] | None:
    return _SIGN_BEFORE.match(text, 0, start) or _SIGN_AFTER.match(text, end)


def _is_bare(text: str, end: int, language: str) -> bool:
    """Whether a percentage has neither its sign nor words for it, as in "100 of the files"."""
    word = _WORD_AFTER.match(text, end)
    if not word or rarity(word[1], language) > FUNCTION_WORD:
        return False
    return not _HUNDRED.search(text, end, end + 40) and "%" not in text
