"""POST /v1/translate/file"""

import json
import re
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from python_multipart.exceptions import FormParserError
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException

from crossgaze.api.dialect import Dialect
from crossgaze.api.gate import FILE_ROUTE
from crossgaze.api.native import BEARER, FAILURES
from crossgaze.api.problems import documented
from crossgaze.api.service import Service
from crossgaze.api.settings import Settings
from crossgaze.errors import InvalidRequestError, LimitError
from crossgaze.files.contents import LineWarning
from crossgaze.files.glossary_table import parse_glossary
from crossgaze.files.job import JSON_ONLY, FileJob
from crossgaze.files.kinds import KINDS
from crossgaze.requests import TranslateRequest
from crossgaze_models.textfile import decode_text

WARNINGS_HEADER = "X-Crossgaze-Warnings"
_WARNINGS_BYTES = 2500  # proxies commonly allow 4 KB for all headers
_OPTIONS = [name for name in TranslateRequest.model_fields if name != "text"]
_REPLY = {
    "description": "The translated file, in UTF-8",
    "content": {kind.media_type: {} for kind in KINDS.values()},
    "headers": {
        WARNINGS_HEADER: {
            "description": "JSON: `count`, and the first `warnings` with line, code and message",
            "schema": {"type": "string"},
        }
    },
}


def file_routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["Crossgaze"], dependencies=[BEARER])

    @router.post(
        FILE_ROUTE,
        response_class=Response,
        responses={**documented(*FAILURES), 200: _REPLY},
        openapi_extra={"requestBody": _request_body()},
    )
    async def translate_file(request: Request) -> Response:
        """Translate a file. Its suffix gives its type."""
        service.admit()  # before the upload is read
        form = await _read_form(request, service.settings)
        try:
            upload = _upload(form, service.settings)
            return await service.run(request, lambda: _translate(service, upload, form))
        finally:
            await form.close()

    return router


def _translate(service: Service, upload: UploadFile, form: FormData) -> Response:
    name = _file_name(upload)
    job = FileJob(upload.file.read(), name or "file", _fields(form))
    translated = job.run(
        lambda request, listener: service.translate(request, listener, from_file=True),
        list(service.catalog.journeys(job.request)),
    )
    headers = {
        "Content-Type": f"{job.kind.media_type}; charset=utf-8",
        "Content-Disposition": _disposition(name or "file", job.request.target),
        "X-Content-Type-Options": "nosniff",
        WARNINGS_HEADER: _warnings_header(translated.warnings),
    }
    return Response(translated.content, headers=headers)


async def _read_form(request: Request, settings: Settings) -> FormData:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise HTTPException(400, "send multipart/form-data, with the fields file and target")
    room = settings.max_file_bytes + settings.max_body_bytes  # the gate holds the body to this
    try:
        return await request.form(max_files=8, max_part_size=room)
    except (FormParserError, UnicodeError) as error:
        raise HTTPException(400, "it is not valid multipart/form-data") from error


def _upload(form: FormData, settings: Settings) -> UploadFile:
    rest, seen = 0, set()
    for name, value in form.multi_items():
        if name not in (*_OPTIONS, "file"):
            raise InvalidRequestError(
                f"{name[:40]}: unknown field; remove it or check its spelling"
            )
        if name in seen and name != "ignore_tags":
            raise InvalidRequestError(f"{name}: is given twice")
        if isinstance(value, UploadFile) and name not in ("file", "glossary"):
            raise InvalidRequestError(f"{name}: must be a value, not a file")
        seen.add(name)
        if name != "file":
            rest += (
                len(value.encode(errors="replace")) if isinstance(value, str) else value.size or 0
            )
    upload = form.get("file")
    if not isinstance(upload, UploadFile):
        raise InvalidRequestError("file: must be an upload with a file name, as in -F file=@a.srt")
    if (upload.size or 0) > settings.max_file_bytes:
        cause = f"file: has {upload.size} bytes, over the limit of {settings.max_file_bytes}"
        raise LimitError(cause, "max_file_bytes", "send it in parts")
    if rest > settings.max_body_bytes:
        cause = f"the fields beside the file are over the limit of {settings.max_body_bytes} bytes"
        raise LimitError(cause, "max_body_bytes", "send a smaller glossary")
    return upload


def _fields(form: FormData) -> dict[str, Any]:
    """A browser sends an empty value for an input that was left alone."""
    fields: dict[str, Any] = {name: form[name] for name in _OPTIONS if form.get(name)}
    tags = ",".join(map(str, form.getlist("ignore_tags")))
    fields["ignore_tags"] = tags.replace(",", " ").split()
    glossary = fields.pop("glossary", None)
    if isinstance(glossary, str):
        try:
            fields["glossary"] = json.loads(glossary)
        except (ValueError, RecursionError):
            raise InvalidRequestError(
                'glossary: must be JSON such as {"cat": "Katze"}, or an uploaded CSV or TSV file'
            ) from None
    elif glossary and (glossary.filename or glossary.size):
        name = _file_name(glossary) or "glossary"
        content = decode_text(glossary.file.read(), name)
        fields["glossary"] = parse_glossary(content, name, fields.get("target", ""))
    return fields


def _file_name(upload: UploadFile) -> str:
    """A label for messages and for the reply. Nothing is ever opened by it."""
    last = re.split(r"[/\\]", upload.filename or "")[-1]
    return "".join(filter(str.isprintable, last)).strip()[-100:]


def _disposition(name: str, target: str) -> str:
    path = PurePosixPath(name)
    suffix = ".po" if path.suffix.lower() == ".pot" else path.suffix
    name = f"{path.stem}.{target.strip()}{suffix}"
    plain = re.sub(r"[^A-Za-z0-9._ -]", "_", name)
    exact = "" if plain == name else f"; filename*=UTF-8''{quote(name, safe='')}"
    return f'attachment; filename="{plain}"{exact}'


def _warnings_header(warnings: list[LineWarning]) -> str:
    listed, size = [], 0
    for warning in warnings:
        item = warning._replace(message=warning.message[:200])._asdict()
        size += len(json.dumps(item)) + 2
        if size > _WARNINGS_BYTES:
            break
        listed.append(item)
    return json.dumps({"count": len(warnings), "warnings": listed})


def _request_body() -> dict[str, Any]:
    upload = {"type": "string", "format": "binary"}
    properties = {"file": upload | {"description": f"One of {', '.join(KINDS)}"}}
    for name, schema in TranslateRequest.model_json_schema()["properties"].items():
        if name in _OPTIONS and name not in JSON_ONLY:
            # A form has no null, and the API page would send every default that it is shown.
            own = schema | schema.get("anyOf", [{}])[0]
            properties[name] = {key: own[key] for key in own if key not in ("anyOf", "default")}
    properties["glossary"] = upload | {"description": "A CSV or TSV file, or a JSON object"}
    form = {"type": "object", "required": ["file", "target"], "properties": properties}
    return {"required": True, "content": {"multipart/form-data": {"schema": form}}}


DIALECT = Dialect(file_routes)
