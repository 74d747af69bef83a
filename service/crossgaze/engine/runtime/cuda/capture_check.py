"""Check that CUDA graphs give the same search as ordinary runs, on the GPU that will be used."""

from collections.abc import Sequence

import numpy as np

from crossgaze.engine.decoders.base import StepOutput, StepRequest
from crossgaze.engine.decoders.fixed_shapes import FixedShapeDecoder
from crossgaze.engine.interface import Floats, Ints, SearchTask
from crossgaze.engine.runtime.cuda.graph_pool import GraphPool
from crossgaze.engine.runtime.model import Model
from crossgaze.engine.search.beam_search import BeamSearch
from crossgaze.engine.search.cache_slots import LiveRows
from crossgaze_base.errors import one_line

# Under a capture, cuBLAS may choose kernels that round differently.
_TOLERANCE = 0.1
_BEAM_SIZE, _STEPS = 4, 12
_STEPS_APART = 3


class _ComparingDecoder:
    """Runs two decoders in lockstep. The search uses one's scores, so a near tie is harmless."""

    beam_size, skips_free_lanes = _BEAM_SIZE, False

    def __init__(self, trusted: FixedShapeDecoder, tested: FixedShapeDecoder) -> None:
        self._both = trusted, tested
        self.differences: set[str] = set()

    def place(self, lanes: Ints, sources: list[list[int]]) -> None:
        for each in self._both:
            each.place(lanes, sources)

    def release(self, lanes: Ints) -> None:
        for each in self._both:
            each.release(lanes)

    def keep(self, lanes: Ints) -> None:
        for each in self._both:
            each.keep(lanes)

    def spread(self, over_cores: bool) -> None:
        pass

    def step(
        self, rows: LiveRows, tokens: Ints, parents: Ints, positions: Ints, asked: StepRequest
    ) -> StepOutput:
        trusted, tested = (
            each.step(rows, tokens, parents, positions, asked) for each in self._both
        )
        self._compare("scores", trusted.top_log_probs, tested.top_log_probs)
        with np.errstate(all="ignore"):
            is_clear = trusted.top_log_probs[:, 0] - trusted.top_log_probs[:, 1] > 2 * _TOLERANCE
        if (trusted.top_ids[is_clear, 0] != tested.top_ids[is_clear, 0]).any():
            self.differences.add("tokens")
        return trusted

    def attention(self, lane: int, start: int, stop: int) -> Floats:
        trusted, tested = (each.attention(lane, start, stop) for each in self._both)
        self._compare("attention", trusted, tested)
        return trusted

    def _compare(self, name: str, trusted: Floats, tested: Floats) -> None:
        if not np.allclose(tested, trusted, rtol=0, atol=_TOLERANCE, equal_nan=True):
            self.differences.add(name)


def capture_fault(model: Model, sources: Sequence[list[int]] = ()) -> str | None:
    """What is wrong with the model's CUDA graphs, or None if they work."""
    sources = sources or _made_up_sources(model)
    tokens = model.batch_size.search_tokens
    try:
        plain, captured = (
            GraphPool(model.sessions, tokens, captures=on, is_trial=True) for on in (False, True)
        )
        both = (FixedShapeDecoder(model, _BEAM_SIZE, each) for each in (plain, captured))
        decoder = _ComparingDecoder(*both)
        _search(model, decoder, sources)
    except Exception as error:  # ONNX Runtime's errors share no base class
        return f"a trial search failed ({one_line(error)})"
    if decoder.differences:
        return f"a captured search gave other {' and '.join(sorted(decoder.differences))}"
    return captured.fault


def _made_up_sources(model: Model) -> list[list[int]]:
    """Three sentences, made of token ids that every vocabulary has."""
    lengths = (min(each, model.card.max_length - 1) for each in (9, 4, 14))
    return [[*(3 + (at * n) % 13 for at in range(n)), model.card.end_id] for n in lengths]


def _search(model: Model, decoder: _ComparingDecoder, sources: Sequence[list[int]]) -> None:
    """Add the sentences a few steps apart, so that the batch has to change its bucket."""
    search, running, steps = BeamSearch(model, decoder), 0, min(_STEPS, model.card.max_length)
    for step in range(_STEPS_APART * len(sources) + steps):
        index, phase = divmod(step, _STEPS_APART)
        if not phase and index < len(sources):
            search.add({index: SearchTask(sources[index], steps, _BEAM_SIZE)})
            running += 1
        if running:
            running -= len(search.step())
