"""Beam search, one step at a time, over a batch that sentences may join and leave.

Each step ranks 2 × beam candidates a sentence. An end mark among the first `beam` of them
finishes a hypothesis, and a sentence is done at `beam` finished ones.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crossgaze.engine.constraints import Constraints
from crossgaze.engine.decoder import Decoder, StepOutput
from crossgaze.engine.model import Floats, Ints, Model
from crossgaze.engine.tasks import Hypothesis, SearchTask
from crossgaze.engine.trail import Ending, StepRecord, Trail
from crossgaze.errors import InferenceError


@dataclass
class _Lane:
    ticket: Hashable
    task: SearchTask
    trail: Trail
    constraints: Constraints | None


class Search:
    def __init__(self, model: Model, beam_size: int) -> None:
        self._model = model
        self._beam_size = beam_size
        self._decoder = Decoder(model, beam_size)
        self._lanes: list[_Lane | None] = []
        self._totals = np.zeros((0, beam_size), np.float32)  # [B, K]; -inf where none is alive
        self._tokens = np.zeros((0, beam_size), np.int64)
        self._parents = np.zeros((0, beam_size), np.int64)

    def spread(self, over_cores: bool) -> None:
        self._decoder.spread(over_cores)

    def add(self, tasks: Mapping[Hashable, SearchTask]) -> None:
        free = [index for index, lane in enumerate(self._lanes) if lane is None]
        added = max(0, len(tasks) - len(free))
        places = [*free, *range(len(self._lanes), len(self._lanes) + added)][: len(tasks)]
        self._lanes += [None] * added
        for place, (ticket, task) in zip(places, tasks.items(), strict=True):
            constraints = (
                Constraints(task, self._model.card.end_id) if Constraints.needed_by(task) else None
            )
            self._lanes[place] = _Lane(
                ticket, task, Trail(task, self._model.card.end_id), constraints
            )
        rows = ((0, added), (0, 0))
        self._totals = np.pad(self._totals, rows)
        self._tokens, self._parents = np.pad(self._tokens, rows), np.pad(self._parents, rows)
        self._totals[places, 0], self._totals[places, 1:] = 0, -np.inf
        self._tokens[places], self._parents[places] = self._model.card.start_id, 0
        self._decoder.place(np.array(places, np.int64), [task.source for task in tasks.values()])

    def drop(self, ticket: Hashable) -> None:
        for index, lane in enumerate(self._lanes):
            if lane and lane.ticket == ticket:
                self._release(index)

    def step(self) -> dict[Hashable, list[Hypothesis] | InferenceError]:
        """Extend every hypothesis by one token, and give the sentences that this finished."""
        lanes = self._close_gaps()
        guided = {index: lane.constraints for index, lane in enumerate(lanes) if lane.constraints}
        positions = np.array([len(lane.trail.steps) for lane in lanes], np.int64)
        live = self._totals > -np.inf
        spare = max((each.spare_candidates for each in guided.values()), default=0)
        k = min(2 * self._beam_size + spare, self._model.dimensions.vocabulary)
        wanted = self._wanted(guided)
        output = self._decoder.step(
            live, self._tokens, self._parents, positions, k, np.maximum(wanted, 0)
        )
        ids, log_probs = _candidates(output, live, wanted)  # [B, K, k + W]
        keys = totals = self._totals[:, :, None] + log_probs
        if guided:
            keys = totals.copy()
            for index, constraints in guided.items():
                attention = None if output.attention is None else output.attention[index]
                keys[index] = constraints.rank(ids[index], totals[index], attention)
        self._select(lanes, positions, ids, log_probs, totals, keys, output.attention)
        return self._collect(lanes)

    def _wanted(self, guided: Mapping[int, Constraints]) -> Ints:
        """[B, K, W], padded with -1."""
        asked = {index: constraints.wanted() for index, constraints in guided.items()}
        width = max((len(tokens) for beams in asked.values() for tokens in beams), default=1)
        wanted = np.full((*self._totals.shape, max(width, 1)), -1, np.int64)
        for index, beams in asked.items():
            for beam, tokens in enumerate(beams):
                wanted[index, beam, : len(tokens)] = tokens
        return wanted

    def _select(
        self,
        lanes: list[_Lane],
        positions: Ints,
        ids: Ints,
        log_probs: Floats,
        totals: Floats,
        keys: Floats,
        attention: Floats | None,
    ) -> None:
        """Set finished candidates aside, and keep the best of the others alive."""
        count, beam_size, columns = ids.shape
        rows = np.arange(count)[:, None]
        best = np.argsort(-keys.reshape(count, -1), axis=1, kind="stable")[:, : 2 * beam_size]
        parents = best // columns  # [B, 2K], as is all that follows
        chosen = (rows, parents, best % columns)
        ids, log_probs, totals = ids[chosen], log_probs[chosen], totals[chosen]
        possible = keys[chosen] > -np.inf
        at_limit = positions + 1 >= [lane.task.max_tokens for lane in lanes]
        ends = (ids == self._model.card.end_id) | at_limit[:, None]
        for index, rank in zip(*np.nonzero((possible & ends)[:, :beam_size]), strict=True):
            lane, parent, token = lanes[index], parents.item(index, rank), ids.item(index, rank)
            length, total = positions.item(index) + 1, totals.item(index, rank)
            penalty = lane.constraints.end(parent, token, total) if lane.constraints else 0.0
            ending = Ending(length, parent, token, log_probs.item(index, rank), total, penalty)
            lane.trail.endings.append(ending)
        goes_on = possible & ~ends
        kept = (rows, np.argsort(~goes_on, axis=1, kind="stable")[:, :beam_size])
        self._tokens, self._parents = ids[kept], parents[kept]
        self._totals = np.where(goes_on[kept], totals[kept], -np.inf)
        record = StepRecord(self._tokens, self._parents, log_probs[kept], attention)
        for index, lane in enumerate(lanes):
            lane.trail.steps.append((record, index))

    def _collect(self, lanes: list[_Lane]) -> dict[Hashable, list[Hypothesis] | InferenceError]:
        finished: dict[Hashable, list[Hypothesis] | InferenceError] = {}
        alive = (self._totals > -np.inf).sum(axis=1).tolist()
        for index, (lane, count) in enumerate(zip(lanes, alive, strict=True)):
            if not count or len(lane.trail.endings) >= self._beam_size:
                finished[lane.ticket] = lane.trail.best() or InferenceError(
                    "the model gave no finite score for a sentence; try precision float32"
                )
                self._release(index)
            elif lane.constraints:
                parents, tokens = self._parents[index, :count], self._tokens[index, :count]
                lane.constraints.advance(parents.tolist(), tokens.tolist())
        return finished

    def _release(self, index: int) -> None:
        self._lanes[index] = None
        self._decoder.release(index)

    def _close_gaps(self) -> list[_Lane]:
        """Move the last sentences into free lanes, so that a step computes nothing for those."""
        filled = {index: lane for index, lane in enumerate(self._lanes) if lane}
        if len(filled) == len(self._lanes):
            return list(filled.values())
        beyond = [index for index in filled if index >= len(filled)]
        order = [index if index in filled else beyond.pop() for index in range(len(filled))]
        self._lanes = [filled[index] for index in order]
        self._totals, self._tokens = self._totals[order], self._tokens[order]
        self._parents = self._parents[order]
        self._decoder.keep(np.array(order, np.int64))
        return [filled[index] for index in order]


def _candidates(output: StepOutput, live: NDArray[np.bool_], wanted: Ints) -> tuple[Ints, Floats]:
    """Each hypothesis' best tokens, then its wanted ones, with -inf for padding and repeats."""
    k = output.top_ids.shape[1]
    ids = np.zeros((*live.shape, k + wanted.shape[2]), np.int64)
    log_probs = np.full(ids.shape, -np.inf, np.float32)
    ids[live, :k], log_probs[live, :k] = output.top_ids, output.top_log_probs
    if wanted.max() >= 0:
        asked = wanted[live]  # [R, W]
        fresh = (asked >= 0) & (asked[:, :, None] != output.top_ids[:, None]).all(axis=2)
        ids[live, k:] = asked
        log_probs[live, k:] = np.where(fresh, output.wanted_log_probs, -np.inf)
    return ids, log_probs
