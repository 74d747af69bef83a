"""The calls into beams.c. Every array must be contiguous, and of the type that it has there."""

import ctypes
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossgaze.engine.kernels import keeping_the_lock

# What a step needs of every lane is in one array, so that Python has no loop over them.
LANE = np.dtype(
    [
        ("position", np.int64),
        ("last_position", np.int64),
        ("endings", np.int64),
        ("forced_until", np.int64),
        ("closing_position", np.int64),  # -1 if the end mark is never forced
        ("attends", np.bool_),
        ("is_taken", np.bool_),
    ],
    align=True,
)
ENDING = np.dtype(
    [
        *((name, np.int64) for name in ("lane", "length", "parent", "token")),
        *((name, np.float32) for name in ("log_prob", "total")),
    ]
)
_ADDRESS = ctypes.POINTER(ctypes.c_uint8)
_first_byte = ctypes.c_uint8.from_buffer


class _Function:
    def __init__(self, library: Path, name: str, sizes: int, arrays: int) -> None:
        self._function = getattr(keeping_the_lock(library), name)
        self._function.restype = ctypes.c_int64
        self._function.argtypes = [ctypes.c_int64] * sizes + [_ADDRESS] * arrays

    def __call__(self, sizes: tuple[int, ...], *arrays: NDArray[Any]) -> int:
        result: int = self._function(*sizes, *map(_first_byte, arrays))  # type: ignore[arg-type]
        return result


@cache
def extend_beams(library: Path) -> _Function:
    return _Function(library, "extend_beams", sizes=6, arrays=11)


@cache
def take_slots(library: Path) -> _Function:
    return _Function(library, "take_slots", sizes=3, arrays=5)
