"""Requests made up from the OpenAPI schema, valid and not, on every route."""

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]
# Made-up languages are all refused, so each case is also sent with these.
SERVED = {"source": "en", "target": "de", "source_lang": "EN", "target_lang": "DE", "model": "t5"}


SEEDED = settings(
    max_examples=15,
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)


def try_operation(operation, mode, address):
    @SEEDED
    @given(operation.as_strategy(generation_mode=mode))
    def send(case):
        options = {"base_url": address, "checks": CHECKS, "allow_redirects": False}
        case.call_and_validate(**options)
        if isinstance(case.body, dict) and (named := SERVED.keys() & case.body.keys()):
            case.body |= {field: SERVED[field] for field in named}
            case.call_and_validate(**options)

    send()


def test_no_request_breaks_the_service_or_its_schema(plain, subtests, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    schema = schemathesis.openapi.from_dict(plain.client.get("/openapi.json").json())
    operations = [each.ok() for each in schema.get_all_operations()]
    assert "POST /v1/translate" in [each.label for each in operations]
    for operation in operations:
        for mode in GenerationMode if operation.body else [GenerationMode.POSITIVE]:
            with subtests.test(f"{operation.label}, {mode.value}"):
                try_operation(operation, mode, str(plain.client.base_url))
