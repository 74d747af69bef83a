"""What DeepL's routes share: the key, the options of any translation, and OpenAPI arguments."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

from fastapi import Request
from pydantic import BeforeValidator, Field

from crossgaze.api.http.errors import error_responses
from crossgaze.api.http.forms import LenientFields, authorized, documented_fields
from crossgaze.api.service import Service, caller_of
from crossgaze.errors import InvalidRequestError
from crossgaze.request_fields import Name, listed_names, validated
from crossgaze.store.records import Owner

KEY_FIELD = "auth_key"
_REFUSED_FIELDS = {
    "style_id": "the service stores no style rules",
    "translation_memory_id": "the service stores no translation memories",
    "custom_instructions": "the models follow no instructions",
}


def _names(value: Any) -> Any:
    lists = [value] if isinstance(value, str) else value
    if not isinstance(lists, list) or not all(isinstance(each, str) for each in lists):
        raise ValueError("must be a list of names, or one string with commas")
    return listed_names(lists)


Names = Annotated[list[str], BeforeValidator(_names, json_schema_input_type=str | list[str])]


class DeepLKey(LenientFields):
    auth_key: str | None = Field(None, description="Or `Authorization: DeepL-Auth-Key KEY`")


class DeepLOptions(DeepLKey):
    """The options of any translation. Style rules, memories and instructions are refused."""

    target_lang: Name = Field(examples=["DE"])
    source_lang: str | None = Field(
        None, max_length=200, description="Default: detect it", examples=["EN"]
    )
    formality: Literal["default", "prefer_more", "prefer_less", ""] | None = None
    glossary_id: str | None = Field(None, max_length=200, examples=[""])
    glossary_ids: Names | None = Field(None, description="Up to five", examples=[[]])

    async def common_fields(self, service: Service, owner: Owner) -> dict[str, Any]:
        """The languages and the stored glossaries, as fields of a /v1 request."""
        fields = {"source": self.source_lang or "auto", "target": self.target_lang}
        ids = [each for each in (self.glossary_id, *(self.glossary_ids or ())) if each]
        if len(ids) > 5:
            raise InvalidRequestError("may name five glossaries", field="glossary_ids")
        return fields | await service.glossary_cache.fields(owner, ids, fields) if ids else fields


@dataclass
class DeepLError:
    message: str


K = TypeVar("K", bound=DeepLKey)


def validated_options(kind: type[K], fields: dict[str, Any]) -> K:
    for field, cause in _REFUSED_FIELDS.items():
        if fields.get(field):
            raise InvalidRequestError(cause, field=field)
    if fields.get("formality") in ("more", "less"):
        raise InvalidRequestError(
            f"the models cannot be held to one; use prefer_{fields['formality']}", field="formality"
        )
    return validated(kind, fields)


async def read_request(service: Service, request: Request, kind: type[K]) -> tuple[K, Owner]:
    """Check the key, and return the validated fields and the caller's identity in the store."""
    fields = await authorized(service, request, KEY_FIELD)
    return validated_options(kind, fields), caller_of(request).owner


def route_options(reply: Any, kind: type[DeepLKey], method: str, *more: int) -> dict[str, Any]:
    """FastAPI's arguments for a route. `more` are its error statuses beyond the usual ones."""
    return {
        "response_model": reply,
        "responses": error_responses(400, 403, 408, 413, *more, model=DeepLError),
        "openapi_extra": documented_fields(kind, method),
    }
