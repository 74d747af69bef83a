"""Allocate memory at fixed addresses on a model's device, and copy to and from it."""

import ctypes
import mmap
import sys
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from crossgaze_base.bundle import Bytes

_LARGE_BLOCK = 1 << 19  # bytes


@dataclass(eq=False)
class Allocation:
    """A block of device memory, which is freed once nothing refers to this object."""

    address: int
    size: int
    owner: object = None


class DeviceTransfer(Protocol):
    """A device's allocator and copier. Copies run in order, and are done when `wait` returns."""

    def allocate(self, size: int) -> Allocation: ...

    def staging(self, size: int) -> Bytes:
        """Allocate host memory that is quick to copy to the device (pinned, for CUDA)."""

    def zero(self, block: Allocation) -> None: ...
    def upload(self, address: int, array: NDArray[Any]) -> None: ...
    def download(self, array: NDArray[Any], address: int) -> None: ...
    def wait(self) -> None: ...


class HostTransfer:
    """The `DeviceTransfer` for a CPU, where device memory is ordinary memory."""

    def allocate(self, size: int) -> Allocation:
        if sys.platform != "linux" or size < _LARGE_BLOCK:
            array = np.empty(size, np.uint8)
        else:  # malloc would keep each outgrown block; a mapping goes back to the system at once
            array = np.frombuffer(mmap.mmap(-1, size, mmap.MAP_PRIVATE), np.uint8)
        return Allocation(array.ctypes.data, size, array)

    def staging(self, size: int) -> Bytes:
        return np.empty(size, np.uint8)

    def zero(self, block: Allocation) -> None:
        ctypes.memset(block.address, 0, block.size)

    def upload(self, address: int, array: NDArray[Any]) -> None:
        ctypes.memmove(address, array.ctypes.data, array.nbytes)

    def download(self, array: NDArray[Any], address: int) -> None:
        ctypes.memmove(array.ctypes.data, address, array.nbytes)

    def wait(self) -> None:
        pass
