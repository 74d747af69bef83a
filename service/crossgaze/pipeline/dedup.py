"""Search once what a request holds twice."""

import itertools
from collections import OrderedDict, deque
from collections.abc import Generator, Hashable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace

from crossgaze.catalog.loaded_model import LoadedModel
from crossgaze.engine.interface import Hypothesis, SearchTask

# About 2,000 sentences of news, or 10,000 labels. Those that came up longest ago are forgotten.
_REMEMBERED_BYTES = 16 << 20
_BYTES_A_TOKEN = 100
# The engine reads ahead by the tasks that it is given, so this bounds the repeats between them.
_MOST_WAITING_REPEATS = 256


@dataclass
class _Outcome:
    key: Hashable
    hypotheses: list[Hypothesis] | None = None  # once it is searched


class SearchCache:
    """The searches of one request with one model, whose tasks therefore share their settings."""

    def __init__(self, model: LoadedModel) -> None:
        self._model = model
        self._known: OrderedDict[Hashable, list[Hypothesis]] = OrderedDict()
        self._bytes = 0

    def search(
        self, beam_size: int, tasks: Iterable[SearchTask], *, in_order: bool = False
    ) -> Generator[list[Hypothesis], None, None]:
        """As the scheduler's."""
        unread, due = iter(tasks), deque[_Outcome]()
        running: dict[Hashable, _Outcome] = {}

        def new_ones(first: SearchTask) -> Iterator[SearchTask]:
            for task in itertools.chain([first], unread):
                if (key := _key(task)) in self._known:
                    self._known.move_to_end(key)
                    due.append(_Outcome(key, self._known[key]))
                elif key in running:
                    due.append(running[key])
                else:
                    due.append(running.setdefault(key, _Outcome(key)))
                    yield task
                if len(due) - len(running) > _MOST_WAITING_REPEATS:
                    return

        def repeats() -> Iterator[list[Hypothesis]]:
            while due and (found := due[0].hypotheses):
                due.popleft()
                yield list(map(_copied, found))

        for first in unread:
            searched = self._model.engine.search(
                self._model.id, beam_size, new_ones(first), in_order=in_order
            )
            with closing(searched):
                for hypotheses in searched:
                    yield from repeats()
                    outcome = running.pop(due.popleft().key)
                    outcome.hypotheses = hypotheses
                    self._remember(outcome.key, hypotheses)
                    yield hypotheses
                    yield from repeats()
            yield from repeats()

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
    return task.beam_size, task.max_tokens, len(task.prefix), guidance, *task.source


def _copied(found: Hypothesis) -> Hypothesis:
    """A matrix goes to the caller, who may change it."""
    return found if found.attention is None else replace(found, attention=found.attention.copy())


def _size(hypotheses: list[Hypothesis]) -> int:
    matrices = sum(each.attention.nbytes for each in hypotheses if each.attention is not None)
    return matrices + _BYTES_A_TOKEN * sum(len(each.ids) + 8 for each in hypotheses)
