"""/v2/translate and /v2/usage."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import BeforeValidator, Field

from crossgaze.api.compatibility import Texts, json_reply, translations
from crossgaze.api.deepl.common import (
    KEY_FIELD,
    DeepLKey,
    DeepLOptions,
    Names,
    read_request,
    route_options,
    validated_options,
)
from crossgaze.api.deepl.sloppy_xml import BLOCK_TAG, Mended
from crossgaze.api.http.forms import authorized
from crossgaze.api.service import Service, caller_of
from crossgaze.api.tenants.caller import Caller
from crossgaze.api.v1.usage import usage_of
from crossgaze.errors import InvalidRequestError
from crossgaze.request_fields import api_example

_NO_QUOTA = 10**12  # clients read a limit of 0 or -1 as used up


def _splitting(value: Any) -> Any:
    """Normalise a switch to "0" or "1", which clients send as strings, numbers or booleans."""
    spelt = str(value).lower() if isinstance(value, int | str) else None
    return {"false": "0", "true": "1"}.get(spelt, spelt) if spelt else "1" if value == "" else value


Splitting = Literal["0", "1", "nonewlines"]
_SentSplitting = Splitting | Literal["false", "true", 0, 1] | bool


class DeepLTranslate(DeepLOptions):
    text: Texts = Field(examples=[["Tom chases Jerry."]])
    split_sentences: (
        Annotated[Splitting, BeforeValidator(_splitting, json_schema_input_type=_SentSplitting)]
        | None
    ) = None
    tag_handling: Literal["html", "xml", ""] | None = None
    tag_handling_version: Literal["v1", "v2", ""] | None = Field(
        None, description="`v1` takes XML that is not well-formed. Default: `v2`"
    )
    ignore_tags: Names | None = None
    splitting_tags: Names | None = None
    non_splitting_tags: Names | None = None
    outline_detection: Any = Field(None, description="If off, only `splitting_tags` split XML")

    model_config = api_example(text=["Tom chases Jerry."], target_lang="DE")

    def markup_fields(self) -> dict[str, Any]:
        """The markup options as /v1 fields. Clients send tag lists even for plain text."""
        by_line = not self.tag_handling and self.split_sentences in (None, "1")
        fields: dict[str, Any] = {
            "format": self.tag_handling or "text",
            "split_sentences": self.split_sentences != "0",
            "newlines": "break" if by_line else "auto",
            "ignore_tags": (self.tag_handling and self.ignore_tags) or [],
        }
        if self.tag_handling == "xml":
            others = ["*"] if _splitting(self.outline_detection) == "0" else []
            fields["inline_tags"] = [*(self.non_splitting_tags or ()), *others]
            fields["block_tags"] = self.splitting_tags or []
            fields["translate_tags"] = ["*"]  # DeepL knows no element of XML by its name
        return fields


@dataclass
class DeepLTranslation:
    detected_source_language: str
    text: str
    billed_characters: int
    tag_handling_version: Literal["v1", "v2"] | None = None


@dataclass
class DeepLTranslations:
    translations: list[DeepLTranslation]


@dataclass
class DeepLUsage:
    character_count: int
    character_limit: int


def add_text_routes(router: APIRouter, service: Service) -> None:
    @router.get("/v2/translate", include_in_schema=False)
    @router.post(
        "/v2/translate",
        **route_options(DeepLTranslations, DeepLTranslate, "POST", 404, 429, 456, 503),
    )
    async def translate(request: Request) -> Response:
        """Translate each `text`."""
        given = await authorized(service, request, KEY_FIELD)
        service.admit(caller := caller_of(request))
        asked = validated_options(DeepLTranslate, given)
        fields = await asked.common_fields(service, caller.owner) | asked.markup_fields()
        return await service.run(request, lambda: _translate(caller, asked, fields))

    @router.post("/v2/usage", include_in_schema=False)
    @router.get("/v2/usage", **route_options(DeepLUsage, DeepLKey, "GET"))
    async def usage(request: Request) -> Response:
        """The characters that the caller's tenant has had translated this month, and its quota."""
        await read_request(service, request, DeepLKey)
        own = await usage_of(service, caller_of(request).tenant)
        quota = _NO_QUOTA if own.characters_a_month is None else own.characters_a_month
        return json_reply(DeepLUsage(own.characters, quota))

    @router.api_route("/v2/write/rephrase", methods=["GET", "POST"], include_in_schema=False)
    async def rephrase(request: Request) -> Response:
        await read_request(service, request, DeepLKey)
        raise InvalidRequestError("the service translates, and does not rephrase")


def _translate(caller: Caller, asked: DeepLTranslate, fields: dict[str, Any]) -> Response:
    version = (asked.tag_handling_version or "v2") if asked.tag_handling else None
    if asked.tag_handling == "xml" and version == "v1":
        mended = list(map(Mended, asked.text))
        fields = fields | {"block_tags": [*fields["block_tags"], BLOCK_TAG]}
        results = translations(caller, [each.xml for each in mended], **fields)
        texts = [own.restored(each.text) for own, each in zip(mended, results, strict=True)]
    else:
        results = translations(caller, asked.text, **fields)
        texts = [each.text for each in results]
    replies = [
        DeepLTranslation(result.source.partition("-")[0].upper(), text, len(source), version)
        for source, result, text in zip(asked.text, results, texts, strict=True)
    ]
    return json_reply(DeepLTranslations(replies), results)
