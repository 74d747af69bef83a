"""Decoder state that stays on the device, with a lane for each sentence of a batch."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import onnxruntime as ort

from crossgaze.engine.interface import Ints
from crossgaze.engine.runtime.cuda.transfer import Allocation
from crossgaze.engine.runtime.model import Model
from crossgaze.util.lazy import cached_property
from crossgaze_base.manifest import State

# Spare room in a new buffer, so that the next few growths need no allocation.
_HEADROOM = 2


class _Buffer(NamedTuple):
    block: Allocation
    cells: int  # lanes × length


class StateTensors:
    """A model's per-sentence or per-token state tensors, each [lanes, groups, length, width].

    Newly allocated memory is slow to touch. So when the length changes, each tensor moves into a
    spare buffer, and the buffer that it leaves becomes the spare.
    """

    def __init__(self, model: Model, kind: str, length_step: int) -> None:
        self._model = model
        self._place = model.device.name, model.device.card, model.state_float
        self._length_step = length_step
        self._declared = [state for state in model.dimensions.states if state.kind == kind]
        self.names = [state.name for state in self._declared]
        self._widest = max(state.groups * state.width for state in self._declared)
        self._buffers: dict[int, _Buffer] = {}
        self._spare: _Buffer | None = None
        self._lanes = self.length = 0

    def reserve(self, lanes: int, length: int, filled: Ints) -> None:
        """Resize the tensors if necessary, keeping the contents of the `filled` lanes.

        Padding costs memory and time, so they shrink too, but lazily, since that is a copy.
        """
        step = self._length_step
        if lanes <= self._lanes and length <= self.length < length + 2 * step:
            return
        old = [self._where(index) for index in self._buffers]
        self.length = -(-length // step) * step
        self._lanes, cells = lanes, lanes * self.length
        move = self._mover(filled, filled)
        for index in range(len(self._declared)):
            spare = self._spare
            fresh = spare if spare and spare.cells >= cells else self._allocate(cells * _HEADROOM)
            self._spare, self._buffers[index] = self._buffers.get(index), fresh
            if old:
                move(index, old[index])
        self._lanes = min(each.cells for each in self._buffers.values()) // self.length

    def write(self, tensors: list[ort.OrtValue], from_lanes: Ints, into_lanes: Ints) -> None:
        """Copy lanes from `tensors` (ordered as `names`), cutting or zero-padding their length."""
        move = self._mover(from_lanes, into_lanes)
        for index, each in enumerate(tensors):
            move(index, (*self._place, each.shape(), each.data_ptr()))

    def relocate(self, from_lanes: Ints, into_lanes: Ints) -> None:
        move = self._mover(from_lanes, into_lanes)
        for index in range(len(self._declared)):
            move(index, self._where(index))

    def clear(self, lanes: Ints) -> None:
        """Zero some lanes. A NaN left in new memory would spoil a sum even if it is masked."""
        zeros = self._zeros.address  # first, since binding a move starts work on another stream
        move = self._mover(np.zeros_like(lanes), lanes)
        for index, each in enumerate(self._declared):
            move(index, (*self._place, _shape(each, 1, 1), zeros))

    @property
    def addresses(self) -> list[int]:
        return [each.block.address for each in self._buffers.values()]

    def bind_inputs(self, binding: ort.IOBinding, lanes: int) -> None:
        """Bind the first `lanes` lanes of each tensor as an input."""
        for index, name in enumerate(self.names):
            binding.bind_input(name, *self._where(index, lanes))

    def bind_outputs(self, binding: ort.IOBinding, lanes: int) -> None:
        """Bind each output at its input's address, so that it is updated in place."""
        for index, name in enumerate(self.names):
            binding.bind_output(f"next.{name}", *self._where(index, lanes))

    @cached_property
    def _zeros(self) -> Allocation:
        transfer, block = self._model.sessions.transfer, self._allocate(1).block
        transfer.zero(block)
        transfer.wait()
        return block

    def _where(self, index: int, lanes: int | None = None) -> tuple[Any, ...]:
        shape = _shape(self._declared[index], lanes or self._lanes, self.length)
        return *self._place, shape, self._buffers[index].block.address

    def _allocate(self, cells: int) -> _Buffer:
        size = cells * self._widest * np.dtype(self._model.state_float).itemsize
        return _Buffer(self._model.sessions.transfer.allocate(size), cells)

    def _mover(self, from_lanes: Ints, into_lanes: Ints) -> Callable[[int, tuple[Any, ...]], None]:
        """A function that copies these lanes from a source tensor into the tensor at an index."""
        if not len(from_lanes):
            return lambda index, source: None
        binding = self._model.move.io_binding()
        binding.bind_cpu_input("from_lanes", from_lanes)
        binding.bind_cpu_input("into_lanes", into_lanes.reshape(-1, 1))

        def move(index: int, source: tuple[Any, ...]) -> None:
            target = self._where(index)
            binding.bind_input("from", *source)
            binding.bind_input("into", *target)
            binding.bind_output("moved", *target)
            self._model.move.run_with_iobinding(binding)

        return move


def _shape(state: State, lanes: int, length: int) -> tuple[int, ...]:
    return lanes, state.groups, length, state.width
