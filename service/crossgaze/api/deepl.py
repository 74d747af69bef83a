"""The DeepL v2 routes."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import BeforeValidator, Field

from crossgaze.api.adapting import (
    Texts,
    json_reply,
    same_language,
    translations,
)
from crossgaze.api.dialect import Dialect
from crossgaze.api.forms import ForeignFields, authorized_fields, documented_fields
from crossgaze.api.native import BEARER
from crossgaze.api.problems import Problem, documented
from crossgaze.api.service import Service
from crossgaze.errors import InvalidRequestError
from crossgaze.fields import Name, validated
from crossgaze_export.languages import english_name

_FIELD_NAMES = {"source": "source_lang", "target": "target_lang", "format": "tag_handling"}
_STATUSES = {401: 403, 404: 400, 422: 400}
_NO_QUOTA = 10**12  # clients read a limit of 0 or -1 as used up
# Clients refuse a bare EN or PT as the target.
_VARIANTS = {"en": ["en-GB", "en-US"], "pt": ["pt-BR", "pt-PT"]}

_NO_GLOSSARIES = "the service stores no glossaries; send `glossary` to /v1/translate"
_NO_SPLITTING = "an element is inline if it has text beside it, and that cannot be changed"
_REFUSED_FIELDS = {
    "glossary_id": _NO_GLOSSARIES,
    "glossary_ids": _NO_GLOSSARIES,
    "style_id": "the service stores no style rules",
    "translation_memory_id": "the service stores no translation memories",
    "custom_instructions": "the models follow no instructions",
    "splitting_tags": _NO_SPLITTING,
    "non_splitting_tags": _NO_SPLITTING,
}
_REFUSED_PATHS = {
    "/v2/document": "the service stores no documents; use POST /v1/translate/file",
    "/v2/glossaries": _NO_GLOSSARIES,
    "/v2/glossary-language-pairs": _NO_GLOSSARIES,
    "/v3/glossaries": _NO_GLOSSARIES,
    "/v2/write/rephrase": "the service translates, and does not rephrase",
}


def _splitting(value: Any) -> Any:
    """Clients send 0 and 1 as strings, numbers and booleans."""
    spelt = str(value).lower() if isinstance(value, int | str) else None
    return {"false": "0", "true": "1"}.get(spelt, spelt) if spelt else value


def _tag_names(value: Any) -> Any:
    lists = [value] if isinstance(value, str) else value
    if not isinstance(lists, list) or not all(isinstance(each, str) for each in lists):
        raise ValueError("must be a list of tag names, or one string with commas")
    return [name.strip() for each in lists for name in each.split(",") if name.strip()]


Splitting = Literal["0", "1", "nonewlines"]
_SentSplitting = Splitting | Literal["false", "true", 0, 1] | bool


class DeepLKey(ForeignFields):
    auth_key: str | None = Field(None, description="Or `Authorization: DeepL-Auth-Key KEY`")


class DeepLLanguages(DeepLKey):
    type: Literal["source", "target"] = "source"


class DeepLTranslate(DeepLKey):
    """Glossaries, style rules, memories, instructions and splitting tags are refused."""

    text: Texts = Field(examples=[["Tom chases Jerry."]])
    target_lang: Name = Field(examples=["DE"])
    source_lang: str | None = Field(None, max_length=200, description="Default: detect it")
    split_sentences: (
        Annotated[Splitting, BeforeValidator(_splitting, json_schema_input_type=_SentSplitting)]
        | None
    ) = None
    tag_handling: Literal["html", "xml", ""] | None = None
    ignore_tags: (
        Annotated[list[str], BeforeValidator(_tag_names, json_schema_input_type=str | list[str])]
        | None
    ) = None
    formality: Literal["default", "prefer_more", "prefer_less", ""] | None = None


@dataclass
class DeepLTranslation:
    detected_source_language: str
    text: str
    billed_characters: int


@dataclass
class DeepLTranslations:
    translations: list[DeepLTranslation]


@dataclass
class DeepLLanguage:
    language: str
    name: str
    supports_formality: bool | None = None  # listed for targets


@dataclass
class DeepLUsage:
    character_count: int
    character_limit: int


@dataclass
class DeepLError:
    message: str


def deepl_routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["DeepL"], dependencies=[BEARER])
    sources, targets = ({pair[side] for pair in service.translator.pairs} for side in (0, 1))

    def described(reply: Any, kind: type[DeepLKey], method: str, *busy: int) -> dict[str, Any]:
        return {
            "response_model": reply,
            "responses": documented(400, 403, 408, 413, *busy, model=DeepLError),
            "openapi_extra": documented_fields(kind, method),
        }

    @router.get("/v2/translate", include_in_schema=False)
    @router.post("/v2/translate", **described(DeepLTranslations, DeepLTranslate, "POST", 429, 503))
    async def translate(request: Request) -> Response:
        """Translate each `text`."""
        fields = await authorized_fields(service, request, "auth_key")
        return await service.run(request, lambda: _translate(service, fields))

    @router.post("/v2/languages", include_in_schema=False)
    @router.get("/v2/languages", **described(list[DeepLLanguage], DeepLLanguages, "GET"))
    async def languages(request: Request) -> Response:
        """The source languages, or the target languages. Not every pair of them is served."""
        asked = validated(DeepLLanguages, await authorized_fields(service, request, "auth_key"))
        if asked.type == "source":
            codes, formality = [source.partition("-")[0] for source in sources], None
        else:
            codes, formality = [code for target in targets for code in _as_target(target)], False
        return json_reply(
            [
                DeepLLanguage(each.upper(), english_name(each), formality)
                for each in sorted({*codes})
            ]
        )

    @router.post("/v2/usage", include_in_schema=False)
    @router.get("/v2/usage", **described(DeepLUsage, DeepLKey, "GET"))
    async def usage(request: Request) -> Response:
        """There is no quota, so nothing counts against it."""
        await authorized_fields(service, request, "auth_key")
        return json_reply(DeepLUsage(0, _NO_QUOTA))

    async def refuse(request: Request) -> Response:
        await authorized_fields(service, request, "auth_key")
        raise InvalidRequestError(_REFUSED_PATHS[request.scope["route"].path])

    for path in _REFUSED_PATHS:
        router.add_api_route(path, refuse, methods=["GET", "POST"], include_in_schema=False)
    return router


def _translate(service: Service, fields: dict[str, Any]) -> Response:
    asked = _supported(fields)
    by_line = not asked.tag_handling and asked.split_sentences in (None, "1")
    results = translations(
        service,
        asked.text,
        asked.source_lang or "auto",
        asked.target_lang,
        format=asked.tag_handling or "text",
        split_sentences=asked.split_sentences != "0",
        newlines="break" if by_line else "auto",
        ignore_tags=(asked.tag_handling and asked.ignore_tags) or [],
    )
    replies = [
        DeepLTranslation(result.source.partition("-")[0].upper(), result.text, len(text))
        for text, result in zip(asked.text, results, strict=True)
    ]
    return json_reply(DeepLTranslations(replies), results)


def _supported(fields: dict[str, Any]) -> DeepLTranslate:
    for field, cause in _REFUSED_FIELDS.items():
        if fields.get(field):
            raise InvalidRequestError(cause, field=field)
    if fields.get("formality") in ("more", "less"):
        raise InvalidRequestError(
            f"the models cannot be held to one; use prefer_{fields['formality']}", field="formality"
        )
    return validated(DeepLTranslate, fields)


def _as_target(code: str) -> list[str]:
    if same_language("zh-Hans", code):
        return ["zh", "zh-Hans"]
    return ["zh-Hant"] if same_language("zh-Hant", code) else _VARIANTS.get(code, [code])


def _error_reply(status: int, problem: Problem) -> tuple[int, DeepLError]:
    return _STATUSES.get(status, status), DeepLError(problem.message)


DIALECT = Dialect(deepl_routes, _error_reply, _FIELD_NAMES, checks_keys=True)
