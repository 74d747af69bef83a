"""Bias a sentence's search towards the translation of a fuzzy match (the template).

A person's phrasing may be improbable to the model even for the match's own source. That known cost
is refunded, and only the extra cost under the new source counts. So the search keeps the match's
tokens where they still fit, and departs from them to add a word or change an ending.
"""

from functools import cache, partial
from typing import NamedTuple

import numpy as np

from crossgaze.engine.interface import Floats, Ints, Template

_SURPRISE = 0.7  # the share of a kept token's loss in log probability that counts against it
_WORDS_AHEAD = 4  # how many of the template's words one jump may skip
# Costs, in nats.
_DROPPED_WORD = 1.5
_EXTRA_TOKEN = 1.5  # for each new token beyond those that the changed words account for
_OUT_OF_GAP = 0.5  # for a new token in a place where none is expected
_MISSING_TOKEN = 3.0  # for each new token that is still expected at the end
_HOPELESS = 3.0  # a candidate this far behind the best is dropped


class _Progress(NamedTuple):
    position: int  # of the template's next token
    own_tokens: int  # how many tokens it has written that are not the template's
    bonus: float  # what has been added to its log probability
    followed: int = -1  # the template position of its last token, or -1 for a token of its own


class TmBias:
    """Tracks each hypothesis' position in the template, and the bonus that it has earned."""

    def __init__(self, template: Template, end_id: int) -> None:
        self._template, self._end_id = template, end_id
        self._beams = [_Progress(0, 0, 0.0)]
        self._steps: list[dict[int, _Progress]] = []  # by hypothesis and token
        self._best_ending = -np.inf
        self._ahead = cache(partial(_continuations, template))

    def wanted(self) -> list[list[int]]:
        return [list(self._ahead(each.position)) for each in self._beams]

    def rank(self, ids: Ints, log_probs: Floats, totals: Floats) -> Floats:
        """The candidates' totals [hypotheses, columns], with their bonuses added."""
        keys, self._steps = totals.copy(), []
        for beam, progress in enumerate(self._beams):
            tokens = ids[beam].tolist()
            pairs = zip(tokens, log_probs[beam].tolist(), strict=True)
            steps = {
                token: self._after(progress, token, log_prob)
                for token, log_prob in pairs
                if log_prob > -np.inf
            }
            keys[beam] += [steps.get(token, progress).bonus for token in tokens]
            self._steps.append(steps)
        return keys

    def pruned(self, keys: Floats) -> Floats:
        """Drop the candidates that are far behind, as most are. They would only cost time."""
        keys[keys < max(keys.max() - _HOPELESS, self._best_ending)] = -np.inf
        return keys

    def end(self, parent: int, token: int, total: float) -> float:
        """Record that a hypothesis ends with this token, and return its bonus."""
        bonus = self._steps[parent][token].bonus
        self._best_ending = max(self._best_ending, total + bonus)
        return bonus

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        steps = zip(parents, tokens, strict=True)
        self._beams = [self._steps[parent][token] for parent, token in steps]

    def trace(self, ids: list[int], log_probs: list[float]) -> list[int]:
        """For each token of a finished hypothesis, its position in the template, or -1."""
        progress, positions = _Progress(0, 0, 0.0), []
        for token, log_prob in zip(ids, log_probs, strict=True):
            progress = self._after(progress, token, log_prob)
            positions.append(progress.followed)
        return positions

    def _after(self, progress: _Progress, token: int, log_prob: float) -> _Progress:
        template = self._template
        position, own_tokens, bonus, _ = progress
        cost = 0.0 if template.gaps[position] else _OUT_OF_GAP
        cost += _EXTRA_TOKEN * (own_tokens >= template.most_new)
        if ahead := self._ahead(position).get(token):
            found, dropped = ahead
            gain = _SURPRISE * min(0.0, log_prob - template.log_probs[found]) - log_prob - dropped
            if token == self._end_id:
                gain -= _MISSING_TOKEN * max(0, template.least_new - own_tokens)
            if gain >= -cost or token == self._end_id:
                return _Progress(
                    min(found + 1, len(template.ids) - 1), own_tokens, bonus + gain, found
                )
        return _Progress(position, own_tokens + 1, bonus - cost)


def _continuations(template: Template, position: int) -> dict[int, tuple[int, float]]:
    """The tokens that continue the template, each with its position and the cost of the jump."""
    ids, holds = template.ids, template.holds
    ahead, dropped, words = {ids[position]: (position, 0.0)}, 0.0, 0
    for at in range(position + 1, len(ids)):
        dropped += _DROPPED_WORD * holds[at - 1]
        words += template.starts[at]
        if at == len(ids) - 1 or (template.starts[at] and words <= _WORDS_AHEAD):
            ahead.setdefault(ids[at], (at, dropped))
    return ahead
