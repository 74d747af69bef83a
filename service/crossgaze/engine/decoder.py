"""Drive `encode` and `step` for a batch whose sentences come and go."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crossgaze.engine.model import Floats, Ints, Model, padded
from crossgaze.engine.slots import Rows, Slots
from crossgaze.engine.state import StateTensors

# The state's length changes in such steps: fine ones where attention pays for the padding.
_SOURCE_STEP, _SLOT_STEP, _FREE_PADDING_STEP = 4, 12, 32
# The encoder takes sentences together while padding stays below this share.
_PADDING_SHARE = 0.15
# On a CPU, more tokens than this at once are no faster, and ONNX Runtime keeps the memory.
_ENCODER_TOKENS = {"cpu": 160, "cuda": 16384}


class Asked(NamedTuple):
    """What a step is to give the host."""

    k: int
    wanted_ids: Ints | None  # [R, W]
    attention: bool


class StepOutput(NamedTuple):
    """A row for each live hypothesis. The next step writes over these arrays."""

    top_log_probs: Floats  # [R, k]
    top_ids: Ints  # [R, k]
    wanted_log_probs: Floats | None  # [R, W]
    attention: Floats | None  # [B, 3, K, S]


class Decoder:
    def __init__(self, model: Model, width: int) -> None:
        """`width` is K, the hypotheses that a sentence may have."""
        self._model = model
        free = _FREE_PADDING_STEP if model.skips_padding else 0
        self._sentences = StateTensors(model, "sentence", free or _SOURCE_STEP)
        self._tokens = StateTensors(model, "token", free or _SLOT_STEP)
        self._source_lengths = np.zeros(0, np.int64)  # [B]
        self._slots = Slots(width)
        self._sessions = model.sessions
        self._binding = model.sessions.step.io_binding()
        # A binding holds addresses only, so these arrays must outlive its runs.
        self._inputs: dict[str, NDArray[Any]] = {}
        self._output: StepOutput | None = None
        # What the binding was last set up for: most steps are shaped like the one before.
        self._bound_state = False
        self._bound_shapes: tuple[object, ...] = ()

    def place(self, lanes: Ints, sources: list[list[int]]) -> None:
        """Encode sentences into free lanes, or into new ones at the end."""
        filled = np.array(sorted({*np.flatnonzero(self._source_lengths)} - {*lanes}), np.int64)
        added = max(0, int(lanes.max()) + 1 - len(self._source_lengths))
        self._source_lengths = np.append(self._source_lengths, np.zeros(added, np.int64))
        self._source_lengths[lanes] = [len(source) for source in sources]
        self._slots.resize(len(self._source_lengths), self._tokens.length)
        self._slots.ages[lanes] = 0
        self._reserve(filled)
        self._tokens.clear(lanes)
        for group in _similar_lengths(sources, _ENCODER_TOKENS[self._model.device.name]):
            self._encode([sources[index] for index in group], lanes[group])

    def release(self, lane: int) -> None:
        self._source_lengths[lane] = 0

    def keep(self, lanes: Ints) -> None:
        """Lane i goes on with the sentence that was in `lanes[i]`."""
        every = np.arange(len(lanes))
        moved = np.flatnonzero(lanes != every)
        for state in (self._sentences, self._tokens):
            state.relocate(lanes[moved], moved)
        self._source_lengths = self._source_lengths[lanes]
        self._slots.ages = self._slots.ages[lanes]
        self._reserve(every)

    def spread(self, over_cores: bool) -> None:
        sessions = self._model.spread_sessions if over_cores else self._model.sessions
        if sessions is not self._sessions:
            self._sessions, self._binding = sessions, sessions.step.io_binding()
            self._bound_state = False

    def step(
        self, rows: Rows, tokens: Ints, parents: Ints, positions: Ints, asked: Asked
    ) -> StepOutput:
        """`tokens` and `parents` are [B, K], and `positions` is [B]."""
        if self._slots.is_cramped:
            self._reserve(np.arange(len(positions)))
        slots = self._slots.take(rows, parents)
        self._feed(tokens=tokens.take(rows.cells), slots=slots, ages=self._slots.ages)
        if "positions" in self._model.step_inputs:
            self._feed(positions=positions.take(rows.lanes))
        if "parent_slots" in self._model.step_inputs:
            self._feed(parent_slots=self._slots.of_parents(rows))
        if asked.wanted_ids is not None:
            self._feed(wanted_ids=asked.wanted_ids)
        wanted_shape = None if asked.wanted_ids is None else asked.wanted_ids.shape
        shapes = rows, asked.k, wanted_shape, asked.attention
        if not (self._bound_state and self._output and shapes == self._bound_shapes):
            self._output, self._bound_shapes = self._bind(rows, asked), shapes
        self._sessions.step.run_with_iobinding(self._binding)
        return self._output

    def _feed(self, **arrays: NDArray[Any]) -> None:
        for name, array in arrays.items():
            if name in self._model.step_inputs:
                self._inputs[name] = array
                self._binding.bind_cpu_input(name, array)

    def _bind(self, rows: Rows, asked: Asked) -> StepOutput:
        """Bind what stays from step to step. An output that is not bound stays on the device."""
        (lanes, width), count, binding = rows.live.shape, len(rows.cells), self._binding
        self._feed(lanes=rows.lanes, cells=rows.cells, grid=rows.grid, k=np.array([asked.k]))
        if asked.wanted_ids is None:
            self._feed(wanted_ids=np.zeros((count, 1), np.int64))
        attention_shape = lanes, len(self._model.head_mixes), width, self._sentences.length
        output = StepOutput(
            np.empty((count, asked.k), np.float32),
            np.empty((count, asked.k), np.int64),
            None if asked.wanted_ids is None else np.empty(asked.wanted_ids.shape, np.float32),
            np.empty(attention_shape, np.float32) if asked.attention else None,
        )
        if self._output and [each is None for each in output] != [
            each is None for each in self._output
        ]:
            self._bound_state = False
        if not self._bound_state:
            binding.clear_binding_outputs()
            self._feed(source_lengths=self._source_lengths, head_mixes=self._model.head_mixes)
            self._sentences.bind(binding, lanes, written=False)
            self._tokens.bind(binding, lanes, written=True)
            self._bound_state = True
        for name, array in output._asdict().items():
            if array is not None:
                binding.bind_output(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
        return output

    def _reserve(self, filled: Ints) -> None:
        lanes = len(self._source_lengths)
        self._sentences.reserve(lanes, int(self._source_lengths.max()), filled)
        self._tokens.reserve(lanes, self._slots.needed, filled)
        self._slots.resize(lanes, self._tokens.length)
        self._bound_state = False

    def _encode(self, sources: list[list[int]], lanes: Ints) -> None:
        ids, lengths = padded(sources)
        binding = self._sessions.encode.io_binding()
        binding.bind_cpu_input("source_ids", ids)
        binding.bind_cpu_input("source_lengths", lengths)
        for name in self._sentences.names:
            binding.bind_output(name, self._model.device.name)
        self._sessions.encode.run_with_iobinding(binding)
        self._sentences.write(binding.get_outputs(), np.arange(len(lanes)), lanes)


def _similar_lengths(sources: list[list[int]], max_tokens: int) -> Iterator[list[int]]:
    group: list[int] = []
    for index in sorted(range(len(sources)), key=lambda each: -len(sources[each])):
        longest = len(sources[group[0]]) if group else 0
        too_short = len(sources[index]) < (1 - _PADDING_SHARE) * longest
        if too_short or longest * (len(group) + 1) > max_tokens:
            yield group
            group = []
        group.append(index)
    yield group
