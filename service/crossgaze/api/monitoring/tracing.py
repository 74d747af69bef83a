"""The access log's lines, and OpenTelemetry traces if the standard OTEL_* variables ask for them.

A span holds only what the log does. Our provider is not made the global one, since FastAPI would
then add spans of its own, with each request's path and query.
"""

import logging
import os
import time
from collections.abc import Mapping
from importlib.metadata import entry_points
from importlib.util import find_spec
from typing import Any, NamedTuple

from crossgaze.concurrency.timeline import Timeline
from crossgaze.errors import CrossgazeError
from crossgaze.version import __version__

logger = logging.getLogger(__name__)


_OTLP_EXPORTERS = {"http/protobuf": "otlp_proto_http", "grpc": "otlp_proto_grpc"}


class Span(NamedTuple):
    """A request or a job that has just ended, as the root span of its trace describes it."""

    name: str
    started: float  # by `time.perf_counter`
    timeline: Timeline | None  # None if tracing is off
    has_failed: bool
    own: Mapping[str, Any]  # attributes, which get the prefix "crossgaze."
    http: Mapping[str, Any] = {}  # attributes, which get the prefix "http."
    headers: Mapping[str, str] | None = None  # None for a job


class Tracing:
    """An exporter of traces. Their spans are built only once a request or a job has ended."""

    def __init__(self, exporters: list[Any]) -> None:
        from opentelemetry.sdk.resources import OTELResourceDetector, Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor

        usual = {"service.name": "crossgaze", "service.version": __version__}
        resource = Resource.create(usual).merge(OTELResourceDetector().detect())
        self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        for exporter in exporters:
            self._provider.add_span_processor(BatchSpanProcessor(exporter))
        self._tracer = self._provider.get_tracer("crossgaze")

    def record(self, span: Span, timeline: Timeline) -> str:
        """Export `span`, with a child for each interval of `timeline`. Return the trace's id."""
        from opentelemetry import propagate, trace

        ended, offset = time.perf_counter(), time.time() - time.perf_counter()

        def nanoseconds(moment: float) -> int:
            return int((moment + offset) * 1e9)

        kind = trace.SpanKind.CONSUMER if span.headers is None else trace.SpanKind.SERVER
        attributes = {f"http.{name}": each for name, each in span.http.items()}
        attributes |= {f"crossgaze.{name}": each for name, each in span.own.items()}
        caller, start = propagate.extract(span.headers or {}), nanoseconds(span.started)
        whole = self._tracer.start_span(span.name, caller, kind, attributes, start_time=start)
        if span.has_failed:
            whole.set_status(trace.StatusCode.ERROR)
        parent = trace.set_span_in_context(whole)
        for each in list(timeline.intervals) if whole.is_recording() else ():
            self._tracer.start_span(
                each.stage,
                parent,
                attributes={"crossgaze.seconds": each.seconds},
                start_time=nanoseconds(each.start),
            ).end(nanoseconds(each.end))
        whole.end(nanoseconds(ended))
        return trace.format_trace_id(whole.get_span_context().trace_id)

    def close(self) -> None:
        """Send the spans that are still buffered, and shut the exporters down."""
        self._provider.shutdown()


def log_and_trace(
    tracing: Tracing | None, span: Span, summary: str, fields: dict[str, Any]
) -> None:
    """Write the access log's line for a request or a job, and export its trace if it has one."""
    if tracing and span.timeline:
        fields = fields | {"trace_id": tracing.record(span, span.timeline)}
    if tenant := fields.get("tenant"):
        summary += f" for {tenant}"
    logging.getLogger("crossgaze.access").info("%s", summary, extra={"fields": fields})


def tracing_from_environment() -> Tracing | None:
    def variable(*names: str) -> str:
        return next(filter(None, (os.environ.get(f"OTEL_{each}") for each in names)), "").strip()

    has_endpoint = variable("EXPORTER_OTLP_TRACES_ENDPOINT", "EXPORTER_OTLP_ENDPOINT")
    listed = variable("TRACES_EXPORTER") or ("otlp" if has_endpoint else "none")
    names = [each for each in listed.lower().replace(",", " ").split() if each != "none"]
    if not names or variable("SDK_DISABLED").lower() == "true":
        return None
    # A cluster may set these variables for every pod, so a missing package is only a warning.
    if not (find_spec("opentelemetry") and find_spec("opentelemetry.sdk")):
        logger.warning("OTEL_* asks for traces; for those, run: pip install 'crossgaze[otel]'")
        return None
    protocol = variable("EXPORTER_OTLP_TRACES_PROTOCOL", "EXPORTER_OTLP_PROTOCOL")
    otlp = _OTLP_EXPORTERS.get(protocol or "http/protobuf", protocol)
    wanted = [otlp if each == "otlp" else each for each in names]
    installed = entry_points(group="opentelemetry_traces_exporter")
    if lacking := [each for each in wanted if each not in installed.names]:
        logger.warning(
            "OTEL_* asks for traces by %s, an exporter that is not installed", lacking[0]
        )
        return None
    try:
        return Tracing([installed[each].load()() for each in wanted])
    except ValueError as error:
        raise CrossgazeError(f"an OTEL_* variable cannot be used: {error}") from None
