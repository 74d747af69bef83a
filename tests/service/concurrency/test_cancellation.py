"""Cancellation and turns. Nothing here is timed: what is counted is pauses and readings."""

import gc
import io
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest

from benchmarks.support.large_files import SHAPES, large_file
from crossgaze.concurrency import cancellation
from crossgaze.concurrency.cancellation import TimeSlicer, Work, checkpoint, current_work
from crossgaze.concurrency.priority import Priority
from crossgaze.errors import CancelledError
from crossgaze.text.postprocess import detokenize

PATIENCE = 120  # seconds; reached only when something hangs


@pytest.mark.parametrize("name", SHAPES)
def test_a_file_stops_being_read_when_its_caller_leaves(zoo, monkeypatch, name):
    translator, request, pauses = zoo.translator("t5"), Work(), []
    plain_pause = request.checkpoint

    def leave_at_the_hundredth():
        pauses.append(translator.engine.queue_sizes())
        if len(pauses) == 100:
            request.cancel()
        plain_pause()

    monkeypatch.setattr(request, "checkpoint", leave_at_the_hundredth)
    file = io.BytesIO(large_file(name, 500_000))
    with pytest.raises(CancelledError):
        request.run(lambda: translator.translate_file(file, name=name, target="de"))
    assert pauses == [(0, 0)] * 100  # before the engine had any of it


def test_a_request_that_waits_inside_a_lazy_attribute_holds_up_no_other(zoo, monkeypatch):
    """It may be waiting there for a turn that the other one has."""
    translator, both_inside = zoo.translator("t5"), threading.Barrier(2)
    plain = detokenize.WordAlignment

    def meeting(*given):
        both_inside.wait(PATIENCE)
        return plain(*given)

    monkeypatch.setattr(detokenize, "WordAlignment", meeting)
    with ThreadPoolExecutor(2) as threads:
        asked = [threads.submit(translator.translate, "Go home.", target="de") for _ in range(2)]
    assert asked[0].result() == asked[1].result()


def test_a_long_text_s_first_sentence_is_heard_before_the_rest_is_read(zoo, monkeypatch):
    translator, request, pauses = zoo.translator("t5"), Work(), []
    monkeypatch.setattr(request, "checkpoint", lambda: pauses.append(1))

    def stop(sentence):
        raise StopAsyncIteration

    with pytest.raises(StopAsyncIteration):
        text = "Go home. " * 1_000_000
        request.run(lambda: translator.translate(text, target="de", on_sentence=stop))
    assert len(pauses) < 10_000  # each sentence that is read makes at least one


@pytest.fixture
def all_work_is_long(monkeypatch):
    monkeypatch.setattr(cancellation, "_SHORT_SECONDS", -1)
    monkeypatch.setattr(cancellation, "_SLICE_SECONDS", -1)


def test_long_work_runs_one_at_a_time(all_work_is_long):
    slicer, running, most = TimeSlicer(), set(), set()

    def count(name):
        for _ in range(50):
            checkpoint()
            running.add(name)
            threading.Event().wait(0.0002)
            most.add(len(running))
            running.remove(name)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda name: Work(slicer).run(lambda: count(name)), range(4)))
    assert most == {1}


def test_the_turn_is_no_bar_to_short_work_to_cancelling_or_while_resting(monkeypatch):
    slicer, holding, rest, done = TimeSlicer(), *(threading.Event() for _ in range(3))

    def hold():
        holding.set()
        assert rest.wait(PATIENCE)
        current_work().before_blocking()
        assert done.wait(PATIENCE)

    with ThreadPoolExecutor(3) as threads:
        monkeypatch.setattr(cancellation, "_SHORT_SECONDS", -1)
        holder = threads.submit(Work(slicer).run, hold)
        assert holding.wait(PATIENCE)
        monkeypatch.setattr(cancellation, "_SHORT_SECONDS", PATIENCE)
        assert Work(slicer).run(lambda: "short") == "short"
        monkeypatch.setattr(cancellation, "_SHORT_SECONDS", -1)
        leaving = Work(slicer)
        left, waiting = threads.submit(leaving.run, str), threads.submit(Work(slicer).run, done.set)
        leaving.cancel()
        assert isinstance(left.exception(PATIENCE), CancelledError) and not waiting.done()
        rest.set()
        assert holder.result(PATIENCE) is waiting.result(PATIENCE) is None


@pytest.mark.parametrize(("spent_by", "turns_asked"), [("collector", 0), ("work", 1)])
def test_a_collection_does_not_make_a_short_request_long(monkeypatch, spent_by, turns_asked):
    clock, slicer = [0.0], Mock(wraps=TimeSlicer(), priority=Priority())
    monkeypatch.setattr(cancellation.time, "thread_time", lambda: clock[0])
    monkeypatch.setattr(cancellation, "_SLICE_SECONDS", -1)

    class Slow:
        def __del__(self):
            clock[0] += 1

    def request():
        garbage = Slow()
        garbage.cycle = garbage if spent_by == "collector" else None
        del garbage
        gc.collect()
        checkpoint()

    Work(slicer).run(request)
    assert slicer.ask.call_count == turns_asked
