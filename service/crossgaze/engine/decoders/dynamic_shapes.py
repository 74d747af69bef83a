"""A decoder whose state grows and shrinks with its batch, so that little is padding."""

import numpy as np

from crossgaze.engine.decoders.base import StepOutput, StepRequest
from crossgaze.engine.decoders.binding import StepBinding
from crossgaze.engine.decoders.encoder import encoded_groups
from crossgaze.engine.decoders.state import StateTensors
from crossgaze.engine.interface import Floats, Ints
from crossgaze.engine.runtime.model import Model
from crossgaze.engine.search.cache_slots import CompiledSlots, LiveRows, Slots

# The state's length changes by these amounts, which are small where padding slows attention.
_STEPS = {"sentence": 4, "token": 12}
_STEPS_IF_PADDING_IS_FREE = {"sentence": 16, "token": 32}
_SLOTS_A_SOURCE_TOKEN = 1.5
_SLOTS_A_TOKEN_IF_ALONE = 3  # a single sentence takes little memory


class DynamicShapeDecoder:
    """The `Decoder` for CPUs, and for bundles that have no fixed-shape graphs."""

    def __init__(self, model: Model, beam_size: int) -> None:
        self._model, self.beam_size = model, beam_size
        self.skips_free_lanes = model.skips_padding
        steps = _STEPS_IF_PADDING_IS_FREE if model.skips_padding else _STEPS
        self._sentences = StateTensors(model, "sentence", steps["sentence"])
        self._tokens = StateTensors(model, "token", steps["token"])
        self._source_lengths = np.zeros(0, np.int64)  # [B]
        # Without self-attention, a step needs only the state of each hypothesis' parent.
        self._keeps_history = "decoder" in model.dimensions.attention
        kernels, oldest = model.device.kernels, 0 if self._keeps_history else 2
        self._slots = (
            CompiledSlots(beam_size, kernels, oldest)
            if kernels
            else Slots(beam_size, oldest=oldest)
        )
        self._step = model.step
        self._attention: dict[int, list[Floats]] = {}  # by lane, each step's [3, K, S]
        self._binding: StepBinding | None = None
        self._repeatable: StepRequest | None = None  # the last request, if it may be repeated

    def place(self, lanes: Ints, sources: list[list[int]]) -> None:
        filled = np.flatnonzero(self._source_lengths)
        added = max(0, int(lanes.max()) + 1 - len(self._source_lengths))
        self._source_lengths = np.append(self._source_lengths, np.zeros(added, np.int64))
        self._source_lengths[lanes] = [len(source) for source in sources]
        self._attention |= {lane: [] for lane in lanes.tolist()}
        self._slots.clear(lanes[lanes < len(self._slots.ages)])  # `_reserve` adds the others
        self._reserve(filled)
        if not self._model.skips_padding:  # otherwise a slot is written before it is read
            self._tokens.clear(lanes)
        for group, outputs in encoded_groups(self._model, sources):
            self._sentences.write(list(outputs.values()), np.arange(len(group)), lanes[group])

    def release(self, lanes: Ints) -> None:
        self._source_lengths[lanes] = 0
        for lane in lanes.tolist():
            del self._attention[lane]

    def keep(self, lanes: Ints) -> None:
        every = np.arange(len(lanes))
        moved = np.flatnonzero(lanes != every)
        for state in (self._sentences, self._tokens):
            state.relocate(lanes[moved], moved)
        self._source_lengths = self._source_lengths[lanes]
        self._slots.keep(lanes)
        self._attention = dict(enumerate(map(self._attention.__getitem__, lanes.tolist())))
        self._reserve(every)

    def spread(self, over_cores: bool) -> None:
        self._model.spread_kernels(over_cores)
        step = self._model.spread_step if over_cores else self._model.step
        if step is not self._step:
            self._step, self._binding = step, None

    def step(
        self, rows: LiveRows, tokens: Ints, parents: Ints, positions: Ints, asked: StepRequest
    ) -> StepOutput:
        if self._slots.is_cramped:
            self._reserve(np.arange(len(positions)))
        binding, slots = self._binding, self._slots
        if binding and asked is self._repeatable and isinstance(slots, CompiledSlots):
            slots.take_again()
            output = binding.run_again(rows, tokens, positions)
        else:
            binding = self._bound(rows, tokens, parents, positions)
            output = binding.run(rows, asked)
            self._repeatable = None if self._model.is_recurrent else asked
        if binding.attention is not None:
            attention = binding.attention.copy()
            for lane, steps in self._attention.items():
                steps.append(attention[lane])
        return output

    def attention(self, lane: int, start: int, stop: int) -> Floats:
        length = self._source_lengths.item(lane)
        return np.array([step[:, :, :length] for step in self._attention[lane][start:stop]])

    def _bound(self, rows: LiveRows, tokens: Ints, parents: Ints, positions: Ints) -> StepBinding:
        self._binding = binding = self._binding or StepBinding(
            self._model, self._step, self._sentences, self._tokens, self._source_lengths
        )
        binding.lend("slots", self._slots.take(rows, parents))
        binding.lend("ages", self._slots.ages)
        binding.feed(tokens=tokens.take(rows.cells))
        if "positions" in self._model.step_inputs:
            binding.feed(positions=positions.take(rows.lanes))
        if "parent_slots" in self._model.step_inputs:
            binding.feed(parent_slots=self._slots.of_parents(rows))
        return binding

    def _reserve(self, filled: Ints) -> None:
        lanes, longest = len(self._source_lengths), int(self._source_lengths.max())
        self._sentences.reserve(lanes, longest, filled)
        # Growing means copying, so where spare slots cost no time, reserve enough at the start.
        slots = _SLOTS_A_SOURCE_TOKEN if lanes > 1 else _SLOTS_A_TOKEN_IF_ALONE
        expected = int(slots * longest) if self._model.skips_padding and self._keeps_history else 0
        self._tokens.reserve(lanes, max(self._slots.needed, expected), filled)
        self._slots.resize(lanes, self._tokens.length)
        self._binding = None
