"""Beam search, one step at a time, over a batch that sentences may join and leave.

Each step ranks 2 × beam candidates a sentence. An end mark among the first `beam` of them
finishes a hypothesis, and a sentence is done at `beam` finished ones.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crossgaze.engine.constraints import Constraints
from crossgaze.engine.decoder import Asked, Decoder, StepOutput
from crossgaze.engine.model import Floats, Ints, Model
from crossgaze.engine.slots import Rows
from crossgaze.engine.tasks import Hypothesis, SearchTask
from crossgaze.engine.trail import Ending, StepRecord, Trail
from crossgaze.errors import InferenceError


@dataclass
class _Lane:
    ticket: Hashable
    task: SearchTask
    trail: Trail
    constraints: Constraints | None


class _Ranked(NamedTuple):
    """Each sentence's best candidates, the best first: [B, 2K], or [B, K] once sifted."""

    parents: Ints
    ids: Ints
    log_probs: Floats
    totals: Floats  # -inf for a candidate that is ruled out


class Search:
    """One batch's beams. It chooses tokens on the host, and leaves the device to its decoder."""

    def __init__(self, model: Model, decoder: Decoder) -> None:
        self._model, self._decoder = model, decoder
        self._beam_size = beam_size = decoder.beam_size
        self._lanes: list[_Lane | None] = []
        self._totals = np.zeros((0, beam_size), np.float32)  # [B, K]; -inf where none is alive
        self._tokens = np.zeros((0, beam_size), np.int64)
        self._parents = np.zeros((0, beam_size), np.int64)
        self._rows = Rows(self._totals > -np.inf)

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
        # Copies, since the trails hold these arrays. The rows that are added are set next.
        shape = len(self._lanes), self._beam_size
        self._totals = np.resize(self._totals, shape)
        self._tokens = np.resize(self._tokens, shape)
        self._parents = np.resize(self._parents, shape)
        self._totals[places, 0], self._totals[places, 1:] = 0, -np.inf
        self._tokens[places] = [[task.start_in(self._model)] for task in tasks.values()]
        self._parents[places] = 0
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
        if live.tobytes() != self._rows.live.tobytes():
            self._rows = Rows(live)
        spare = max((each.spare_candidates for each in guided.values()), default=0)
        k = min(2 * self._beam_size + spare, self._model.dimensions.vocabulary)
        wanted = self._wanted(guided)
        attends = self._model.has_attention and any(lane.task.needs_attention for lane in lanes)
        asked = Asked(k, wanted, attends)
        output = self._decoder.step(self._rows, self._tokens, self._parents, positions, asked)
        attention = None if output.attention is None else output.attention.copy()  # for the trails
        ranked = self._rank(*_candidates(output, self._rows, wanted), guided, attention)
        parents, ids, log_probs, self._totals = self._survivors(lanes, ranked)
        self._parents, self._tokens = parents, ids
        record = StepRecord(ids, parents, log_probs, attention)
        for index, lane in enumerate(lanes):
            lane.trail.steps.append((record, index))
        return self._collect(lanes)

    def _wanted(self, guided: Mapping[int, Constraints]) -> Ints | None:
        """[R, W], padded with -1."""
        asked = {index: constraints.wanted() for index, constraints in guided.items()}
        width = max((len(tokens) for beams in asked.values() for tokens in beams), default=0)
        if not width:
            return None
        wanted = np.full((*self._totals.shape, width), -1, np.int64)
        for index, beams in asked.items():
            for beam, tokens in enumerate(beams):
                wanted[index, beam, : len(tokens)] = tokens
        return wanted[self._rows.live]

    def _rank(
        self,
        ids: Ints,
        log_probs: Floats,
        guided: Mapping[int, Constraints],
        attention: Floats | None,
    ) -> _Ranked:
        """From each hypothesis' candidates, [B, K, columns]."""
        count, beam_size, columns = ids.shape
        keys = totals = self._totals[:, :, None] + log_probs
        if guided:
            keys = totals.copy()
            for index, constraints in guided.items():
                own_attention = None if attention is None else attention[index]
                keys[index] = constraints.rank(ids[index], totals[index], own_attention)
            totals = np.where(keys > -np.inf, totals, -np.inf)
        best = (-keys).reshape(count, -1).argsort(axis=1, kind="stable")[:, : 2 * beam_size]
        chosen = best + self._rows.lane_column * (beam_size * columns)
        return _Ranked(
            best // columns, ids.take(chosen), log_probs.take(chosen), totals.take(chosen)
        )

    def _survivors(self, lanes: list[_Lane], ranked: _Ranked) -> _Ranked:
        """Set finished candidates aside, and give the best K of the others."""
        parents, ids, log_probs, totals = ranked
        size = self._beam_size
        ends = ids == self._model.card.end_id
        for index, lane in enumerate(lanes):
            if len(lane.trail.steps) + 1 >= lane.trail.most_steps:
                ends[index] = True
        if not np.count_nonzero(ends[:, :size]):  # most steps
            return _Ranked(parents[:, :size], ids[:, :size], log_probs[:, :size], totals[:, :size])
        possible = totals > -np.inf
        for index, rank in zip(*np.nonzero((possible & ends)[:, :size]), strict=True):
            lane, parent, token = lanes[index], parents.item(index, rank), ids.item(index, rank)
            length, total = len(lane.trail.steps) + 1, totals.item(index, rank)
            penalty = lane.constraints.end(parent, token, total) if lane.constraints else 0.0
            ending = Ending(length, parent, token, log_probs.item(index, rank), total, penalty)
            lane.trail.endings.append(ending)
        stops = ends | ~possible
        kept = self._rows.lane_column, stops.argsort(axis=1, kind="stable")[:, :size]
        totals = np.where(stops, -np.inf, totals)
        return _Ranked(parents[kept], ids[kept], log_probs[kept], totals[kept])

    def _collect(self, lanes: list[_Lane]) -> dict[Hashable, list[Hypothesis] | InferenceError]:
        finished: dict[Hashable, list[Hypothesis] | InferenceError] = {}
        alive = np.add.reduce(self._totals > -np.inf, axis=1).tolist()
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


def _candidates(output: StepOutput, rows: Rows, wanted: Ints | None) -> tuple[Ints, Floats]:
    """[B, K, k + W]: each hypothesis' best tokens, then its wanted ones; -inf pads and repeats."""
    ids, log_probs = output.top_ids, output.top_log_probs
    if wanted is not None and output.wanted_log_probs is not None:
        fresh = (wanted >= 0) & (wanted[:, :, None] != ids[:, None]).all(axis=2)
        ids = np.hstack([ids, wanted])
        log_probs = np.hstack([log_probs, np.where(fresh, output.wanted_log_probs, -np.inf)])
    return rows.on_grid(ids, 0), rows.on_grid(log_probs, -np.inf)
