"""Finds the library of CPU kernels that this processor can run.

An int8 graph calls its heavy parts as ONNX functions, and the C files in the folders here compute
them faster. Without a library, ONNX Runtime runs the functions' bodies.
"""

import ctypes
import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

from crossgaze.errors import DeviceError

_SETTING = "CROSSGAZE_KERNELS"
INSTRUCTION_SETS = ("avx512_vnni", "avx_vnni", "avx2")  # the fastest first


class Kernels(NamedTuple):
    """The chosen library, or None for plain ONNX, and the words that the log has for it."""

    library: Path | None
    description: str


def choose_kernels() -> Kernels:
    choice = os.environ.get(_SETTING) or "auto"
    if choice == "off":
        return Kernels(None, f"plain ONNX, as {_SETTING} asks")
    usable = usable_libraries()
    if choice == "auto" and not usable:
        return Kernels(None, "plain ONNX, since this install has no kernels for this processor")
    name = next(iter(usable)) if choice == "auto" else choice
    if name not in usable:
        offered = ", ".join(["auto", "off", *usable])
        raise DeviceError(f"{_SETTING}: this machine cannot run {choice!r}; use one of {offered}")
    return Kernels(usable[name], f"{name} kernels")


def use_threads(library: Path, count: int) -> None:
    """Set how many threads the kernels that this thread runs may use from now on."""
    holding_gil(library).use_threads(count)


@cache
def holding_gil(library: Path) -> ctypes.PyDLL:
    """Load the library for short calls, which keep the GIL: regaining it could take far longer."""
    return ctypes.PyDLL(str(library))


@cache
def usable_libraries() -> dict[str, Path]:
    libraries = {name: Path(__file__).with_name(f"{name}.so") for name in INSTRUCTION_SETS}
    return {name: library for name, library in libraries.items() if _is_supported(library)}


def _is_supported(library: Path) -> bool:
    try:
        is_supported = ctypes.CDLL(str(library)).is_supported
    except OSError:  # not built for this platform
        return False
    is_supported.restype = ctypes.c_bool
    return bool(is_supported())
