"""Search a sentence only once, however often a request holds it."""

import itertools
from collections import OrderedDict, deque
from collections.abc import Generator, Hashable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TypeVar

from crossgaze.engine.interface import Engine, Hypothesis, SearchTask

T = TypeVar("T")

# About 2,000 sentences of news, or 10,000 labels. Those that came up longest ago are forgotten.
_REMEMBERED_BYTES = 16 << 20
_BYTES_A_TOKEN = 100
# The engine reads ahead by a number of tasks. These bound the items that wait between those tasks.
_MOST_WAITING, _MOST_WAITING_REPEATS = 4096, 256


@dataclass
class _Search:
    key: Hashable
    hypotheses: list[Hypothesis] | None = None  # once it is done


class SearchCache:
    """The searches that one request makes with one model, and their recent results."""

    def __init__(self, engine: Engine, model: str) -> None:
        self._engine, self._model = engine, model
        self._known: OrderedDict[Hashable, list[Hypothesis]] = OrderedDict()
        self._bytes = 0

    def search(self, beam_size: int, tasks: Iterable[SearchTask]) -> list[list[Hypothesis]]:
        return [found for _, found in self.stream(beam_size, ((None, each) for each in tasks))]

    def stream(
        self, beam_size: int, items: Iterable[tuple[T, SearchTask | None]], in_order: bool = False
    ) -> Generator[tuple[T, list[Hypothesis]], None, None]:
        """Give each item back in its order, with the hypotheses of its task if it has one."""
        unread, waiting = iter(items), deque[tuple[T, _Search | None]]()
        running: dict[Hashable, _Search] = {}
        repeats = 0  # among those that wait

        def new_tasks(first: tuple[T, SearchTask | None]) -> Iterator[SearchTask]:
            nonlocal repeats
            for item, task in itertools.chain([first], unread):
                if task is None:
                    waiting.append((item, None))
                elif earlier := self._finished(key := _key(task)) or running.get(key):
                    waiting.append((item, earlier))
                    repeats += 1
                else:
                    waiting.append((item, running.setdefault(key, _Search(key))))
                    yield task
                if len(waiting) > _MOST_WAITING or repeats > _MOST_WAITING_REPEATS:
                    return

        def answered() -> Iterator[tuple[T, list[Hypothesis]]]:
            nonlocal repeats
            while waiting and (not (search := waiting[0][1]) or search.hypotheses):
                repeats -= search is not None
                item, _ = waiting.popleft()
                yield item, [*map(_copied, search.hypotheses or ())] if search else []

        for first in unread:
            tasks = new_tasks(first)
            results = self._engine.search(self._model, beam_size, tasks, in_order=in_order)
            with closing(results):
                for hypotheses in results:
                    yield from answered()
                    item, search = waiting.popleft()
                    assert search
                    running.pop(search.key).hypotheses = hypotheses
                    self._remember(search.key, hypotheses)
                    yield item, hypotheses
                    yield from answered()
            yield from answered()

    def _finished(self, key: Hashable) -> _Search | None:
        if key not in self._known:
            return None
        self._known.move_to_end(key)
        return _Search(key, self._known[key])

    def _remember(self, key: Hashable, hypotheses: list[Hypothesis]) -> None:
        if key not in self._known:
            self._known[key] = hypotheses
            self._bytes += _size(hypotheses)
        while self._bytes > _REMEMBERED_BYTES:
            self._bytes -= _size(self._known.popitem(last=False)[1])


def _key(task: SearchTask) -> Hashable:
    """All that may differ between one request's tasks."""
    terms = [(each.spellings, each.source_positions) for each in task.terms]
    guidance = repr((terms, task.template)) if terms or task.template else None
    return task.beam_size, task.n_best, task.max_tokens, len(task.prefix), guidance, *task.source


def _copied(found: Hypothesis) -> Hypothesis:
    """A repeat needs a matrix of its own, since the caller may change it."""
    return found if found.attention is None else replace(found, attention=found.attention.copy())


def _size(hypotheses: list[Hypothesis]) -> int:
    matrices = sum(each.attention.nbytes for each in hypotheses if each.attention is not None)
    return matrices + _BYTES_A_TOKEN * sum(len(each.ids) + 8 for each in hypotheses)
