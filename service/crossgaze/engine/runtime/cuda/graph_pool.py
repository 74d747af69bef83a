"""Reuse captured CUDA graphs from batch to batch, within a bound on their memory."""

import logging
import math
import threading
from collections.abc import Mapping
from weakref import WeakSet

import numpy as np

from crossgaze.engine.decoders.buckets import Bucket, state_shapes
from crossgaze.engine.interface import Ints
from crossgaze.engine.runtime.cuda.graph_runner import GraphRunner, Tensor
from crossgaze.engine.runtime.cuda.transfer import Allocation
from crossgaze.engine.runtime.sessions import Sessions

logger = logging.getLogger(__name__)

# The runners' capacities, in source tokens. Each needs its own captures, so there are few.
_SIZES = (256, 2048)
# A runner has room for the attention of any beam size × source length up to this.
_ATTENTION_WIDTH = 512
_MOST_IDLE = 6
_IDLE_SHARE = 1.5  # idle runners may hold this many full batches in all
_MOST_SHAPES = 96  # a session cannot drop a captured graph, so after this many it is replaced

_graph_pools: WeakSet["GraphPool"] = WeakSet()


class GraphPool:
    """Lends `GraphRunner`s to one model's batches, and keeps a few idle ones for reuse."""

    def __init__(
        self, sessions: Sessions, batch_tokens: int, *, captures: bool, is_trial: bool = False
    ) -> None:
        self.captures, self._is_trial = captures, is_trial
        self.fault: str | None = None  # why it has stopped capturing
        self._sessions, self._batch_tokens = sessions, batch_tokens
        self._dimensions = sessions.bundle.manifest.dimensions
        self._move = sessions.open("fixed_move")
        self._zero: Allocation = sessions.transfer.allocate(np.dtype(sessions.float).itemsize)
        sessions.transfer.zero(self._zero)
        sessions.transfer.wait()
        self._idle: list[GraphRunner] = []  # the longest idle comes first
        self._lock = threading.Lock()
        _graph_pools.add(self)

    def lend(self, bucket: Bucket) -> GraphRunner:
        sizes = [*(each for each in _SIZES if each < self._batch_tokens), self._batch_tokens]
        size = next((each for each in sizes if each >= bucket.tokens), bucket.tokens)
        with self._lock:
            for index, idle in enumerate(self._idle):
                if idle.tokens == size and idle.holds(bucket):
                    return self._idle.pop(index)
        beam_size = max(bucket.beam_size, _ATTENTION_WIDTH // bucket.length)
        widest = Bucket(size // bucket.length, beam_size, bucket.length)
        room = {name: math.prod(at) for name, at in state_shapes(self._dimensions, widest).items()}
        return GraphRunner(self._sessions, size, room, captures=self.captures)

    def take_back(self, runner: GraphRunner) -> None:
        if runner.tokens > self._batch_tokens or len(runner.steps) > _MOST_SHAPES:
            return
        with self._lock:
            idle = self._idle = [*self._idle, runner][-_MOST_IDLE:]
            while sum(each.tokens for each in idle) > _IDLE_SHARE * self._batch_tokens:
                del idle[0]

    def free_idle(self) -> bool:
        with self._lock:
            idle, self._idle = self._idle, []
        return bool(idle)

    def stop_capturing(self, cause: str) -> None:
        if not self._is_trial:
            name = self._sessions.bundle.folder.name
            logger.warning("%s runs without CUDA graphs, and so more slowly: %s", name, cause)
        self.captures, self.fault = False, cause
        self.free_idle()

    def move(
        self, given: Mapping[str, Tensor], lanes: Ints, into: Mapping[str, Tensor], into_lanes: Ints
    ) -> None:
        """Copy lanes of all state tensors in one run. Token state that is not given is zeroed."""
        zero = Tensor((1, 1, 1, 1), self._zero.address)
        place = self._sessions.device.name, self._sessions.device.card, self._sessions.float
        binding = self._move.io_binding()
        binding.bind_cpu_input("into_lanes", into_lanes.reshape(-1, 1))
        binding.bind_cpu_input("sentence_lanes", lanes)
        binding.bind_cpu_input("token_lanes", lanes * (len(given) == len(into)))
        for name, tensor in into.items():
            binding.bind_input(f"from.{name}", *place, *given.get(name, zero))
            binding.bind_input(f"into.{name}", *place, *tensor)
            binding.bind_output(f"moved.{name}", *place, *tensor)
        self._move.run_with_iobinding(binding)


def free_idle_runners() -> bool:
    """Free every model's idle runners, when a GPU is full. Returns whether there were any."""
    return any([each.free_idle() for each in list(_graph_pools)])  # noqa: C419, since all must run
