import itertools
from collections import Counter
from contextlib import ExitStack, closing

import pytest

from crossgaze.concurrency.cancellation import Work
from crossgaze.engine.interface import SearchTask
from crossgaze.engine.scheduling.scheduler import Scheduler
from crossgaze.engine.search.beam_search import BeamSearch
from crossgaze.errors import CancelledError, InferenceError

TASKS = [SearchTask([10 + each, 30, 1], max_tokens=4) for each in range(8)]


@pytest.fixture
def search(zoo):
    scheduler = Scheduler(1)
    yield lambda tasks: (best.ids for [best] in scheduler.search(zoo.engine("t5"), 4, tasks))
    scheduler.close()


def test_the_worker_outlives_a_sentence_that_breaks_the_model(search):
    expected = list(search(TASKS))
    with pytest.raises(InferenceError, match="failed on a sentence"):
        list(search([SearchTask([1_000_000, 1], max_tokens=4)]))
    assert list(search(TASKS)) == expected


def test_a_batch_too_large_for_memory_is_run_in_parts(search, monkeypatch):
    expected, add, refused = list(search(TASKS)), BeamSearch.add, []

    def add_few(self, tasks):
        if len(tasks) > 2:
            refused.append(len(tasks))
            raise MemoryError
        add(self, tasks)

    monkeypatch.setattr(BeamSearch, "add", add_few)
    assert list(search(TASKS)) == expected
    assert refused == [8, 4]


def test_cancelling_stops_an_endless_request(search):
    cancellation = Work()

    def work():
        for _ in search(itertools.cycle(TASKS)):
            cancellation.cancel()

    with pytest.raises(CancelledError):
        cancellation.run(work)
    assert len(list(search(TASKS))) == len(TASKS)


def test_many_requests_share_how_far_they_are_read_ahead(zoo):
    model, read = zoo.engine("t5"), Counter()

    def tasks(name):
        while True:
            read[name] += 1
            yield SearchTask([5, 1], 1, 1)

    with closing(Scheduler(1)) as scheduler, ExitStack() as stack:
        for name in range(32):
            next(stack.enter_context(closing(scheduler.search(model, 1, tasks(name)))))
    assert (read[0], read[31]) == (2 * 256, 2 * 32)
