"""One request's work: its caller can cancel it, and it cannot starve other requests.

Whatever loops over a user's input calls `pause` every few milliseconds.
"""

import gc
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from crossgaze.errors import CancelledError
from crossgaze.timeline import Stage, Timeline

T = TypeVar("T")

_TURN_SECONDS = 0.01
# Work that has had less of the CPU than this is short, and waits for no turn.
_SHORT_SECONDS = 0.05


class Turns:
    """Lets one long piece of work run Python at a time, that which has run least going first.

    Threads share one interpreter anyway. Left to compete for it, a few dozen busy ones would leave
    the event loop and the engine's workers a few dozenth each.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holder: threading.Event | None = None
        self._waiting: dict[threading.Event, float] = {}
        if _excuse_collection not in gc.callbacks:
            gc.callbacks.append(_excuse_collection)

    def ask(self, granted: threading.Event, seconds_run: float) -> None:
        """Give up the turn, if this work has it, and set `granted` when it has the next one."""
        with self._lock:
            granted.clear()
            self._waiting[granted] = seconds_run
            self._pass_on(granted)

    def leave(self, granted: threading.Event) -> None:
        with self._lock:
            self._waiting.pop(granted, None)
            self._pass_on(granted)

    def _pass_on(self, giver: threading.Event) -> None:
        if self._holder in (None, giver):
            self._holder = min(self._waiting, key=self._waiting.__getitem__, default=None)
            if self._holder:
                del self._waiting[self._holder]
                self._holder.set()


class Work:
    def __init__(
        self, turns: Turns | None = None, tenant: str = "", timeline: Timeline | None = None
    ) -> None:
        self._turns, self.tenant, self.timeline = turns, tenant, timeline
        self._stage: Stage | None = "waiting"  # for a thread
        self._stage_since = time.perf_counter()
        self._lock = threading.Lock()
        self._cancelled = False
        self._granted = threading.Event()
        self._listeners: list[Callable[[], None]] = [self._granted.set]
        self._cpu_at_start = self._turn_ends = 0.0

    def run(self, function: Callable[[], T]) -> T:
        """Call `function`; whatever it does on this thread belongs to this work."""
        token, self._cpu_at_start = _current.set(self), time.thread_time()
        try:
            self.pause()
            return function()
        finally:
            self.rest(None)
            _current.reset(token)

    def pause(self) -> None:
        if self._turns and time.monotonic() > self._turn_ends:
            if (seconds_run := time.thread_time() - self._cpu_at_start) > _SHORT_SECONDS:
                self._turns.ask(self._granted, seconds_run)
                if not (self._cancelled or self._granted.is_set()):
                    self._enter("waiting")
                    self._granted.wait()
            self._enter("text handling")
            self._turn_ends = time.monotonic() + _TURN_SECONDS
        self.check()

    def check(self) -> None:
        if self._cancelled:
            raise CancelledError("the request was cancelled")

    def excuse(self, seconds: float) -> None:
        """So much of this thread's time was not the work's own."""
        self._cpu_at_start += seconds

    def rest(self, stage: Stage | None = "waiting") -> None:
        """Call this before waiting for another thread, so that others can run meanwhile.

        With no `stage`, the caller tells the timeline what that time was for.
        """
        self._enter(stage)
        if self._turns:
            self._turns.leave(self._granted)
            self._turn_ends = 0

    def cancel(self) -> None:
        with self._lock:
            self._cancelled = True
            listeners = list(self._listeners)
        for listener in listeners:
            listener()

    @contextmanager
    def watched(self, on_cancel: Callable[[], None]) -> Iterator[None]:
        with self._lock:
            self._listeners.append(on_cancel)
        try:
            if self._cancelled:
                on_cancel()
            yield
        finally:
            with self._lock:
                self._listeners.remove(on_cancel)

    def _enter(self, stage: Stage | None) -> None:
        if self.timeline and stage != self._stage:
            now = time.perf_counter()
            if self._stage:
                self.timeline.add(self._stage, self._stage_since, now)
            self._stage, self._stage_since = stage, now


_current: ContextVar[Work | None] = ContextVar("work", default=None)


def _excuse_collection(phase: str, info: dict[str, int]) -> None:
    """The collector runs on any thread. Charged for it, a short request would wait as if long."""
    if work := _current.get():
        work.excuse(time.thread_time() * (-1 if phase == "start" else 1))


def current_work() -> Work:
    return _current.get() or Work()


def pause() -> None:
    """Raise if the caller has left, and let other long work run if its turn has come."""
    if work := _current.get():
        work.pause()
