"""Worker threads that step the batches which the policy chooses."""

import logging
import re
import threading
import time
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

from crossgaze.engine.growing_decoder import GrowingDecoder
from crossgaze.engine.model import Model
from crossgaze.engine.policy import Policy, Queue, Request, Ticket, Turn
from crossgaze.engine.scoring import LONG_PASS, Scoring
from crossgaze.engine.search import Search
from crossgaze.engine.tasks import Hypothesis, Scored, ScoreTask, SearchTask
from crossgaze.errors import CancelledError, InferenceError
from crossgaze.work import current_work
from crossgaze_models.base_errors import one_line

logger = logging.getLogger(__name__)

# A request feeds the queue this many sentences at a time, and at most two such windows.
_WINDOW = 256
# Many requests share this instead, since the garbage collector stops them all to walk what waits.
_ALL_WINDOWS = 1024
_SMALLEST_WINDOW = 16  # above _SHORT_REQUEST, since a request is judged by its first window
# A window of long sentences closes sooner: at these tokens, or those of two batches.
_WINDOW_TOKENS = 8192
# Requests of up to this many sentences have batches of their own, with more of the time.
_SHORT_REQUEST = 4
_SHORT_SENTENCE = 160  # tokens; a longer one fills a batch, and all behind it would wait
_SHORT_WEIGHT = 3.0
_CLOSING_SECONDS = 10
# A larger batch would grow the memory of the many-core session too, for little gain.
_SPREAD_SENTENCES = 2
_OUT_OF_MEMORY = re.compile(r"out of memory|failed to allocate|bad.alloc|ALLOC_FAILED", re.I)


class Budget(NamedTuple):
    hypotheses: int
    search_tokens: int
    score_tokens: int


_BUDGETS = {"cpu": Budget(40, 448, 256), "cuda": Budget(1024, 16384, 4096)}


class Batch(Protocol):
    def add(self, tasks: Mapping[Hashable, Any]) -> None: ...
    def drop(self, ticket: Hashable) -> None: ...
    def step(self) -> Mapping[Hashable, Any]: ...


class Monitor(Protocol):
    """What may be seen of a scheduler from outside."""

    on_step: Callable[[int, int, int], None]

    @property
    def load(self) -> tuple[int, int]: ...
    def is_healthy(self, stuck_seconds: float) -> bool: ...


class _Kind(NamedTuple):
    model: Model
    beam_size: int | None  # None: scoring

    def open(self) -> Batch:
        if self.beam_size is None:
            return Scoring(self.model)
        return Search(self.model, GrowingDecoder(self.model, self.beam_size))


@dataclass(eq=False)
class _Call(Request):
    tasks: dict[int, Any] = field(default_factory=dict)
    results: dict[int, Any] = field(default_factory=dict)
    error: Exception | None = None
    changed: threading.Event = field(default_factory=threading.Event)


class Scheduler:
    """Runs every caller's sentences, in shared batches, on a fixed number of threads."""

    def __init__(self, workers: int) -> None:
        self._policy = Policy(workers)
        self._lock = threading.Condition()
        self._calls: dict[Request, _Call] = {}
        self._closed = False
        self._stepping_since: list[float | None] = [None] * workers
        # Hears each step's sentences, and the source and target tokens of finished searches.
        self.on_step: Callable[[int, int, int], None] = lambda *counts: None
        self._threads = [
            threading.Thread(target=self._work, args=(each,), name=f"crossgaze-{each}", daemon=True)
            for each in range(workers)
        ]
        for thread in self._threads:
            thread.start()

    def is_healthy(self, stuck_seconds: float) -> bool:
        """False once a worker has died, or while one has been in a single step for so long."""
        now = time.perf_counter()
        stuck = any(since and now - since > stuck_seconds for since in self._stepping_since)
        return not stuck and all(thread.is_alive() for thread in self._threads)

    @property
    def load(self) -> tuple[int, int]:
        """How many sentences wait, and how many are in batches."""
        with self._lock:
            return self._policy.waiting, self._policy.running

    def search(
        self, model: Model, beam_size: int, tasks: Iterable[SearchTask], *, in_order: bool = False
    ) -> Generator[list[Hypothesis], None, None]:
        """Results in the order of `tasks`, which is read lazily. Closing it drops the rest.

        `in_order` starts them in that order too, which is slower but gives the first ones soon.
        """
        budget = _BUDGETS[model.device.name]
        sentences = max(1, budget.hypotheses // max(beam_size, 2))
        return self._run(_Kind(model, beam_size), sentences, budget.search_tokens, tasks, in_order)

    def score(self, model: Model, tasks: Iterable[ScoreTask]) -> Generator[Scored, None, None]:
        budget = _BUDGETS[model.device.name]
        return self._run(_Kind(model, None), budget.hypotheses, budget.score_tokens, tasks)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for call in self._calls.values():
                self._fail(call, CancelledError("the translator was closed"))
            self._lock.notify_all()
        for thread in self._threads:
            thread.join(_CLOSING_SECONDS)  # a stuck worker must not keep the process alive

    def _run(
        self, kind: _Kind, sentences: int, tokens: int, tasks: Iterable[Any], in_order: bool = False
    ) -> Generator[Any, None, None]:
        numbered = enumerate(tasks)
        call = _Call(Queue(kind, sentences, tokens), in_order=in_order)
        with self._lock:
            if self._closed:
                raise CancelledError("the translator was closed")
            self._calls[call] = call  # before its first window, so that the others' make room
        try:
            window = self._next_window(numbered, tokens)
            call.queue = _suited(call.queue, window, is_scoring=kind.beam_size is None)
            with current_work().watched(self._canceller(call)):
                self._submit(call, window)
                while window:
                    following = self._next_window(numbered, tokens)
                    self._submit(call, following)
                    for index in window:
                        yield self._wait(call, index)
                    window = following
        finally:
            with self._lock:
                self._policy.abandon(call)
                del self._calls[call]

    def _next_window(
        self, numbered: Iterator[tuple[int, Any]], batch_tokens: int
    ) -> dict[int, Any]:
        window, room = {}, max(_WINDOW_TOKENS, 2 * batch_tokens)
        for index, task in numbered:
            window[index] = task
            share = max(_ALL_WINDOWS // len(self._calls), _SMALLEST_WINDOW)
            if (room := room - task.length) <= 0 or len(window) >= min(share, _WINDOW):
                break
        return window

    def _canceller(self, call: _Call) -> Callable[[], None]:
        def cancel() -> None:
            with self._lock:
                self._fail(call, CancelledError("the request was cancelled"))

        return cancel

    def _submit(self, call: _Call, tasks: dict[int, Any]) -> None:
        if tasks:
            with self._lock:
                call.tasks.update(tasks)
                self._policy.add(
                    call, [Ticket(call, at, task.length) for at, task in tasks.items()]
                )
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
            current_work().rest()
            call.changed.wait()

    def _fail(self, call: _Call, error: Exception) -> None:
        self._policy.abandon(call)
        call.error = call.error or error
        call.changed.set()

    def _work(self, worker: int) -> None:
        batches: dict[Queue, Batch] = {}
        while self._take_turn(worker, batches):
            pass

    def _take_turn(self, worker: int, batches: dict[Queue, Batch]) -> bool:
        with self._lock:
            while not self._closed and (turn := self._policy.begin_turn(worker)) is None:
                self._lock.wait()
            if self._closed or turn is None:
                return False
            tasks = {each: self._calls[each.request].tasks[each.index] for each in turn.admitted}
            if any(each.is_heavy for each in turn.admitted):  # others may have waited behind it
                self._lock.notify_all()
        started = self._stepping_since[worker] = time.perf_counter()
        results: Mapping[Hashable, Any] = {}
        failure = None
        try:
            results = _step(batches, turn, tasks) if turn.running else {}
        except Exception as error:  # whatever a batch raises, the worker must outlive it
            logger.exception("a batch of %d sentences failed", len(turn.running))
            failure = error
        self._stepping_since[worker] = None
        if turn.running:
            self.on_step(len(turn.running), *_token_counts(results))
        with self._lock:
            finished = {each for each in turn.running if failure or each in results}
            if not self._policy.end_turn(worker, turn, finished, time.perf_counter() - started):
                batches.pop(turn.queue, None)
            if failure:
                self._recover(turn, failure)
            else:
                for sentence in finished:
                    self._deliver(sentence, results[sentence])
        return True

    def _deliver(self, sentence: Ticket, result: Any) -> None:
        call = self._calls.get(sentence.request)
        if call and isinstance(result, Exception):
            self._fail(call, result)
        elif call:
            call.results[sentence.index] = result
            if sentence.index == next(iter(call.tasks)):  # the one that the caller waits for
                call.changed.set()

    def _recover(self, turn: Turn, failure: Exception) -> None:
        cause = one_line(failure)
        out_of_memory = isinstance(failure, MemoryError) or bool(_OUT_OF_MEMORY.search(cause))
        for request in self._policy.recover(turn, out_of_memory=out_of_memory):
            if call := self._calls.get(request):
                self._fail(call, InferenceError(f"the model failed on a sentence: {cause}"))
        self._lock.notify_all()


def _suited(queue: Queue, first_window: Mapping[int, Any], *, is_scoring: bool) -> Queue:
    longest = max((task.length for task in first_window.values()), default=0)
    if len(first_window) <= _SHORT_REQUEST and longest <= _SHORT_SENTENCE:
        queue = replace(queue, weight=_SHORT_WEIGHT)
    # Not on a GPU, which has one worker, and batches that hold several long sentences.
    if is_scoring and queue.max_tokens <= LONG_PASS:
        queue = replace(queue, heavy_length=LONG_PASS)
    return queue


def _step(
    batches: dict[Queue, Batch], turn: Turn, tasks: Mapping[Any, Any]
) -> Mapping[Hashable, Any]:
    if turn.queue not in batches:
        kind: Any = turn.queue.kind
        batches[turn.queue] = kind.open()
    batch = batches[turn.queue]
    if isinstance(batch, Search):
        batch.spread(turn.alone and len(turn.running) <= _SPREAD_SENTENCES)
    for sentence in turn.dropped:
        batch.drop(sentence)
    if tasks:
        batch.add(tasks)
    return batch.step()


def _token_counts(results: Mapping[Any, Any]) -> tuple[int, int]:
    searched = {each: found[0] for each, found in results.items() if isinstance(found, list)}
    return sum(each.length for each in searched), sum(len(best.ids) for best in searched.values())
