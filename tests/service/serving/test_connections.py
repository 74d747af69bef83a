"""Connections that stall: in their headers, in their body, or in reading their reply."""

import logging
import resource
import select
import socket
import time
from contextlib import ExitStack, suppress

import pytest

from crossgaze.store.records import Owner
from crossgaze.util import logs
from tests.service.serving.harness import HELLO, PATIENCE, eventually, refusal, running, sent
from tests.support.server import serving

UNFINISHED = {
    "nothing": b"",
    "headers": b"POST /v1/translate HTTP/1.1\r\nHost: a\r\nX-Slow: ",
    "body": b"POST /v1/translate HTTP/1.1\r\nHost: a\r\nContent-Length: 99\r\n\r\n{",
}


def connect(stack, client, content):
    address = client.base_url.host, client.base_url.port
    connection = stack.enter_context(socket.create_connection(address, PATIENCE))
    with suppress(ConnectionError):
        connection.sendall(content)
    return connection


def read_to_the_end(connection):
    content = bytearray()
    with suppress(ConnectionResetError):
        while part := connection.recv(1 << 20):
            content += part
    return content


def test_two_thousand_unfinished_connections_stop_nothing_and_fill_no_log(zoo):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096), hard))
    flags = "--model", zoo.bundle("t5"), "--threads", 1, "--header-seconds", 3600
    with serving(*flags, "--upload-seconds", 3600, open_files=1024) as server:
        for kind, content in UNFINISHED.items():
            before = len(server.log)
            with ExitStack() as stack:
                for _ in range(2000):
                    connect(stack, server.client, content)
                anew = {"Connection": "close"}
                assert server.client.get("/health/ready", headers=anew).status_code == 200
                assert server.client.post("/v1/translate", json=HELLO, headers=anew).is_success
                assert len(server.log) - before < (100_000 if kind == "body" else 1000)
        assert "Traceback" not in server.log


@pytest.mark.parametrize("earlier", [b"", b"GET /health HTTP/1.1\r\nHost: a\r\n\r\n"])
def test_headers_have_a_deadline_that_a_trickle_does_not_put_off(zoo, earlier):
    with running(zoo.bundle("t5"), header_seconds=1) as server, ExitStack() as stack:
        connection = connect(stack, server.client, earlier)
        reply = b""
        while earlier and not reply.endswith(b"}"):
            reply += connection.recv(1000)
        connection.sendall(UNFINISHED["headers"])
        with suppress(ConnectionError):
            while not select.select([connection], [], [], 0.05)[0]:
                connection.sendall(b"a")
        assert read_to_the_end(connection) == b""


def test_a_request_in_work_outlasts_every_deadline_and_leaves_room_for_probes(zoo, engine):
    settings = {"max_connections": 2, "header_seconds": 1}
    with running(zoo.bundle("t5"), **settings) as server, ExitStack() as stack:
        with engine.held():
            waiting = [stack.enter_context(sent(server.client, "translate")) for _ in range(2)]
            eventually(lambda: server.service.in_progress == 2)
            assert read_to_the_end(connect(stack, server.client, b"")) == b""
            status, code, message = refusal(server.translate())
            assert (status, code, "--max-connections" in message) == (429, "overloaded", True)
            assert server.client.get("/health/ready").status_code == 200
        assert [each.getresponse().status for each in waiting] == [200, 200]


def stored_result(server, content):
    """The request for it."""
    server.service.jobs.stop()
    store = server.service.storage.open()
    job = store.jobs.add(Owner("", ("",)), "a.txt", b"a", {"target": "de"}).id
    store.queue.end(store.queue.claim(()), content, {"format": None, "warning_count": 0})
    return f"GET /v1/documents/{job}/file HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n".encode()


def test_unread_replies_hold_up_further_downloads_alone_and_all_arrive_whole(zoo):
    content, settings = bytes(20_000_000), {"max_bytes_in_progress": 1000, "max_connections": 8}
    with running(zoo.bundle("t5"), **settings) as server, ExitStack() as stack:
        asking = stored_result(server, content)
        first = connect(stack, server.client, asking)
        select.select([first], [], [], PATIENCE)
        idle = [connect(stack, server.client, b"") for _ in range(9)]
        assert read_to_the_end(idle[0]) == b""
        second = connect(stack, server.client, asking)
        assert server.translate().status_code == 200
        assert not select.select([second], [], [], 0.3)[0]
        assert all(read_to_the_end(each).endswith(content) for each in (first, second))


def test_a_client_that_reads_nothing_of_its_reply_is_cut_off(zoo):
    content = bytes(20_000_000)
    with running(zoo.bundle("t5"), upload_seconds=0.1) as server, ExitStack() as stack:
        server.client.get("/health", headers={"Connection": "close"})
        stalled = connect(stack, server.client, stored_result(server, content))
        select.select([stalled], [], [], PATIENCE)
        eventually(lambda: not server.server.server_state.connections)
        assert 0 < len(read_to_the_end(stalled)) < len(content)


def test_a_body_that_is_refused_at_its_start_may_be_sent_to_its_end(zoo):
    with running(zoo.bundle("t5"), header_seconds=0.5) as server, ExitStack() as stack:
        head = b"POST /v1/translate HTTP/1.1\r\nHost: a\r\nContent-Length: 3000000\r\n\r\n"
        connection = connect(stack, server.client, head)
        for _ in range(30):
            time.sleep(0.05)
            connection.sendall(bytes(100_000))
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_repeated_error_is_one_line_a_minute():
    repeats = logs._Repeats()

    def written(message, second, level=logging.ERROR):
        record = logging.makeLogRecord({"msg": message, "levelno": level, "created": 1000 + second})
        return repeats.filter(record) and record.getMessage()

    assert [written("down", at) for at in (0, 1, 59)] == ["down", False, False]
    assert written("another", 59) == "another"
    assert written("down", 60) == "down (and 2 more times since its last line)"
    assert [written("200", 0, logging.INFO) for _ in range(2)] == ["200", "200"]
