"""DeepL's language lists. They name sources and targets apart, though not every pair is served."""

from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter, Request, Response

from crossgaze.api.compatibility import json_reply, same_language
from crossgaze.api.deepl.common import DeepLKey, read_request, route_options
from crossgaze.api.service import Service
from crossgaze_base.languages import english_name

# Clients refuse a bare EN or PT as the target.
_VARIANTS = {"en": ["en-GB", "en-US"], "pt": ["pt-BR", "pt-PT"]}
_STABLE = {"status": "stable"}
# Each resource's features, and whether the source and the target language must support each.
_BOTH = {"needs_source_support": True, "needs_target_support": True}
_OF_DOCUMENTS = {"glossary": _BOTH, "auto_detection": {"needs_source_support": True}}
_FEATURES: dict[str, dict[str, dict[str, bool]]] = {
    "translate_text": {"tag_handling": _BOTH} | _OF_DOCUMENTS,
    "translate_document": _OF_DOCUMENTS,
    "glossary": {},
}


class DeepLLanguages(DeepLKey):
    type: Literal["source", "target"] = "source"


class DeepLResource(DeepLKey):
    resource: Literal[
        "translate_text",
        "translate_document",
        "glossary",
        "voice",
        "write",
        "style_rules",
        "translation_memory",
    ]


@dataclass
class DeepLLanguage:
    language: str
    name: str
    supports_formality: bool | None = None  # given only for target languages


@dataclass
class DeepLV3Language:
    lang: str
    name: str
    usable_as_source: bool
    usable_as_target: bool
    features: dict[str, dict[str, str]]
    status: str = "stable"


@dataclass
class DeepLPair:
    source_lang: str
    target_lang: str


@dataclass
class DeepLPairs:
    supported_languages: list[DeepLPair]


def add_language_routes(router: APIRouter, service: Service) -> None:
    pairs = service.translator.pairs
    sources = {_as_source(source) for source, _ in pairs}
    targets = {code for target in {target for _, target in pairs} for code in _as_target(target)}
    of_glossaries = sorted({(_as_source(a), _as_source(b)) for a, b in pairs})

    @router.post("/v2/languages", include_in_schema=False)
    @router.get("/v2/languages", **route_options(list[DeepLLanguage], DeepLLanguages, "GET"))
    async def languages(request: Request) -> Response:
        """The source languages, or the target languages."""
        asked, _ = await read_request(service, request, DeepLLanguages)
        codes, formality = (sources, None) if asked.type == "source" else (targets, False)
        return json_reply(
            [DeepLLanguage(each.upper(), english_name(each), formality) for each in sorted(codes)]
        )

    @router.get("/v3/languages", **route_options(list[DeepLV3Language], DeepLResource, "GET"))
    async def languages_by_resource(request: Request) -> Response:
        """The languages of one resource. The list is empty for a resource that we lack."""
        asked, _ = await read_request(service, request, DeepLResource)
        if asked.resource not in _FEATURES:
            return json_reply([])
        into = {target for _, target in of_glossaries} if asked.resource == "glossary" else targets
        features = dict.fromkeys(_FEATURES[asked.resource], _STABLE)
        return json_reply(
            [
                DeepLV3Language(each, english_name(each), each in sources, each in into, features)
                for each in sorted(sources | into)
            ]
        )

    @router.get(
        "/v3/languages/resources", **route_options(list[dict[str, object]], DeepLKey, "GET")
    )
    async def resources(request: Request) -> Response:
        """The resources that the service has, with their features."""
        await read_request(service, request, DeepLKey)
        return json_reply(
            [
                {"name": name, "features": [{"name": each, **needs} for each, needs in own.items()]}
                for name, own in _FEATURES.items()
            ]
        )

    @router.post("/v2/glossary-language-pairs", include_in_schema=False)
    @router.get("/v2/glossary-language-pairs", **route_options(DeepLPairs, DeepLKey, "GET"))
    async def glossary_pairs(request: Request) -> Response:
        """The language pairs that take a glossary, which are all that are served."""
        await read_request(service, request, DeepLKey)
        return json_reply(DeepLPairs([DeepLPair(a, b) for a, b in of_glossaries if a != b]))


def _as_source(code: str) -> str:
    return code.partition("-")[0]


def _as_target(code: str) -> list[str]:
    if same_language("zh-Hans", code):
        return ["zh", "zh-Hans"]
    return ["zh-Hant"] if same_language("zh-Hant", code) else _VARIANTS.get(code, [code])
