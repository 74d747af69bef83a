"""No route gives one tenant another's text, terms, jobs or figures."""

import re

from tests.service.serving.harness import HELLO, bearer, eventually, running

SENTENCE, NEAR = "The launch is on Monday at noon.", "The launch is on Friday at noon."
SECRETS = ("Geheimstart", "Geheimwort", "Geheimname", "shop")
PAIR = {"source_lang": "en", "target_lang": "de"}
TERMS = PAIR | {"entries": "launch\tGeheimwort", "entries_format": "tsv"}


def every_translation(client, key, text):
    """The replies of each route that can show a memory's words."""
    own, file = {"headers": bearer(key)}, {"file": ("a.txt", text)}
    native, languages = HELLO | {"text": text, "max_tokens": 20}, {"source": "en", "target": "de"}

    def post(path, **arguments):
        return client.post(path, **own, **arguments).raise_for_status()

    job = post("/v1/documents", files=file, data=languages).headers["location"]
    eventually(lambda: client.get(job, **own).json()["status"] == "done")
    address = post("/translate_file", files=file, data=languages).json()["translatedFileUrl"]
    replies = [
        post("/v1/translate", json=native),
        post("/v1/translate/stream", json=native),
        post("/v1/attention", json=native),
        post("/v1/translate/file", files=file, data=languages),
        post("/translate", json=languages | {"q": text, "alternatives": 1}),
        post("/v2/translate", json=PAIR | {"text": [text]}),
        client.post("/v2/translate", data=PAIR | {"text": text, "auth_key": key}),
        client.get(f"{job}/file", **own),
        client.get(address),
    ]
    return [each.raise_for_status().text for each in replies]


def test_a_memory_serves_its_tenant_alone_and_the_service_s_serves_all(
    zoo, url, keys_file, tmp_path
):
    own, shared = tmp_path / "own.tsv", tmp_path / "all.tsv"
    own.write_text(f"en\tde\n{SENTENCE}\tDer Geheimstart ist da.\nYes.\tJawohl.\n")
    shared.write_text("en\tde\nYes.\tJa doch.\nNo.\tNein doch.\n")
    keys = keys_file(shop='memory = ["own.tsv"]', blog="")
    with running(zoo.bundle("t5"), [shared], database=url, keys=keys, api_key="lone") as server:
        client = server.client
        assert all(
            "Geheimstart" in each for each in every_translation(client, "shop-key", SENTENCE)
        )
        for key, text in [("blog-key", SENTENCE), ("blog-key", NEAR), ("lone", SENTENCE)]:
            for reply in every_translation(client, key, text):
                assert "Geheimstart" not in reply
                assert '"match"' not in reply
        for key, wanted in {"shop-key": "Jawohl.", "blog-key": "Ja doch."}.items():
            asked = HELLO | {"text": ["Yes.", "No."]}
            reply = client.post("/v1/translate", json=asked, headers=bearer(key)).json()
            assert [each["text"] for each in reply["translations"]] == [wanted, "Nein doch."]


def test_no_route_reaches_another_s_glossaries_jobs_or_figures(zoo, url, keys_file):
    keys = keys_file(shop="", blog="", operations="all_metrics = true")
    with running(zoo.bundle("t5"), database=url, keys=keys, api_key="lone") as server:
        client, shop = server.client, {"headers": bearer("shop-key")}
        made = client.post("/v2/glossaries", json=TERMS | {"name": "Geheimname"}, **shop)
        glossary, file = made.json()["glossary_id"], {"file": ("Geheimname.txt", SENTENCE)}
        using = {"glossary_id": glossary}
        job = client.post("/v2/document", files=file, data=PAIR | using, **shop).json()
        status = f"/v1/documents/{job['document_id']}"
        eventually(lambda: client.get(status, **shop).json()["status"] == "done")

        def shop_s_view():
            paths = (f"/v2/glossaries/{glossary}/entries", "/v3/glossaries", f"{status}/file")
            return [client.get(each, **shop).raise_for_status().text for each in paths]

        before, ids = shop_s_view(), job | using
        assert all("Geheim" in each for each in before)
        routes = [
            (method, path)
            for path, methods in client.get("/openapi.json").json()["paths"].items()
            for method in methods
        ]
        named = [each for each in routes if re.search("{(glossary|document)_id}", each[1])]
        assert len(named) >= 14
        for key in ("blog-key", "lone", "operations-key"):
            other, fields = {"headers": bearer(key)}, TERMS | job | {"name": "mine"}
            for method, path in named:
                reply = client.request(method, path.format(**ids), json=fields, **other)
                assert reply.status_code == 404, (method, path, reply.text)
            for path, arguments in [
                ("/v1/translate", {"json": HELLO | using}),
                ("/v1/translate/stream", {"json": HELLO | using}),
                ("/v2/translate", {"json": PAIR | using | {"text": "launch"}}),
                ("/v1/translate/file", {"files": file, "data": using | {"target": "de"}}),
                ("/v1/documents", {"files": file, "data": using | {"target": "de"}}),
                ("/v2/document", {"files": file, "data": PAIR | using}),
            ]:
                assert client.post(path, **arguments, **other).status_code == 404, path
            assert client.get("/v2/usage", **other).json()["character_count"] == 0
        assert shop_s_view() == before

        for key in ("blog-key", "lone"):
            for path in (path for method, path in routes if method == "get" and "{" not in path):
                text = client.get(path, headers=bearer(key)).text
                assert not any(each in text for each in (*SECRETS, glossary)), path
        series = f'crossgaze_characters_total{{tenant="shop"}} {len(SENTENCE)}'
        for key in ("shop-key", "operations-key"):
            eventually(lambda key=key: series in client.get("/metrics", headers=bearer(key)).text)


def test_a_job_waits_for_a_replica_that_knows_its_tenant(zoo, keys_file, monkeypatch):
    monkeypatch.setattr("crossgaze.api.job_runner._DECLINED_SECONDS", 0)
    with running(zoo.bundle("t5"), keys=keys_file(shop="", blog="")) as server:
        shop, jobs = (
            server.service.directory.find("shop-key").owner,
            server.service.storage.open().jobs,
        )
        keys_file(blog="")
        server.service.reload_keys()
        ticket = jobs.add(shop, "a.txt", b"Hello.", {"source": "en", "target": "de"})
        eventually(lambda: jobs.get(ticket).has_ended)
        assert "no longer known" in jobs.get(ticket).outcome["error"]["message"]
