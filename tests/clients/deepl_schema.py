"""Hold a real server's replies to DeepL's OpenAPI file, which the project does not ship.

python -m tests.clients.deepl_schema openapi.json
"""

import json
import sys
import time
from pathlib import Path

from jsonschema import Draft7Validator

from crossgaze.catalog.sources import DEFAULT_HUB_MODEL
from tests.support.server import serving

PAIR = {"source_lang": "en", "target_lang": "de"}
DICTIONARY = PAIR | {"entries": "cat\tKater", "entries_format": "tsv"}


class Checker:
    def __init__(self, client, specification):
        self._client, self._specification, self.count = client, specification, 0

    def __call__(self, method, route, status=200, identifier="", **request):
        path = route.replace("{glossary_id}", identifier).replace("{document_id}", identifier)
        reply = self._client.request(
            method, path, headers={"Authorization": "DeepL-Auth-Key a"}, **request
        )
        assert reply.status_code == status, f"{method} {route}: {reply.text}"
        described = self._specification["paths"][route][method.lower()]["responses"][str(status)]
        if "$ref" in described:
            described = self._specification["components"]["responses"][
                described["$ref"].split("/")[-1]
            ]
        self.count += 1
        if content := described.get("content"):
            media_type = reply.headers["content-type"].partition(";")[0]
            assert media_type in content, f"{method} {route}: {media_type}"
            if media_type == "application/json":
                schema = content[media_type]["schema"] | {
                    "components": self._specification["components"]
                }
                Draft7Validator(schema).validate(reply.json())
                return reply.json()
        return None


def check_text(call):
    call("POST", "/v2/translate", json={"text": ["The cat sleeps."], "target_lang": "DE"})
    call("POST", "/v2/translate", 400, json={"text": ["a"]})
    call("GET", "/v2/usage")
    call("GET", "/v2/languages", params={"type": "target"})
    call("GET", "/v2/glossary-language-pairs")
    for resource in call("GET", "/v3/languages/resources"):
        assert call("GET", "/v3/languages", params={"resource": resource["name"]})


def check_glossaries(call):
    for route, body in (
        ("/v2/glossaries", DICTIONARY),
        ("/v3/glossaries", {"dictionaries": [DICTIONARY]}),
    ):
        made, one = (
            call("POST", route, 201, json=body | {"name": "a"})["glossary_id"],
            route + "/{glossary_id}",
        )
        call("GET", route)
        call("GET", one, 200, made)
        call("GET", f"{one}/entries", 200, made, params=PAIR)
        if route.startswith("/v3"):
            call("PATCH", one, 200, made, json={"name": "b", "dictionaries": [DICTIONARY]})
            call("PUT", f"{one}/dictionaries", 200, made, json=DICTIONARY)
            call("DELETE", f"{one}/dictionaries", 204, made, params=PAIR)
        call("DELETE", one, 204, made)
        call("GET", one, 404, made)


def check_document(call):
    handle = call("POST", "/v2/document", data=PAIR, files={"file": ("a.txt", "The cat sleeps.")})
    route, own = "/v2/document/{document_id}", handle["document_id"]
    while call("POST", route, 200, own, json=handle)["status"] in ("queued", "translating"):
        time.sleep(0.2)
    call("POST", f"{route}/result", 200, own, json=handle)
    call("POST", f"{route}/result", 404, own, json=handle)


if __name__ == "__main__":
    with serving("--model", DEFAULT_HUB_MODEL, "--api-key", "a") as server:
        checker = Checker(server.client, json.loads(Path(sys.argv[1]).read_bytes()))
        for check in (check_text, check_glossaries, check_document):
            check(checker)
    print(f"{checker.count} replies agree with the specification")
