"""Stored documents through real servers, which are killed, drained and cut off."""

import json
import time

import pytest
from sqlalchemy import func, select

from crossgaze.api.settings import Settings
from crossgaze.api.storage import Storage
from crossgaze.store import tables
from crossgaze.store.records import Owner
from tests.service.serving.harness import HELLO, PATIENCE, Steps, running
from tests.support.server import serving

FIELDS = {"source": "en", "target": "de", "max_tokens": 12}
GLOSSARY = {"name": "a", "source_lang": "en", "target_lang": "de", "entries": "cat\tKatze"}


def document(number, sentences=12):
    return {
        "file": ("a.md", "".join(f"Train {number} has {n} cats.\n\n" for n in range(sentences)))
    }


def submit(client, files, **fields):
    reply = client.post("/v1/documents", files=files, data=FIELDS | fields)
    assert reply.status_code == 202, reply.text
    return reply.headers["location"]


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def result(client, job):
    until(lambda: client.get(job).json().get("status") in ("done", "error"))
    return client.get(f"{job}/file").raise_for_status().content


def lone(client, files, **fields):
    return (
        client.post("/v1/translate/file", files=files, data=FIELDS | fields)
        .raise_for_status()
        .content
    )


def test_twenty_documents_arrive_though_a_replica_is_killed(zoo, url):
    flags = (
        "--model",
        zoo.bundle("t5"),
        "--threads",
        1,
        "--database",
        url,
        "--takeover-seconds",
        3,
    )
    store = Storage(Settings(database=url)).open()
    # The last are long, so that both replicas are still at work when all have been submitted.
    documents = [document(number, 8 + number if number < 16 else 300) for number in range(20)]
    with serving(*flags) as first, serving(*flags) as second:
        jobs = [
            submit((first, second)[at % 2].client, each, beam_size=1)
            for at, each in enumerate(documents)
        ]
        until(lambda: "crossgaze_jobs_in_progress 2" in first.client.get("/metrics").text)
        first.process.kill()
        results = [result(second.client, job) for job in jobs]
        assert results == [lone(second.client, each, beam_size=1) for each in documents]
    with store.database.transaction() as connection:
        assert connection.scalar(select(func.max(tables.jobs.c.attempts))) >= 2
    store.database.close()


def test_a_job_tells_its_progress_and_warnings_and_takes_a_stored_glossary(zoo, url):
    with running(zoo.bundle("t5"), database=url) as server:
        client, files = server.client, {"file": ("a.txt", "A cat.\n\nA long, long sentence.")}
        glossary = client.post("/v2/glossaries", json=GLOSSARY).json()["glossary_id"]
        job = submit(client, files, glossary_id=glossary, max_tokens=4)
        own = HELLO | {"text": "A cat.", "glossary": {"Cat": "Mieze"}}
        both = client.post("/v1/translate", json=own | {"glossary_id": glossary})
        assert both.json() == client.post("/v1/translate", json=own).json()
        client.delete(f"/v2/glossaries/{glossary}").raise_for_status()
        assert result(client, job) == lone(client, files, glossary='{"cat": "Katze"}', max_tokens=4)
        told = client.get(job).json()
        assert (told["name"], told["progress"], told["source"]) == ("a.de.txt", 1, "en")
        assert (3, "truncated") in [(each["line"], each["code"]) for each in told["warnings"]]
        assert client.delete(job).status_code == 204
        assert client.get(job).json()["error"]["code"] == "not_stored"
        job = submit(client, {"file": ("a.properties", "flag=true")})
        assert result(client, job) == lone(client, {"file": ("a.properties", "flag=true")})
        left = [{"key": "flag", "line": 1, "value": "true", "reason": "boolean"}]
        assert (client.get(job).json()["left"], client.get(job).json()["left_count"]) == (left, 1)
        assert json.loads(client.get(f"{job}/file").headers["x-crossgaze-left"])["left"] == left


def test_a_job_leaves_room_for_requests_and_stops_when_it_is_deleted(zoo, monkeypatch):
    engine = Steps(monkeypatch)
    with running(zoo.bundle("t5")) as server:
        job = submit(server.client, document(0, 20_000))
        until(lambda: server.client.get(job).json()["progress"])
        assert server.translate().status_code == 200
        assert server.client.get(f"{job}/file").json()["error"]["code"] == "not_finished"
        server.client.delete(job).raise_for_status()
        until(lambda: not server.service.jobs.count)
        assert engine.admitted < 20_000


def test_a_replica_that_drains_hands_its_job_back(zoo):
    with running(zoo.bundle("t5"), takeover_seconds=3600) as server:
        job = submit(server.client, document(0, 20_000))
        until(lambda: server.client.get(job).json()["status"] == "translating")
        server.service.draining = True
        assert until(lambda: server.service.storage.open().queue.claim(())).attempts == 1


def test_a_document_that_keeps_killing_its_server_is_given_up(zoo, url):
    store = Storage(Settings(database=url)).open()
    ticket = store.jobs.add(Owner("", ("",)), "a.txt", b"Hello.", FIELDS)
    for _ in range(5):
        store.queue.release(store.queue.claim(()), counts=True)
    store.database.close()
    with running(zoo.bundle("t5"), database=url) as server:
        error = until(lambda: server.client.get(f"/v1/documents/{ticket.id}").json().get("error"))
    assert "stopped 5 times" in error["message"]


def test_translation_goes_on_while_the_database_is_down_and_a_job_ends_after_it(
    zoo, cluster, monkeypatch, caplog
):
    engine = Steps(monkeypatch)
    with running(zoo.bundle("t5"), database=cluster.new_database()) as server:
        client = server.client
        with engine.held() as holding:
            job = submit(client, document(0))
            holding.wait(PATIENCE)
            cluster.stop()
        try:
            replies = [
                client.get(job),
                client.post("/v1/translate", json=HELLO | {"glossary_id": "0" * 36}),
                client.get("/v3/glossaries"),
                client.post("/v2/document", files=document(1), data={"target_lang": "DE"}),
                client.post("/translate_file", files=document(1), data=FIELDS),
            ]
            assert [each.status_code for each in replies] == [503] * 5
            assert [server.translate().status_code, client.get("/health/ready").status_code] == [
                200,
                200,
            ]
        finally:
            cluster.start()
        assert result(client, job) == lone(client, document(0))
    assert "the database cannot be used" in caplog.text
    assert "hunter2" not in caplog.text + replies[0].text


@pytest.mark.parametrize("is_writable", [True, False])
def test_a_service_that_stores_nothing_writes_nothing(zoo, tmp_path, monkeypatch, is_writable):
    (tmp_path / "file").touch()  # no folder can be made below it, even by root
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / ("data" if is_writable else "file/data")))
    with running(zoo.bundle("t5"), database=None) as server:
        client = server.client
        assert server.translate().status_code == 200
        assert client.get("/v2/glossaries").json() == {"glossaries": []}
        assert client.get(f"/v1/documents/{'0' * 32}").status_code == 404
        assert [each.name for each in tmp_path.iterdir()] == ["file"]
        assert client.post("/v2/glossaries", json=GLOSSARY).status_code == (
            201 if is_writable else 503
        )
    modes = [each.stat().st_mode & 0o777 for each in tmp_path.rglob("*.sqlite")]
    assert modes == [0o600] * is_writable
