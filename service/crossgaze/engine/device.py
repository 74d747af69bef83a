"""Choose between CUDA and the CPU, and open ONNX Runtime sessions there."""

import ctypes
import os
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal
from weakref import WeakSet

import numpy as np
import onnxruntime as ort

from crossgaze.engine.kernels import choose_kernels
from crossgaze.errors import DeviceError, InvalidRequestError
from crossgaze_export.manifest import Precision
from crossgaze_models.base_errors import one_line

DeviceChoice = Literal["auto", "cpu", "cuda"]

_CUDA = "CUDAExecutionProvider"
_threaded_sessions: WeakSet[ort.InferenceSession] = WeakSet()


@dataclass(frozen=True)
class Device:
    name: Literal["cpu", "cuda"]
    reason: str
    kernels: Path | None = None  # the library that runs the int8 graphs' functions

    @property
    def best_precision(self) -> Precision:
        return "float16" if self.name == "cuda" else "int8"


def choose_device(choice: DeviceChoice, precision: Precision | None = None) -> Device:
    """`precision` is that of the graphs to run, where it is already fixed."""
    if choice == "cpu":
        return _cpu("the CPU was asked for", precision)
    if choice not in ("auto", "cuda"):
        raise InvalidRequestError(f"device must be auto, cpu or cuda, not {choice!r}")
    obstacle = cuda_obstacle()
    if obstacle is None and precision == "int8":
        obstacle = "int8 graphs have no CUDA kernels; use float16"
    if obstacle is None:
        return Device("cuda", "CUDA works" if choice == "auto" else "CUDA was asked for")
    if choice == "cuda":
        raise DeviceError(f"cannot use CUDA: {obstacle}")
    return _cpu(f"CUDA is not usable: {obstacle}", precision)


def _cpu(reason: str, precision: Precision | None) -> Device:
    if precision != "int8":
        return Device("cpu", reason)
    library, description = choose_kernels()
    return Device("cpu", f"{reason}; {description}", library)


def session_options(threads: int = 1, kernels: Path | None = None) -> ort.SessionOptions:
    options = ort.SessionOptions()
    # The scheduler runs a worker per core; a pool per session would multiply with the models.
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    # Its threads stay awake from one step to the next, and no longer: idle costs no CPU.
    options.add_session_config_entry("session.intra_op.spin_duration_us", "1000")
    # Shapes change at every step, so planned patterns would only pile up.
    options.enable_mem_pattern = False
    if kernels:
        options.register_custom_ops_library(str(kernels))
    options.log_severity_level = 4
    return options


def open_session(
    graph: Path | bytes, device: str, options: ort.SessionOptions | None = None
) -> ort.InferenceSession:
    cuda = (_CUDA, {"use_tf32": "0", "arena_extend_strategy": "kSameAsRequested"})
    providers: list[Any] = [cuda] if device == "cuda" else []
    session = ort.InferenceSession(
        graph,
        options or session_options(),
        providers=[*providers, "CPUExecutionProvider"],
        enable_fallback=0,
    )
    if options and options.intra_op_num_threads > 1:
        _threaded_sessions.add(session)
    # With a library missing, ONNX Runtime only logs and goes on with the CPU.
    if device == "cuda" and session.get_providers()[0] != _CUDA:
        raise DeviceError(
            "ONNX Runtime could not load the CUDA libraries; it needs driver 580 or later "
            "and this package's cuda extra"
        )
    return session


def _abandon_threaded_sessions() -> None:
    """To free one is to wait for its threads, and in a forked process they will never end."""
    for session in _threaded_sessions:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_threaded_sessions)


@cache
def cuda_obstacle() -> str | None:
    """Why CUDA cannot be used, or None once a small graph has run on it."""
    if _CUDA not in ort.get_available_providers():
        return "this build of ONNX Runtime has no CUDA provider"
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return "no NVIDIA driver was found"
    if status := driver.cuInit(0):
        return f"the NVIDIA driver found no usable GPU (CUDA error {status})"
    try:
        ort.preload_dlls()
        open_session(_probe_graph(), "cuda").run(None, {"x": np.ones((4, 4), np.float16)})
    except Exception as error:  # ONNX Runtime's errors share no base class
        return one_line(error)
    return None


def _probe_graph() -> bytes:
    """A product and a reduction, which need cuBLAS and cuDNN."""
    from onnx.parser import parse_model

    text = """<ir_version: 10, opset_import: ["" : 21]>
        probe (float16[N, N] x) => (float16[1, 1] y) { p = MatMul(x, x)  y = ReduceMax(p) }"""
    return bytes(parse_model(text).SerializeToString())
