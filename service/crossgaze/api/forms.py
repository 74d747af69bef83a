"""Read a request's fields from JSON, a form, multipart or the query string."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl

import orjson
from fastapi import Request
from pydantic import ConfigDict
from python_multipart.multipart import parse_options_header
from starlette.exceptions import HTTPException

from crossgaze.api.service import Service
from crossgaze.errors import InvalidRequestError, LimitError
from crossgaze.fields import Fields

JSON, FORM, MULTIPART = (
    "application/json",
    "application/x-www-form-urlencoded",
    "multipart/form-data",
)
_ROOM_FOR_OPTIONS = 300  # fields that a form may hold beside its texts


class ForeignFields(Fields):
    """Another service's clients send fields that mean nothing here."""

    model_config = ConfigDict(extra="ignore")


async def authorized_fields(service: Service, request: Request, key_field: str) -> dict[str, Any]:
    """The key is in the Authorization header, and then checked first, or else in a field."""
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    in_header = scheme.lower() in ("bearer", "deepl-auth-key")
    if in_header:
        service.authorize(key.strip())
    fields = await _read(request, service.settings.max_texts + _ROOM_FOR_OPTIONS)
    if not in_header:
        given = fields.get(key_field)
        service.authorize(given if isinstance(given, str) else None)
    return fields


def documented_fields(kind: type[Fields], method: str = "POST") -> dict[str, Any]:
    """For `openapi_extra`, since FastAPI describes only the fields that it reads itself."""
    schema = kind.model_json_schema()
    required = schema.get("required", [])
    if method == "POST":
        content = {media_type: {"schema": schema} for media_type in (JSON, FORM, MULTIPART)}
        return {"requestBody": {"required": bool(required), "content": content}}
    parameters = [
        {"name": name, "in": "query", "required": name in required, "schema": each}
        for name, each in schema["properties"].items()
    ]
    return {"parameters": parameters}


async def _read(request: Request, most: int) -> dict[str, Any]:
    """A field in the body overrides the query's. A repeated one is a list."""
    try:
        return _from_form(request.scope["query_string"], most) | await _from_body(request, most)
    except UnicodeError:
        raise InvalidRequestError("a field is not valid UTF-8; send UTF-8") from None


async def _from_body(request: Request, most: int) -> dict[str, Any]:
    if not (body := await request.body()):
        return {}
    media_type = (request.headers.get("content-type") or FORM).partition(";")[0].strip().lower()
    if media_type == JSON:
        return _from_json(body)
    if media_type == FORM:
        return _from_form(body, most)
    if media_type == MULTIPART:
        return await _from_multipart(request, body, most)
    raise InvalidRequestError(f"Content-Type: must be {JSON}, {FORM} or {MULTIPART}")


def _from_json(body: bytes) -> dict[str, Any]:
    try:
        fields = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise InvalidRequestError(f"the body is not JSON in UTF-8: {error}") from None
    if not isinstance(fields, dict):
        raise InvalidRequestError("the body must be a JSON object")
    return fields


def _from_form(encoded: bytes, most: int) -> dict[str, Any]:
    _check_count(encoded.count(b"&") + 1, most)
    # Starlette's reader would replace what is not UTF-8, and so change the text silently.
    return _grouped(parse_qsl(encoded.decode(), keep_blank_values=True, errors="strict"))


async def _from_multipart(request: Request, body: bytes, most: int) -> dict[str, Any]:
    """Starlette would read bad UTF-8 as Latin-1, and drop a last part that is cut short."""
    boundary = b"--" + parse_options_header(request.headers["content-type"])[1].get(
        b"boundary", b""
    )
    try:
        if boundary == b"--" or boundary + b"--" not in body:
            raise ValueError("no last boundary")
        _check_count(body.count(boundary) - 1, most)
        async with request.form(max_fields=most, max_part_size=len(body)) as form:
            parts = form.multi_items()
    except (HTTPException, ValueError):
        raise InvalidRequestError("the multipart body is malformed or cut short") from None
    if all(isinstance(value, str) for _, value in parts):  # a file is refused as no string later
        body.decode()
    return _grouped(parts)


def _check_count(count: int, most: int) -> None:
    if count > most:
        cause = f"the form has over {most} fields"
        raise LimitError(cause, "max_texts", "send the texts in several requests")


def _grouped(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    values = defaultdict(list)
    for name, value in pairs:
        values[name].append(value)
    return {name: each if len(each) > 1 else each[0] for name, each in values.items()}
