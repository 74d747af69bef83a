"""Beam search, one step at a time, over a batch that sentences may join and leave.

Each step ranks 2 × beam candidates for a sentence. An end token among the first `beam` of them
finishes a hypothesis, and a sentence is done once it has `beam` finished hypotheses.

A lane is a sentence's row in the batch. In shapes, B is the lanes, K the beam size, R the live
hypotheses, W the extra tokens to score, and S and T the source and target lengths.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from time import perf_counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crossgaze.engine.decoders.base import Decoder, StepOutput, StepRequest
from crossgaze.engine.interface import Floats, Hypothesis, Ints, SearchTask
from crossgaze.engine.kernels.beams import ENDING, LANE, Call, bind
from crossgaze.engine.runtime.model import Model
from crossgaze.engine.search.backpointers import Backpointers, Ending
from crossgaze.engine.search.cache_slots import LiveRows
from crossgaze.engine.search.constraints import Constraints
from crossgaze.errors import InferenceError


@dataclass
class _Sentence:
    ticket: Hashable
    task: SearchTask
    endings: list[Ending] = field(default_factory=list)


_FREE_LANE = 0, 1, 0, 0, -1, False, False
# A small model's step takes no longer than a pass through the scheduler, so `step` may run several.
# New sentences wait at most this long to join.
_BURST_SECONDS = 0.002


class _Ranked(NamedTuple):
    """Each sentence's best candidates in order: [B, 2K], or [B, K] for the survivors."""

    parents: Ints
    ids: Ints
    log_probs: Floats
    totals: Floats  # -inf for a candidate that is ruled out


class _KernelCall(NamedTuple):
    """A prepared call of the C beam step, valid until the batch or the decoder's arrays change."""

    output: StepOutput
    call: Call
    endings: NDArray[np.uint8]


class BeamSearch:
    """The beam search of one batch. It chooses tokens on the host; its decoder runs the model."""

    def __init__(self, model: Model, decoder: Decoder) -> None:
        self._model, self._decoder = model, decoder
        self._beam_size = beam_size = decoder.beam_size
        self._sentences: dict[int, _Sentence] = {}  # by lane
        self._constrained: dict[int, Constraints] = {}  # by lane, for those that have any
        self._lanes = np.zeros(0, LANE)
        self._forces = False
        self._kernels = model.device.kernels
        # The search is "steady" while no hypothesis ends and no sentence joins or leaves. Such
        # steps avoid NumPy, whose calls are slow after the weights have flushed the CPU's caches.
        self._is_steady = self._is_alone = False
        self._asked: StepRequest
        self._kernel_call: _KernelCall | None = None
        self._steps_to_a_limit = 0
        self._totals = np.zeros((0, beam_size), np.float32)  # [B, K]; -inf where none is alive
        self._tokens = np.zeros((0, beam_size), np.int64)
        self._parents = np.zeros((0, beam_size), np.int64)
        self._backpointers = Backpointers(beam_size, model.card.end_id)
        self._rows = LiveRows(self._totals > -np.inf)

    def spread(self, over_cores: bool) -> None:
        self._is_alone = over_cores
        self._decoder.spread(over_cores)

    def add(self, tasks: Mapping[Hashable, SearchTask]) -> None:
        if self._sentences and len(self._lanes) > len(self._sentences) + len(tasks):
            self._close_gaps()  # a longer sentence would lengthen the free lanes too
        model, have = self._model, len(self._lanes)
        free = np.flatnonzero(~self._lanes["is_taken"])
        places = np.append(free, np.arange(have, have + len(tasks)))[: len(tasks)]
        # np.resize fills new rows with repeats, which are overwritten below.
        shape = max(have, int(places[-1]) + 1), self._beam_size
        self._lanes, self._totals = np.resize(self._lanes, shape[0]), np.resize(self._totals, shape)
        self._tokens = np.resize(self._tokens, shape)
        self._parents = np.resize(self._parents, shape)
        for place, (ticket, task) in zip(places.tolist(), tasks.items(), strict=True):
            self._sentences[place] = _Sentence(ticket, task)
            if Constraints.needed_by(task):
                self._constrained[place] = Constraints(task, model.card.end_id)
            attends = model.has_attention and task.needs_attention
            forced, last = len(task.forced), len(task.forced) + task.max_tokens - 1
            self._lanes[place] = 0, last, 0, forced, last if task.closes else -1, attends, True
            self._forces |= bool(forced) or task.closes
        self._totals[places, 0], self._totals[places, 1:] = 0, -np.inf
        self._tokens[places] = [[model.start_of(task)] for task in tasks.values()]
        self._parents[places] = 0
        self._backpointers.reserve(shape[0], int(self._lanes["last_position"].max()) + 1)
        self._decoder.place(places, [task.source for task in tasks.values()])
        self._is_steady = False

    def drop(self, ticket: Hashable) -> None:
        self._release([lane for lane, each in self._sentences.items() if each.ticket == ticket])

    def step(self) -> dict[Hashable, list[Hypothesis] | InferenceError]:
        """Extend every hypothesis by one token, and return the sentences that have finished.

        If no other batch is running, it takes further steps for a moment, until something ends.
        """
        if not self._is_steady:
            self._prepare_steps()
        until = perf_counter() + _BURST_SECONDS if self._is_alone and not self._constrained else 0
        rows, positions = self._rows, self._lanes["position"]
        asked = self._asked_with_constraints() if self._constrained else self._asked
        while True:
            output = self._decoder.step(rows, self._tokens, self._parents, positions, asked)
            if self._constrained or not self._extend_by_kernel(output):
                self._extend(output, asked.wanted)
            self._steps_to_a_limit -= 1
            if not (self._is_steady and perf_counter() < until):
                break
        finished = {} if self._is_steady else self._collect()
        for lane, constraints in self._constrained.items():
            count = np.count_nonzero(self._totals[lane] > -np.inf)
            parents, tokens = self._parents[lane, :count], self._tokens[lane, :count]
            constraints.advance(parents.tolist(), tokens.tolist())
        return finished

    def _extend(self, output: StepOutput, wanted: Ints | None) -> None:
        rows, positions = self._rows, self._lanes["position"]
        # A row of NaN may give any id, and a GPU would read outside the embeddings with it.
        ids = output.top_ids.view(np.uint64)
        np.minimum(ids, self._model.dimensions.vocabulary - 1, out=ids)
        candidates = _candidates(output, rows, wanted)
        if self._forces:
            self._force(*candidates)
        survivors = self._survivors(self._rank(*candidates))
        # Assign in place, since the C kernel relies on these arrays' dtypes.
        self._parents[:], self._tokens[:], log_probs, self._totals[:] = survivors
        self._backpointers.record(
            (rows.every_lane, positions), self._tokens, self._parents, log_probs
        )
        positions += self._lanes["is_taken"]
        self._is_steady &= (self._totals > -np.inf).tobytes() == rows.live.tobytes()

    def _extend_by_kernel(self, output: StepOutput) -> bool:
        """Do `_extend` in C. False means that there are no kernels, or that a token is forced."""
        if self._kernels is None:
            return False
        if self._kernel_call is None or self._kernel_call.output is not output:
            count, size, backpointers = *self._totals.shape, self._backpointers.arrays
            vocabulary, end = self._model.dimensions.vocabulary, self._model.card.end_id
            endings = np.empty((count + 2) * size * ENDING.itemsize, np.uint8)
            call = bind(
                self._kernels,
                "extend_beams",
                (count, size, output.top_ids.shape[1], vocabulary, end, backpointers[0].shape[1]),
                np.ascontiguousarray(output.top_ids, np.int64),
                np.ascontiguousarray(output.top_log_probs, np.float32),
                self._rows.grid,
                self._lanes.view(np.uint8),  # a structured array is slow to pass
                self._totals,
                self._tokens,
                self._parents,
                *backpointers,
                endings,
            )
            self._kernel_call = _KernelCall(output, call, endings)
        if (outcome := self._kernel_call.call()) > 0:
            ended, has_changed = divmod(outcome, 2)
            self._is_steady = not has_changed
            for lane, *ending in self._kernel_call.endings.view(ENDING)[:ended].tolist():
                self._sentences[lane].endings.append(Ending._make([*ending, 0.0, 0.0]))
        return outcome >= 0

    def _prepare_steps(self) -> None:
        """Recompute what stays the same from step to step while the search is steady."""
        free_lanes = len(self._lanes) - len(self._sentences)
        if free_lanes > (len(self._sentences) if self._decoder.skips_free_lanes else 0):
            self._close_gaps()
        if (live := self._totals > -np.inf).tobytes() != self._rows.live.tobytes():
            self._rows = LiveRows(live)
        taken = self._lanes[self._lanes["is_taken"]]
        self._steps_to_a_limit = int((taken["last_position"] - taken["position"]).min())
        # A greedy search stops at its first end token, so it needs no second candidate.
        size = self._beam_size
        k = min(2 * size, self._model.dimensions.vocabulary) if size > 1 else 1
        self._asked = StepRequest(
            k, None, bool(np.count_nonzero(taken["attends"])), may_repeat=True
        )
        self._is_steady, self._kernel_call = True, None

    def _asked_with_constraints(self) -> StepRequest:
        spare = max(each.spare_candidates for each in self._constrained.values())
        k = min(2 * self._beam_size + spare, self._model.dimensions.vocabulary)
        return StepRequest(k, self._wanted(), self._asked.attention)

    def _wanted(self) -> Ints | None:
        """The tokens that the constraints need scores for, as [R, W] padded with -1."""
        asked = {index: constraints.wanted() for index, constraints in self._constrained.items()}
        width = max((len(tokens) for beams in asked.values() for tokens in beams), default=0)
        if not width:
            return None
        wanted = np.full((*self._totals.shape, width), -1, np.int64)
        for index, beams in asked.items():
            for beam, tokens in enumerate(beams):
                wanted[index, beam, : len(tokens)] = tokens
        return wanted[self._rows.live]

    def _force(self, ids: Ints, log_probs: Floats) -> None:
        """Where a token is forced, make it the only candidate, with a log probability of 0."""
        lanes = self._lanes
        opening = lanes["position"] < lanes["forced_until"]
        closing = lanes["position"] == lanes["closing_position"]
        for lane in np.flatnonzero(opening | closing).tolist():
            forced, end = self._sentences[lane].task.forced, self._model.card.end_id
            ids[lane, :, 0] = forced[lanes["position"][lane]] if opening[lane] else end
            log_probs[lane, :, 0], log_probs[lane, :, 1:] = 0, -np.inf

    def _rank(self, ids: Ints, log_probs: Floats) -> _Ranked:
        """Pick each sentence's 2K best from its hypotheses' candidates, [B, K, columns]."""
        count, beam_size, columns = ids.shape
        keys = totals = self._totals[:, :, None] + log_probs
        if self._constrained:
            keys = totals.copy()
            for lane, constraints in self._constrained.items():
                attention = None
                if constraints.reads_attention and self._model.has_attention:
                    position = self._lanes["position"].item(lane)
                    [attention] = self._decoder.attention(lane, position, position + 1)
                    attention = attention.astype(np.float32, copy=False)
                keys[lane] = constraints.rank(ids[lane], log_probs[lane], totals[lane], attention)
            totals = np.where(keys > -np.inf, totals, -np.inf)
        best = (-keys).reshape(count, -1).argsort(axis=1, kind="stable")[:, : 2 * beam_size]
        chosen = best + self._rows.lane_column * (beam_size * columns)
        return _Ranked(
            best // columns, ids.take(chosen), log_probs.take(chosen), totals.take(chosen)
        )

    def _survivors(self, ranked: _Ranked) -> _Ranked:
        """Record the candidates that finish, and return the best K of the others."""
        parents, ids, log_probs, totals = ranked
        size = self._beam_size
        ends = ids == self._model.card.end_id
        if self._steps_to_a_limit <= 0:
            ends[self._lanes["position"] >= self._lanes["last_position"]] = True
        if not np.count_nonzero(ends[:, :size]):  # most steps
            return _Ranked(parents[:, :size], ids[:, :size], log_probs[:, :size], totals[:, :size])
        self._is_steady, possible = False, totals > -np.inf
        self._set_aside(ranked, (possible & ends)[:, :size])
        stops = ends | ~possible
        kept = self._rows.lane_column, stops.argsort(axis=1, kind="stable")[:, :size]
        totals = np.where(stops, -np.inf, totals)
        return _Ranked(parents[kept], ids[kept], log_probs[kept], totals[kept])

    def _set_aside(self, ranked: _Ranked, ends: NDArray[np.bool_]) -> None:
        self._lanes["endings"] += np.add.reduce(ends, axis=1)
        lanes, _ = at = np.nonzero(ends)
        columns = lanes, self._lanes["position"][lanes] + 1, *(each[at] for each in ranked)
        for lane, length, parent, token, log_prob, total in zip(
            *(each.tolist() for each in columns), strict=True
        ):
            constraints = self._constrained.get(lane)
            penalty, bonus = constraints.end(parent, token, total) if constraints else (0.0, 0.0)
            ending = Ending(length, parent, token, log_prob, total, penalty, bonus)
            self._sentences[lane].endings.append(ending)

    def _collect(self) -> dict[Hashable, list[Hypothesis] | InferenceError]:
        is_dead = ~(self._totals[:, 0] > -np.inf)  # the live hypotheses come first
        is_done = is_dead | (self._lanes["endings"] >= self._beam_size)
        done = (is_done & self._lanes["is_taken"]).nonzero()[0].tolist()
        finished = {self._sentences[lane].ticket: self._result(lane) for lane in done}
        self._release(done)
        return finished

    def _result(self, lane: int) -> list[Hypothesis] | InferenceError:
        sentence, attention = self._sentences[lane], None
        if self._lanes["attends"].item(lane):
            attention = self._decoder.attention(lane, 0, self._lanes["position"].item(lane))
        return self._backpointers.best(lane, sentence.task, sentence.endings, attention) or (
            InferenceError("the model gave no finite score for a sentence; try precision float32")
        )

    def _release(self, lanes: list[int]) -> None:
        if lanes:
            self._is_steady = False
            for lane in lanes:
                del self._sentences[lane]
                self._constrained.pop(lane, None)
            self._lanes[lanes], self._totals[lanes] = _FREE_LANE, -np.inf
            self._decoder.release(np.array(lanes))

    def _close_gaps(self) -> None:
        """Move the last sentences into the free lanes, and shrink the batch."""
        is_free, count = ~self._lanes["is_taken"], len(self._sentences)
        gaps, beyond = np.flatnonzero(is_free[:count]), count + np.flatnonzero(~is_free[count:])
        order = np.arange(count)
        order[gaps] = beyond
        for gap, lane in zip(gaps.tolist(), beyond.tolist(), strict=True):
            self._sentences[gap] = self._sentences.pop(lane)
            if lane in self._constrained:
                self._constrained[gap] = self._constrained.pop(lane)
        self._lanes, self._totals = self._lanes[order], self._totals[order]
        self._tokens, self._parents = self._tokens[order], self._parents[order]
        self._backpointers.move(beyond, gaps)
        self._decoder.keep(order)


def _candidates(output: StepOutput, rows: LiveRows, wanted: Ints | None) -> tuple[Ints, Floats]:
    """Each hypothesis' best tokens, then its wanted ones: [B, K, k + W], -inf for duplicates."""
    ids, log_probs = output.top_ids, output.top_log_probs
    if wanted is not None and output.wanted_log_probs is not None:
        fresh = (wanted >= 0) & (wanted[:, :, None] != ids[:, None]).all(axis=2)
        ids = np.hstack([ids, wanted])
        log_probs = np.hstack([log_probs, np.where(fresh, output.wanted_log_probs, -np.inf)])
    return rows.on_grid(ids, 0), rows.on_grid(log_probs, -np.inf)
