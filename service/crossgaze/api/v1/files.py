"""POST /v1/translate/file, and the parsing of its form, which /v1/documents shares."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import IO, Any, NamedTuple

from fastapi import APIRouter, Request, Response
from starlette.datastructures import FormData, UploadFile

from crossgaze.api.glossary_cache import GLOSSARY_ID
from crossgaze.api.http.attachments import (
    LEFT_HEADER,
    WARNINGS_HEADER,
    attachment_headers,
    left_header,
    read_form,
    safe_name,
    translated_name,
    uploaded_file,
)
from crossgaze.api.http.errors import error_responses
from crossgaze.api.service import Service, caller_of
from crossgaze.api.tenants.caller import Caller
from crossgaze.api.v1.translate import BEARER, FAILURES
from crossgaze.errors import InvalidRequestError
from crossgaze.formats.file_types import KINDS, kind_of
from crossgaze.formats.glossary.table import parse_glossary
from crossgaze.request_fields import listed_names
from crossgaze.requests import JSON_ONLY, FileRequest
from crossgaze_base.textfile import decode_text

ENCODING_HEADER = "X-Crossgaze-Encoding"
_MEMORY = 'JSON such as [{"source": "Empty", "target": "Leeren"}]'
GLOSSARY_ENCODING_HEADER = "X-Crossgaze-Glossary-Encoding"
FILE_ROUTE = "/v1/translate/file"
_TAG_LISTS = ("ignore_tags", "inline_tags", "block_tags", "translate_tags")
_LISTS = ("protect", "columns")
_OPTIONS = list(FileRequest.model_fields)
FILE_REPLY = {
    "description": "The translated file",
    "content": {kind.media_type: {} for kind in KINDS.values()},
    "headers": {
        WARNINGS_HEADER: {
            "description": "JSON: `count`, and the first `warnings` with line, code and message",
            "schema": {"type": "string"},
        },
        LEFT_HEADER: {
            "description": "JSON, if some values are no prose: `count`, and the first in `left`",
            "schema": {"type": "string"},
        },
        ENCODING_HEADER: {"description": "What the file was read as", "schema": {"type": "string"}},
    },
}


def file_routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["Crossgaze"], dependencies=[BEARER])

    @router.post(
        FILE_ROUTE,
        response_class=Response,
        responses={**error_responses(*FAILURES), 200: FILE_REPLY},
        openapi_extra={"requestBody": request_body()},
    )
    async def translate_file(request: Request) -> Response:
        """Translate a file. Its suffix gives its type."""
        async with file_request(service, request) as asked:
            return await service.run(request, lambda: _translate(caller_of(request), asked))

    return router


class FileUpload(NamedTuple):
    """An uploaded file with its options, once the form has been checked."""

    file: IO[bytes]
    name: str
    fields: dict[str, Any]  # keyword arguments of `Translator.translate_file`
    headers: dict[str, str]  # to be added to the reply


@asynccontextmanager
async def file_request(service: Service, request: Request) -> AsyncIterator[FileUpload]:
    form = await read_form(request, service.settings)
    try:
        _check_names(form)
        upload, fields, headers = uploaded_file(form, service.settings), _fields(form), {}
        if "target" not in fields:
            raise InvalidRequestError("Field required", field="target")
        if isinstance(terms := form.get("glossary"), UploadFile) and (terms.filename or terms.size):
            read = partial(_uploaded_terms, terms, fields)
            fields["glossary"], headers[GLOSSARY_ENCODING_HEADER] = await service.run(request, read)
        if glossary_id := str(form.get("glossary_id") or ""):
            owner = caller_of(request).owner
            fields |= await service.glossary_cache.fields(owner, [glossary_id], fields)
        yield FileUpload(upload.file, safe_name(upload.filename) or "file", fields, headers)
    finally:
        await form.close()


def _translate(caller: Caller, asked: FileUpload) -> Response:
    done = caller.translate_file(asked.file, name=asked.name, **asked.fields)
    name = translated_name(asked.name, asked.fields["target"])
    kind = kind_of(asked.name, asked.fields.get("format"))
    headers = attachment_headers(name, kind, done.content, done.warnings, done.warning_count)
    headers |= asked.headers | {ENCODING_HEADER: done.encoding}
    return Response(done.content, headers=headers | left_header(done.left, done.left_count))


def _uploaded_terms(upload: UploadFile, fields: dict[str, Any]) -> tuple[dict[str, str], str]:
    """Parse an uploaded glossary. Return its terms, and the encoding that it was read in."""
    label = safe_name(upload.filename) or "glossary"
    table, source = decode_text(upload.file.read(), label), fields.get("source", "auto")
    return parse_glossary(table.text, label, source, fields["target"]), table.encoding


def _check_names(form: FormData) -> None:
    seen = set()
    for name, value in form.multi_items():
        if name not in (*_OPTIONS, "file", "glossary_id"):
            raise InvalidRequestError(
                f"{name[:40]}: unknown field; remove it or check its spelling"
            )
        if name in seen and name not in (*_TAG_LISTS, *_LISTS):
            raise InvalidRequestError(f"{name}: is given twice")
        if isinstance(value, UploadFile) and name not in ("file", "glossary"):
            raise InvalidRequestError(f"{name}: must be a value, not a file")
        seen.add(name)


def _fields(form: FormData) -> dict[str, Any]:
    """Collect the form's options. An empty one is left out, since browsers send unused inputs."""
    fields: dict[str, Any] = {name: form[name] for name in _OPTIONS if form.get(name)}
    fields |= {name: listed_names(form.getlist(name)) for name in _TAG_LISTS}
    fields |= {name: [each for each in form.getlist(name) if each] for name in _LISTS}
    if isinstance(glossary := fields.pop("glossary", None), str):
        fields["glossary"] = _json_terms(glossary)
    if "memory" in fields:
        fields["memory"] = _json_entries(fields["memory"])
    return fields


def _json_terms(text: str) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        # Never a string, which the translator would take for the path of a file.
        if isinstance(terms := json.loads(text), dict | None):
            return terms
    cause = 'must be JSON such as {"cat": "Katze"}, or an uploaded CSV, TSV or TBX file'
    raise InvalidRequestError(cause, field="glossary")


def _json_entries(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise InvalidRequestError(f"must be {_MEMORY}", field="memory") from None


def request_body() -> dict[str, Any]:
    upload = {"type": "string", "format": "binary"}
    properties = {"file": upload | {"description": f"One of {', '.join(KINDS)}"}}
    for name, schema in FileRequest.model_json_schema()["properties"].items():
        if name not in (*JSON_ONLY, "memory"):
            # Drop `null`, which a form lacks, and defaults, which the API page would send.
            own = schema | schema.get("anyOf", [{}])[0]
            properties[name] = {key: own[key] for key in own if key not in ("anyOf", "default")}
    properties["glossary"] = upload | {"description": "A CSV, TSV or TBX file, or a JSON object"}
    properties["memory"] = {"type": "string", "description": _MEMORY}
    properties["glossary_id"] = {"type": "string", "description": GLOSSARY_ID}
    form = {"type": "object", "required": ["file", "target"], "properties": properties}
    return {"required": True, "content": {"multipart/form-data": {"schema": form}}}
