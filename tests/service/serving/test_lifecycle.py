import http.client
import json
import signal
import sys

import pytest

from tests.service.serving.harness import (
    PATIENCE,
    eventually,
    greetings,
    metric,
    refusal,
    running,
    sent,
)
from tests.support.checkpoints import SENTENCES
from tests.support.server import serving


def fail(tasks):
    raise RuntimeError("the device is lost")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM")
def test_sigterm_fails_readiness_finishes_the_work_and_exits_0(zoo):
    texts = [f"{SENTENCES[-1]} {number}" for number in range(150)]
    with serving("--model", zoo.bundle("t5"), "--threads", 1) as server:
        client = server.client
        with sent(client, "translate", text=texts, beam_size=16, raw=True) as accepted:
            eventually(lambda: metric(client, "requests_in_progress"))
            server.process.send_signal(signal.SIGTERM)
            eventually(lambda: client.get("/health/ready").status_code == 503)
            assert client.get("/health/live").status_code == 200
            late = client.post("/v1/translate", json={"text": "Hello.", "target": "de"})
            assert refusal(late)[:2] == (503, "not_ready")
            assert len(json.load(accepted.getresponse())["translations"]) == len(texts)
        assert server.process.wait(PATIENCE) == 0
        assert "Traceback" not in server.log


@pytest.mark.parametrize("route", ["translate", "translate/stream"])
def test_a_disconnect_frees_the_work(plain, engine, route):
    client = plain.client
    before = metric(client, "requests_total", status="499")
    with engine.held() as holding:
        with sent(client, route, text=greetings(500)):
            assert holding.wait(PATIENCE)
            eventually(lambda: metric(client, "queue_sentences"))
        eventually(lambda: metric(client, "requests_total", status="499") == before + 1)
        assert metric(client, "requests_in_progress") == metric(client, "queue_sentences") == 0
    assert plain.translate().status_code == 200
    assert engine.admitted < 50


def test_a_disconnect_in_the_middle_of_a_stream_frees_the_rest(plain, engine):
    with engine.held(when=lambda tasks: engine.admitted > 100) as holding:
        with sent(plain.client, "translate/stream", text=greetings(500)) as connection:
            reply = connection.getresponse()
            assert reply.readline() == b"event: sentence\n"
            assert holding.wait(PATIENCE)
            reply.close()
        eventually(lambda: not plain.service.in_progress)
    assert plain.translate().status_code == 200
    assert engine.admitted < 150


def test_a_client_that_leaves_during_its_upload_is_no_failure(plain, caplog):
    client, address = plain.client, plain.client.base_url
    before = metric(client, "requests_total", status="499")
    connection = http.client.HTTPConnection(address.host, address.port)
    connection.request("POST", "/v1/translate", b'{"text"', {"Content-Length": "100"})
    connection.close()
    eventually(lambda: metric(client, "requests_total", status="499") == before + 1)
    assert "ERROR" not in caplog.text


def test_the_service_outlives_a_failed_batch(plain, engine, caplog):
    expected = plain.translate().json()
    engine.before_step = fail
    assert refusal(plain.translate(text="Rumpelstiltskin"))[:2] == (500, "inference_failed")
    engine.before_step = lambda tasks: None
    assert plain.client.get("/health/live").status_code == 200
    assert plain.translate().json() == expected
    assert "the device is lost" in caplog.text and "Rumpelstiltskin" not in caplog.text


def test_a_bug_is_logged_without_its_message(plain, monkeypatch, caplog):
    monkeypatch.setattr(
        plain.service.translator, "translate", lambda texts, **fields: int(texts[0])
    )
    assert refusal(plain.translate(text="Rumpelstiltskin"))[:2] == (500, "internal_error")
    assert "ValueError" in caplog.text and "Rumpelstiltskin" not in caplog.text


def test_a_stuck_worker_fails_liveness_until_it_moves(zoo, engine):
    with running(zoo.bundle("t5"), stuck_seconds=0.05) as server:
        client = server.client
        with engine.held(), sent(client, "translate"):
            eventually(lambda: client.get("/health/live").status_code == 503 and engine.admitted)
            assert client.get("/health/ready").status_code == 503
            assert "stuck" in refusal(server.translate())[2]
        eventually(lambda: client.get("/health/live").status_code == 200)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_dead_worker_fails_liveness(zoo, engine):
    engine.before_step = lambda tasks: sys.exit()
    with running(zoo.bundle("t5")) as server:
        assert server.client.get("/health/live").status_code == 200
        with sent(server.client, "translate"):
            eventually(lambda: server.client.get("/health/live").status_code == 503)
        eventually(lambda: not server.service.in_progress)


def test_metrics_count_what_happened(zoo):
    with running(zoo.bundle("t5")) as server:
        reply = server.translate(text=["Hello.", "Thank you!"], attention=True, max_tokens=2)
        server.translate(beam_size=0)
        server.client.get("/absent")
        sentences = [each["sentences"][0] for each in reply.json()["translations"]]

        def read(name, **labels):
            return metric(server.client, name, **labels)

        for route, status in [("/v1/translate", "200"), ("/v1/translate", "422"), ("other", "404")]:
            assert read("requests_total", route=route, status=status) == 1
        assert read("request_duration_seconds_count", route="/v1/translate") == 2
        for side in ("source", "target"):
            expected = sum(len(each[f"{side}_tokens"]) for each in sentences)
            assert read("tokens_total", side=side) == expected
        warned = [w["code"] for each in reply.json()["translations"] for w in each["warnings"]]
        assert read("warnings_total", code="truncated") == warned.count("truncated") > 0
        assert read("batch_size_sum") == 4  # two sentences, for two steps
