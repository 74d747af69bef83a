"""A decoder whose state grows and shrinks with its batch, so that little is padding."""

from collections.abc import Iterator

import numpy as np

from crossgaze.engine.binding import StepBinding
from crossgaze.engine.decoder import Asked, StepOutput
from crossgaze.engine.model import Ints, Model, padded
from crossgaze.engine.slots import Rows, Slots
from crossgaze.engine.state import StateTensors

# The state's length changes in such steps: fine ones where attention pays for the padding.
_STEPS = {"sentence": 4, "token": 12}
_STEPS_IF_PADDING_IS_FREE = {"sentence": 16, "token": 32}
_SLOTS_A_SOURCE_TOKEN = 1.5
# The encoder takes sentences together while padding stays below this share.
_PADDING_SHARE = 0.15
# On a CPU, more tokens than this at once are no faster, and ONNX Runtime keeps the memory.
_ENCODER_TOKENS = {"cpu": 160, "cuda": 16384}


class GrowingDecoder:
    def __init__(self, model: Model, beam_size: int) -> None:
        self._model, self.beam_size = model, beam_size
        steps = _STEPS_IF_PADDING_IS_FREE if model.skips_padding else _STEPS
        self._sentences = StateTensors(model, "sentence", steps["sentence"])
        self._tokens = StateTensors(model, "token", steps["token"])
        self._source_lengths = np.zeros(0, np.int64)  # [B]
        self._slots = Slots(beam_size)
        self._sessions = model.sessions
        self._binding: StepBinding | None = None

    def place(self, lanes: Ints, sources: list[list[int]]) -> None:
        filled = np.flatnonzero(self._source_lengths)
        added = max(0, int(lanes.max()) + 1 - len(self._source_lengths))
        self._source_lengths = np.append(self._source_lengths, np.zeros(added, np.int64))
        self._source_lengths[lanes] = [len(source) for source in sources]
        self._slots.clear(lanes[lanes < len(self._slots.ages)])  # the others are added next
        self._reserve(filled)
        if not self._model.skips_padding:  # otherwise a slot is written before it is read
            self._tokens.clear(lanes)
        for group in _similar_lengths(sources, _ENCODER_TOKENS[self._model.device.name]):
            self._encode([sources[index] for index in group], lanes[group])

    def release(self, lane: int) -> None:
        self._source_lengths[lane] = 0

    def keep(self, lanes: Ints) -> None:
        every = np.arange(len(lanes))
        moved = np.flatnonzero(lanes != every)
        for state in (self._sentences, self._tokens):
            state.relocate(lanes[moved], moved)
        self._source_lengths = self._source_lengths[lanes]
        self._slots.keep(lanes)
        self._reserve(every)

    def spread(self, over_cores: bool) -> None:
        sessions = self._model.spread_sessions if over_cores else self._model.sessions
        if sessions is not self._sessions:
            self._sessions, self._binding = sessions, None

    def step(
        self, rows: Rows, tokens: Ints, parents: Ints, positions: Ints, asked: Asked
    ) -> StepOutput:
        if self._slots.is_cramped:
            self._reserve(np.arange(len(positions)))
        self._binding = binding = self._binding or StepBinding(
            self._model, self._sessions.step, self._sentences, self._tokens, self._source_lengths
        )
        slots = self._slots.take(rows, parents)
        binding.feed(tokens=tokens.take(rows.cells), slots=slots, ages=self._slots.ages)
        if "positions" in self._model.step_inputs:
            binding.feed(positions=positions.take(rows.lanes))
        if "parent_slots" in self._model.step_inputs:
            binding.feed(parent_slots=self._slots.of_parents(rows))
        return binding.run(rows, asked)

    def _reserve(self, filled: Ints) -> None:
        lanes, longest = len(self._source_lengths), int(self._source_lengths.max())
        self._sentences.reserve(lanes, longest, filled)
        # To grow is to copy, so where spare slots cost nothing, enough are there from the start.
        expected = int(_SLOTS_A_SOURCE_TOKEN * longest) if self._model.skips_padding else 0
        self._tokens.reserve(lanes, max(self._slots.needed, expected), filled)
        self._slots.resize(lanes, self._tokens.length)
        self._binding = None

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
