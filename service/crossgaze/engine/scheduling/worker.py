"""A worker thread's open batches, and one step of them."""

import logging
from collections.abc import Hashable, Mapping
from contextlib import nullcontext
from typing import Any, NamedTuple

from crossgaze.engine.decoders.dynamic_shapes import DynamicShapeDecoder
from crossgaze.engine.decoders.fixed_shapes import FixedShapeDecoder
from crossgaze.engine.runtime.cuda.capture_lock import capture_lock
from crossgaze.engine.runtime.cuda.graph_pool import free_idle_runners
from crossgaze.engine.runtime.device import is_out_of_memory
from crossgaze.engine.runtime.model import Model
from crossgaze.engine.scheduling.policy import Queue, Turn
from crossgaze.engine.search.beam_search import BeamSearch
from crossgaze.engine.search.scoring import Scoring
from crossgaze_base.errors import one_line

logger = logging.getLogger(__name__)

# A larger batch would grow the memory of the many-core session too, for little gain.
_SPREAD_SENTENCES = 2

Results = Mapping[Hashable, Any]  # by ticket
Batch = BeamSearch | Scoring


class Kind(NamedTuple):
    """What sentences must have in common to share a batch."""

    model: Model
    beam_size: int | None  # None: scoring

    def open(self, card: int) -> Batch:
        """Open a batch. `card` is an index into the GPUs that the model is loaded on."""
        model = [self.model, *self.model.on_other_cards][card]
        if self.beam_size is None:
            return Scoring(model)
        if model.graph_pool:
            return BeamSearch(model, FixedShapeDecoder(model, self.beam_size, model.graph_pool))
        return BeamSearch(model, DynamicShapeDecoder(model, self.beam_size))


class Failure(NamedTuple):
    """Why a step failed. The exception is not kept, since its frames hold the batch's memory."""

    cause: str
    out_of_memory: bool
    relieved: bool  # whether other memory has been freed since


class Worker:
    def __init__(self, card: int | None) -> None:
        self._card = card or 0
        self._using_device = nullcontext if card is None else capture_lock.shared
        self._open: dict[Queue, Batch] = {}

    def step(self, turn: Turn, tasks: Mapping[Any, Any]) -> tuple[Results, Failure | None]:
        """Run one step of the turn's batch, and free the batch if it has ended or failed."""
        with self._using_device():
            try:
                results, failure = self._step(turn, tasks), None
            except Exception as error:  # whatever a batch raises, the worker must outlive it
                logger.exception("a batch of %d sentences failed", len(turn.running))
                is_full = is_out_of_memory(error)
                relieved = is_full and free_idle_runners()
                results, failure = {}, Failure(one_line(error), is_full, relieved)
            is_over = failure or len(results) == len(turn.running)
            if is_over and turn.queue in self._open:
                self._open.pop(turn.queue).spread(False)  # the reply needs the other cores
        return results, failure

    def close(self) -> None:
        with self._using_device():
            self._open.clear()

    def _step(self, turn: Turn, tasks: Mapping[Any, Any]) -> Results:
        if turn.queue not in self._open:
            kind: Any = turn.queue.kind
            self._open[turn.queue] = kind.open(self._card)
        batch = self._open[turn.queue]
        batch.spread(turn.alone and len(turn.running) <= _SPREAD_SENTENCES)
        for sentence in turn.dropped:
            batch.drop(sentence)
        if tasks:
            batch.add(tasks)
        return batch.step() if turn.running else {}
