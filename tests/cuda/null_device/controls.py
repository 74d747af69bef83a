"""The null device's counters and settings, in a process that has it on LD_LIBRARY_PATH."""

import ctypes
from contextlib import contextmanager
from types import SimpleNamespace

from tests.cuda.null_device.build import RUNTIME

MIB = 1 << 20
_COUNTERS = (
    *("launches", "replays", "captures", "copies", "syncs", "uploaded", "downloaded", "downloads"),
    *("held", "pinned", "refusals", "busy_microseconds"),
)
_SETTINGS = (
    *("cards", "memory", "hidden_memory", "word", "words", "noisy", "breaks_captures"),
    *("lacks_kernels", "replay_microseconds", "ignores_order"),
)


class _State(ctypes.Structure):
    """`struct null_device` of device.h."""

    _fields_ = (
        *((name, ctypes.c_int64) for name in _COUNTERS),
        ("launches_by_card", ctypes.c_int64 * 4),
        *((name, ctypes.c_int64) for name in _SETTINGS),
        ("fault", ctypes.c_char * 256),
    )


def null_device():
    return _State.in_dll(ctypes.CDLL(RUNTIME), "null_device")


@contextmanager
def counted():
    """Gives an object that holds, after the block, how much each counter grew in it."""
    device, grown = null_device(), SimpleNamespace()
    before = {name: getattr(device, name) for name in _COUNTERS}
    yield grown
    vars(grown).update({name: getattr(device, name) - before[name] for name in _COUNTERS})


@contextmanager
def settings(**values):
    device = null_device()
    before = {name: getattr(device, name) for name in values}
    try:
        for name, value in values.items():
            setattr(device, name, value)
        yield
    finally:
        for name, value in before.items():
            setattr(device, name, value)


def take_fault():
    """The first misuse since the last call, or an empty string."""
    device = null_device()
    fault, device.fault = device.fault.decode(), b""
    return fault
