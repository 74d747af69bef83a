"""What needs no Ray. `make check-ray` covers the rest."""

import asyncio
import socket

import pytest

from crossgaze import CrossgazeError, Translator
from crossgaze.api.settings import load_settings
from deploy import ray_serve


@pytest.fixture(autouse=True)
def without_ray(monkeypatch):
    monkeypatch.setattr(ray_serve, "_start_ray", lambda _: pytest.fail("Ray would have started"))


def test_a_replica_is_unhealthy_once_its_workers_are_gone(zoo):
    with Translator(zoo.bundle("marian"), device="cpu", threads=1) as translator:
        replica = ray_serve.Replica(lambda: translator, load_settings({}), "text")
        asyncio.run(replica.check_health())
    with pytest.raises(RuntimeError, match="dead or stuck"):
        asyncio.run(replica.check_health())


@pytest.mark.parametrize(
    ("threads", "gpus", "count"), [(1, 0, 11), (2, 0, 5), (1, 1, 2), (9, 0, 0)]
)
def test_replicas_never_span_machines(threads, gpus, count):
    nodes = [{"CPU": 3.0}, {"CPU": 8.0, "GPU": 2.0}, {}]
    assert ray_serve.replicas_that_fit(nodes, threads, gpus) == count


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"min_replicas": 3, "max_replicas": 2}, "below --min-replicas"),
        ({"threads": 100_000}, "do not fit"),
        ({"model": ["./absent"], "offline": True}, "absent"),
    ],
)
def test_bad_flags_are_refused_before_ray_starts(flags, cause):
    with pytest.raises(CrossgazeError, match=cause):
        ray_serve.main(port=0, **flags)


def test_a_taken_port_is_refused_before_ray_starts():
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(CrossgazeError, match="cannot listen"),
    ):
        ray_serve.main(port=taken.getsockname()[1])
