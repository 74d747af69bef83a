"""Decoder state that stays on the device, with a lane for each sentence of a batch."""

import mmap
import sys
from typing import Any, NamedTuple

import numpy as np
import onnxruntime as ort
from numpy.typing import DTypeLike, NDArray

from crossgaze.engine.model import Ints, Model
from crossgaze_export.manifest import State

# Spare room in a new buffer, so that the next few growths need no allocation.
_HEADROOM = 2
_LARGE_BUFFER = 1 << 19  # bytes


class _Buffer(NamedTuple):
    owner: ort.OrtValue
    address: int
    cells: int  # lanes × length


class StateTensors:
    """All of a model's state tensors of one kind, each [lanes, groups, length, width].

    Fresh memory is slow to touch, so a change of length moves each tensor into a spare buffer,
    and the one that it leaves becomes the spare.
    """

    def __init__(self, model: Model, kind: str, length_step: int) -> None:
        self._model = model
        self._length_step = length_step
        self._declared = [state for state in model.dimensions.states if state.kind == kind]
        self.names = [state.name for state in self._declared]
        self._widest = max(state.groups * state.width for state in self._declared)
        self._buffers: dict[int, _Buffer] = {}
        self._spare: _Buffer | None = None
        self._lanes = self.length = 0

    def reserve(self, lanes: int, length: int, filled: Ints) -> None:
        """Make room, keeping the `filled` lanes.

        Padding costs memory and often time, so it shrinks too, though lazily, as that is a copy.
        """
        step = self._length_step
        if lanes <= self._lanes and length <= self.length < length + 2 * step:
            return
        old = [self._where(index) for index in self._buffers]
        self.length = -(-length // step) * step
        self._lanes, cells = lanes, lanes * self.length
        for index in range(len(self._declared)):
            spare = self._spare
            fresh = spare if spare and spare.cells >= cells else self._allocate(cells * _HEADROOM)
            self._spare, self._buffers[index] = self._buffers.get(index), fresh
            if old:
                self._move([(index, old[index])], filled, filled)
        self._lanes = min(each.cells for each in self._buffers.values()) // self.length

    def write(self, tensors: list[ort.OrtValue], from_lanes: Ints, into_lanes: Ints) -> None:
        """Copy from tensors, in the order of `names`, cutting or zero-padding their length."""
        device, dtype = self._model.device.name, self._model.float
        given = [(device, 0, dtype, each.shape(), each.data_ptr()) for each in tensors]
        self._move(list(enumerate(given)), from_lanes, into_lanes)

    def relocate(self, from_lanes: Ints, into_lanes: Ints) -> None:
        own = [(index, self._where(index)) for index in range(len(self._declared))]
        self._move(own, from_lanes, into_lanes)

    def clear(self, lanes: Ints) -> None:
        """Zero some lanes: a masked NaN left in fresh memory would still poison a sum."""
        device, dtype = self._model.device.name, self._model.float
        zeros = ort.OrtValue.ortvalue_from_numpy(np.zeros(self._widest, dtype), device)
        given = [
            (device, 0, dtype, _shape(each, 1, 1), zeros.data_ptr()) for each in self._declared
        ]
        self._move(list(enumerate(given)), np.zeros_like(lanes), lanes)

    def bind_inputs(self, binding: ort.IOBinding, lanes: int) -> None:
        """Bind the first lanes."""
        for index, name in enumerate(self.names):
            binding.bind_input(name, *self._where(index, lanes))

    def bind_outputs(self, binding: ort.IOBinding, lanes: int) -> None:
        """An output at its input's address is updated in place."""
        for index, name in enumerate(self.names):
            binding.bind_output(f"next.{name}", *self._where(index, lanes))

    def _where(self, index: int, lanes: int | None = None) -> tuple[Any, ...]:
        shape = _shape(self._declared[index], lanes or self._lanes, self.length)
        return self._model.device.name, 0, self._model.float, shape, self._buffers[index].address

    def _allocate(self, cells: int) -> _Buffer:
        device, dtype, count = self._model.device.name, self._model.float, cells * self._widest
        if device == "cpu":
            owner = ort.OrtValue.ortvalue_from_numpy(_host_memory(count, dtype))
        else:
            owner = ort.OrtValue.ortvalue_from_shape_and_type([count], dtype, device)
        return _Buffer(owner, owner.data_ptr(), cells)

    def _move(
        self, sources: list[tuple[int, tuple[Any, ...]]], from_lanes: Ints, into_lanes: Ints
    ) -> None:
        if not len(from_lanes):
            return
        into_lanes = into_lanes.reshape(-1, 1)
        binding = self._model.move.io_binding()
        binding.bind_cpu_input("from_lanes", from_lanes)
        binding.bind_cpu_input("into_lanes", into_lanes)
        for index, source in sources:
            binding.bind_input("from", *source)
            binding.bind_input("into", *self._where(index))
            binding.bind_output("moved", *self._where(index))
            self._model.move.run_with_iobinding(binding)


def _host_memory(count: int, dtype: DTypeLike) -> NDArray[Any]:
    size = count * np.dtype(dtype).itemsize
    if sys.platform != "linux" or size < _LARGE_BUFFER:
        return np.empty(count, dtype)
    # malloc would keep each outgrown buffer; a mapping goes back to the system at once.
    return np.frombuffer(mmap.mmap(-1, size, mmap.MAP_PRIVATE), dtype)


def _shape(state: State, lanes: int, length: int) -> tuple[int, ...]:
    return lanes, state.groups, length, state.width
