"""Which sentences run next, and on which worker. It holds no tensors, threads or clocks.

Sentences that can share a step belong to one *queue*. A worker keeps a batch for each queue
that has work, and divides its time between them by their weights. Within a queue, requests
take turns to fill the batch's free room.
"""

import math
from collections import deque
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from operator import attrgetter
from typing import Any

from crossgaze.quick_classes import record

# Memory may have run out only for a while, so a shrunk batch gains a place for each so many done.
_SENTENCES_TO_REGROW = 64
# A turn looks at every sentence of a batch, which may be hundreds, so not in a loop of ours.
_is_abandoned, _length = attrgetter("request.abandoned"), attrgetter("length")


@dataclass(frozen=True)
class Queue:
    kind: Hashable
    max_sentences: int
    max_tokens: int  # sentences × the longest one's length, since a batch is padded
    weight: float = 1.0
    heavy_length: float = math.inf  # longer sentences leave half the workers to the others
    owner: Hashable = None  # set where one request runs apart from all others
    workers: range | None = None  # those that may run it; None is all
    padded: Callable[[int], int] = int  # the length that a batch is padded to, from its longest
    # A batch takes in more only while it is less full than this, so that they come in numbers.
    refills_below: float = 1.0


@dataclass(eq=False)
class Request:
    queue: Queue
    waiting: deque["Ticket"] = field(default_factory=deque)
    abandoned: bool = False
    in_order: bool = False
    was_spared: bool = False  # by memory that was freed for it, which it may fill again itself


@dataclass(frozen=True, eq=False)
class Ticket:
    """One sentence's place in a queue."""

    request: Request
    index: int
    length: int

    @property
    def is_heavy(self) -> bool:
        return self.length > self.request.queue.heavy_length


@record
class Turn:
    """One step of one batch. If nothing is left running, the batch is simply discarded."""

    queue: Queue
    admitted: list[Ticket]
    dropped: list[Ticket]
    running: list[Ticket]  # the admitted among them
    alone: bool  # the other workers have nothing to do, so their cores are free


class Policy:
    def __init__(self, workers: int) -> None:
        self._requests: dict[Queue, deque[Request]] = {}  # those with sentences waiting
        self._running: list[dict[Queue, list[Ticket]]] = [{} for _ in range(workers)]
        self._spent: list[dict[Queue, float]] = [{} for _ in range(workers)]
        self._sentence_caps: dict[Hashable, float] = {}  # where memory has run out

    @property
    def waiting(self) -> int:
        return sum(len(each.waiting) for queue in self._requests.values() for each in queue)

    @property
    def running(self) -> int:
        return sum(len(batch) for batches in self._running for batch in batches.values())

    def add(self, request: Request, sentences: Iterable[Ticket]) -> None:
        if request.abandoned:
            return
        was_waiting = bool(request.waiting)
        # Longest first: a batch's lengths stay alike, and the last ones to run are the quickest.
        request.waiting.extend(
            sentences if request.in_order else sorted(sentences, key=lambda each: -each.length)
        )
        if request.waiting and not was_waiting:
            self._requests.setdefault(request.queue, deque()).append(request)

    def abandon(self, request: Request) -> None:
        request.abandoned = True
        self._withdraw(request)

    def forget(self, is_gone: Callable[[Any], bool]) -> None:
        """Drop what is remembered of some kinds of queue."""
        self._sentence_caps = {k: cap for k, cap in self._sentence_caps.items() if not is_gone(k)}

    def begin_turn(self, worker: int) -> Turn | None:
        """None means that the worker may sleep until something is added."""
        batches, spent = self._running[worker], self._spent[worker]
        if len(batches) == 1 == len(spent):
            [(queue, running)] = batches.items()
            has_no_choice = list(self._requests) in ([], [queue])
            if has_no_choice and not any(map(_is_abandoned, running)):
                admitted = self._admit(queue, running) if self._requests else []
                return Turn(queue, admitted, [], list(running), self._is_alone())
        queues = [*batches, *(queue for queue in self._requests if self._may_start(queue, worker))]
        # A queue earns no credit while it is idle, and a new one goes first.
        floor = min((spent[queue] for queue in queues if queue in spent), default=0.0)
        self._spent[worker] = spent = {queue: spent.get(queue, floor) for queue in queues}
        if not queues:
            return None
        queue = min(reversed(queues), key=spent.__getitem__)
        before = batches.get(queue, [])
        batches[queue] = running = list(filterfalse(_is_abandoned, before))
        admitted = self._admit(queue, running)
        dropped = list(filter(_is_abandoned, before))
        return Turn(queue, admitted, dropped, list(running), self._is_alone())

    def end_turn(self, worker: int, turn: Turn, finished: set[Ticket], seconds: float) -> None:
        self._spent[worker][turn.queue] += seconds / turn.queue.weight
        if turn.running and not finished:
            return
        if turn.queue.kind in self._sentence_caps:
            self._sentence_caps[turn.queue.kind] += len(finished) / _SENTENCES_TO_REGROW
        left = list(filterfalse(finished.__contains__, turn.running))
        self._running[worker][turn.queue] = left
        if not left:
            del self._running[worker][turn.queue]

    def recover(self, turn: Turn, *, out_of_memory: bool, relieved: bool = False) -> list[Request]:
        """Queue a failed batch's sentences again, and give the requests that are to blame.

        `relieved` says that memory has been freed since, so the batch may fit as it is.
        """
        requests = list(dict.fromkeys(each.request for each in turn.running))
        if relieved and not all(each.was_spared for each in requests):
            for request in requests:
                request.was_spared = True
        elif out_of_memory and len(turn.running) > 1:
            self._sentence_caps[turn.queue.kind] = len(turn.running) // 2
        elif len(requests) == 1:
            return requests
        for request in requests:
            waiting = self._withdraw(request)
            if not out_of_memory:  # apart, the next failure shows whose sentence it was
                request.queue = replace(request.queue, owner=request)
            self.add(request, [each for each in turn.running if each.request is request] + waiting)
        return []

    def _is_alone(self) -> bool:
        return not self._requests and sum(map(bool, self._running)) == 1

    def _workers(self, queue: Queue) -> range:
        return range(len(self._running)) if queue.workers is None else queue.workers

    def _may_start(self, queue: Queue, worker: int) -> bool:
        if queue in self._running[worker] or worker not in self._workers(queue):
            return False
        if not self._requests[queue][0].waiting[0].is_heavy:
            return True
        tickets = (each for own in self._running for batch in own.values() for each in batch)
        busy = sum(each.is_heavy for each in tickets)
        return busy < max(1, len(self._workers(queue)) // 2)

    def _withdraw(self, request: Request) -> list[Ticket]:
        waiting = list(request.waiting)
        if waiting:
            request.waiting.clear()
            self._requests[request.queue].remove(request)
            if not self._requests[request.queue]:
                del self._requests[request.queue]
        return waiting

    def _admit(self, queue: Queue, running: list[Ticket]) -> list[Ticket]:
        requests = self._requests.get(queue)
        if not requests:
            return []
        longest, already = max(map(_length, running), default=0), len(running)
        full = min(queue.max_sentences, queue.max_tokens / max(queue.padded(longest), 1))
        if already >= queue.refills_below * full:
            return []
        work = sum(len(each.waiting) for each in requests)
        work += sum(len(batches.get(queue, [])) for batches in self._running)
        own_share = -(-work // len(self._workers(queue)))
        room = min(own_share, queue.max_sentences, int(self._sentence_caps.get(queue.kind, work)))
        while requests and len(running) < room:
            request = requests[0]
            longest = max(longest, request.waiting[0].length)
            # Nothing overtakes a sentence that does not fit yet, so a long one cannot starve.
            if running and (len(running) + 1) * queue.padded(longest) > queue.max_tokens:
                break
            running.append(requests.popleft().waiting.popleft())
            if request.waiting:
                requests.append(request)
        if not requests:
            del self._requests[queue]
        return running[already:]
