"""Prometheus metrics. No label ever holds anything that a client chose."""

import collections
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Metric,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.registry import Collector

from crossgaze.engine.interface import Engine

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
_SENTENCES = (1, 2, 4, 8, 16, 32, 64, 128, 256)


class Metrics:
    """The service's counters, histograms and gauges, in a registry of their own."""

    def __init__(
        self,
        engine: Engine,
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
        self._characters = counter("characters", "Characters of served requests", "tenant")
        self._tenants = counter("tenant_requests", "Answered requests", "tenant", "status")
        gauge("requests_in_progress", "Admitted requests not yet answered", in_progress)
        gauge("bytes_in_progress", "Large bodies of requests not yet answered", body_bytes)
        gauge("jobs_in_progress", "Stored documents that this replica is translating", jobs)
        gauge(
            "queue_sentences",
            "Sentences that wait for a batch",
            lambda: engine.queue_sizes().waiting,
        )
        gauge("running_sentences", "Sentences in batches", lambda: engine.queue_sizes().running)
        engine.watch_steps(self._count_step)

    def count_request(self, route: str, status: int, seconds: float, tenant: str | None) -> None:
        if tenant:
            self._tenants.labels(tenant, status).inc()
        self._requests.labels(route, status).inc()
        self._latency.labels(route).observe(seconds)

    def count_warnings(self, codes: Iterable[str]) -> None:
        for code, count in collections.Counter(codes).items():
            self._warnings.labels(code).inc(count)

    def count_characters(self, tenant: str, characters: int) -> None:
        if characters:
            self._characters.labels(tenant).inc(characters)

    def exposition(self, only_tenant: str | None) -> bytes:
        """The metrics in Prometheus's format. `only_tenant` leaves out other tenants' series."""
        everything = self._registry
        return generate_latest(everything if only_tenant is None else _Own(everything, only_tenant))

    def _count_step(self, sentences: int, source_tokens: int, target_tokens: int) -> None:
        self._batches.observe(sentences)
        if target_tokens:
            self._tokens.labels("source").inc(source_tokens)
            self._tokens.labels("target").inc(target_tokens)


@dataclass(eq=False)
class _Own(Collector):
    everything: Collector
    tenant: str

    def collect(self) -> Iterator[Metric]:
        for metric in self.everything.collect():
            metric.samples = [
                each
                for each in metric.samples
                if each.labels.get("tenant", self.tenant) == self.tenant
            ]
            yield metric
