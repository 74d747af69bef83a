import json
import re

import pytest

from tests.service.serving.harness import HELLO, JSON, refusal
from tests.support.server import serving

KEYS, ORIGIN = ["first-secret", "second-secret"], "https://app.example"


@pytest.fixture(scope="module")
def locked(zoo):
    flags = ["--model", zoo.bundle("t5"), "--log-format", "json", "--cors-origin", f"{ORIGIN}/"]
    with serving(*flags, env={"CROSSGAZE_API_KEY": ",".join(KEYS)}) as server:
        yield server


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def test_only_health_the_pages_and_libretranslate_s_open_routes_need_no_key(locked):
    client, answered = locked.client, set()
    # Valid in every protocol's terms, so that the key is all that is wrong.
    body = {"q": "Hello.", "source": "en", "target": "de", "text": ["Hello."], "target_lang": "DE"}
    for path, operations in client.get("/openapi.json").json()["paths"].items():
        for method in operations:
            for headers in ({}, bearer("wrong")):
                reply = client.request(method, path, json=body, headers=headers)
                if reply.status_code not in (400, 401, 403) or "key" not in reply.text.lower():
                    answered.add(path)
    assert answered - {"/", "/health"} == {
        "/health/live",
        "/health/ready",
        "/languages",
        "/frontend/settings",
        "/download_file/{token}/{name}",
    }
    assert client.get("/docs").status_code == 200


def test_each_key_works_and_no_other(locked):
    def post(headers):
        return locked.client.post("/v1/translate", json=HELLO, headers=headers)

    assert [post(bearer(key)).status_code for key in KEYS] == [200, 200]
    assert refusal(post({}))[:2] == (401, "missing_key")
    assert post({}).headers["www-authenticate"] == "Bearer"
    for key in (KEYS[0][:-1], KEYS[0] + "x", KEYS[0].upper(), ",".join(KEYS)):
        assert refusal(post(bearer(key)))[:2] == (401, "wrong_key")
    assert refusal(post({"Authorization": b"Bearer \xff"}))[:2] == (401, "wrong_key")


def test_without_keys_any_key_is_ignored(plain):
    assert plain.client.get("/v1/models", headers=bearer("any")).status_code == 200


def test_cors_is_off_unless_set(plain, locked):
    def allowed(client, method, origin):
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        reply = client.request(method, "/v1/translate", headers=headers)
        return reply.headers.get("access-control-allow-origin")

    for method in ("OPTIONS", "POST"):
        assert allowed(plain.client, method, ORIGIN) is None
        assert allowed(locked.client, method, ORIGIN) == ORIGIN
        assert allowed(locked.client, method, "https://other.example") is None


@pytest.mark.parametrize("route", ["translate", "translate/stream", "attention"])
def test_a_request_names_only_loaded_models(plain, zoo, cache, route):
    for name in (str(zoo.bundle("marian")), str(zoo.bundle("t5")), "../t5", "google-t5/t5-small"):
        assert refusal(plain.translate(route, model=name))[:2] == (404, "unknown_model")
    assert not cache.exists()


def test_json_logs_carry_the_request_id_and_no_text_or_key(locked):
    client, secret = locked.client, "Rumpelstiltskin"
    headers = bearer(KEYS[0]) | JSON
    made = client.post("/v1/translate", json=HELLO | {"text": secret}, headers=headers)
    client.post("/v1/translate", json=HELLO | {secret: 1, "model": secret}, headers=headers)
    client.post("/v1/translate", content=secret, headers=headers)
    client.get(f"/{secret}?auth_key={KEYS[1]}", headers=bearer(secret))
    odd = client.get("/v1/models", headers=headers | {"X-Request-ID": f'"{secret}" said'})
    given = client.get("/v1/models", headers=headers | {"X-Request-ID": "trace-7"})
    exposed = client.get("/metrics", headers=headers).text  # by now the others are in the log
    assert given.headers["x-request-id"] == "trace-7"
    assert re.fullmatch("[0-9a-f]{32}", odd.headers["x-request-id"])
    entries = [json.loads(line) for line in locked.log.split("\n")[:-1]]
    by_id = {each.get("request_id"): each for each in entries}
    entry = by_id[made.headers["x-request-id"]]
    assert (entry["route"], entry["status"], entry["level"]) == ("/v1/translate", 200, "info")
    assert by_id["trace-7"]["route"] == "/v1/models"
    assert not [each for each in (secret, *KEYS) if each in locked.log + exposed]
