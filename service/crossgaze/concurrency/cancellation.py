"""Cooperative cancellation and time slicing of the threads that serve requests.

Any loop over a user's input calls `checkpoint` every few milliseconds. That is where a cancelled
request stops, and where a long one lets the others run.
"""

import gc
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from crossgaze.concurrency.priority import Priority
from crossgaze.concurrency.timeline import Stage, Timeline
from crossgaze.errors import CancelledError

T = TypeVar("T")

_SLICE_SECONDS = 0.01
# Work that has used less CPU time than this counts as short, and never waits for a slice.
_SHORT_SECONDS = 0.05


class TimeSlicer:
    """A scheduler that lets only one long `Work` run Python at a time, for a short time slice.

    The next slice goes to the tenant that has run least, and to its work that has run least. Dozens
    of busy threads competing for the GIL would starve the event loop and the engine's workers.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holder: threading.Event | None = None
        self._waiting: dict[str, dict[threading.Event, float]] = {}  # by tenant
        self._spent: dict[str, float] = {}  # seconds of slices that each tenant has had
        self._holding_tenant, self._held_since = "", 0.0
        self.priority = Priority()
        if _discount_garbage_collection not in gc.callbacks:
            gc.callbacks.append(_discount_garbage_collection)

    def ask(self, granted: threading.Event, seconds_run: float, tenant: str) -> None:
        """Give up the slice, if this work has it, and set `granted` when it gets the next."""
        with self._lock:
            granted.clear()
            self._waiting.setdefault(tenant, {})[granted] = seconds_run
            # A tenant that was idle must not get a long run of slices to make up for it.
            floor = self._spent.get(self._holding_tenant, 0) - _SLICE_SECONDS
            self._spent[tenant] = max(self._spent.get(tenant, 0), floor)
            self._pass_on(granted)

    def leave(self, granted: threading.Event, tenant: str) -> None:
        with self._lock:
            self._withdraw(granted, tenant)
            self._pass_on(granted)

    def _pass_on(self, giver: threading.Event) -> None:
        if self._holder not in (None, giver):
            return
        now = time.monotonic()
        if self._holder:
            self._spent[self._holding_tenant] += min(now - self._held_since, 2 * _SLICE_SECONDS)
        self._holder = None
        if self._waiting:
            tenant = min(self._waiting, key=self._spent.__getitem__)
            own = self._waiting[tenant]
            self._holder = min(own, key=own.__getitem__)
            self._holding_tenant, self._held_since = tenant, now
            self._withdraw(self._holder, tenant)
            self._holder.set()

    def _withdraw(self, granted: threading.Event, tenant: str) -> None:
        if own := self._waiting.get(tenant):
            own.pop(granted, None)
            if not own:
                del self._waiting[tenant]


class Work:
    """The handle on one request or job, by which it is cancelled, scheduled and timed."""

    def __init__(
        self, slicer: TimeSlicer | None = None, tenant: str = "", timeline: Timeline | None = None
    ) -> None:
        self._slicer, self.tenant, self.timeline = slicer, tenant, timeline
        self.priority: Priority | None = None  # set while the work is urgent
        # Called with the bytes unpacked from an archive so far. It raises if memory is short.
        self.on_unpacked: Callable[[int], None] = lambda size: None
        # Long work waits for time slices. A busy tenant's requests are long from the start.
        self.is_long = False
        self._stage: Stage | None = "waiting"  # at first it waits for a thread
        self._stage_since = time.perf_counter()
        self._lock = threading.Lock()
        self._cancelled = False
        self._granted = threading.Event()
        self._listeners: list[Callable[[], None]] = [self._granted.set]
        self._cpu_at_start = self._slice_ends = 0.0

    def run(self, function: Callable[[], T]) -> T:
        """Call `function`, during which `current_work` and `checkpoint` refer to this work."""
        token, self._cpu_at_start = _current.set(self), time.thread_time()
        try:
            self.checkpoint()
            return function()
        finally:
            self.before_blocking(None)
            _current.reset(token)

    def make_urgent(self) -> None:
        """Pause all long work until this work ends, or turns out to be long itself."""
        if self._slicer:
            self.priority = self._slicer.priority
            self.priority.begin()

    def end_urgency(self) -> None:
        with self._lock:
            priority, self.priority = self.priority, None
        if priority:
            priority.end()

    def checkpoint(self) -> None:
        if self._slicer and time.monotonic() > self._slice_ends:
            seconds_run = time.thread_time() - self._cpu_at_start
            if self.is_long or seconds_run > _SHORT_SECONDS:
                self.is_long = True
                self.end_urgency()
                self._slicer.ask(self._granted, seconds_run, self.tenant)
                if not (self._cancelled or self._granted.is_set()):
                    self._enter("waiting")
                    self._granted.wait()
            self._enter("text handling")
            self._slice_ends = time.monotonic() + _SLICE_SECONDS
        if self.is_long and self._slicer and self._slicer.priority.seconds_left:
            self._enter("waiting")
            self._slicer.priority.wait()
            self._enter("text handling")
        self.check()

    def check(self) -> None:
        if self._cancelled:
            raise CancelledError("the request was cancelled")

    def discount_cpu_time(self, seconds: float) -> None:
        """Leave `seconds` of this thread's CPU time out of what the work is said to have used."""
        self._cpu_at_start += seconds

    def before_blocking(self, stage: Stage | None = "waiting") -> None:
        """Give up the time slice. Call this before waiting for another thread.

        If `stage` is None, the caller records the wait in the timeline itself.
        """
        self._enter(stage)
        if self._slicer:
            self._slicer.leave(self._granted, self.tenant)
            self._slice_ends = 0

    def cancel(self) -> None:
        self.end_urgency()
        with self._lock:
            self._cancelled = True
            listeners = list(self._listeners)
        for listener in listeners:
            listener()

    @contextmanager
    def on_cancel(self, listener: Callable[[], None]) -> Iterator[None]:
        with self._lock:
            self._listeners.append(listener)
        try:
            if self._cancelled:
                listener()
            yield
        finally:
            with self._lock:
                self._listeners.remove(listener)

    def _enter(self, stage: Stage | None) -> None:
        if self.timeline and stage != self._stage:
            now = time.perf_counter()
            if self._stage:
                self.timeline.add(self._stage, self._stage_since, now)
            self._stage, self._stage_since = stage, now


_current: ContextVar[Work | None] = ContextVar("work", default=None)


def _discount_garbage_collection(phase: str, info: dict[str, int]) -> None:
    """A collection runs on any thread. If it counted, a short request could be taken for long."""
    if work := _current.get():
        work.discount_cpu_time(time.thread_time() * (-1 if phase == "start" else 1))


def current_work() -> Work:
    return _current.get() or Work()


def checkpoint() -> None:
    """Raise if the current work was cancelled, and wait if its time slice has ended."""
    if work := _current.get():
        work.checkpoint()
