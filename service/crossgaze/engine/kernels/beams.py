"""Bindings of search/beam_step.c. Every array must be contiguous, and of the C code's type."""

import ctypes
from collections.abc import Callable
from functools import partial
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


def bind(library: Path, function: str, sizes: tuple[int, ...], *arrays: NDArray[Any]) -> Call:
    """Convert a function's arguments once for many calls, since that takes longer than a call."""
    called = getattr(holding_gil(library), function)
    called.restype = ctypes.c_int64
    addresses = map(ctypes.byref, map(_first_byte, arrays))  # type: ignore[arg-type]
    return partial(called, *map(ctypes.c_int64, sizes), *addresses)
