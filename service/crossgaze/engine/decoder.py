"""Drive `encode` and `step` for a batch whose sentences come and go.

A sentence's hypotheses share most of their tokens, so they share one pool of cache slots.
Reordering a beam then moves only small tables of ages, never the cache itself.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crossgaze.engine.model import Floats, Ints, Model, padded
from crossgaze.engine.state import StateTensors

_SOURCE_STEP = 4
_SLOT_STEP = 12
# The encoder takes sentences together while padding stays below this share.
_PADDING_SHARE = 0.15
# On a CPU, more tokens than this at once are no faster, and ONNX Runtime keeps the memory.
_ENCODER_TOKENS = {"cpu": 160, "cuda": 16384}


@dataclass(frozen=True)
class StepOutput:
    """A row for each live hypothesis, in the grid's order."""

    top_log_probs: Floats  # [R, k]
    top_ids: Ints  # [R, k]
    wanted_log_probs: Floats  # [R, W]
    attention: Floats | None  # [B, 3, K, S]


class Decoder:
    def __init__(self, model: Model, width: int) -> None:
        """`width` is K, the hypotheses that a sentence may have."""
        self._model = model
        self._sentences = StateTensors(model, "sentence", _SOURCE_STEP)
        self._tokens = StateTensors(model, "token", _SLOT_STEP)
        self._source_lengths = np.zeros(0, np.int64)  # [B]
        self._ages = np.zeros((0, width, 0), np.int64)  # [B, K, slots]
        self._session = model.step
        self._binding = model.step.io_binding()
        self._bound_lanes = 0
        self._outputs = ["top_log_probs", "top_ids", "wanted_log_probs"]
        self._outputs += ["attention"] if model.has_attention else []

    def place(self, lanes: Ints, sources: list[list[int]]) -> None:
        """Encode sentences into free lanes, or into new ones at the end."""
        filled = np.setdiff1d(np.flatnonzero(self._source_lengths), lanes)
        added = max(0, int(lanes.max()) + 1 - len(self._source_lengths))
        self._source_lengths = np.pad(self._source_lengths, (0, added))
        self._source_lengths[lanes] = [len(source) for source in sources]
        self._ages = np.pad(self._ages, ((0, added), (0, 0), (0, 0)))
        self._ages[lanes] = 0
        self._reserve(max(self._tokens.length, 1), filled)
        self._tokens.clear(lanes)
        for group in _similar_lengths(sources, _ENCODER_TOKENS[self._model.device.name]):
            self._encode([sources[index] for index in group], lanes[group])

    def release(self, lane: int) -> None:
        self._source_lengths[lane] = 0

    def keep(self, lanes: Ints) -> None:
        """Lane i goes on with the sentence that was in `lanes[i]`."""
        moved = np.flatnonzero(lanes != np.arange(len(lanes)))
        for state in (self._sentences, self._tokens):
            state.relocate(lanes[moved], moved)
        self._source_lengths, self._ages = self._source_lengths[lanes], self._ages[lanes]

    def spread(self, over_cores: bool) -> None:
        session = self._model.spread_step if over_cores else self._model.step
        if session is not self._session:
            self._session, self._binding, self._bound_lanes = session, session.io_binding(), 0

    def step(
        self,
        live: NDArray[np.bool_],
        tokens: Ints,
        parents: Ints,
        positions: Ints,
        k: int,
        wanted: Ints,
    ) -> StepOutput:
        """`live`, `tokens` and `parents` are [B, K]; `positions` is [B], `wanted` [B, K, W]."""
        lanes, beams = np.nonzero(live)
        slots, parent_slots = self._take_slots(parents[lanes, beams], lanes, beams)
        grid = np.zeros(live.shape, np.int64)
        grid[lanes, beams] = np.arange(len(lanes))
        feeds = {
            "tokens": tokens[lanes, beams],
            "positions": positions[lanes],
            "lanes": lanes,
            "cells": lanes * live.shape[1] + beams,
            "slots": slots,
            "parent_slots": parent_slots,
            "grid": grid,
            "ages": self._ages,
            "source_lengths": self._source_lengths,
            "k": np.array([k], np.int64),
            "wanted_ids": wanted[lanes, beams],
            "head_mixes": self._model.head_mixes,
        }
        # The binding holds addresses only: these arrays must outlive the run.
        inputs = {
            name: np.ascontiguousarray(array)
            for name, array in feeds.items()
            if name in self._model.step_inputs
        }
        binding = self._binding
        for name, array in inputs.items():
            binding.bind_cpu_input(name, array)
        for name in self._outputs:
            binding.bind_output(name, "cpu")
        if self._bound_lanes != len(live):
            self._bound_lanes = len(live)
            self._sentences.bind(binding, len(live), written=False)
            self._tokens.bind(binding, len(live), written=True)
        self._session.run_with_iobinding(binding)
        bound = binding.get_outputs_as_ortvaluevector()
        outputs = (bound[index] for index in range(len(self._outputs)))
        top_log_probs, top_ids, wanted_log_probs, *attention = (each.numpy() for each in outputs)
        return StepOutput(top_log_probs, top_ids, wanted_log_probs, *(attention or [None]))

    def _take_slots(self, parents: Ints, lanes: Ints, beams: Ints) -> tuple[Ints, Ints]:
        """Give each live hypothesis the lowest slot that no live one in its sentence needs."""
        inherited = self._ages[lanes, parents]  # [R, slots]
        inherited += inherited > 0
        count, width, length = self._ages.shape
        ages = np.zeros((count, width, length + width), np.int64)
        ages[lanes, beams, :length] = inherited
        held: NDArray[np.bool_] = np.logical_or.reduce(ages, axis=1)  # [B, slots]
        # The live hypotheses of a sentence are always its first ones.
        slots = held.argsort(axis=1, kind="stable")[lanes, beams]
        ages[lanes, beams, slots], held[lanes, slots] = 1, True
        self._ages = ages
        self._reserve(int(held.nonzero()[1].max()) + 1, np.arange(count))
        return slots, (inherited == 2).argmax(axis=1)

    def _reserve(self, slots: int, filled: Ints) -> None:
        count, _, known = self._ages.shape
        moved = self._sentences.reserve(count, int(self._source_lengths.max()), filled)
        if self._tokens.reserve(count, slots, filled) or moved:
            self._bound_lanes = 0
        if known < self._tokens.length:
            self._ages = np.pad(self._ages, ((0, 0), (0, 0), (0, self._tokens.length - known)))
        self._ages = self._ages[:, :, : self._tokens.length]

    def _encode(self, sources: list[list[int]], lanes: Ints) -> None:
        ids, lengths = padded(sources)
        binding = self._model.encode.io_binding()
        binding.bind_cpu_input("source_ids", ids)
        binding.bind_cpu_input("source_lengths", lengths)
        for name in self._sentences.names:
            binding.bind_output(name, self._model.device.name)
        self._model.encode.run_with_iobinding(binding)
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
