"""Prometheus metrics. No label ever holds anything that a client chose."""

import collections
from collections.abc import Callable, Iterable

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from crossgaze.engine.scheduler import Monitor

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
_SENTENCES = (1, 2, 4, 8, 16, 32, 64, 128, 256)


class Metrics:
    def __init__(
        self,
        scheduler: Monitor,
        in_progress: Callable[[], int],
        body_bytes: Callable[[], int],
        jobs: Callable[[], int],
    ) -> None:
        registry = self._registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, about: str, *labels: str) -> Counter:
            return Counter(f"crossgaze_{name}", about, labels, registry=registry)

        def histogram(name: str, about: str, buckets: tuple[float, ...], *labels: str) -> Histogram:
            return Histogram(f"crossgaze_{name}", about, labels, registry=registry, buckets=buckets)

        def gauge(name: str, about: str, read: Callable[[], int]) -> None:
            Gauge(f"crossgaze_{name}", about, registry=registry).set_function(read)

        self._requests = counter("requests", "Answered requests", "route", "status")
        self._latency = histogram("request_duration_seconds", "Time to answer", _SECONDS, "route")
        self._batches = histogram("batch_size", "Sentences in a step of the model", _SENTENCES)
        self._tokens = counter("tokens", "Tokens of finished searches", "side")
        self._warnings = counter("warnings", "Warnings on translations", "code")
        gauge("requests_in_progress", "Admitted requests not yet answered", in_progress)
        gauge("bytes_in_progress", "Large bodies of requests not yet answered", body_bytes)
        gauge("jobs_in_progress", "Stored documents that this replica is translating", jobs)
        gauge("queue_sentences", "Sentences that wait for a batch", lambda: scheduler.load[0])
        gauge("running_sentences", "Sentences in batches", lambda: scheduler.load[1])
        scheduler.on_step = self._count_step

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._latency.labels(route).observe(seconds)

    def count_warnings(self, codes: Iterable[str]) -> None:
        for code, count in collections.Counter(codes).items():
            self._warnings.labels(code).inc(count)

    def exposition(self) -> bytes:
        return generate_latest(self._registry)

    def _count_step(self, sentences: int, source_tokens: int, target_tokens: int) -> None:
        self._batches.observe(sentences)
        if target_tokens:
            self._tokens.labels("source").inc(source_tokens)
            self._tokens.labels("target").inc(target_tokens)
