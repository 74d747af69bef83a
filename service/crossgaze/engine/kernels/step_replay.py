"""Bindings of runtime/recording.c, which replays a graph's kernels without ONNX Runtime."""

import ctypes
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from crossgaze.engine.kernels import holding_gil


class Recording:
    """The kernel calls that one `run` of a session made, which `replay` repeats.

    The session, and the memory at the `bound` addresses, must outlive the recording.
    """

    def __init__(self, library: Path, bound: Sequence[int], run: Callable[[], None]) -> None:
        self._short_calls, self._replay = _functions(library)
        self._bound = (ctypes.c_void_p * len(bound))(*bound)
        self._handle = ctypes.c_void_p(self._short_calls.begin_recording(self._bound, len(bound)))
        try:
            run()
        finally:
            self.can_replay: bool = self._short_calls.end_recording(self._handle)

    def replay(self) -> None:
        if failure := self._replay(self._handle):
            raise RuntimeError(failure.decode())

    def __del__(self) -> None:
        self._short_calls.free_recording(self._handle)


@cache
def _functions(library: Path) -> tuple[ctypes.PyDLL, Callable[[ctypes.c_void_p], bytes | None]]:
    short_calls, replay = holding_gil(library), ctypes.CDLL(str(library)).replay
    short_calls.begin_recording.argtypes = ctypes.c_void_p, ctypes.c_int64
    short_calls.begin_recording.restype = ctypes.c_void_p
    short_calls.end_recording.restype = ctypes.c_bool
    replay.restype = ctypes.c_char_p
    return short_calls, replay
