"""Helpers that the LibreTranslate and DeepL routes share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Annotated, Any

from fastapi import Response
from pydantic import BeforeValidator, Field

from crossgaze.api.http.attachments import WARNINGS_HEADER
from crossgaze.api.http.forms import JSON
from crossgaze.api.tenants.caller import Caller
from crossgaze.api.v1.documents import warnings_of
from crossgaze.errors import UnservedPairError
from crossgaze.request_fields import language_code, named_source
from crossgaze.results import LineWarning, Translation, TranslationWarning
from crossgaze.serialization import to_json
from crossgaze.store.records import StoredJob
from crossgaze.text.language.detection import ranked_languages
from crossgaze.text.postprocess.language_check import WROTE_ANOTHER
from crossgaze.text.preprocess.detection_sample import SAMPLE_CHARACTERS, prose_of
from crossgaze_base.languages import SAME_SCRIPT, fit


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
    caller: Caller, texts: list[str], source: str, target: str, **fields: Any
) -> list[Translation]:
    """Translate `texts`. Unlike /v1, return them unchanged if source and target are the same."""
    named = named_source(source)
    if named and same_language(code := language_code(target, "target"), named):
        caller.limits.spend(texts)
        return [Translation(text, named, code, "", [], []) for text in texts]
    results = caller.translate(texts, source=source, target=target, **fields)
    doubts = [_wrong_language(each.warnings) for each in results]
    # These clients show no warnings, so a text in the wrong language must fail. But a web page is
    # sent as one list, and may hold a foreign name or two, so fail only if all texts are wrong.
    if any(doubts) and all(doubts[at] for at, text in enumerate(texts) if text.strip()):
        number, doubt = next(each for each in enumerate(doubts, 1) if each[1])
        cause = f"in text {number}, {doubt}; name the language to accept that"
        raise UnservedPairError(cause, field="source")
    return [
        replace(result, text=text, source=likeliest_languages(text, [])[0][0], sentences=[])
        if doubt
        else result
        for text, result, doubt in zip(texts, results, doubts, strict=True)
    ]


def likeliest_languages(text: str, preferred: list[str]) -> list[tuple[str, float]]:
    return ranked_languages(prose_of(text[:SAMPLE_CHARACTERS]), preferred)


def failure_message(job: StoredJob) -> str | None:
    """Why the job failed, if it did. A `wrong_language` warning counts as a failure here."""
    if error := job.outcome.get("error"):
        return str(error["message"])
    doubt = _wrong_language(warnings_of(job))
    return doubt and f"{doubt}; name the source language to accept that"


def _wrong_language(warnings: Iterable[TranslationWarning | LineWarning]) -> str | None:
    """The warning about the source's language, and not one about a sentence's translation."""
    messages = (each.message for each in warnings if each.code == "wrong_language")
    return next((each for each in messages if WROTE_ANOTHER not in each), None)


def json_reply(body: Any, results: Sequence[Translation] = (), status: int = 200) -> Response:
    codes = sorted({warning.code for result in results for warning in result.warnings})
    headers = {WARNINGS_HEADER: ", ".join(codes)} if codes else None
    return Response(to_json(body), status, headers=headers, media_type=JSON)
