import json
from concurrent.futures import ThreadPoolExecutor

import deepl
import pytest

from tests.service.serving.harness import HELLO, bearer, eventually, greetings, refusal, running

SHOP, LANGUAGES = bearer("shop-key"), {"source": "en", "target": "de"}


def translate(server, text, key="shop-key"):
    asked = HELLO | {"text": text, "max_tokens": 2, "beam_size": 1}
    return server.client.post("/v1/translate", json=asked, headers=bearer(key))


def used(server, key="shop-key"):
    return server.client.get("/v1/usage", headers=bearer(key)).json()["characters"]


def test_every_route_counts_what_it_served_and_nothing_that_it_refused(zoo, keys_file):
    text = "Grüße 😀 to all."
    native, file = {"json": HELLO | {"text": text}}, {"files": {"file": ("a.html", f"<p>{text}")}}
    deepl_fields = {"text": text, "source_lang": "en", "target_lang": "de"}
    served = [
        ("/v1/translate", native),
        ("/v1/translate/stream", native),
        ("/v1/attention", native),
        ("/v1/align", {"json": LANGUAGES | {"pairs": [{"text": text, "translation": "Hallo"}]}}),
        ("/v1/summarize", {"json": {"text": text, "min_tokens": 0, "max_tokens": 4}}),
        ("/v1/translate/file", file | {"data": LANGUAGES}),
        ("/v1/documents", file | {"data": LANGUAGES}),
        ("/translate", {"json": LANGUAGES | {"q": text}}),
        ("/translate_file", file | {"data": LANGUAGES}),
        ("/v2/translate", {"json": deepl_fields}),
        ("/v2/translate", {"json": deepl_fields | {"target_lang": "en"}}),
        ("/v2/document", file | {"data": deepl_fields}),
    ]
    with running(zoo.bundle("t5"), others=[zoo.bundle("bart")], keys=keys_file(shop="")) as server:
        for count, (path, arguments) in enumerate(served, 1):
            server.client.post(path, **arguments, headers=SHOP).raise_for_status()
            eventually(lambda count=count: used(server) >= count * len(text))
            assert used(server) == count * len(text), path
        for fault in ({"target": "ja"}, {"format": "xml", "text": "Hello <a"}):
            assert server.client.post("/v1/translate", json=HELLO | fault, headers=SHOP).is_error
        assert used(server) == len(served) * len(text)


def test_two_replicas_add_up_hold_a_quota_and_a_restart_forgets_nothing(zoo, url, keys_file, cli):
    quota, bundle = 5000, zoo.bundle("t5")
    settings = {"database": url, "keys": keys_file(shop=f"characters_a_month = {quota}", blog="")}
    with running(bundle, **settings) as first, running(bundle, **settings) as second:

        def until_refused(server):
            served = 0
            while (reply := translate(server, "Twenty five letters long.")).is_success:
                served += 25
            assert refusal(reply)[:2] == (429, "quota_exceeded")
            assert int(reply.headers["retry-after"]) <= 31 * 24 * 3600 + 1
            return served

        with ThreadPoolExecutor(4) as threads:
            served = sum(threads.map(until_refused, [first, second] * 2))
        assert 0.96 * quota <= served <= 1.02 * quota
        for server in (first, second):
            translate(server, "Hello.", "blog-key").raise_for_status()
        eventually(lambda: [used(first), used(second)] == [served, served])
        eventually(lambda: [used(first, "blog-key"), used(second, "blog-key")] == [12, 12])
        translate(first, "Hello.", "blog-key").raise_for_status()
    with running(bundle, **settings) as later:
        assert refusal(translate(later, "a " * 150))[1] == "quota_exceeded"
        assert (used(later), used(later, "blog-key")) == (served, 18)
    listed = json.loads(cli("usage", "--database", url, "--json").out)["usage"]
    assert [(each["tenant"], each["characters"]) for each in listed] == [
        ("blog", 18),
        ("shop", served),
    ]


def test_deepl_s_client_shows_the_usage_and_raises_its_quota_error(zoo, url, keys_file, tmp_path):
    keys = keys_file(shop="characters_a_month = 12", blog="")
    with running(zoo.bundle("t5"), database=url, keys=keys) as server:
        address = str(server.client.base_url)
        client = deepl.DeepLClient("shop-key", server_url=address)
        for count in (6, 12):
            assert not client.get_usage().any_limit_reached
            client.translate_text("Hello.", source_lang="EN", target_lang="DE")
            usage = client.get_usage().character
            assert (usage.count, usage.limit) == (count, 12)
        assert client.get_usage().any_limit_reached
        with pytest.raises(deepl.QuotaExceededException):
            client.translate_text("Hello.", source_lang="EN", target_lang="DE")
        with pytest.raises(deepl.QuotaExceededException):
            client.translate_document_upload("Hello.", target_lang="DE", filename="a.txt")
        other = deepl.DeepLClient("blog-key", server_url=address).get_usage()
        assert (other.character.count, other.any_limit_reached) == (0, False)
        libre = server.client.post("/translate", json=LANGUAGES | {"q": "Hi"}, headers=SHOP)
        assert libre.status_code == 429


def test_a_file_past_the_quota_is_refused_and_not_counted(zoo, keys_file, engine):
    with running(zoo.bundle("t5"), keys=keys_file(shop="characters_a_month = 100")) as server:

        def send(path, content):
            file = {"file": ("a.html", content)}
            return server.client.post(path, files=file, data=LANGUAGES, headers=SHOP)

        for path in ("/v1/translate/file", "/v1/documents"):
            assert refusal(send(path, "<p>The cat sleeps." * 10))[:2] == (429, "quota_exceeded")
        assert engine.admitted == 0
        few_letters = "<p>Go 1, 2, 3, 4, 5." * 10
        assert refusal(send("/v1/translate/file", few_letters))[1] == "quota_exceeded"
        job = send("/v1/documents", few_letters).headers["location"]
        eventually(lambda: server.client.get(job, headers=SHOP).json()["status"] == "error")
        assert server.client.get(job, headers=SHOP).json()["error"]["code"] == "quota_exceeded"
        eventually(lambda: used(server) == 0)
        assert send("/v1/translate/file", f"<script>{'code ' * 99}</script>Hello.").is_success
        assert used(server) == 6
        addresses = "Hello." + "<p>https://example.org/a/long/path" * 9
        assert send("/v1/translate/file", addresses).is_success
        assert send("/translate_file", few_letters).status_code == 429


def test_a_job_counts_only_once_it_is_done_so_that_another_attempt_costs_nothing(zoo, keys_file):
    with running(zoo.bundle("t5"), keys=keys_file(shop="")) as server:
        file = {"file": ("a.txt", "\n\n".join(greetings(20_000)))}
        fields = LANGUAGES | {"max_tokens": 2, "beam_size": 1}
        job = server.client.post("/v1/documents", files=file, data=fields, headers=SHOP)
        eventually(
            lambda: server.client.get(job.headers["location"], headers=SHOP).json()["progress"]
        )
        assert used(server) == 0


def test_a_quota_is_renewed_each_month(zoo, keys_file, monkeypatch):
    with running(zoo.bundle("t5"), keys=keys_file(shop="characters_a_month = 6")) as server:
        for month in ("2030-12", "2031-01"):
            monkeypatch.setattr("crossgaze.api.tenants.usage_meter.this_month", lambda at=month: at)
            assert [translate(server, "Hello.").status_code for _ in range(2)] == [200, 429]


def test_without_a_keys_file_nothing_is_written_until_something_is_stored(zoo, tmp_path, cli):
    url = f"sqlite:///{tmp_path}/store/a.sqlite"
    for stores in (False, True):
        assert not (tmp_path / "store").exists()
        with running(zoo.bundle("t5"), database=url, api_key="lone") as server:
            translate(server, "Hello.", "lone").raise_for_status()
            assert used(server, "lone") == 6
            if stores:
                terms = {"name": "a", "source_lang": "en", "target_lang": "de", "entries": "a\tb"}
                server.client.post("/v2/glossaries", json=terms, headers=bearer("lone"))
    assert cli("usage", "--database", url).out.split()[1:] == ["6", "api-key-1"]


def test_translation_and_counting_go_on_while_the_store_is_down(zoo, cluster, keys_file, cli):
    url, keys = cluster.new_database(), keys_file(shop="characters_a_month = 18")
    with running(zoo.bundle("t5"), database=url, keys=keys) as server:
        translate(server, "Hello.").raise_for_status()
        cluster.stop()
        try:
            assert [translate(server, "Hello.").status_code for _ in range(3)] == [200, 200, 429]
            assert used(server) == 18
        finally:
            cluster.start()
        eventually(lambda: cli("usage", "--database", url).out.split()[1:] == ["18", "shop"])
