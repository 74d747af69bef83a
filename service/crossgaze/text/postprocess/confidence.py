"""How far a translation can be trusted, and which of its words least.

A weighted sum of three signals estimates how much lower people would rate it than a flawless one,
in standard deviations of their ratings. `benchmarks.quality.confidence` fits the weights.
"""

import math
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from crossgaze.text.language.words import word_spans
from crossgaze.text.postprocess.alignment import Side, WordAlignment
from crossgaze.text.spans import Span


class Signals(NamedTuple):
    """The evidence against a translation. Higher figures are worse."""

    surprise: float  # the square root of the nats per character, which no tokenizer changes
    warnings: float  # the number of kinds; `untranslated` counts by how much is copied
    unlinked: float  # the share of the translation that no source word is linked to


WEIGHTS = Signals(surprise=0.88, warnings=0.82, unlinked=0.16)
_HOPELESS_LOSS = 1.5  # it gives a confidence of 0

# A few words are weak evidence, so each text starts with some surprise and some length.
_FIRST_NATS, _FIRST_CHARACTERS = 1.0, 5
_WORTH_THREE = re.compile("[\u2e80-\U0010ffff]")  # as much as three letters: CJK, and a placeholder
_LINKED = 0.25
_DOUBTFUL = math.log(0.2)  # a word's probability
_DISTILLED = ("firefox",)
# These rescale a token's nats, so that confidence has t5-small's quartiles on news and on messages.
_DISTILLED_SCALE, _DISTILLED_POWER = 1.5, 0.4
_FULL_WORD = 6  # letters


def tempered(log_probs: list[float], architecture: str) -> list[float]:
    """Put a distilled model's log probabilities on the scale of the weights. Such a model has
    learnt only from its teacher's best translations, and so is too sure of itself."""
    if architecture not in _DISTILLED:
        return log_probs
    return [-_DISTILLED_SCALE * abs(each) ** _DISTILLED_POWER for each in log_probs]


def signals(
    text: str, log_probs: Sequence[float], codes: Collection[str], alignment: WordAlignment | None
) -> Signals:
    characters = len(text) + (0 if text.isascii() else 2 * len(_WORTH_THREE.findall(text)))
    nats = max(0.0, -sum(log_probs))  # a faulty device may give anything
    surprise = math.sqrt((_FIRST_NATS + nats) / (_FIRST_CHARACTERS + characters))
    warnings, unlinked = float(len(set(codes))), 0.0
    if alignment and (loose := _unlinked(alignment)):
        sizes = [
            min(len(word), _FULL_WORD) if word[0].isalnum() else 0.5
            for word in alignment.target.strings
        ]
        unlinked = sum(sizes[at] for at in loose) / sum(sizes)
    if alignment and "untranslated" in codes:
        letters = [len(word) * word[0].isalpha() for word in alignment.target.strings]
        warnings += (sum(letters[at] for at in _copied(alignment)) / max(sum(letters), 1)) ** 2 - 1
    return Signals(surprise, warnings, unlinked)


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
    may_be_unlikely = not sum(log_probs) > _DOUBTFUL
    if not (alignment or may_be_unlikely):
        return []
    target = alignment.target if alignment else Side(text, word_spans(text, tokens), tokens)
    totals = (target.membership @ log_probs[: len(tokens)]).tolist() if may_be_unlikely else []
    found = {at for at, total in enumerate(totals) if total < _DOUBTFUL}
    if alignment:
        found |= {at for at in _unlinked(alignment) if len(target.strings[at]) >= _FULL_WORD}
    if alignment and "untranslated" in codes:
        found.update(_copied(alignment))
    found = {at for at in found if target.strings[at][0].isalnum()}
    if "\ufffd" in text:
        found |= {at for at, word in enumerate(target.strings) if word == "\ufffd"}
    return [target.words[at] for at in sorted(found)]


def _copied(alignment: WordAlignment) -> list[int]:
    own = {word.casefold() for word in alignment.source.strings}
    return [at for at, word in enumerate(alignment.target.strings) if word.casefold() in own]


def _unlinked(alignment: WordAlignment) -> list[int]:
    return [at for at, strength in enumerate(alignment.strongest_by_target) if strength < _LINKED]
