"""One request's work: its caller can cancel it, and it cannot starve other requests.

Whatever loops over a user's input calls `checkpoint` every few milliseconds.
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
# Work that has had less of the CPU than this is short, and waits for no turn.
_SHORT_SECONDS = 0.05


class TimeSlicer:
    """Lets one long piece of work run Python at a time. The tenant that has run least goes first,
    and of its work that which has run least.

    Threads share one interpreter anyway. Left to compete for it, a few dozen busy ones would leave
    the event loop and the engine's workers a few dozenth each.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holder: threading.Event | None = None
        self._waiting: dict[str, dict[threading.Event, float]] = {}  # by tenant
        self._spent: dict[str, float] = {}  # each tenant's time in turns
        self._holding_tenant, self._held_since = "", 0.0
        self.priority = Priority()
        if _discount_garbage_collection not in gc.callbacks:
            gc.callbacks.append(_discount_garbage_collection)

    def ask(self, granted: threading.Event, seconds_run: float, tenant: str) -> None:
        """Give up the turn, if this work has it, and set `granted` when it has the next one."""
        with self._lock:
            granted.clear()
            self._waiting.setdefault(tenant, {})[granted] = seconds_run
            # A tenant earns no credit while it is idle.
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
    def __init__(
        self, slicer: TimeSlicer | None = None, tenant: str = "", timeline: Timeline | None = None
    ) -> None:
        self._slicer, self.tenant, self.timeline = slicer, tenant, timeline
        self.priority: Priority | None = None  # while it is urgent
        # Hears the size that its input has unpacked to so far, and raises if there is no room.
        self.on_unpacked: Callable[[int], None] = lambda size: None
        self._is_long = False
        self._stage: Stage | None = "waiting"  # for a thread
        self._stage_since = time.perf_counter()
        self._lock = threading.Lock()
        self._cancelled = False
        self._granted = threading.Event()
        self._listeners: list[Callable[[], None]] = [self._granted.set]
        self._cpu_at_start = self._slice_ends = 0.0

    def run(self, function: Callable[[], T]) -> T:
        """Call `function`; whatever it does on this thread belongs to this work."""
        token, self._cpu_at_start = _current.set(self), time.thread_time()
        try:
            self.checkpoint()
            return function()
        finally:
            self.before_blocking(None)
            _current.reset(token)

    def make_urgent(self) -> None:
        """It goes before all that takes turns, until it ends or proves long."""
        if self._slicer:
            self.priority = self._slicer.priority
            self.priority.begin()

    def end_urgency(self) -> None:
        with self._lock:
            priority, self.priority = self.priority, None
        if priority:
            priority.end()

    def mark_as_long(self) -> None:
        """Even while it is short, since its tenant has many others beside it."""
        self._is_long = True

    def checkpoint(self) -> None:
        if self._slicer and time.monotonic() > self._slice_ends:
            seconds_run = time.thread_time() - self._cpu_at_start
            if self._is_long or seconds_run > _SHORT_SECONDS:
                self._is_long = True
                self.end_urgency()
                self._slicer.ask(self._granted, seconds_run, self.tenant)
                if not (self._cancelled or self._granted.is_set()):
                    self._enter("waiting")
                    self._granted.wait()
            self._enter("text handling")
            self._slice_ends = time.monotonic() + _SLICE_SECONDS
        if self._is_long and self._slicer and self._slicer.priority.seconds_left:
            self._enter("waiting")
            self._slicer.priority.wait()
            self._enter("text handling")
        self.check()

    def check(self) -> None:
        if self._cancelled:
            raise CancelledError("the request was cancelled")

    def discount_cpu_time(self, seconds: float) -> None:
        """So much of this thread's time was not the work's own."""
        self._cpu_at_start += seconds

    def before_blocking(self, stage: Stage | None = "waiting") -> None:
        """Call this before waiting for another thread, so that others can run meanwhile.

        With no `stage`, the caller tells the timeline what that time was for.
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
    """The collector runs on any thread. Charged for it, a short request would wait as if long."""
    if work := _current.get():
        work.discount_cpu_time(time.thread_time() * (-1 if phase == "start" else 1))


def current_work() -> Work:
    return _current.get() or Work()


def checkpoint() -> None:
    """Raise if the caller has left, and let other long work run if its turn has come."""
    if work := _current.get():
        work.checkpoint()
