"""What the LibreTranslate and DeepL routes do alike."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from fastapi import Response
from pydantic import BeforeValidator, Field

from crossgaze.api.forms import JSON
from crossgaze.api.service import Service
from crossgaze.catalog.routing import language_field
from crossgaze.errors import UnservedPairError
from crossgaze.requests import TranslateRequest
from crossgaze.results import Translation
from crossgaze.serialization import to_json
from crossgaze_export.languages import fit

WARNINGS_HEADER = "X-Crossgaze-Warnings"
_SAME_SCRIPT = 2  # the least `fit` of two codes for one written language


def _one_or_more(value: Any) -> list[str]:
    texts = value if isinstance(value, list) else [value]
    if not texts or not all(isinstance(each, str) for each in texts):
        raise ValueError("must be a string or a list of at least one string")
    return texts


Texts = Annotated[
    list[str],
    BeforeValidator(
        _one_or_more, json_schema_input_type=str | Annotated[list[str], Field(min_length=1)]
    ),
]


def same_language(one: str, other: str) -> bool:
    return fit(one, other) >= _SAME_SCRIPT


def translations(service: Service, request: TranslateRequest) -> list[Translation]:
    if request.source.lower() != "auto":
        source = language_field("source", request.source)
        target = language_field("target", request.target)
        if same_language(target, source):
            return [Translation(text, source, target, "", [], []) for text in request.texts]
    results = service.translate(request)
    for number, result in enumerate(results, 1):
        for warning in result.warnings:
            # These clients show no warnings, so they would take nonsense for a translation.
            if warning.code == "wrong_language":
                raise UnservedPairError(
                    f"source: in text {number}, {warning.message}; name the language to accept that"
                )
    return results


def json_reply(body: Any, results: Sequence[Translation] = ()) -> Response:
    codes = sorted({warning.code for result in results for warning in result.warnings})
    headers = {WARNINGS_HEADER: ", ".join(codes)} if codes else None
    return Response(to_json(body), headers=headers, media_type=JSON)


def with_field_renamed(message: str, names: Mapping[str, str]) -> str:
    """An error starts with the name of a /v1 field, which the client knows by another."""
    field, colon, cause = message.partition(": ")
    return names.get(field, field) + colon + cause
