"""Bodies that are large, many or slow."""

import http.client
import json
from contextlib import closing, contextmanager

import pytest

from tests.service.formats.documents.office_builder import package, part
from tests.service.serving.harness import (
    HELLO,
    JSON,
    PATIENCE,
    eventually,
    metric,
    refusal,
    running,
)

LARGE = 100_000


def padded(size):
    return json.dumps(HELLO).encode().ljust(size)


@contextmanager
def begun(client, route, size, sent):
    """A request that declares `size` bytes, and has sent only some."""
    address = client.base_url
    with closing(http.client.HTTPConnection(address.host, address.port, PATIENCE)) as connection:
        connection.request("POST", route, sent, JSON | {"Content-Length": str(size)})
        yield connection


@pytest.fixture(scope="module")
def cramped(zoo):
    with running(zoo.bundle("t5"), max_bytes_in_progress=2 * LARGE) as server:
        yield server.client


@pytest.mark.parametrize("chunked", [False, True])
def test_bytes_in_progress_are_bounded_over_all_requests(cramped, engine, chunked):
    def post(size):
        body = padded(size)
        return cramped.post(
            "/v1/translate", content=iter([body]) if chunked else body, headers=JSON
        )

    with begun(cramped, "/translate", LARGE, b"{"):
        eventually(lambda: metric(cramped, "bytes_in_progress") == LARGE)
        assert post(LARGE).status_code == 200
        reply = post(LARGE + 1)
        assert refusal(reply)[:2] == (429, "overloaded") and reply.headers["retry-after"] == "1"
        assert "--max-bytes-in-progress" in reply.text
        with engine.held() as holding, begun(cramped, "/v1/translate", LARGE, padded(LARGE)):
            assert holding.wait(PATIENCE)
            assert post(LARGE).status_code == 429
            small = cramped.post("/v1/translate", json=HELLO | {"text": "1"})
            assert small.status_code == 200
    eventually(lambda: metric(cramped, "bytes_in_progress") == 0)
    assert post(3 * LARGE).status_code == 200  # alone, only its own size limits it


def test_an_upload_that_stalls_gets_408_and_gives_its_room_back(zoo):
    with running(zoo.bundle("t5"), upload_seconds=0.2) as server:
        for route in ("/v1/translate", "/translate", "/v2/translate"):
            with begun(server.client, route, LARGE, b'{"text": ') as connection:
                reply = connection.getresponse()
                assert (reply.status, reply.will_close) == (408, True)
                assert b"--upload-seconds" in reply.read()
        eventually(lambda: metric(server.client, "bytes_in_progress") == 0)


def test_the_deadline_ends_with_the_body(zoo, engine):
    with (
        running(zoo.bundle("t5"), upload_seconds=0.2) as server,
        engine.held() as holding,
        begun(server.client, "/v1/translate", 100, padded(100)) as waiting,
    ):
        assert holding.wait(PATIENCE)
        with begun(server.client, "/v1/translate", 100, b"{") as stalled:
            assert stalled.getresponse().status == 408
        engine.release()
        assert waiting.getresponse().status == 200


def test_a_small_archive_counts_for_what_it_unpacks_to(cramped):
    def post(spaces):
        body = f"<w:body><w:p><w:r><w:t>Hello.</w:t></w:r></w:p>{' ' * spaces}</w:body>"
        file = package({"main.xml": ("", "officeDocument", part("w:document", body))})
        assert len(file) < 10_000
        return cramped.post(
            "/v1/translate/file", files={"file": ("a.docx", file)}, data={"target": "de"}
        )

    with begun(cramped, "/translate", LARGE, b"{"):
        eventually(lambda: metric(cramped, "bytes_in_progress") == LARGE)
        assert post(2 * LARGE).status_code == 200
        assert refusal(post(4 * LARGE))[:2] == (429, "overloaded")
    eventually(lambda: metric(cramped, "bytes_in_progress") == 0)
    assert post(40 * LARGE).status_code == 200
    eventually(lambda: metric(cramped, "bytes_in_progress") == 0)
