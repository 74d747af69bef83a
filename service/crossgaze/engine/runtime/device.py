"""Choose between CUDA and the CPU, and open ONNX Runtime sessions there."""

import ctypes
import io
import os
import re
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from typing import Any
from weakref import WeakSet

import numpy as np
import onnxruntime as ort

from crossgaze.engine.interface import Device
from crossgaze.engine.kernels import choose_kernels
from crossgaze.engine.runtime.cuda.capture_lock import capture_lock
from crossgaze.engine.runtime.cuda.cudart import card_count
from crossgaze.errors import DeviceError, InvalidRequestError
from crossgaze_base.errors import one_line
from crossgaze_base.manifest import Precision

DeviceChoice = str
DEVICE_CHOICES = "auto, cpu, cuda, cuda:N or cuda:all"

_CHOICE = re.compile(r"auto|cpu|cuda(?::(?:all|[0-9]{1,4}))?")
_CUDA = "CUDAExecutionProvider"
_GRAPHS_SETTING = "CROSSGAZE_CUDA_GRAPHS"
_OUT_OF_MEMORY = re.compile(r"out of memory|failed to allocate|bad.alloc|ALLOC_FAILED", re.I)
_FATAL = 4  # a level of ONNX Runtime's log; lesser errors reach us as exceptions
_threaded_sessions: WeakSet[ort.InferenceSession] = WeakSet()


def is_device_choice(choice: object) -> bool:
    return isinstance(choice, str) and bool(_CHOICE.fullmatch(choice))


def choose_device(choice: DeviceChoice, precision: Precision | None = None) -> Device:
    """Resolve --device. `precision` is that of the graphs to run, if it is already known."""
    if not is_device_choice(choice):
        raise InvalidRequestError(f"device must be {DEVICE_CHOICES}, not {choice!r}")
    if choice == "cpu":
        return _cpu("the CPU was asked for", precision)
    named = choice.partition(":")[2]
    cards: tuple[int, ...] = (int(named) if named.isdecimal() else 0,)
    obstacle = cuda_obstacle(cards[0])
    if obstacle is None and named == "all":
        cards = tuple(range(max(card_count(), 1)))
        obstacle = next((f"GPU {at}: {why}" for at in cards if (why := cuda_obstacle(at))), None)
    if obstacle is None and precision == "int8":
        obstacle = "int8 graphs have no CUDA kernels; use float16"
    if obstacle is None:
        reason = "CUDA works" if choice == "auto" else "CUDA was asked for"
        reason += f", on GPU {', '.join(map(str, cards))}" if named else ""
        return Device("cuda", reason, cards=cards, captures=_wants_cuda_graphs())
    if choice != "auto":
        raise DeviceError(f"cannot use CUDA: {obstacle}")
    return _cpu(f"CUDA is not usable: {obstacle}", precision)


def is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or bool(_OUT_OF_MEMORY.search(str(error)))


def _wants_cuda_graphs() -> bool:
    if (setting := (os.environ.get(_GRAPHS_SETTING) or "on").lower()) not in ("auto", "on", "off"):
        raise DeviceError(f"{_GRAPHS_SETTING}: use on or off, not {setting!r}")
    return setting != "off"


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
    options.log_severity_level = _FATAL
    return options


def open_session(
    graph: Path | bytes,
    device: Device,
    options: ort.SessionOptions | None = None,
    cuda_options: Mapping[str, str] | None = None,
) -> ort.InferenceSession:
    cuda = {"device_id": str(device.card), "use_tf32": "0", **(cuda_options or {})}
    providers: list[Any] = [(_CUDA, cuda)] if device.name == "cuda" else []
    session = ort.InferenceSession(
        graph,
        options or session_options(),
        providers=[*providers, "CPUExecutionProvider"],
        enable_fallback=0,
    )
    if options and options.intra_op_num_threads > 1:
        _threaded_sessions.add(session)
    # With a library missing, ONNX Runtime only logs and goes on with the CPU.
    if device.name == "cuda" and session.get_providers()[0] != _CUDA:
        raise DeviceError(
            "ONNX Runtime could not load the CUDA libraries; it needs driver 580 or later "
            "and this package's cuda extra"
        )
    return session


def _abandon_threaded_sessions() -> None:
    """Keep a forked process from ever freeing the sessions that have threads of their own.

    Crossgaze never forks, but a program that holds a `Translator` may. Freeing a session waits for
    its threads, which the child lacks, so the child would hang. A list would not do, since Python
    clears it when it exits; only a leaked reference outlasts that.
    """
    for session in _threaded_sessions:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_threaded_sessions)


@cache
def cuda_obstacle(card: int = 0) -> str | None:
    """Return why a GPU cannot be used, or None once a small graph has run on it."""
    if obstacle := _load_cuda():
        return obstacle
    # cuBLAS and cuDNN have code for cards that the provider's own kernels, such as Add, do not.
    probe = tiny_graph("p = MatMul(x, x)  s = Add(p, x)  r = ReduceMax(s)  y = Add(s, r)")
    try:
        if card and card >= (count := card_count()):
            return f"there is no GPU {card}; this process sees {count}, numbered from 0"
        tried, x = Device("cuda", "it is tried", cards=(card,)), np.ones((4, 4), np.float16)
        with capture_lock.shared():
            open_session(probe, tried).run(None, {"x": x})
    except Exception as error:  # ONNX Runtime's errors share no base class
        return one_line(error)
    return None


@cache
def _load_cuda() -> str | None:
    if _CUDA not in ort.get_available_providers():
        return "this build of ONNX Runtime has no CUDA provider"
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return "no NVIDIA driver was found"
    if status := driver.cuInit(0):
        return f"the NVIDIA driver found no usable GPU (CUDA error {status})"
    ort.set_default_logger_severity(_FATAL)  # it would warn of every ScatterND node
    with redirect_stdout(io.StringIO()):  # its complaints would land in a translation
        ort.preload_dlls()
    return None


def tiny_graph(nodes: str) -> bytes:
    """Build a graph from a float16 matrix x to another, y, out of nodes in ONNX's text form."""
    from onnx.parser import parse_model

    header = '<ir_version: 10, opset_import: ["" : 21]>'
    text = f"{header} tiny (float16[N, N] x) => (float16[N, N] y) {{ {nodes} }}"
    return bytes(parse_model(text).SerializeToString())
