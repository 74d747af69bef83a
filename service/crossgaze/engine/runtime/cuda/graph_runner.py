"""Capture a batch's decoding step as a CUDA graph for each shape, and replay it.

A replay uses the addresses of its capture. So the memory, the session and its captured graphs
belong to one `GraphRunner`, which never changes an address and is freed as a whole.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import onnxruntime as ort
from numpy.typing import DTypeLike, NDArray

from crossgaze.engine.decoders.buckets import MIXES, Bucket, Shape, state_shapes
from crossgaze.engine.runtime.cuda.capture_lock import capture_lock
from crossgaze.engine.runtime.sessions import Sessions

_ALIGNMENT = 256  # bytes, the same as cudaMalloc's


class Tensor(NamedTuple):
    shape: Shape
    address: int


class CaptureError(Exception):
    """A step could not be captured as a CUDA graph. It is safe to run the step again."""


class StepShape(NamedTuple):
    bucket: Bucket
    k: int
    wanted: int


class _PackedArrays:
    """Arrays packed into one buffer on the host and one on the device, to be copied at once."""

    def __init__(self, sessions: Sessions, layout: Mapping[str, tuple[DTypeLike, Shape]]) -> None:
        sizes = {name: np.dtype(of).itemsize * math.prod(at) for name, (of, at) in layout.items()}
        self.offsets, size = _side_by_side(sizes)
        self.host, self.device = sessions.transfer.staging(size), sessions.transfer.allocate(size)
        self.host[:] = 0
        self.arrays: dict[str, NDArray[Any]] = {
            name: np.ndarray(shape, dtype, self.host, self.offsets[name])
            for name, (dtype, shape) in layout.items()
        }

    def on_device(self, name: str) -> tuple[np.dtype[Any], Shape, int]:
        array = self.arrays[name]
        return array.dtype, array.shape, self.device.address + self.offsets[name]


class BoundStep:
    """The step graph bound at one shape. Fill `inputs`, call `GraphRunner.run`, read `outputs`."""

    def __init__(
        self,
        sessions: Sessions,
        session: ort.InferenceSession,
        state: Mapping[str, Tensor],
        shape: StepShape,
        graph_id: int,
    ) -> None:
        self.has_run, self._slots_in_use = False, 0
        self.sent = _PackedArrays(sessions, _input_layout(sessions, shape))
        self.fetched = _PackedArrays(sessions, _output_layout(shape))
        self.inputs, self.outputs = self.sent.arrays, self.fetched.arrays
        lanes = np.arange(shape.bucket.lanes)
        self.inputs["lanes"][:], self.inputs["attention_places"][:, 0] = lanes[:, None], lanes
        self.options = ort.RunOptions()
        self.options.add_run_config_entry("gpu_graph_id", str(graph_id))
        self.options.add_run_config_entry("disable_synchronize_execution_providers", "1")
        self.binding = binding = session.io_binding()
        place = sessions.device.name, sessions.device.card
        for name in (each.name for each in session.get_inputs()):
            if name == "k":  # the host reads it, once
                binding.bind_cpu_input(name, np.array([shape.k], np.int64))
            elif name in state:
                binding.bind_input(name, *place, sessions.float, *state[name])
            else:
                binding.bind_input(name, *place, *self.sent.on_device(name))
        for name in (each.name for each in session.get_outputs()):
            if updated := state.get(name.removeprefix("next.")):  # at its input's address
                binding.bind_output(name, *place, sessions.float, *updated)
            else:
                binding.bind_output(name, *place, *self.fetched.on_device(name))

    def set_ages(self, lanes: NDArray[np.int64], ages: NDArray[np.int16]) -> None:
        """Set the ages of the first slots, and mark the slots beyond them as free."""
        count, all_ages = ages.shape[2], self.inputs["ages"]
        all_ages[:, :, count : self._slots_in_use] = 0
        all_ages[lanes, :, :count], self._slots_in_use = ages, count


class GraphRunner:
    """The device memory of one batch, with the session that captures and replays its steps."""

    def __init__(
        self, sessions: Sessions, tokens: int, room: Mapping[str, int], *, captures: bool
    ) -> None:
        """`tokens` is the capacity in source tokens, and `room` each state tensor's in elements."""
        self._sessions, self._room, self.tokens, self.captures = sessions, room, tokens, captures
        self._itemsize = np.dtype(sessions.float).itemsize
        self._offsets, self.size = _side_by_side({at: n * self._itemsize for at, n in room.items()})
        self._block = sessions.transfer.allocate(self.size)
        sessions.transfer.zero(self._block)  # idle lanes are computed too, and must not hold NaN
        sessions.transfer.wait()
        self._session = sessions.open("fixed_step", shares_stream=True, captures=captures)
        self.steps: dict[StepShape, BoundStep] = {}
        self._staging = np.zeros(0, np.uint8)

    def holds(self, bucket: Bucket) -> bool:
        shapes = state_shapes(self._sessions.bundle.manifest.dimensions, bucket)
        return all(math.prod(shape) <= self._room[name] for name, shape in shapes.items())

    def state(self, bucket: Bucket) -> dict[str, Tensor]:
        shapes = state_shapes(self._sessions.bundle.manifest.dimensions, bucket)
        start = self._block.address
        return {name: Tensor(shape, start + self._offsets[name]) for name, shape in shapes.items()}

    def step(self, shape: StepShape) -> BoundStep:
        if shape not in self.steps:
            state, graph_id = self.state(shape.bucket), len(self.steps) + 1
            self.steps[shape] = BoundStep(self._sessions, self._session, state, shape, graph_id)
        return self.steps[shape]

    def run(self, step: BoundStep) -> None:
        """Run a step, capturing it the first time. A capture's repeated runs are idempotent."""
        transfer = self._sessions.transfer
        transfer.upload(step.sent.device.address, step.sent.host)
        if step.has_run or not self.captures:
            self._session.run_with_iobinding(step.binding, step.options)
        else:
            try:
                with capture_lock.alone():
                    self._session.run_with_iobinding(step.binding, step.options)
            except Exception as error:  # ONNX Runtime's errors share no base class
                raise CaptureError(error) from error
        step.has_run = True
        transfer.download(step.fetched.host, step.fetched.device.address)
        transfer.wait()

    def stop_capturing(self) -> None:
        self.captures, self.steps = False, {}
        self._session = self._sessions.open("fixed_step", shares_stream=True)

    def read(self, tensor: Tensor, lane: int, start: int, stop: int) -> NDArray[Any]:
        """Copy `tensor[lane, start:stop]` to the host. The next read overwrites the result."""
        _, length, *rest = tensor.shape
        row = math.prod(rest) * self._itemsize
        if (size := (stop - start) * row) > len(self._staging):
            self._staging = self._sessions.transfer.staging(2 * size)
        fetched = self._staging[:size]
        self._sessions.transfer.download(fetched, tensor.address + (lane * length + start) * row)
        self._sessions.transfer.wait()
        return fetched.view(self._sessions.float).reshape(-1, *rest)


def _input_layout(sessions: Sessions, shape: StepShape) -> dict[str, tuple[DTypeLike, Shape]]:
    bucket, dimensions = shape.bucket, sessions.bundle.manifest.dimensions
    cells = bucket.lanes, bucket.beam_size
    return {
        **dict.fromkeys(
            ["tokens", "positions", "lanes", "slots", "parent_slots"], (np.int64, cells)
        ),
        "ages": (np.int16, (*cells, bucket.slots)),
        "source_lengths": (np.int64, (bucket.lanes,)),
        "source_bias": (sessions.float, (bucket.lanes, 1, 1, bucket.length)),
        "attention_places": (np.int64, (bucket.lanes, 2)),
        "head_mixes": (sessions.float, (dimensions.layers * dimensions.heads, MIXES)),
        "wanted_ids": (np.int64, (bucket.rows, shape.wanted)),
    }


def _output_layout(shape: StepShape) -> dict[str, tuple[DTypeLike, Shape]]:
    rows = shape.bucket.rows
    return {
        "top_log_probs": (np.float32, (rows, shape.k)),
        "top_ids": (np.int64, (rows, shape.k)),
        "wanted_log_probs": (np.float32, (rows, shape.wanted)),
    }


def _side_by_side(sizes: Mapping[str, int]) -> tuple[dict[str, int], int]:
    """Lay out aligned parts in one buffer. Returns each part's offset, and the total size."""
    offsets, end = {}, 0
    for name, size in sizes.items():
        offsets[name], end = end, end + size + -size % _ALIGNMENT
    return offsets, end
