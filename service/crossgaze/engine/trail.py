"""One sentence's back-pointers, resolved into hypotheses once, when its search ends."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crossgaze.engine.model import LAST_LAYER, Floats, Ints, aligned_attention
from crossgaze.engine.tasks import Hypothesis, SearchTask


@dataclass(frozen=True)
class StepRecord:
    """The hypotheses that one step left alive, for the whole batch."""

    tokens: Ints  # [B, K]
    parents: Ints  # [B, K]
    log_probs: Floats  # [B, K]
    attention: Floats | None  # [B, 3, K, S], by the parent's place


class Ending(NamedTuple):
    length: int
    parent: int
    token: int
    log_prob: float
    total: float
    penalty: float  # counts against it in the choice, but not in its score


class Trail:
    def __init__(self, task: SearchTask, end_id: int) -> None:
        self._task = task
        self._end_id = end_id
        self.most_steps = len(task.forced) + task.max_tokens
        self.steps: list[tuple[StepRecord, int]] = []  # with the lane that the sentence had then
        self.endings: list[Ending] = []

    def best(self) -> list[Hypothesis]:
        task, endings = self._task, self._without_forced(self.endings)
        if not task.ranking.coverage_penalty:  # then ranking needs no tracing
            endings = sorted(
                endings,
                key=lambda end: -task.ranking.score(end.total - end.penalty, end.length, None),
            )[: task.n_best]
        traced = [
            (self._trace(end), task.ranking.score(end.penalty, end.length, None)) for end in endings
        ]
        traced.sort(key=lambda each: each[1] - each[0].score)
        return [hypothesis for hypothesis, _ in traced[: task.n_best]]

    def _without_forced(self, endings: list[Ending]) -> list[Ending]:
        """While tokens are forced, the first hypothesis is the only one."""
        if not (forced := self.steps[: len(self._task.forced)]):
            return endings
        cost = sum(record.log_probs.item(lane, 0) for record, lane in forced)
        return [
            each._replace(length=each.length - len(forced), total=each.total - cost)
            for each in endings
        ]

    def _trace(self, ending: Ending) -> Hypothesis:
        ids, log_probs, beam = [ending.token], [ending.log_prob], ending.parent
        rows = []
        steps = self.steps[len(self._task.forced) :]
        for position in reversed(range(ending.length)):
            record, lane = steps[position]
            if position < ending.length - 1:
                ids.append(record.tokens.item(lane, beam))
                log_probs.append(record.log_probs.item(lane, beam))
                beam = record.parents.item(lane, beam)
            if record.attention is not None and self._task.needs_attention:
                rows.append(record.attention[lane, :, beam, : len(self._task.source)])
        mixed = np.array(rows[::-1]).swapaxes(0, 1) if rows else None  # [3, T, S]
        last_layer = None if mixed is None else mixed[LAST_LAYER]
        return Hypothesis(
            ids=ids[::-1],
            log_probs=log_probs[::-1],
            score=self._task.ranking.score(ending.total, ending.length, last_layer),
            truncated=ending.token != self._end_id,
            attention=None if mixed is None else aligned_attention(mixed),
            strain=ending.penalty,
        )
