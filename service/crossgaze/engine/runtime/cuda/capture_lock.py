"""While one thread captures a CUDA graph, CUDA forbids every other to allocate, free or copy."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class _CaptureLock:
    """A readers-writer lock in which a capture is the writer. While holding it, never take a lock
    that another thread may hold as it frees a model."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._users: set[int] = set()  # the threads inside `shared`
        self._capturers: set[int] = set()  # the threads that are capturing, or waiting to
        self._one_capture = threading.Lock()

    @contextmanager
    def shared(self) -> Iterator[None]:
        """Hold this around all work with a GPU."""
        thread = threading.get_ident()
        if thread in self._users or thread in self._capturers:
            yield
            return
        self._join(thread)
        try:
            yield
        finally:
            with self._changed:
                self._users.discard(thread)
                self._changed.notify_all()

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Hold this around a capture. It may be taken inside `shared`."""
        thread = threading.get_ident()
        with self._changed:
            was_user = thread in self._users
            self._capturers.add(thread)
            self._users.discard(thread)
            self._changed.notify_all()
        try:
            with self._one_capture:
                with self._changed:
                    self._changed.wait_for(lambda: not self._users)
                yield
        finally:
            with self._changed:
                self._capturers.discard(thread)
                self._changed.notify_all()
            if was_user:
                self._join(thread)

    def _join(self, thread: int) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._capturers)
            self._users.add(thread)


capture_lock = _CaptureLock()
