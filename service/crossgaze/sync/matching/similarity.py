"""Measure how similar two versions of a source are, and how well a text fits as a translation."""

import math
import re
from difflib import SequenceMatcher
from typing import NamedTuple

import regex

from crossgaze.text.language.scripts import UNSPACED
from crossgaze.text.markup.plain import columns

WORD = regex.compile(rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]++|[{UNSPACED}]", regex.VERSION1)
# What a translator copies: code, addresses, placeholders and numbers.
_COPIED = re.compile(r'`[^`]++`|(?<=\]\()[^\s()#]++|https?://[^\s()<>"#]++|\{[^{}]{1,60}\}|\d++')
_SENTENCE_END = re.compile(r"[.!?](?=[\"'”’)*_]*+(?:\s|\Z))|[。！？]")
_LONGEST_COMPARED = 4000  # characters or words; the comparison is quadratic at worst
_LEAST_MISSPELT = 5  # letters
_NEGATING = re.compile(r"(?:un|in|im|ir|dis|de|non|a)")


def words(text: str) -> list[str]:
    return WORD.findall(text.casefold())


def likeness(old: str, new: str) -> float:
    """From 0 to 1. Labels are compared by their letters, and longer texts by their words."""
    is_short = max(len(old), len(new)) < 80
    a, b = (each.casefold() if is_short else words(each) for each in (old, new))
    matcher = SequenceMatcher(None, a[:_LONGEST_COMPARED], b[:_LONGEST_COMPARED], autojunk=False)
    return matcher.ratio()


def has_same_words(old: str, new: str) -> bool:
    """Whether only punctuation, capitals or the spelling of a word or two have changed."""
    before, after = words(old), words(new)
    if "".join(before) == "".join(after):
        return bool(before)
    changed = [(a, b) for a, b in zip(before, after, strict=False) if a != b]
    return len(before) == len(after) and len(changed) <= 2 and all(map(_is_respelt, changed))


def _is_respelt(pair: tuple[str, str]) -> bool:
    short, long = sorted(pair, key=len)
    if len(long) < _LEAST_MISSPELT or not (short + long).isalpha():
        return False
    if long.endswith(short) and _NEGATING.fullmatch(long.removesuffix(short)):
        return False
    return sorted(short) == sorted(long) or SequenceMatcher(None, short, long).ratio() > 0.83


class Features(NamedTuple):
    """The traits of a text that its translation is likely to share."""

    length: float
    sentences: int
    ending: str
    copied: frozenset[str]
    trigrams: frozenset[str]

    @staticmethod
    def of(text: str) -> "Features":
        # A Chinese or Japanese character says as much as three letters.
        length = 2 * columns(text) - len(text)
        last = text.rstrip("*_ \n")[-1:]
        ending = {"。": ".", "：": ":", "？": "?", "！": "!"}.get(last, last)
        return Features(
            length,
            len(_SENTENCE_END.findall(text)),
            ending if ending in ".:?!" else "",
            frozenset(_COPIED.findall(text)),
            trigrams(text),
        )


def trigrams(text: str) -> frozenset[str]:
    joined = f" {' '.join(words(text[:_LONGEST_COMPARED]))} "
    return frozenset(joined[at : at + 3] for at in range(len(joined) - 2))


def overlap(ours: frozenset[str], theirs: frozenset[str]) -> float:
    """Dice's coefficient."""
    return 2 * len(ours & theirs) / (len(ours) + len(theirs)) if ours and theirs else 0


def length_gap(source: float, translation: float) -> float:
    """0 if the translation is the usual 10% longer. Short texts vary more, so they count less."""
    return abs(math.log((translation + 20) / (1.1 * source + 20)))


def fit(source: Features, translation: Features) -> float:
    """A score of about 0.7 for a typical translation, and below 0 for an unlikely one."""
    score = 0.6 - 1.2 * length_gap(source.length, translation.length)
    score += 0.8 * overlap(source.trigrams, translation.trigrams)
    score += 0.1 if source.sentences == translation.sentences else 0
    score += 0.05 if source.ending == translation.ending else -0.1
    if source.copied or translation.copied:
        score += 1.1 * overlap(source.copied, translation.copied) - 0.35
    return score
