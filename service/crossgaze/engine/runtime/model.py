"""A bundle, loaded on a device."""

import threading
from collections.abc import Sequence

import numpy as np
import onnxruntime as ort

from crossgaze.engine.decoders.buckets import MIXES
from crossgaze.engine.interface import Device, Floats, Ints, ScoreTask, SearchTask
from crossgaze.engine.kernels import use_threads
from crossgaze.engine.runtime.batch_sizes import batch_size
from crossgaze.engine.runtime.cuda.capture_lock import capture_lock
from crossgaze.engine.runtime.cuda.graph_pool import GraphPool
from crossgaze.engine.runtime.sessions import Sessions
from crossgaze.util.lazy import cached_property
from crossgaze_base.bundle import WEIGHTS, Bundle
from crossgaze_base.manifest import ONLY_FUNCTIONS, Head

# The rows of `head_mixes`.
UNSHIFTED, SHIFTED, LAST_LAYER = range(MIXES)
# From this many bytes of weights, a lone batch gains by a session's threads, and by the kernels'.
_WORTH_SPREADING, _WORTH_SHARING = 32 << 20, 16 << 20
_MAX_STEP_THREADS = 4
_CACHE_KERNELS = {"HalfSelfAttention", "HalfSsru"}


class Model:
    """A bundle's graphs as sessions, which every worker of its device may run at once."""

    def __init__(self, bundle: Bundle, device: Device, sessions: Sessions | None = None) -> None:
        self.bundle = bundle
        self.device = device
        self.card = bundle.manifest.model
        self.dimensions = bundle.manifest.dimensions
        self.has_attention = bool(self.dimensions.attention)
        self.is_recurrent = not self.dimensions.encoder_layers
        self.head_mixes = self.mixes_for(bundle.manifest.alignment_heads)
        functions = set(bundle.manifest.functions)
        # These kernels read no state that their sentence has not written, so none needs clearing.
        self.skips_padding = bool(device.kernels and functions & _CACHE_KERNELS)
        # Firefox's models on our kernels are so fast that Python's share of the time matters.
        self.is_small = bool(device.kernels) and bundle.manifest.has_ssru_kernel
        self.sessions = sessions or Sessions(bundle, device)
        self.float = self.sessions.float
        self.state_float = np.float16 if bundle.manifest.has_half_state else self.float
        self.encode = self.sessions.open("encode")
        self.batch_size = batch_size(self.sessions)
        self._kernel_threads = 1
        self.on_other_cards: list[Model] = []
        self.graph_pool: GraphPool | None = None  # where batches have fixed shapes
        if device.name == "cuda" and bundle.has_fixed_graphs:
            tokens = self.batch_size.search_tokens
            self.graph_pool = GraphPool(self.sessions, tokens, captures=device.captures)
        else:
            self.move = self.sessions.open("move")
            self.step = self.spread_step = self.sessions.open("step")
        self._score: ort.InferenceSession | None = None
        self._score_lock = threading.Lock()

    def __del__(self) -> None:
        """Any thread may drop the last reference, but no GPU memory may be freed in a capture."""
        if self.device.name == "cuda":
            with capture_lock.shared():
                sessions = vars(self).get("sessions")  # it has the weights, so it goes last
                vars(self).clear()
                del sessions

    @cached_property
    def step_inputs(self) -> frozenset[str]:
        return frozenset(each.name for each in self.step.get_inputs())

    @cached_property
    def can_replay_step(self) -> bool:
        """Whether the step is all kernels, which can then be recorded and run without a session."""
        about = self.step.get_modelmeta().custom_metadata_map
        return bool(self.device.kernels) and ONLY_FUNCTIONS in about

    @property
    def score(self) -> ort.InferenceSession:
        """Opened on first use, since without our kernels it packs the weights a second time."""
        with self._score_lock:
            if self._score is None:
                self._score = self.sessions.open("score")
            return self._score

    def spread_lone_batches(self, threads: int) -> bool:
        """Let a lone batch run on several cores, if the model is large enough to gain by it.

        Return whether that took a second session.
        """
        least = _WORTH_SHARING if self.device.kernels else _WORTH_SPREADING
        large = self.bundle.manifest.files[WEIGHTS].size > least
        if not (threads > 1 and large and self.device.name == "cpu"):
            return False
        threads = min(threads, _MAX_STEP_THREADS)
        if self.device.kernels and self.bundle.manifest.functions:
            self._kernel_threads = threads
            return False
        # A session packs its own copy of the weights, which only the step is worth.
        self.spread_step = self.sessions.open("step", threads)
        return True

    def spread_kernels(self, over_cores: bool) -> None:
        """Set the kernels' threads. That lasts for the calling thread, whatever model it runs."""
        if self.device.kernels:
            use_threads(self.device.kernels, self._kernel_threads if over_cores else 1)

    def start_of(self, task: SearchTask | ScoreTask) -> int:
        return self.card.start_id if task.start is None else task.start

    def mixes_for(self, heads: Sequence[Head]) -> Floats:
        """[3, L × H]: each head's share in the two halves of the alignment and in coverage."""
        layers, width = self.dimensions.layers, self.dimensions.heads
        mixes = np.zeros((3, layers, width), np.float32)
        if self.has_attention:
            mixes[LAST_LAYER, -1] = 1 / width
        for each in heads:
            mixes[SHIFTED if each.shift else UNSHIFTED, each.layer, each.head] += 1 / len(heads)
        if not heads:
            mixes[UNSHIFTED] = mixes[LAST_LAYER]
        return mixes.reshape(3, layers * width)


def aligned_attention(mixed: Floats) -> Floats:
    """Combine the head mixes [3, T, S] into one row for each target token [T, S]."""
    following = np.concatenate([mixed[SHIFTED, 1:], mixed[SHIFTED, -1:]])
    return np.asarray(mixed[UNSHIFTED] + following)


def padded(sequences: list[list[int]]) -> tuple[Ints, Ints]:
    """Ids [B, longest] and lengths [B]."""
    lengths = np.array([len(each) for each in sequences], np.int64)
    ids = np.zeros((len(sequences), lengths.max()), np.int64)
    for row, sequence in zip(ids, sequences, strict=True):
        row[: len(sequence)] = sequence
    return ids, lengths
