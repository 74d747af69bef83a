import asyncio
import http.client
import json
import select
import shutil
from contextlib import closing

import httpx

from crossgaze import Translator
from crossgaze.api.app import create_app
from crossgaze.api.service import Service
from crossgaze.api.settings import Settings
from tests.support.checkpoints import SENTENCES
from tests.support.server import serving


def test_models_are_listed_in_order_with_their_device(server):
    models = server.client.get("/v1/models").json()["models"]
    assert [(each["name"], each["architecture"], each["pairs"]) for each in models] == [
        ("t5", "t5", [["en", "de"], ["en", "fr"]]),
        ("marian", "marian", [["en", "de"]]),
    ]
    for each in models:
        assert (each["device"], each["precision"]) == ("cpu", "float32")
        assert f"{each['name']} runs on cpu in float32 ({each['device_reason']})" in server.log


def test_the_openapi_examples_work(client):
    schema = client.get("/openapi.json").json()
    for path in ("/v1/translate", "/v1/attention", "/v1/align"):
        operation = schema["paths"][path]["post"]
        name = operation["requestBody"]["content"]["application/json"]["schema"]["$ref"]
        examples = schema["components"]["schemas"][name.rpartition("/")[2]]["examples"]
        assert {client.post(path, json=each).status_code for each in examples} == {200}
        assert "ErrorReply" in json.dumps(operation["responses"]["422"])
    assert "openapi.json" in client.get("/docs").text


def test_health_and_short_requests_are_answered_during_a_long_one(client, post):
    texts = [f"{SENTENCES[-1]} {number}" for number in range(500)]
    body = json.dumps({"text": texts, "target": "de", "beam_size": 16, "raw": True})
    address = client.base_url
    with closing(http.client.HTTPConnection(address.host, address.port)) as long_request:
        long_request.request("POST", "/v1/translate", body, {"Content-Type": "application/json"})
        for _ in range(3):
            assert post("translate", "Hello.")["translations"][0]["text"]
            for probe in ("live", "ready"):
                reply = client.get(f"/health/{probe}")
                assert (reply.status_code, reply.json()) == (200, {"status": "ok"})
        answered, _, _ = select.select([long_request.sock], [], [], 0)
        assert not answered
    assert post("translate", "Hello.")["translations"][0]["text"]


def test_without_workers_everything_is_503(zoo):
    with Translator(zoo.bundle("t5"), device="cpu") as translator:
        transport = httpx.ASGITransport(create_app(Service(translator, Settings())))

    async def ask():
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
            return [
                await client.get("/health/live"),
                await client.get("/health/ready"),
                await client.post("/v1/translate", json={"text": "Hello.", "target": "de"}),
            ]

    replies = asyncio.run(ask())
    assert [each.status_code for each in replies] == [503, 503, 503]
    assert replies[-1].json()["error"]["code"] == "not_ready"


def test_a_read_only_model_dir_serves_offline_and_nothing_is_written(zoo, tmp_path):
    models, home = tmp_path / "models", tmp_path / "home"
    for name in ("t5", "marian"):
        shutil.copytree(zoo.bundle(name, "int8"), models / name)
    (models / "notes").mkdir()
    home.mkdir()
    for path in [models, *models.rglob("*")]:
        path.chmod(0o555 if path.is_dir() else 0o444)

    def snapshot():
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}

    before = snapshot()
    settings = {"CROSSGAZE_MODEL_DIR": models, "CROSSGAZE_OFFLINE": 1}
    folders = {"HOME": home, "CROSSGAZE_CACHE": home / "cache", "HF_HOME": home / "hub"}
    with serving(env=settings | folders) as server:
        listed = server.client.get("/v1/models").json()["models"]
        reply = server.client.post("/v1/attention", json={"text": "Hello.", "target": "fr"})
    assert [each["name"] for each in listed] == ["marian", "t5"]
    assert (reply.json()["model"], reply.json()["precision"]) == ("t5", "int8")
    assert snapshot() == before
