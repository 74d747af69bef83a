"""Lead one sentence's search along a translation of a like sentence.

The model's dislike of a person's wording is known from the old sentence, and is forgiven. Only
what the new sentence adds to that dislike counts. So the old tokens are written where they still
fit, and the model leaves them where they do not: to add a word, or to give one another ending.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from crossgaze.engine.interface import Floats, Ints, Template

_SURPRISE = 0.7  # the share that counts, of what a kept token has lost in log probability
_WORDS_AHEAD = 4  # that one leap may pass over
# In nats.
_DROPPED_WORD = 1.5
_EXTRA_TOKEN = 1.5  # one that the changed words cannot account for
_OUT_OF_GAP = 0.5
_MISSING_TOKEN = 3.0
_HOPELESS = 3.0  # behind the best


class _Progress(NamedTuple):
    position: int  # of the template's next token
    own_tokens: int
    bonus: float  # what has been added to its log probability
    followed: int = -1  # the position of its last token, unless that was the model's own


class TmBias:
    def __init__(self, template: Template, end_id: int) -> None:
        self._template, self._end_id = template, end_id
        self._beams = [_Progress(0, 0, 0.0)]
        self._steps: list[dict[int, _Progress]] = []  # by hypothesis and token
        self._best_ending = -np.inf
        self._ahead = cache(_Ahead(template).of)

    def wanted(self) -> list[list[int]]:
        return [list(self._ahead(each.position)) for each in self._beams]

    def rank(self, ids: Ints, log_probs: Floats, totals: Floats) -> Floats:
        """The totals [hypotheses, columns], each with its bonus."""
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
        """Most of a beam is far behind the template, and would only cost time."""
        keys[keys < max(keys.max() - _HOPELESS, self._best_ending)] = -np.inf
        return keys

    def end(self, parent: int, token: int, total: float) -> float:
        """Note that a hypothesis ends with this token, and give its bonus."""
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


class _Ahead(NamedTuple):
    template: Template

    def of(self, position: int) -> dict[int, tuple[int, float]]:
        """The tokens that go on with the template: where each stands, and the cost of the leap."""
        ids, holds = self.template.ids, self.template.holds
        ahead, dropped, words = {ids[position]: (position, 0.0)}, 0.0, 0
        for at in range(position + 1, len(ids)):
            dropped += _DROPPED_WORD * holds[at - 1]
            words += self.template.starts[at]
            if at == len(ids) - 1 or (self.template.starts[at] and words <= _WORDS_AHEAD):
                ahead.setdefault(ids[at], (at, dropped))
        return ahead
