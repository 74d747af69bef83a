"""A decoder with fixed shapes and addresses, so that its step can be replayed as a CUDA graph.

A sentence keeps its place among the bucket's lanes, and idle lanes are computed with the rest.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossgaze.engine.decoders.base import StepOutput, StepRequest
from crossgaze.engine.decoders.buckets import MIXES, Bucket, power_of_two
from crossgaze.engine.decoders.encoder import encoded_groups
from crossgaze.engine.interface import Floats, Ints
from crossgaze.engine.runtime.cuda.graph_pool import GraphPool
from crossgaze.engine.runtime.cuda.graph_runner import CaptureError, GraphRunner, StepShape, Tensor
from crossgaze.engine.runtime.device import is_out_of_memory
from crossgaze.engine.runtime.model import Model
from crossgaze.engine.search.cache_slots import LiveRows, Slots
from crossgaze_base.errors import one_line
from crossgaze_base.manifest import ATTENTION_STATE, MASKED

# A batch moves to a smaller bucket when it is this full. At a half, it could move back and forth.
_SHRINKS_AT = 3 / 8
# The host keeps ages only for the slots in use, and extends that table by this many at a time.
_SLOTS_STEP = 16


class FixedShapeDecoder:
    """The `Decoder` for GPUs. It borrows a `GraphRunner` that is large enough for its batch."""

    skips_free_lanes = False

    def __init__(self, model: Model, beam_size: int, graph_pool: GraphPool) -> None:
        self._model, self.beam_size, self._graph_pool = model, beam_size, graph_pool
        self._source_lengths = np.zeros(0, np.int64)  # [B]; 0 in a free lane
        self._places = np.zeros(0, np.int64)  # [B]: each lane's row in the bucket
        self._slots = Slots(beam_size, np.int16)
        self._bucket = Bucket(0, beam_size, 0)
        self._lent: GraphRunner | None = None
        self._state: dict[str, Tensor] = {}

    def place(self, lanes: Ints, sources: list[list[int]]) -> None:
        filled = np.flatnonzero(self._source_lengths)
        added = np.zeros(max(0, int(lanes.max()) + 1 - len(self._places)), np.int64)
        self._source_lengths = np.append(self._source_lengths, added)
        self._places = np.append(self._places, added)
        self._source_lengths[lanes] = [len(source) for source in sources]
        self._fit(filled)
        is_free = np.ones(self._bucket.lanes, bool)
        is_free[self._places[filled]] = False
        self._places[lanes] = np.flatnonzero(is_free)[: len(lanes)]
        for group, outputs in encoded_groups(self._model, sources):
            given = {name: Tensor(each.shape(), each.data_ptr()) for name, each in outputs.items()}
            self._graph_pool.move(
                given, np.arange(len(group)), self._state, self._places[lanes[group]]
            )

    def release(self, lanes: Ints) -> None:
        self._source_lengths[lanes] = 0
        self._slots.clear(lanes)
        if self._lent and not self._source_lengths.any():
            self._graph_pool.take_back(self._lent)
            self._lent, self._bucket = None, Bucket(0, self.beam_size, 0)

    def keep(self, lanes: Ints) -> None:
        self._source_lengths, self._places = self._source_lengths[lanes], self._places[lanes]
        self._slots.keep(lanes)
        self._fit(np.arange(len(lanes)))

    def spread(self, over_cores: bool) -> None:
        pass

    def step(
        self, rows: LiveRows, tokens: Ints, parents: Ints, positions: Ints, asked: StepRequest
    ) -> StepOutput:
        if self._slots.is_cramped:
            self._fit(np.arange(len(positions)))
        # Dead hypotheses write to the last slot, which no live one takes while any is dead.
        slots = rows.on_grid(self._slots.take(rows, parents), self._bucket.slots - 1)
        at = self._places[rows.lanes] * self.beam_size + rows.beams  # [R], among the bucket's rows
        try:
            outputs = self._run(rows, at, tokens, slots, positions, asked)
        except CaptureError as error:
            if is_out_of_memory(error):
                raise
            self._graph_pool.stop_capturing(f"a capture failed ({one_line(error)})")
            self._runner.stop_capturing()
            outputs = self._run(rows, at, tokens, slots, positions, asked)
        wanted = asked.wanted
        return StepOutput(
            outputs["top_log_probs"][at, : asked.k],
            outputs["top_ids"][at, : asked.k],
            None if wanted is None else outputs["wanted_log_probs"][at, : wanted.shape[1]],
        )

    def attention(self, lane: int, start: int, stop: int) -> Floats:
        place = self._places.item(lane)
        kept = self._runner.read(self._state[ATTENTION_STATE], place, start, stop)
        mixes = kept.reshape(stop - start, self.beam_size, -1, MIXES)
        return mixes[:, :, : self._source_lengths[lane]].transpose(0, 3, 1, 2)

    @property
    def _runner(self) -> GraphRunner:
        assert self._lent
        return self._lent

    def _run(
        self,
        rows: LiveRows,
        at: Ints,
        tokens: Ints,
        slots: Ints,
        positions: Ints,
        asked: StepRequest,
    ) -> dict[str, NDArray[Any]]:
        """Run the step. An idle lane keeps its last inputs, so it writes only to its own state."""
        model, places, wanted = self._model, self._places, asked.wanted
        k = asked.k if asked.k <= 2 * self.beam_size else power_of_two(asked.k)
        width = 1 if wanted is None else power_of_two(wanted.shape[1])
        shape = StepShape(self._bucket, min(k, model.dimensions.vocabulary), width)
        step = self._runner.step(shape)
        inputs = step.inputs
        inputs["tokens"][places], inputs["slots"][places] = tokens, slots
        inputs["positions"][places] = positions[:, None]
        inputs["attention_places"][places, 1] = positions
        step.set_ages(places, self._slots.ages)
        inputs["head_mixes"][:] = model.head_mixes.T
        if model.is_recurrent:
            inputs["parent_slots"].reshape(-1)[at] = self._slots.of_parents(rows)
        if wanted is not None:
            inputs["wanted_ids"][at, : wanted.shape[1]] = np.maximum(wanted, 0)
        changed = np.flatnonzero(inputs["source_lengths"][places] != self._source_lengths)
        if len(changed):
            lengths = inputs["source_lengths"][places[changed]] = self._source_lengths[changed]
            padding = np.arange(self._bucket.length) >= lengths[:, None, None, None]
            inputs["source_bias"][places[changed]] = padding * MASKED
        self._runner.run(step)
        return step.outputs

    def _fit(self, filled: Ints) -> None:
        """Change the bucket if it is too small or far too large, keeping the `filled` lanes."""
        old, longest = self._bucket, int(self._source_lengths.max())
        sentences = int(np.count_nonzero(self._source_lengths))
        slots = self._slots.needed
        bucket = Bucket.around(sentences, self.beam_size, longest, slots)
        outgrown = bucket.lanes > old.lanes or bucket.length > old.length
        few = sentences <= _SHRINKS_AT * old.lanes
        short = longest <= _SHRINKS_AT * old.length and slots <= _SHRINKS_AT * old.slots
        if bucket != old and (outgrown or few or short):
            lent, state = self._lent, self._state
            if not (lent and lent.holds(bucket)):
                self._lent = self._graph_pool.lend(bucket)
            self._bucket, self._state = bucket, self._runner.state(bucket)
            if len(filled):
                self._graph_pool.move(
                    state, self._places[filled], self._state, np.arange(len(filled))
                )
                self._places[filled] = np.arange(len(filled))
            if lent and lent is not self._lent:
                self._graph_pool.take_back(lent)
        in_use = min(-(-slots // _SLOTS_STEP) * _SLOTS_STEP, self._bucket.slots)
        self._slots.resize(len(self._places), in_use)
