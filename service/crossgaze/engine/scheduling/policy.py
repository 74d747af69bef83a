"""Decide which sentences run next, and on which worker, without tensors, threads or clocks.

Sentences that can share a step belong to one *queue*. A worker keeps a batch for each queue
that has work, and divides its time between them by their weights. Within a queue, tenants
take turns to fill the batch's free room, and so do each tenant's requests.
"""

import math
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, filterfalse
from operator import attrgetter
from typing import Any

from crossgaze.util.records import record

# A batch that shrank for lack of memory regains one place each time this many sentences finish.
_SENTENCES_TO_REGROW = 64
# Each turn reads these from hundreds of tickets, and `map` with a getter keeps that loop in C.
_is_abandoned, _length = attrgetter("request.abandoned"), attrgetter("length")


@dataclass(frozen=True)
class Queue:
    """The key for sentences that can share a batch, with the limits of such a batch."""

    kind: Hashable
    max_sentences: int
    max_tokens: int  # sentences × the longest one's length, since a batch is padded
    weight: float = 1.0
    heavy_length: float = math.inf  # sentences longer than this may use only half the workers
    owner: Hashable = None  # set to isolate one request from all others
    workers: range | None = None  # the workers that may run it; None means all
    padded: Callable[[int], int] = int  # from the longest sentence's length to the padded length
    # A batch admits more sentences only when it is less full than this, so they join in groups.
    refills_below: float = 1.0
    is_urgent: bool = False  # it may run while the other queues are paused
    allows_spare: bool = True  # false on a GPU, where only the card's own worker may run it


@dataclass(eq=False)
class QueuedRequest:
    """One caller's sentences in a queue. `waiting` has those that no batch has admitted yet."""

    queue: Queue
    waiting: deque["Ticket"] = field(default_factory=deque)
    abandoned: bool = False
    in_order: bool = False
    tenant: str = ""
    was_spared: bool = False  # memory has been freed for it once, which is not tried again


@dataclass(frozen=True, eq=False)
class Ticket:
    """One sentence's place in a queue."""

    request: QueuedRequest
    index: int
    length: int

    @property
    def is_heavy(self) -> bool:
        return self.length > self.request.queue.heavy_length


@record
class Turn:
    """A worker's order for one step of one batch. If `running` is empty, it drops the batch."""

    queue: Queue
    admitted: list[Ticket]
    dropped: list[Ticket]
    running: list[Ticket]  # includes `admitted`
    alone: bool  # the other workers have nothing to do, so their cores are free


class _RoundRobin:
    """The requests that wait in one queue. Tenants take turns, and so do a tenant's requests."""

    def __init__(self) -> None:
        self._by_tenant: dict[str, deque[QueuedRequest]] = {}

    def __bool__(self) -> bool:
        return bool(self._by_tenant)

    def __iter__(self) -> Iterator[QueuedRequest]:
        return chain.from_iterable(self._by_tenant.values())

    @property
    def next_ticket(self) -> Ticket:
        return next(iter(self._by_tenant.values()))[0].waiting[0]

    def append(self, request: QueuedRequest) -> None:
        self._by_tenant.setdefault(request.tenant, deque()).append(request)

    def remove(self, request: QueuedRequest) -> None:
        self._by_tenant[request.tenant].remove(request)
        if not self._by_tenant[request.tenant]:
            del self._by_tenant[request.tenant]

    def take(self) -> Ticket:
        """Take the next ticket, and move its request and its tenant to the back."""
        own = self._by_tenant.pop(next(iter(self._by_tenant)))
        request = own.popleft()
        ticket = request.waiting.popleft()
        if request.waiting:
            own.append(request)
        if own:
            self._by_tenant[request.tenant] = own
        return ticket


class Policy:
    """The scheduler's decisions: which queue a worker steps next, and who joins its batch.

    There may be a spare worker, numbered after the `workers`. It starts an urgent batch on the CPU
    when all the others are in the middle of a step, which may be long.
    """

    def __init__(self, workers: int) -> None:
        self._spare = workers
        self._requests: dict[Queue, _RoundRobin] = {}  # those with sentences waiting
        self._running: list[dict[Queue, list[Ticket]]] = [{} for _ in range(workers + 1)]
        self._spent: list[dict[Queue, float]] = [{} for _ in range(workers + 1)]  # weighted seconds
        self._stepping: dict[int, Queue] = {}  # by worker
        self._sentence_caps: dict[Hashable, float] = {}  # by kind of queue, once memory has run out

    @property
    def waiting(self) -> int:
        return sum(len(each.waiting) for queue in self._requests.values() for each in queue)

    @property
    def running(self) -> int:
        return sum(len(batch) for batches in self._running for batch in batches.values())

    def add(self, request: QueuedRequest, sentences: Iterable[Ticket]) -> None:
        if request.abandoned:
            return
        was_waiting = bool(request.waiting)
        # Longest first, so that a batch's lengths stay similar and the last to run are quickest.
        request.waiting.extend(
            sentences if request.in_order else sorted(sentences, key=lambda each: -each.length)
        )
        if request.waiting and not was_waiting:
            self._requests.setdefault(request.queue, _RoundRobin()).append(request)

    def abandon(self, request: QueuedRequest) -> None:
        request.abandoned = True
        self._withdraw(request)

    def forget(self, is_gone: Callable[[Any], bool]) -> None:
        """Drop the batch size limits of the kinds of queue that are gone."""
        self._sentence_caps = {k: cap for k, cap in self._sentence_caps.items() if not is_gone(k)}

    def begin_turn(self, worker: int, *, only_urgent: bool = False) -> Turn | None:
        """The worker's next turn, or None if it may sleep until something is added."""
        if turn := self._next_turn(worker, only_urgent):
            self._stepping[worker] = turn.queue
        return turn

    def _next_turn(self, worker: int, only_urgent: bool) -> Turn | None:
        batches, spent = self._running[worker], self._spent[worker]
        if len(batches) == 1 == len(spent) and not only_urgent:
            [(queue, running)] = batches.items()
            has_no_choice = list(self._requests) in ([], [queue])
            if has_no_choice and not any(map(_is_abandoned, running)):
                admitted = self._admit(queue, running) if self._requests else []
                return Turn(queue, admitted, [], list(running), self._is_alone())
        queues = [*batches, *(queue for queue in self._requests if self._may_start(queue, worker))]
        # A queue earns no credit while it is idle, and a new one goes first.
        floor = min((spent[queue] for queue in queues if queue in spent), default=0.0)
        self._spent[worker] = spent = {queue: spent.get(queue, floor) for queue in queues}
        if only_urgent:
            queues = [queue for queue in queues if queue.is_urgent]
        if not queues:
            return None
        queue = min(reversed(queues), key=spent.__getitem__)
        before = batches.get(queue, [])
        batches[queue] = running = list(filterfalse(_is_abandoned, before))
        admitted = self._admit(queue, running)
        dropped = list(filter(_is_abandoned, before))
        is_alone = self._is_alone_if_urgent() if only_urgent else self._is_alone()
        return Turn(queue, admitted, dropped, list(running), is_alone)

    def end_turn(self, worker: int, turn: Turn, finished: set[Ticket], seconds: float) -> None:
        del self._stepping[worker]
        self._spent[worker][turn.queue] += seconds / turn.queue.weight
        if turn.running and not finished:
            return
        if turn.queue.kind in self._sentence_caps:
            self._sentence_caps[turn.queue.kind] += len(finished) / _SENTENCES_TO_REGROW
        left = list(filterfalse(finished.__contains__, turn.running))
        self._running[worker][turn.queue] = left
        if not left:
            del self._running[worker][turn.queue]

    def recover(
        self, turn: Turn, *, out_of_memory: bool, relieved: bool = False
    ) -> list[QueuedRequest]:
        """Queue a failed batch's sentences again, or return the request that must fail.

        `relieved` says that memory has been freed since, so the batch may now fit as it is.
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
            if not out_of_memory:  # isolate them, so that the next failure shows the culprit
                request.queue = replace(request.queue, owner=request)
            self.add(request, [each for each in turn.running if each.request is request] + waiting)
        return []

    def _is_alone(self) -> bool:
        return not self._requests and sum(map(bool, self._running)) == 1

    def _is_alone_if_urgent(self) -> bool:
        queues = chain(self._requests, *self._running)
        return not self._stepping and sum(each.is_urgent for each in queues) == 1

    def _needs_spare(self, queue: Queue) -> bool:
        steps = [self._stepping.get(each) for each in self._workers(queue)]
        is_slow = any(each and not each.is_urgent for each in steps)
        return queue.is_urgent and queue.allows_spare and all(steps) and is_slow

    def _workers(self, queue: Queue) -> range:
        return range(self._spare) if queue.workers is None else queue.workers

    def _may_start(self, queue: Queue, worker: int) -> bool:
        if queue in self._running[worker]:
            return False
        if worker not in self._workers(queue):
            return worker == self._spare and self._needs_spare(queue)
        if not self._requests[queue].next_ticket.is_heavy:
            return True
        tickets = (each for own in self._running for batch in own.values() for each in batch)
        busy = sum(each.is_heavy for each in tickets)
        return busy < max(1, len(self._workers(queue)) // 2)

    def _withdraw(self, request: QueuedRequest) -> list[Ticket]:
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
            longest = max(longest, requests.next_ticket.length)
            # Nothing overtakes a sentence that does not fit yet, so a long one cannot starve.
            if running and (len(running) + 1) * queue.padded(longest) > queue.max_tokens:
                break
            running.append(requests.take())
        if not requests:
            del self._requests[queue]
        return running[already:]
