"""Read a request's fields from JSON, a form, multipart or the query string."""

import io
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import parse_qsl

import orjson
from fastapi import Request
from pydantic import ConfigDict
from python_multipart.multipart import Field, File, parse_form, parse_options_header
from starlette.datastructures import UploadFile

from crossgaze.api.http.attachments import read_form, uploaded_file
from crossgaze.api.http.request_state import state_of
from crossgaze.api.service import Service
from crossgaze.errors import InvalidRequestError, LimitError
from crossgaze.request_fields import Fields

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
_ROOM_FOR_OPTIONS = 300  # fields that a form may hold beside its texts


class LenientFields(Fields):
    """Request fields that ignore unknown names, which other services' clients often send."""

    model_config = ConfigDict(extra="ignore")


async def authorized(service: Service, request: Request, key_field: str) -> dict[str, Any]:
    """Check the API key, and return the fields. A key in a header is checked before the body."""
    is_known = _authorize_by_header(service, request)
    await service.pace(state_of(request).caller)
    fields = await _read(request, service.settings.max_texts + _ROOM_FOR_OPTIONS)
    if not is_known:
        _authorize_by_field(service, request, fields.get(key_field))
    return fields


@asynccontextmanager
async def authorized_upload(
    service: Service, request: Request, key_field: str
) -> AsyncIterator[tuple[dict[str, Any], UploadFile]]:
    is_known, query = _authorize_by_header(service, request), dict(request.query_params)
    if not is_known and "multipart" not in request.headers.get("content-type", "").lower():
        await authorized(service, request, key_field)  # report a missing key before a missing file
    service.admit(state_of(request).caller)  # refuse an overload before the upload is read
    form = await read_form(request, service.settings)
    try:
        fields = query | _grouped(each for each in form.multi_items() if each[0] != "file")
        if not is_known:
            _authorize_by_field(service, request, fields.get(key_field))
        yield fields, uploaded_file(form, service.settings)
    finally:
        await form.close()


def _authorize_by_header(service: Service, request: Request) -> bool:
    """Check the key in the Authorization header. Return False if there is no such header."""
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    if is_given := scheme.lower() in ("bearer", "deepl-auth-key"):
        service.authorize(request, key.strip())
    return is_given


def _authorize_by_field(service: Service, request: Request, given: object) -> None:
    service.authorize(request, given if isinstance(given, str) else None)


def documented_upload(kind: type[Fields]) -> dict[str, Any]:
    schema = kind.model_json_schema()
    schema["properties"]["file"] = {"type": "string", "format": "binary"}
    schema["required"] = ["file", *schema.get("required", [])]
    return {"requestBody": {"required": True, "content": {MULTIPART: {"schema": schema}}}}


def documented_fields(kind: type[Fields], method: str = "POST") -> dict[str, Any]:
    """Describe the fields for `openapi_extra`. FastAPI describes only those it parses itself."""
    schema = kind.model_json_schema()
    required = schema.get("required", [])
    for each in schema["properties"].values():  # inline $ref, since $defs is dropped below
        if reference := each.get("items", {}).get("$ref"):
            each["items"] = schema["$defs"][reference.rpartition("/")[2]]
    schema.pop("$defs", None)
    if method in ("POST", "PUT", "PATCH"):
        content = {media_type: {"schema": schema} for media_type in (JSON, FORM, MULTIPART)}
        return {"requestBody": {"required": bool(required), "content": content}}
    parameters = [
        {"name": name, "in": "query", "required": name in required, "schema": each}
        for name, each in schema["properties"].items()
    ]
    return {"parameters": parameters}


async def _read(request: Request, most: int) -> dict[str, Any]:
    """Parse the query and the body, whose fields win. A repeated field becomes a list.

    `request.form()` would silently change text that is not UTF-8, or not escaped.
    """
    content_type = request.headers.get("content-type") or FORM
    try:
        query = _from_form(request.scope["query_string"], most)
        return query | _from_body(await request.body(), content_type, most)
    except UnicodeError:
        raise InvalidRequestError("a field is not valid UTF-8; send UTF-8") from None


def _from_body(body: bytes, content_type: str, most: int) -> dict[str, Any]:
    if not body:
        return {}
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type == JSON:
        return _from_json(body)
    if media_type == FORM:
        return _from_form(body, most)
    if media_type == MULTIPART:
        return _from_multipart(body, content_type, most)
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
    return _grouped(parse_qsl(encoded.decode(), keep_blank_values=True, errors="strict"))


def _from_multipart(body: bytes, content_type: str, most: int) -> dict[str, Any]:
    boundary = b"--" + parse_options_header(content_type)[1].get(b"boundary", b"")
    parts: list[Field | File] = []
    try:
        if boundary == b"--" or boundary + b"--" not in body:  # the parser would drop the last part
            raise ValueError("no last boundary")
        _check_count(body.count(boundary) - 1, most)
        headers = {"Content-Type": content_type.encode("latin-1")}
        parse_form(headers, io.BytesIO(body), parts.append, parts.append)
    except ValueError:
        raise InvalidRequestError("the multipart body is malformed or cut short") from None
    # These routes take no file. A file part is passed on, and then fails validation as a string.
    values = [(each.value or b"").decode() if isinstance(each, Field) else each for each in parts]
    return _grouped(zip(((each.field_name or b"").decode() for each in parts), values, strict=True))


def _check_count(count: int, most: int) -> None:
    if count > most:
        cause = f"the form has over {most} fields"
        raise LimitError(cause, "max_texts", "send the texts in several requests")


def _grouped(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    values = defaultdict(list)
    for name, value in pairs:
        values[name].append(value)
    return {name: each if len(each) > 1 else each[0] for name, each in values.items()}
