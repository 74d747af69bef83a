"""Constrained decoding: apply what a task forbids, forces or favours to its candidates."""

import numpy as np

from crossgaze.engine.interface import Floats, Ints, SearchTask
from crossgaze.engine.search.terminology import TermConstraints
from crossgaze.engine.search.tm_bias import TmBias


class Constraints:
    """One sentence's prefix, minimum length, n-gram ban, terminology and fuzzy match bias."""

    def __init__(self, task: SearchTask, end_id: int) -> None:
        self._task, self._end_id = task, end_id
        self._opening = task.forced + task.prefix
        self._terminology = TermConstraints(task.terms, end_id) if task.terms else None
        self._tm_bias = TmBias(task.template, end_id) if task.template else None
        self._histories: list[tuple[int, ...]] = [()]  # the tokens of each live hypothesis
        self._banned = [self._ruled_out(())]

    @staticmethod
    def needed_by(task: SearchTask) -> bool:
        guides = task.terms or task.template
        return bool(guides or task.min_tokens or task.prefix or task.no_repeat_ngram)

    @property
    def reads_attention(self) -> bool:
        return self._terminology is not None

    @property
    def spare_candidates(self) -> int:
        """How many of a hypothesis' best tokens may turn out to be banned."""
        return max(map(len, self._banned))

    def wanted(self) -> list[list[int]]:
        """For each hypothesis, the tokens to score even if they are not among its best."""
        constrained = (
            self._terminology.wanted() if self._terminology else [[]] * len(self._histories)
        )
        if self._tm_bias:
            both = zip(constrained, self._tm_bias.wanted(), strict=True)
            constrained = [list({*terms, *kept}) for terms, kept in both]
        return [
            self._forced(each) or tokens
            for each, tokens in zip(self._histories, constrained, strict=True)
        ]

    def rank(
        self, ids: Ints, log_probs: Floats, totals: Floats, attention: Floats | None
    ) -> Floats:
        """The keys [hypotheses, columns] to rank the candidates by. -inf rules one out."""
        keys = self._tm_bias.rank(ids, log_probs, totals) if self._tm_bias else totals.copy()
        for beam, history in enumerate(self._histories):
            if forced := self._forced(history):
                keys[beam, ids[beam] != forced[0]] = -np.inf
            elif self._banned[beam]:
                keys[beam, np.isin(ids[beam], self._banned[beam])] = -np.inf
        if self._terminology:
            return self._terminology.rank(ids, keys, attention)
        return self._tm_bias.pruned(keys) if self._tm_bias else keys

    def end(self, parent: int, token: int, total: float) -> tuple[float, float]:
        """The penalty and the bonus of a hypothesis that ends here."""
        bonus = self._tm_bias.end(parent, token, total) if self._tm_bias else 0.0
        penalty = self._terminology.end(parent, token, total + bonus) if self._terminology else 0.0
        return penalty, bonus

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        self._histories = [
            (*self._histories[parent], token) for parent, token in zip(parents, tokens, strict=True)
        ]
        if self._terminology:
            self._terminology.advance(parents, tokens)
        if self._tm_bias:
            self._tm_bias.advance(parents, tokens)
        self._banned = [self._ruled_out(history) for history in self._histories]

    def _forced(self, history: tuple[int, ...]) -> list[int]:
        return self._opening[len(history) : len(history) + 1]

    def _ruled_out(self, history: tuple[int, ...]) -> list[int]:
        written = len(history) - len(self._task.forced)
        return self._repeating(history) + [self._end_id] * (0 <= written < self._task.min_tokens)

    def _repeating(self, history: tuple[int, ...]) -> list[int]:
        """The tokens that would complete an n-gram for the second time."""
        size = self._task.no_repeat_ngram
        if not 0 < size <= len(history):
            return []
        tail = history[len(history) - size + 1 :]
        ends = range(size - 1, len(history))
        return list({history[end] for end in ends if history[end - size + 1 : end] == tail})
