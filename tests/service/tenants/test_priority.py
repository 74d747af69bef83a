"""A light tenant's short request goes before a flood, and cannot starve it."""

import asyncio
import threading
from contextlib import ExitStack

import pytest

from crossgaze.api.tenants.pacing import Pacing
from crossgaze.concurrency import cancellation, priority
from crossgaze.concurrency.cancellation import TimeSlicer
from crossgaze.concurrency.priority import Priority
from tests.service.serving.harness import HELLO, PATIENCE, bearer, begin, greetings, running


def test_a_short_request_is_answered_while_every_worker_is_in_another_s_step(
    zoo, keys_file, engine
):
    with (
        running(zoo.bundle("t5"), keys=keys_file(shop="", blog="")) as server,
        ExitStack() as stack,
    ):
        alone = server.client.post("/v1/translate", json=HELLO, headers=bearer("blog-key")).json()
        with engine.held(lambda tasks: len(tasks) > 4) as holding:
            flood = begin(stack, server, "shop-key", HELLO | {"text": greetings(20)})
            assert holding.wait(PATIENCE)
            beside = server.client.post("/v1/translate", json=HELLO, headers=bearer("blog-key"))
            assert beside.json() == alone
            assert server.service.in_progress == 1
        assert flood.getresponse().status == 200


@pytest.mark.parametrize("overlap", [False, True])
def test_other_work_waits_for_at_most_half_of_the_time(monkeypatch, overlap):
    now, held, own = [1000.0], 0, Priority()
    monkeypatch.setattr(priority.time, "monotonic", lambda: now[0])
    assert not own.seconds_left
    if overlap:
        own.begin()
    for _ in range(1000):
        own.begin()
        for _ in range(100):
            held += bool(own.seconds_left)
            now[0] += 0.001
        own.end()
    assert held / 100_000 == pytest.approx(0.5, abs=0.02)


def test_tenants_get_equal_time_in_turns_however_much_work_each_has(monkeypatch):
    now, slicer, served = [1000.0], TimeSlicer(), []
    monkeypatch.setattr(cancellation.time, "monotonic", lambda: now[0])
    works = {threading.Event(): each for each in "aaaaaaaab"}
    for granted, tenant in works.items():
        slicer.ask(granted, 0 if tenant == "a" else 99, tenant)
    for _ in range(100):
        [granted] = [each for each in works if each.is_set()]
        served.append(tenant := works[granted])
        now[0] += 0.01
        slicer.ask(granted, 0 if tenant == "a" else 99, tenant)
    assert served.count("b") == pytest.approx(50, abs=2)


def test_a_busy_tenant_s_requests_go_on_one_in_a_round_of_the_loop_and_not_beside_an_urgent_one():
    async def rounds_of_passing():
        own, passed, rounds = Priority(), [], 0
        pacing = Pacing(own)

        async def request():
            await pacing.wait_for_turn("shop")
            passed.append(rounds)

        own.begin()
        waiting = asyncio.gather(*(request() for _ in range(10)))
        while not waiting.done():
            await asyncio.sleep(0)
            if (rounds := rounds + 1) == 100:
                own.end()
        return passed

    passed = asyncio.run(rounds_of_passing())
    assert len(set(passed)) == 10
    assert min(passed) >= 100


def test_only_a_tenant_s_first_refusals_in_a_second_are_answered_at_once(monkeypatch):
    now, pacing = [1000.0], Pacing(Priority())
    monkeypatch.setattr(priority.time, "monotonic", lambda: now[0])
    for _ in range(2):
        at_once = sum(not pacing.is_refused_too_often("shop") for _ in range(100))
        assert at_once == pytest.approx(20, abs=1)
        assert not pacing.is_refused_too_often("blog")
        now[0] += 60
