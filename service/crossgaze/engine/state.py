"""Decoder state that stays on the device, with a lane for each sentence of a batch."""

import mmap
import sys
from contextlib import suppress
from typing import Any

import numpy as np
import onnxruntime as ort
from numpy.typing import DTypeLike, NDArray

from crossgaze.engine.model import Ints, Model
from crossgaze_export.manifest import State

# Spare room in a new block, so that the next few growths need no allocation.
_HEADROOM = 1.4
_LARGE_BLOCK = 4 << 20


class StateTensors:
    """All of a model's state tensors of one kind, each [lanes, groups, length, width].

    They lie in equal regions of one block. Fresh memory is slow to touch, so a change of length
    moves each tensor into a spare region, and the one that it leaves becomes the spare.
    """

    def __init__(self, model: Model, kind: str, length_step: int) -> None:
        self._model = model
        self._length_step = length_step
        self._declared = [state for state in model.dimensions.states if state.kind == kind]
        self.names = [state.name for state in self._declared]
        self._widest = max(state.groups * state.width for state in self._declared)
        self._block: ort.OrtValue | None = None
        self._addresses: list[int] = []  # each tensor's, then the spare region's
        self._region_cells = 0  # lanes × length
        self._lanes = self.length = 0

    def reserve(self, lanes: int, length: int, filled: Ints) -> bool:
        """Make room, keeping the `filled` lanes. True if the tensors have moved.

        Every step reads the whole length, so it shrinks too, though lazily, as that is a copy.
        """
        step = self._length_step
        if lanes <= self._lanes and length <= self.length < length + 2 * step:
            return False
        old_block, old = self._block, [self._where(at) for at in range(len(self._addresses) - 1)]
        self.length = -(-length // step) * step
        if lanes * self.length > self._region_cells:
            self._allocate(int(lanes * self.length * _HEADROOM))
        self._lanes = self._region_cells // self.length
        addresses = self._addresses
        for index, where in enumerate(old):
            if self._block is old_block:
                addresses[index], addresses[-1] = addresses[-1], addresses[index]
            self._move([(index, where)], filled, filled)
        return True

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

    def bind(self, binding: ort.IOBinding, lanes: int, *, written: bool) -> None:
        """Bind the first lanes. An output at its input's address is updated in place."""
        for index, name in enumerate(self.names):
            where = self._where(index, lanes)
            binding.bind_input(name, *where)
            if written:
                binding.bind_output(f"next.{name}", *where)

    def _where(self, index: int, lanes: int | None = None) -> tuple[Any, ...]:
        shape = _shape(self._declared[index], lanes or self._lanes, self.length)
        return self._model.device.name, 0, self._model.float, shape, self._addresses[index]

    def _allocate(self, cells: int) -> None:
        device, dtype = self._model.device.name, self._model.float
        shape = [len(self._declared) + 1, cells * self._widest]
        if device == "cpu":
            self._block = ort.OrtValue.ortvalue_from_numpy(_host_memory(shape[0] * shape[1], dtype))
        else:
            self._block = ort.OrtValue.ortvalue_from_shape_and_type(shape, dtype, device)
        size = shape[1] * np.dtype(dtype).itemsize
        self._addresses = [self._block.data_ptr() + size * index for index in range(shape[0])]
        self._region_cells = cells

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
    if sys.platform != "linux" or size < _LARGE_BLOCK:
        return np.empty(count, dtype)
    # malloc would keep each outgrown block; a mapping goes back to the system at once.
    mapping = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    with suppress(OSError):
        mapping.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(mapping, dtype)


def _shape(state: State, lanes: int, length: int) -> tuple[int, ...]:
    return lanes, state.groups, length, state.width
