"""How far a translation can be trusted, and which of its words least.

A weighted sum of three signals estimates how much lower people would rate it than a flawless one,
in standard deviations of their ratings. `benchmarks.confidence` fits the weights.
"""

import math
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from crossgaze.text.language.words import word_spans
from crossgaze.text.spans import Span
from crossgaze.text.target.alignment import Side, WordAlignment


class Signals(NamedTuple):
    surprise: float  # nats for each character, so that it does not depend on the tokenizer
    warnings: float  # how many kinds
    unlinked: float  # the share of the translation that no source word is linked to


WEIGHTS = Signals(surprise=0.82, warnings=0.67, unlinked=0.26)
_HOPELESS_LOSS = 1.5  # it gives a confidence of 0

# A few words are weak evidence, so each text starts with some surprise and some length.
_FIRST_NATS, _FIRST_CHARACTERS = 1.0, 5
_WORTH_THREE = re.compile("[\u2e80-\U0010ffff]")  # as much as three letters: CJK, and a placeholder
_LINKED = 0.25
_DOUBTFUL = math.log(0.2)  # a word's probability
_FULL_WORD = 6  # letters


def signals(
    text: str, log_probs: Sequence[float], codes: Collection[str], alignment: WordAlignment | None
) -> Signals:
    characters = len(text) + (0 if text.isascii() else 2 * len(_WORTH_THREE.findall(text)))
    surprise = (_FIRST_NATS - sum(log_probs)) / (_FIRST_CHARACTERS + characters)
    unlinked = 0.0
    if alignment and alignment.target.words:
        sizes = [
            min(len(word), _FULL_WORD) if word[0].isalnum() else 0.5
            for word in alignment.target.strings
        ]
        unlinked = sum(sizes[at] for at in _unlinked(alignment)) / sum(sizes)
    return Signals(surprise, len(set(codes)), unlinked)


def confidence(found: Signals) -> float:
    loss = sum(weight * each for weight, each in zip(WEIGHTS, found, strict=True))
    return max(0.0, 1 - loss / _HOPELESS_LOSS)


def doubts(
    text: str,
    tokens: Sequence[Span],
    log_probs: Sequence[float],
    codes: Collection[str],
    alignment: WordAlignment | None,
) -> list[Span]:
    """Words that are unlikely, that come from nowhere, or that were left untranslated."""
    if not alignment and sum(log_probs) > _DOUBTFUL:
        return []
    target = alignment.target if alignment else Side(text, word_spans(text, tokens), tokens)
    totals = target.membership() @ log_probs[: len(tokens)]  # [words]
    found = {at for at, total in enumerate(totals.tolist()) if total < _DOUBTFUL}
    if alignment:
        found |= {at for at in _unlinked(alignment) if len(target.strings[at]) >= _FULL_WORD}
    if alignment and "untranslated" in codes:
        own = {word.casefold() for word in alignment.source.strings}
        found |= {at for at, word in enumerate(target.strings) if word.casefold() in own}
    found = {at for at in found if target.strings[at][0].isalnum()}
    found |= {at for at, word in enumerate(target.strings) if word == "\ufffd"}
    return [target.words[at] for at in sorted(found)]


def _unlinked(alignment: WordAlignment) -> list[int]:
    strongest = alignment.strengths.max(axis=1, initial=0).tolist()
    return [at for at, strength in enumerate(strongest) if strength < _LINKED]
