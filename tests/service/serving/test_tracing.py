"""Spans reach a collector on loopback, through OpenTelemetry's own exporter."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from crossgaze.api.monitoring.tracing import tracing_from_environment
from crossgaze.concurrency.timeline import Timeline
from tests.service.serving.harness import HELLO, bearer, eventually
from tests.support.server import serving

TRACE, PARENT = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
STAGES = {"waiting", "text handling", "decoding"}


@contextmanager
def collector():
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", bodies
        server.shutdown()


def test_a_request_continues_its_caller_s_trace_with_no_text_or_key_in_it(zoo, tmp_path):
    (keys := tmp_path / "keys.toml").write_text('[shop]\nkeys = ["secret-key"]')
    flags = "--model", zoo.bundle("t5"), "--threads", 1, "--keys", keys, "--log-format", "json"
    with collector() as (endpoint, bodies):
        env = {"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint, "FASTAPI_OTEL_AUTO_CONFIGURE": "true"}
        with serving(*flags, env=env | {"NO_PROXY": "127.0.0.1"}) as server:
            client, key = server.client, bearer("secret-key")
            traced = key | {"traceparent": f"00-{TRACE}-{PARENT}-01"}
            client.post("/v1/translate", json=HELLO | {"text": "A secret."}, headers=traced)
            client.get("/v2/translate?text=secret&target_lang=de&auth_key=secret-key")
            client.request("SECRET", "/secret", headers=key)
            client.post("/v1/translate", json=HELLO | {"target": "secret"}, headers=key)
            file = {"file": ("secret.txt", "A secret.")}
            client.post("/v1/documents", files=file, data={"target": "de"}, headers=key)
            eventually(lambda: "job done" in server.log)
            lines = [json.loads(each) for each in server.log.splitlines()]
    assert b"secret" not in b"".join(bodies).lower()
    spans = [
        span
        for body in bodies
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
    ]
    [request] = [each for each in spans if each.parent_span_id.hex() == PARENT]
    assert (request.name, request.trace_id.hex()) == ("POST /v1/translate", TRACE)
    told = {
        each.key: each.value.string_value or each.value.int_value for each in request.attributes
    }
    assert (told["crossgaze.tenant"], told["crossgaze.characters"]) == ("shop", 9)
    [job] = [each for each in spans if each.name == "job"]
    for whole in (request, job):
        parts = [each for each in spans if each.parent_span_id == whole.span_id]
        assert {each.name for each in parts} == STAGES
        assert all(a.start_time_unix_nano <= a.end_time_unix_nano for a in parts)
        assert max(each.end_time_unix_nano for each in parts) <= whole.end_time_unix_nano
    [line] = [each for each in lines if each.get("trace_id") == TRACE]
    assert (line["tenant"], line["characters"]) == ("shop", 9)


@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:1", "OTEL_SDK_DISABLED": "TRUE"},
        {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:1", "OTEL_TRACES_EXPORTER": "none"},
        {"OTEL_TRACES_EXPORTER": "unheard_of"},
    ],
)
def test_nothing_is_traced_unless_the_variables_ask_for_what_is_there(variables, monkeypatch):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert tracing_from_environment() is None


def test_a_long_request_has_few_spans_and_all_its_time():
    timeline = Timeline()
    for second in range(0, 2000, 2):
        timeline.add("text handling", second, second + 0.5)
        timeline.add("decoding", second + 0.5, second + 2)
    assert len(timeline.intervals) < 30
    assert sum(each.seconds for each in timeline.intervals if each.stage == "decoding") == 1500
    assert max(each.end for each in timeline.intervals) == 2000
