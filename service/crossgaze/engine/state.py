"""Decoder state that stays on the device, with a lane for each sentence of a batch."""

from collections.abc import Mapping

import numpy as np
import onnxruntime as ort

from crossgaze.engine.model import Ints, Model

_LANE_STEP = 8


class StateTensors:
    """All of a model's state tensors of one kind, each [lanes, groups, length, width]."""

    def __init__(self, model: Model, kind: str, length_step: int) -> None:
        self._model = model
        self._length_step = length_step
        self._declared = [state for state in model.dimensions.states if state.kind == kind]
        self._capacity = self.length = 0
        self.tensors: dict[str, ort.OrtValue] = {}

    @property
    def names(self) -> list[str]:
        return [state.name for state in self._declared]

    def reserve(self, lanes: int, length: int, filled: Ints) -> bool:
        """Make room, keeping the `filled` lanes. True if the tensors had to be replaced.

        Every step reads the whole length, so it shrinks too, though lazily, as that is a copy.
        """
        step = self._length_step
        if lanes <= self._capacity and length <= self.length < length + 2 * step:
            return False
        old = self.tensors
        self._capacity = max(self._capacity, _round_up(lanes, _LANE_STEP))
        self.length = _round_up(length, step)
        self.tensors = {
            state.name: ort.OrtValue.ortvalue_from_shape_and_type(
                [self._capacity, state.groups, self.length, state.width],
                self._model.float,
                self._model.device.name,
            )
            for state in self._declared
        }
        self.copy(old, filled, filled)
        return True

    def copy(self, given: Mapping[str, ort.OrtValue], from_lanes: Ints, into_lanes: Ints) -> None:
        if not len(from_lanes):
            return
        binding = self._model.move.io_binding()
        binding.bind_cpu_input("from_lanes", from_lanes)
        binding.bind_cpu_input("into_lanes", into_lanes.reshape(-1, 1))
        for name, tensor in self.tensors.items():
            binding.bind_ortvalue_input("from", given[name])
            binding.bind_ortvalue_input("into", tensor)
            binding.bind_ortvalue_output("moved", tensor)
            self._model.move.run_with_iobinding(binding)

    def clear(self, lanes: Ints) -> None:
        """Zero some lanes: a masked NaN left in fresh memory would still poison a sum."""
        zeros = {
            state.name: ort.OrtValue.ortvalue_from_numpy(
                np.zeros((1, state.groups, 1, state.width), self._model.float),
                self._model.device.name,
            )
            for state in self._declared
        }
        self.copy(zeros, np.zeros_like(lanes), lanes)

    def bind(self, binding: ort.IOBinding, lanes: int, *, written: bool) -> None:
        """Bind the first lanes. An output at its input's address is updated in place."""
        device, dtype = self._model.device.name, self._model.float
        for state in self._declared:
            shape = (lanes, state.groups, self.length, state.width)
            where = (device, 0, dtype, shape, self.tensors[state.name].data_ptr())
            binding.bind_input(state.name, *where)
            if written:
                binding.bind_output(f"next.{state.name}", *where)


def _round_up(value: int, step: int) -> int:
    return -(-value // step) * step
