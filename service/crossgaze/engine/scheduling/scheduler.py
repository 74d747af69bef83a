"""Worker threads that step the batches which the policy chooses."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from crossgaze.concurrency.cancellation import current_work
from crossgaze.concurrency.priority import Priority
from crossgaze.engine.decoders.buckets import bucket_length, power_of_two
from crossgaze.engine.interface import (
    Hypothesis,
    QueueSizes,
    Scored,
    ScoreTask,
    SearchTask,
    StepListener,
)
from crossgaze.engine.runtime.model import Model
from crossgaze.engine.scheduling.policy import Policy, Queue, QueuedRequest, Ticket, Turn
from crossgaze.engine.scheduling.worker import Failure, Kind, Worker
from crossgaze.engine.search.scoring import LONG_PASS
from crossgaze.errors import CancelledError, InferenceError

# A request feeds the queue this many sentences at a time, or two batches, and at most two windows.
_WINDOW = 256
_SMALL_FIRST_WINDOW = 96  # a small model would idle for a tenth of its time while 256 are prepared
# The limit on all requests' windows together. The more that waits, the longer the garbage
# collector stops every thread.
_ALL_WINDOWS = 1024
_SMALLEST_WINDOW = 16  # above _SHORT_REQUEST, since a request is judged by its first window
# A window of long sentences closes sooner: at these tokens, or those of two batches.
_WINDOW_TOKENS = 8192
# Requests of up to this many sentences have batches of their own, with more of the time.
_SHORT_REQUEST = 4
_SHORT_SENTENCE = 160  # tokens; a longer one fills a batch, and all behind it would wait
_SHORT_WEIGHT = 3.0
_CLOSING_SECONDS = 10
# Each intake runs the encoder. On a GPU its launches, not captured, outnumber a hundred steps'.
# On a CPU it reads all of the encoder's weights, for one sentence as for several.
_REFILLS_BELOW = {"cuda": 7 / 8, "cpu": 3 / 4}
_SMALL_REFILLS_BELOW = 1 / 2  # each intake also rebinds the step, which a small model notices


@dataclass(eq=False)
class _Call(QueuedRequest):
    """One call of `search` or `score`, with its tasks in flight and their results."""

    tasks: dict[int, Any] = field(default_factory=dict)
    results: dict[int, Any] = field(default_factory=dict)
    error: Exception | None = None
    changed: threading.Event = field(default_factory=threading.Event)
    # When its first sentence was queued, when one first had a place, and when the last was done.
    queued_at: float = 0
    admitted_at: float = 0
    delivered_at: float = 0


class Scheduler:
    """Runs every caller's sentences, in shared batches, on a fixed number of threads."""

    def __init__(self, cores: int, cards: int = 0) -> None:
        """A worker for each core runs the models on the CPU, and one for each card the others."""
        workers = cores + cards
        self._workers = {"cpu": range(cores), "cuda": range(cores, workers)}
        self._policy = Policy(workers)
        self._lock = threading.Condition()
        self._calls: dict[QueuedRequest, _Call] = {}
        self._closed = False
        self._stepping_since: list[float | None] = [None] * (workers + 1)
        self._spare = workers  # started by the first urgent request
        self._priority: Priority | None = None
        self._queues_of = defaultdict[str, Counter[Queue]](Counter)  # each tenant's calls
        self.on_step: StepListener = lambda *counts: None
        self._threads = [self._started(each) for each in range(workers)]

    def is_healthy(self, stuck_seconds: float) -> bool:
        now = time.perf_counter()
        stuck = any(since and now - since > stuck_seconds for since in self._stepping_since)
        return not stuck and all(thread.is_alive() for thread in self._threads)

    def queue_sizes(self) -> QueueSizes:
        with self._lock:
            return QueueSizes(self._policy.waiting, self._policy.running)

    def search(
        self, model: Model, beam_size: int, tasks: Iterable[SearchTask], *, in_order: bool = False
    ) -> Generator[list[Hypothesis], None, None]:
        size = model.batch_size
        sentences = max(1, size.hypotheses // max(beam_size, 1 if model.is_small else 2))
        queue = self._queue(Kind(model, beam_size), sentences, size.search_tokens)
        if model.graph_pool:  # a full batch is a full bucket
            lanes = power_of_two(sentences + 1) // 2
            queue = replace(queue, max_sentences=lanes, padded=bucket_length)
        if model.device.name == "cuda" or model.skips_padding:
            share = _SMALL_REFILLS_BELOW if model.is_small else _REFILLS_BELOW[model.device.name]
            queue = replace(queue, refills_below=share)
        return self._run(queue, tasks, in_order, _SMALL_FIRST_WINDOW if model.is_small else _WINDOW)

    def score(self, model: Model, tasks: Iterable[ScoreTask]) -> Generator[Scored, None, None]:
        size = model.batch_size
        return self._run(self._queue(Kind(model, None), size.hypotheses, size.score_tokens), tasks)

    def forget(self, model: Model) -> None:
        with self._lock:
            self._policy.forget(lambda kind: kind.model is model)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for call in self._calls.values():
                self._fail(call, CancelledError("the translator was closed"))
            self._lock.notify_all()
        for thread in self._threads:
            thread.join(_CLOSING_SECONDS)  # a stuck worker must not keep the process alive
        if not any(thread.is_alive() for thread in self._threads):
            self._policy = Policy(self._spare)  # the old one remembers models

    def _started(self, worker: int) -> threading.Thread:
        name = f"crossgaze-{worker}"
        thread = threading.Thread(target=self._work, args=(worker,), name=name, daemon=True)
        thread.start()
        return thread

    def _queue(self, kind: Kind, sentences: int, tokens: int) -> Queue:
        workers = self._workers[kind.model.device.name]
        assert workers, "the scheduler has no worker for this model's device"
        return Queue(
            kind, sentences, tokens, workers=workers, allows_spare=kind.model.device.name == "cpu"
        )

    def _run(
        self,
        queue: Queue,
        tasks: Iterable[Any],
        in_order: bool = False,
        first_window: int = _WINDOW,
    ) -> Generator[Any, None, None]:
        numbered, work = enumerate(tasks), current_work()
        call = _Call(queue, in_order=in_order, tenant=work.tenant)
        with self._lock:
            if self._closed:
                raise CancelledError("the translator was closed")
            self._calls[call] = call  # before its first window, so that the others' make room
        try:
            window = self._next_window(numbered, queue, first_window)
            call.queue = _suited(call.queue, window)
            if (priority := work.priority) and call.queue.weight == _SHORT_WEIGHT:
                call.queue = replace(call.queue, is_urgent=True)
                self._heed(priority)
            else:
                work.end_urgency()
            with work.on_cancel(lambda: self._cancel(call)), self._counted(call.tenant, call.queue):
                call.queued_at = time.perf_counter()
                self._submit(call, window)
                while window:
                    following = self._next_window(numbered, queue, _WINDOW)
                    self._submit(call, following)
                    for index in window:
                        yield self._wait(call, index)
                    window = following
        finally:
            with self._lock:
                self._policy.abandon(call)
                del self._calls[call]
            if (timeline := work.timeline) and call.delivered_at:
                timeline.add("waiting", call.queued_at, call.admitted_at)
                timeline.add("decoding", call.admitted_at, call.delivered_at)

    def _heed(self, priority: Priority) -> None:
        with self._lock:
            self._priority = priority
            priority.on_release.add(self._wake_workers)
            if len(self._threads) == self._spare and not self._closed:
                self._threads.append(self._started(self._spare))

    def _wake_workers(self) -> None:
        with self._lock:
            self._lock.notify_all()

    @contextmanager
    def _counted(self, tenant: str, queue: Queue) -> Iterator[None]:
        with self._lock:
            self._queues_of[tenant][queue] += 1
        try:
            yield
        finally:
            with self._lock:
                self._queues_of[tenant] -= Counter([queue])
                if not self._queues_of[tenant]:
                    del self._queues_of[tenant]

    def _cost(self, turn: Turn, seconds: float) -> float:
        """Charge more for a tenant with many queues, so that many beam sizes gain it no time."""
        if len(self._queues_of) < 2:
            return seconds
        tenants = {each.request.tenant for each in turn.running}
        counts = (len(self._queues_of[each]) for each in tenants if each in self._queues_of)
        return seconds * min(counts, default=1)

    def _next_window(
        self, numbered: Iterator[tuple[int, Any]], queue: Queue, size: int
    ) -> dict[int, Any]:
        window, room = {}, max(_WINDOW_TOKENS, 2 * queue.max_tokens)
        most = max(size, 2 * queue.max_sentences)
        for index, task in numbered:
            window[index] = task
            share = max(_ALL_WINDOWS // len(self._calls), _SMALLEST_WINDOW)
            if (room := room - task.length) <= 0 or len(window) >= min(share, most):
                break
        return window

    def _cancel(self, call: _Call) -> None:
        with self._lock:
            self._fail(call, CancelledError("the request was cancelled"))

    def _submit(self, call: _Call, tasks: dict[int, Any]) -> None:
        if tasks:
            with self._lock:
                call.tasks.update(tasks)
                tickets = [Ticket(call, at, task.length) for at, task in tasks.items()]
                self._policy.add(call, tickets)
                self._lock.notify_all()

    def _wait(self, call: _Call, index: int) -> Any:
        while True:
            with self._lock:
                if call.error:
                    raise call.error
                if index in call.results:
                    del call.tasks[index]
                    return call.results.pop(index)
                call.changed.clear()
            current_work().before_blocking(None)
            call.changed.wait()

    def _fail(self, call: _Call, error: Exception) -> None:
        self._policy.abandon(call)
        call.error = call.error or error
        call.changed.set()

    def _work(self, worker: int) -> None:
        cards = self._workers["cuda"]
        batches = Worker(cards.index(worker) if worker in cards else None)
        while self._take_turn(worker, batches):
            pass
        batches.close()

    def _take_turn(self, worker: int, batches: Worker) -> bool:
        with self._lock:
            if (turn := self._wait_for_turn(worker)) is None:
                return False
            tasks = {}
            for each in turn.admitted:
                call = self._calls[each.request]
                call.admitted_at = call.admitted_at or time.perf_counter()
                tasks[each] = call.tasks[each.index]
            if any(each.is_heavy for each in turn.admitted):  # others may have waited behind it
                self._lock.notify_all()
        started = self._stepping_since[worker] = time.perf_counter()
        results, failure = batches.step(turn, tasks)
        self._stepping_since[worker] = None
        if turn.running:
            self.on_step(len(turn.running), *_token_counts(results))
        with self._lock:
            finished: set[Any] = set(turn.running if failure else results)
            cost = self._cost(turn, time.perf_counter() - started)
            self._policy.end_turn(worker, turn, finished, cost)
            if failure:
                self._recover(turn, failure)
            else:
                for sentence in finished:
                    self._deliver(sentence, results[sentence])
        return True

    def _wait_for_turn(self, worker: int) -> Turn | None:
        """Wait until the policy has a batch for this worker. None, once the scheduler closes."""
        while not self._closed:
            held = self._priority.seconds_left if self._priority else 0
            if turn := self._policy.begin_turn(worker, only_urgent=bool(held)):
                return turn
            self._lock.wait(held or None)
        return None

    def _deliver(self, sentence: Ticket, result: Any) -> None:
        call = self._calls.get(sentence.request)
        if call and isinstance(result, Exception):
            self._fail(call, result)
        elif call:
            call.results[sentence.index], call.delivered_at = result, time.perf_counter()
            if sentence.index == next(iter(call.tasks)):  # the one that the caller waits for
                call.changed.set()

    def _recover(self, turn: Turn, failure: Failure) -> None:
        cause, out_of_memory, relieved = failure
        for request in self._policy.recover(turn, out_of_memory=out_of_memory, relieved=relieved):
            if call := self._calls.get(request):
                self._fail(call, InferenceError(f"the model failed on a sentence: {cause}"))
        self._lock.notify_all()


def _suited(queue: Queue, first_window: Mapping[int, Any]) -> Queue:
    kind: Any = queue.kind
    longest = max((task.length for task in first_window.values()), default=0)
    if len(first_window) <= _SHORT_REQUEST and longest <= _SHORT_SENTENCE:
        queue = replace(queue, weight=_SHORT_WEIGHT)
    # Not on a GPU, which has one worker, and batches that hold several long sentences.
    if kind.beam_size is None and kind.model.device.name == "cpu":
        queue = replace(queue, heavy_length=LONG_PASS)
    return queue


def _token_counts(results: Mapping[Any, Any]) -> tuple[int, int]:
    if not results:
        return 0, 0
    searched = {each: found[0] for each, found in results.items() if isinstance(found, list)}
    return sum(each.length for each in searched), sum(len(best.ids) for best in searched.values())
