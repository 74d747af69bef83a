"""What the LibreTranslate and DeepL routes do alike."""

from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import Response
from pydantic import BeforeValidator, Field

from crossgaze.api.forms import JSON
from crossgaze.api.service import Service
from crossgaze.errors import UnservedPairError
from crossgaze.fields import language_code, named_source
from crossgaze.results import Translation
from crossgaze.serialization import to_json
from crossgaze_export.languages import SAME_SCRIPT, fit

WARNINGS_HEADER = "X-Crossgaze-Warnings"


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
    return fit(one, other) >= SAME_SCRIPT


def translations(
    service: Service, texts: list[str], source: str, target: str, **fields: Any
) -> list[Translation]:
    """Unlike /v1, these protocols answer a language's translation into itself with the texts."""
    if (named := named_source(source)) and same_language(
        code := language_code(target, "target"), named
    ):
        return [Translation(text, named, code, "", [], []) for text in texts]
    results = service.translate(texts, source=source, target=target, **fields)
    for number, result in enumerate(results, 1):
        for warning in result.warnings:
            # These clients show no warnings, so they would take nonsense for a translation.
            if warning.code == "wrong_language":
                raise UnservedPairError(
                    f"in text {number}, {warning.message}; name the language to accept that",
                    field="source",
                )
    return results


def json_reply(body: Any, results: Sequence[Translation] = ()) -> Response:
    codes = sorted({warning.code for result in results for warning in result.warnings})
    headers = {WARNINGS_HEADER: ", ".join(codes)} if codes else None
    return Response(to_json(body), headers=headers, media_type=JSON)
