"""Call the few functions of the CUDA runtime that ONNX Runtime does not expose.

ONNX Runtime's own device buffers come from an arena that never shrinks, and its copies block.
"""

import ctypes
import sys
import weakref
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p
from functools import cache
from typing import Any

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray

from crossgaze.engine.runtime.cuda.transfer import Allocation
from crossgaze.errors import DeviceError
from crossgaze_base.bundle import Bytes

_OUT_OF_MEMORY = 2
_TO_DEVICE, _TO_HOST = 1, 2
_NON_BLOCKING = 1


@cache
def _runtime() -> ctypes.CDLL:
    """The CUDA runtime library that ONNX Runtime has loaded."""
    major = ort.cuda_version.partition(".")[0]
    name = f"cudart64_{major}.dll" if sys.platform == "win32" else f"libcudart.so.{major}"
    runtime = ctypes.CDLL(name)
    runtime.cudaGetErrorString.restype = c_char_p
    return runtime


def _call(name: str, *arguments: object) -> None:
    runtime = _runtime()
    if status := getattr(runtime, name)(*arguments):
        runtime.cudaGetLastError()  # clear it, or ONNX Runtime's next kernel would report it
        cause = f"{name}: {(runtime.cudaGetErrorString(status) or b'error').decode()}"
        raise MemoryError(cause) if status == _OUT_OF_MEMORY else DeviceError(cause)


def card_count() -> int:
    count = c_int(1)
    _call("cudaGetDeviceCount", byref(count))
    return count.value


class CudaTransfer:
    """A `DeviceTransfer` that uses one CUDA stream on one GPU."""

    def __init__(self, card: int) -> None:
        self._card = card
        self._stream = c_void_p()
        self._call("cudaStreamCreateWithFlags", byref(self._stream), _NON_BLOCKING)
        self._release_with(self, "cudaStreamDestroy", self._stream)

    @property
    def stream(self) -> int:
        return self._stream.value or 0

    def free_memory(self) -> int | None:
        free, total = c_size_t(), c_size_t()
        self._call("cudaMemGetInfo", byref(free), byref(total))
        return free.value if total.value else None

    def allocate(self, size: int) -> Allocation:
        address = c_void_p()
        self._call("cudaMalloc", byref(address), c_size_t(size))
        block = Allocation(address.value or 0, size)
        self._release_with(block, "cudaFree", address)
        return block

    def staging(self, size: int) -> Bytes:
        address = c_void_p()
        self._call("cudaMallocHost", byref(address), c_size_t(size))
        pinned = ctypes.cast(address, ctypes.POINTER(ctypes.c_uint8))
        array = np.ctypeslib.as_array(pinned, (size,))
        self._release_with(array, "cudaFreeHost", address)  # its views keep it alive
        return array

    def zero(self, block: Allocation) -> None:
        address, size = c_void_p(block.address), c_size_t(block.size)
        self._call("cudaMemsetAsync", address, 0, size, self._stream)

    def upload(self, address: int, array: NDArray[Any]) -> None:
        self._copy(address, array.ctypes.data, array.nbytes, _TO_DEVICE)

    def download(self, array: NDArray[Any], address: int) -> None:
        self._copy(array.ctypes.data, address, array.nbytes, _TO_HOST)

    def wait(self) -> None:
        _call("cudaStreamSynchronize", self._stream)

    def _copy(self, into: int, source: int, size: int, direction: int) -> None:
        places = c_void_p(into), c_void_p(source)
        self._call("cudaMemcpyAsync", *places, c_size_t(size), direction, self._stream)

    def _call(self, name: str, *arguments: object) -> None:
        _call("cudaSetDevice", self._card)
        _call(name, *arguments)

    def _release_with(self, owner: object, function: str, handle: c_void_p) -> None:
        # At exit the driver frees everything itself, and may already be unloaded.
        weakref.finalize(owner, getattr(_runtime(), function), handle).atexit = False
