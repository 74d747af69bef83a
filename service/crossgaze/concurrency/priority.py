"""Pause the long work of busy tenants while another tenant's short, urgent request runs."""

import threading
import time
from collections.abc import Callable

# Other work is paused for at most this part of the time, however many urgent requests come.
_HELD_PART = 0.5
_MOST_CREDIT_SECONDS = 1.0


class Priority:
    """A count of the urgent requests in progress, with a token bucket that limits the pause."""

    def __init__(self) -> None:
        self._lock, self._over = threading.Lock(), threading.Event()
        self._urgent = 0
        self._credit, self._counted_at, self._held_until = _MOST_CREDIT_SECONDS, 0.0, 0.0
        self.on_release: set[Callable[[], None]] = set()

    @property
    def seconds_left(self) -> float:
        return self._held_until and max(self._held_until - time.monotonic(), 0)

    def begin(self) -> None:
        with self._lock:
            self._count_credit()
            self._urgent += 1
            self._held_until = self._counted_at + self._credit / (1 - _HELD_PART)
            self._over.clear()

    def end(self) -> None:
        with self._lock:
            self._count_credit()
            self._urgent -= 1
            if self._urgent:
                return
            self._held_until = 0
            self._over.set()
        for listener in self.on_release.copy():
            listener()

    def wait(self) -> None:
        self._over.wait(self.seconds_left)

    def _count_credit(self) -> None:
        now = time.monotonic()
        held = max(min(now, self._held_until) - self._counted_at, 0)
        earned = _HELD_PART * (now - self._counted_at)
        self._credit = min(max(self._credit + earned - held, 0), _MOST_CREDIT_SECONDS)
        self._counted_at = now
