"""Record a beam search's back-pointers, and trace them into hypotheses when a sentence ends."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crossgaze.engine.interface import Floats, Hypothesis, Ints, SearchTask
from crossgaze.engine.runtime.model import LAST_LAYER, aligned_attention
from crossgaze.engine.search.tm_bias import TmBias


class Ending(NamedTuple):
    """A finished hypothesis: its last token and scores, and the beam to trace back from."""

    length: int
    parent: int
    token: int
    log_prob: float
    total: float
    penalty: float  # from the terminology constraints; it affects the ranking, but not the score
    bonus: float  # from a fuzzy match; it too affects only the ranking


class Backpointers:
    """The token, parent and log probability of each hypothesis at each step, as [B, T, K]."""

    def __init__(self, beam_size: int, end_id: int) -> None:
        self._end_id = end_id
        self._tokens = np.zeros((0, 0, beam_size), np.int32)
        self._parents = np.zeros_like(self._tokens)
        self._log_probs = np.zeros_like(self._tokens, np.float32)

    @property
    def arrays(self) -> tuple[NDArray[Any], ...]:
        return self._tokens, self._parents, self._log_probs

    def reserve(self, lanes: int, length: int) -> None:
        have, room, size = self._tokens.shape
        if lanes > have or length > room:
            shape, old = (2 * lanes if lanes > have else have, max(length, room), size), self.arrays
            self._tokens, self._parents, self._log_probs = (np.zeros(shape, a.dtype) for a in old)
            for kept, grown in zip(old, self.arrays, strict=True):
                grown[:have, :room] = kept

    def move(self, from_lanes: Ints, into_lanes: Ints) -> None:
        for each in self.arrays:
            each[into_lanes] = each[from_lanes]

    def record(self, at: tuple[Ints, Ints], tokens: Ints, parents: Ints, log_probs: Floats) -> None:
        """`at` indexes the arrays: the lanes, and each lane's position."""
        self._tokens[at], self._parents[at], self._log_probs[at] = tokens, parents, log_probs

    def best(
        self, lane: int, task: SearchTask, endings: list[Ending], attention: Floats | None
    ) -> list[Hypothesis]:
        """The task's n best hypotheses. `attention` is [T, 3, K, S], indexed by parent beam."""
        # As in transformers, forced tokens count towards the length that ranking uses.
        forced, ranking = len(task.forced), task.ranking

        def merit(ending: Ending, last_layer: Floats | None = None) -> float:
            total = ending.total + ending.bonus - ending.penalty
            return ranking.score(total, ending.length, last_layer)

        if not ranking.coverage_penalty:  # the ranking needs no attention, so trace only the best
            endings = sorted(endings, key=merit, reverse=True)[: task.n_best]
        traced = [
            (end, *self._trace(lane, task, end._replace(length=end.length - forced), attention))
            for end in endings
        ]
        traced.sort(key=lambda each: merit(each[0], each[2]), reverse=True)
        return [hypothesis for _, hypothesis, _ in traced[: task.n_best]]

    def _trace(
        self, lane: int, task: SearchTask, ending: Ending, attention: Floats | None
    ) -> tuple[Hypothesis, Floats | None]:
        """Follow the back-pointers. Also gives the attention that the coverage penalty needs."""
        start, size = len(task.forced), self._tokens.shape[2]
        stop = start + ending.length
        parents, beam, cells = self._parents[lane, :stop].ravel().tolist(), ending.parent, []
        for row in range((stop - 2) * size, (start - 1) * size, -size):
            cells.append(cell := row + beam)
            beam = parents[cell]
        # `written` has the cells in [T, K] of all tokens but the last.
        written, mixed = np.array(cells[::-1], np.int64), None
        if attention is not None:
            readers = np.append(beam, written % size)  # the hypothesis that each step extended
            mixed = attention[np.arange(start, stop), :, readers].swapaxes(0, 1)
            mixed = mixed.astype(np.float32, copy=False)
        last_layer = None if mixed is None else mixed[LAST_LAYER]  # of [3, T, S]
        found = Hypothesis(
            ids=[*self._tokens[lane].take(written).tolist(), ending.token],
            log_probs=[*self._log_probs[lane].take(written).tolist(), ending.log_prob],
            score=task.ranking.score(ending.total, ending.length, last_layer),
            truncated=ending.token != self._end_id,
            attention=None if mixed is None else aligned_attention(mixed),
            placement_cost=ending.penalty,
        )
        if task.template:
            positions = TmBias(task.template, self._end_id).trace(found.ids, found.log_probs)
            found = replace(found, template_positions=positions)
        return found, last_layer
