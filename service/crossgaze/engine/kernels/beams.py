"""Bindings of search/beam_step.c. Every array must be contiguous, and of the C code's type."""

import ctypes
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crossgaze.engine.kernels import holding_gil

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
_first_byte = ctypes.c_uint8.from_buffer

Call = Callable[[], int]


class _Function:
    def __init__(self, library: Path, name: str) -> None:
        self._function = getattr(holding_gil(library), name)
        self._function.restype = ctypes.c_int64

    def bound(self, sizes: tuple[int, ...], *arrays: NDArray[Any]) -> Call:
        """Convert the arguments once for many calls, since that takes longer than a call."""
        addresses = map(ctypes.byref, map(_first_byte, arrays))  # type: ignore[arg-type]
        return partial(self._function, *map(ctypes.c_int64, sizes), *addresses)


@cache
def extend_beams(library: Path) -> _Function:
    return _Function(library, "extend_beams")


@cache
def take_slots(library: Path) -> _Function:
    return _Function(library, "take_slots")
