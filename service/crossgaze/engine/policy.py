"""Which sentences run next, and on which worker. It holds no tensors, threads or clocks.

Sentences that can share a step belong to one *queue*. A worker keeps a batch for each queue
that has work, and divides its time between them by their weights. Within a queue, requests
take turns to fill the batch's free room.
"""

import math
from collections import deque
from collections.abc import Container, Hashable, Iterable
from dataclasses import dataclass, field, replace

# Memory may have run out only for a while, so a shrunk batch gains a place for each so many done.
_SENTENCES_TO_REGROW = 64


@dataclass(frozen=True)
class Queue:
    kind: Hashable
    max_sentences: int
    max_tokens: int  # sentences × the longest one's length, since a batch is padded
    weight: float = 1.0
    heavy_length: float = math.inf  # longer sentences leave half the workers to the others
    owner: Hashable = None  # set where one request runs apart from all others


@dataclass(eq=False)
class Request:
    queue: Queue
    waiting: deque["Ticket"] = field(default_factory=deque)
    abandoned: bool = False
    in_order: bool = False


@dataclass(frozen=True, eq=False)
class Ticket:
    """One sentence's place in a queue."""

    request: Request
    index: int
    length: int

    @property
    def is_heavy(self) -> bool:
        return self.length > self.request.queue.heavy_length


@dataclass(frozen=True)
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

    def begin_turn(self, worker: int) -> Turn | None:
        """None means that the worker may sleep until something is added."""
        batches, spent = self._running[worker], self._spent[worker]
        queues = [*batches, *(queue for queue in self._requests if self._may_start(queue, batches))]
        # A queue earns no credit while it is idle, and a new one goes first.
        floor = min((spent[queue] for queue in queues if queue in spent), default=0.0)
        self._spent[worker] = spent = {queue: spent.get(queue, floor) for queue in queues}
        if not queues:
            return None
        queue = min(reversed(queues), key=spent.__getitem__)
        before = batches.get(queue, [])
        batches[queue] = running = [each for each in before if not each.request.abandoned]
        admitted = self._admit(queue, running)
        dropped = [each for each in before if each.request.abandoned]
        alone = not self._requests and sum(map(bool, self._running)) == 1
        return Turn(queue, admitted, dropped, list(running), alone)

    def end_turn(self, worker: int, turn: Turn, finished: set[Ticket], seconds: float) -> bool:
        """Whether the batch still holds sentences."""
        self._spent[worker][turn.queue] += seconds / turn.queue.weight
        if turn.queue.kind in self._sentence_caps:
            self._sentence_caps[turn.queue.kind] += len(finished) / _SENTENCES_TO_REGROW
        left = [each for each in turn.running if each not in finished]
        self._running[worker][turn.queue] = left
        if not left:
            del self._running[worker][turn.queue]
        return bool(left)

    def recover(self, turn: Turn, *, out_of_memory: bool) -> list[Request]:
        """Queue a failed batch's sentences again, and give the requests that are to blame."""
        requests = list(dict.fromkeys(each.request for each in turn.running))
        if out_of_memory and len(turn.running) > 1:
            self._sentence_caps[turn.queue.kind] = len(turn.running) // 2
        elif len(requests) == 1:
            return requests
        for request in requests:
            waiting = self._withdraw(request)
            if not out_of_memory:  # apart, the next failure shows whose sentence it was
                request.queue = replace(request.queue, owner=request)
            self.add(request, [each for each in turn.running if each.request is request] + waiting)
        return []

    def _may_start(self, queue: Queue, batches: Container[Queue]) -> bool:
        if queue in batches or not self._requests[queue][0].waiting[0].is_heavy:
            return queue not in batches
        tickets = (each for own in self._running for batch in own.values() for each in batch)
        busy = sum(each.is_heavy for each in tickets)
        return busy < max(1, len(self._running) // 2)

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
        work = sum(len(each.waiting) for each in requests)
        work += sum(len(batches.get(queue, [])) for batches in self._running)
        own_share = -(-work // len(self._running))
        room = min(own_share, queue.max_sentences, int(self._sentence_caps.get(queue.kind, work)))
        longest = max((each.length for each in running), default=0)
        already = len(running)
        while requests and len(running) < room:
            request = requests[0]
            longest = max(longest, request.waiting[0].length)
            # Nothing overtakes a sentence that does not fit yet, so a long one cannot starve.
            if running and (len(running) + 1) * longest > queue.max_tokens:
                break
            running.append(requests.popleft().waiting.popleft())
            if request.waiting:
                requests.append(request)
        if not requests:
            del self._requests[queue]
        return running[already:]
