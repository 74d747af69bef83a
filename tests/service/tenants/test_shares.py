"""Each tenant's share of the store, of the requests in progress and of the jobs."""

from contextlib import ExitStack

import pytest

from tests.service.serving.harness import (
    HELLO,
    bearer,
    begin,
    eventually,
    refusal,
    running,
)


def store_terms(server, key, size):
    entries = "".join(f"{n:04}\tword\n" for n in range(size // 10))
    fields = {"name": "a", "source_lang": "en", "target_lang": "de", "entries": entries}
    return server.client.post("/v2/glossaries", json=fields, headers=bearer(key))


@pytest.mark.parametrize("has_file", [True, False])
def test_one_that_fills_its_share_of_the_store_leaves_the_other_s(zoo, url, keys_file, has_file):
    keys = {"keys": keys_file(shop="", blog="")} if has_file else {"api_key": "shop-key,blog-key"}
    with running(zoo.bundle("t5"), database=url, max_stored_bytes=2000, **keys) as server:
        statuses = [store_terms(server, "shop-key", 500).status_code for _ in range(3)]
        assert statuses == [201, 201, 456]
        file = {"files": {"file": ("a.txt", "Hello.")}, "data": {"target": "de"}}
        refused = server.client.post("/v1/documents", **file, headers=bearer("shop-key"))
        assert refusal(refused)[:2] == (429, "store_full")
        assert "1000 bytes, your share" in refusal(refused)[2]
        assert store_terms(server, "blog-key", 1000).status_code == 201


def test_a_share_can_be_set_and_one_that_is_over_it_can_shrink(zoo, keys_file):
    keys = keys_file(shop="stored_bytes = 1800", blog="")
    with running(zoo.bundle("t5"), max_stored_bytes=2000, keys=keys) as server:
        glossary = store_terms(server, "shop-key", 1800).json()["glossary_id"]
        assert [store_terms(server, "blog-key", n).status_code for n in (210, 200)] == [456, 201]
        keys_file(shop="stored_bytes = 10", blog="")
        server.service.reload_keys()
        fewer = {"source_lang": "en", "target_lang": "de", "entries": "cat\tKatze\ndog\tHund"}
        path = f"/v3/glossaries/{glossary}/dictionaries"
        assert server.client.put(path, json=fewer, headers=bearer("shop-key")).is_success


@pytest.mark.parametrize(("setting", "most"), [("", 6), ("requests_at_once = 2", 2)])
def test_one_that_floods_leaves_room_for_another_s_request(zoo, keys_file, engine, setting, most):
    keys = keys_file(shop=setting, blog="")
    with running(zoo.bundle("t5"), keys=keys, max_requests=9) as server, ExitStack() as stack:
        with engine.held():
            sent = [begin(stack, server, "shop-key", HELLO) for _ in range(most)]
            eventually(lambda: server.service.in_progress == most)
            refused = server.client.post("/v1/translate", json=HELLO, headers=bearer("shop-key"))
            assert refusal(refused)[:2] == (429, "overloaded")
            assert server.client.get("/v1/usage", headers=bearer("shop-key")).is_success
            sent.append(begin(stack, server, "blog-key", HELLO))
            eventually(lambda: server.service.in_progress == most + 1)
        assert {each.getresponse().status for each in sent} == {200}


def test_one_s_large_bodies_leave_room_for_another_s(zoo, keys_file):
    keys, size = keys_file(shop="", blog=""), 100_000
    large = HELLO | {"text": "Hello." + " " * (size - 1000)}
    with (
        running(zoo.bundle("t5"), keys=keys, max_bytes_in_progress=3 * size) as server,
        ExitStack() as stack,
    ):
        for _ in range(2):
            begin(stack, server, "shop-key", declared=size)
        eventually(lambda: server.service.body_budget.bytes.total == 2 * size)
        for key, status in {"shop-key": 429, "blog-key": 200}.items():
            reply = server.client.post("/v1/translate", json=large, headers=bearer(key))
            assert reply.status_code == status
        in_body = {"text": large["text"], "source_lang": "en", "target_lang": "de"}
        for key, status in {"shop-key": 429, "blog-key": 200}.items():
            reply = server.client.post("/v2/translate", json=in_body | {"auth_key": key})
            assert reply.status_code == status


def test_one_s_long_jobs_do_not_hold_up_another_s(zoo, keys_file):
    with running(zoo.bundle("t5"), keys=keys_file(shop="", blog="")) as server:

        def submit(key, sentences):
            text = "".join(f"Train {n} is late.\n\n" for n in range(sentences))
            asked = {"files": {"file": ("a.txt", text)}, "data": {"source": "en", "target": "de"}}
            job = server.client.post("/v1/documents", **asked, headers=bearer(key))
            return lambda: server.client.get(job.headers["location"], headers=bearer(key)).json()

        long = [submit("shop-key", 50_000) for _ in range(3)]
        eventually(lambda: server.service.jobs.count == 2)
        short = submit("blog-key", 1)
        eventually(lambda: short()["status"] == "done")
        assert [each()["status"] for each in long] == ["translating", "translating", "queued"]
