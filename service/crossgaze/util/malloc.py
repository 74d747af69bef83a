"""Keep glibc's allocator from holding on to freed memory. Elsewhere these do nothing."""

import ctypes
import sys

_M_ARENA_MAX = -8
_HEAPS_BESIDE_WORKERS = 2


def release_freed_memory() -> None:
    """Return freed memory to the system. Loading a model often frees tens of megabytes."""
    _call("malloc_trim", 0)


def limit_heaps(workers: int) -> None:
    """Limit glibc's arenas, or each request thread would get one and keep its own peak."""
    _call("mallopt", _M_ARENA_MAX, workers + _HEAPS_BESIDE_WORKERS)


def _call(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
