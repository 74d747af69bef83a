"""A bundle, loaded on a device."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray

from crossgaze.engine.device import Device, open_session, session_options
from crossgaze.errors import CrossgazeError, ModelError
from crossgaze_export.bundle import WEIGHTS, Bundle
from crossgaze_export.manifest import Head
from crossgaze_models.base_errors import one_line

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]

# The rows of `head_mixes`.
UNSHIFTED, SHIFTED, LAST_LAYER = range(3)
_WORTH_SPREADING = 32 << 20  # bytes of weights
_MAX_STEP_THREADS = 4
_WITHOUT_COPYING = "session.use_external_initializer_file_buffers_directly"


class Sessions(NamedTuple):
    encode: ort.InferenceSession
    step: ort.InferenceSession


class Model:
    """A bundle's graphs as sessions, which every worker may run at once."""

    def __init__(self, bundle: Bundle, device: Device) -> None:
        self.bundle = bundle
        self.device = device
        self.card = bundle.manifest.model
        self.dimensions = bundle.manifest.dimensions
        self.has_attention = bool(self.dimensions.attention)
        self.float = np.float16 if bundle.manifest.precision == "float16" else np.float32
        self.head_mixes = self.mixes_for(bundle.manifest.alignment_heads)
        self._tables = _shared_tables(bundle, device) if device.name == "cpu" else {}
        # Then a step reads no state that its sentence has not written, so none needs clearing.
        self.skips_padding = bool(device.kernels) and "SelfAttention" in bundle.manifest.functions
        self.move = self._open("move")
        self.sessions = Sessions(self._open("encode"), self._open("step"))
        self.spread_sessions = self.sessions  # for a batch that has the machine to itself
        self.step_inputs = frozenset(each.name for each in self.sessions.step.get_inputs())
        self._score: ort.InferenceSession | None = None
        self._score_lock = threading.Lock()

    @property
    def score(self) -> ort.InferenceSession:
        """Opened on first use, since without our kernels it packs the weights a second time."""
        with self._score_lock:
            if self._score is None:
                self._score = self._open("score")
            return self._score

    def spread_lone_batches(self, threads: int) -> bool:
        """Let a lone batch run on several cores, if the model is large enough to gain by it."""
        large = self.bundle.manifest.files[WEIGHTS].size > _WORTH_SPREADING
        if threads > 1 and large and self.device.name == "cpu":
            threads = min(threads, _MAX_STEP_THREADS)
            # Without our kernels a session packs its own weights: too dear for the encoder.
            encode = self._open("encode", threads) if self.device.kernels else self.sessions.encode
            self.spread_sessions = Sessions(encode, self._open("step", threads))
        return self.spread_sessions is not self.sessions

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

    def _open(self, name: str, threads: int = 1) -> ort.InferenceSession:
        try:
            return open_session(
                self.bundle.graph(name), self.device.name, self._options(name, threads)
            )
        except CrossgazeError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no base class
            path = self.bundle.folder / f"{name}.onnx"
            raise ModelError(f"cannot load {path}: {one_line(error)}") from error

    def _options(self, graph: str, threads: int) -> ort.SessionOptions:
        options = session_options(threads, self.device.kernels)
        if len(weights := self.bundle.files[WEIGHTS]):  # a tiny model's all lie in its graphs
            options.add_session_config_entry(_WITHOUT_COPYING, "1")
            options.add_external_initializers_from_files_in_memory(
                [WEIGHTS], [weights], [len(weights)]
            )
        for name, table in self._tables.items():
            options.add_initializer(name, table)
        return options


def _shared_tables(bundle: Bundle, device: Device) -> dict[str, ort.OrtValue]:
    """Tensors that all sessions read in place, in the bundle's own memory."""
    weights = bundle.files[WEIGHTS]
    try:
        return {
            each.name: ort.OrtValue.ortvalue_from_numpy(
                np.ndarray(each.shape, each.dtype, weights, each.offset)
            )
            for each in bundle.manifest.tables
            if device.kernels or each.dtype != "int8"  # ONNX Runtime's own products repack those
        }
    except (TypeError, ValueError) as error:
        raise ModelError(f"the bundle {bundle.folder} is damaged: {error}") from error


def aligned_attention(mixed: Floats) -> Floats:
    """Head mixes by step [3, T, S] to one row per target token [T, S]."""
    following = np.concatenate([mixed[SHIFTED, 1:], mixed[SHIFTED, -1:]])
    return np.asarray(mixed[UNSHIFTED] + following)


def padded(sequences: list[list[int]]) -> tuple[Ints, Ints]:
    """Ids [B, longest] and lengths [B]."""
    lengths = np.array([len(each) for each in sequences], np.int64)
    ids = np.zeros((len(sequences), lengths.max()), np.int64)
    for row, sequence in zip(ids, sequences, strict=True):
        row[: len(sequence)] = sequence
    return ids, lengths
