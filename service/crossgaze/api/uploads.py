"""POST /v1/translate/file"""

import json
import re
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from python_multipart.exceptions import FormParserError
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException

from crossgaze.api.adapting import WARNINGS_HEADER
from crossgaze.api.dialect import Dialect
from crossgaze.api.gate import FILE_ROUTE
from crossgaze.api.native import BEARER, FAILURES
from crossgaze.api.problems import documented
from crossgaze.api.service import Service
from crossgaze.api.settings import Settings
from crossgaze.errors import InvalidRequestError, LimitError
from crossgaze.files.glossary_table import parse_glossary
from crossgaze.files.kinds import KINDS, FileKind, kind_of
from crossgaze.requests import JSON_ONLY, FileRequest
from crossgaze.results import TranslatedFile
from crossgaze_models.textfile import decode_text

ENCODING_HEADER = "X-Crossgaze-Encoding"
GLOSSARY_ENCODING_HEADER = "X-Crossgaze-Glossary-Encoding"
_WARNINGS_BYTES = 2500  # proxies commonly allow 4 KB for all headers
_OPTIONS = list(FileRequest.model_fields)
_REPLY = {
    "description": "The translated file",
    "content": {kind.media_type: {} for kind in KINDS.values()},
    "headers": {
        WARNINGS_HEADER: {
            "description": "JSON: `count`, and the first `warnings` with line, code and message",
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
    name, fields, headers = _file_name(upload) or "file", _fields(form), {}
    if "target" not in fields:
        raise InvalidRequestError("Field required", field="target")
    if isinstance(terms := form.get("glossary"), UploadFile) and (terms.filename or terms.size):
        label = _file_name(terms) or "glossary"
        table, source = decode_text(terms.file.read(), label), fields.get("source", "auto")
        fields["glossary"] = parse_glossary(table.text, label, source, fields["target"])
        headers[GLOSSARY_ENCODING_HEADER] = table.encoding
    done = service.translator.translate_file(
        upload.file, name=name, limits=service.limits, **fields
    )
    service.metrics.count_warnings(each.code for each in done.warnings)
    headers |= {
        "Content-Type": _content_type(kind_of(name, fields.get("format")), done.content),
        "Content-Disposition": _disposition(name, fields["target"]),
        "X-Content-Type-Options": "nosniff",
        ENCODING_HEADER: done.encoding,
        WARNINGS_HEADER: _warnings_header(done),
    }
    return Response(done.content, headers=headers)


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
        if name in seen and name not in ("ignore_tags", "protect", "columns"):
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
        cause = f"has {upload.size} bytes, over the limit of {settings.max_file_bytes}"
        raise LimitError(cause, "max_file_bytes", "send it in parts", field="file")
    if rest > settings.max_body_bytes:
        cause = f"the fields beside the file are over the limit of {settings.max_body_bytes} bytes"
        raise LimitError(cause, "max_body_bytes", "send a smaller glossary")
    return upload


def _fields(form: FormData) -> dict[str, Any]:
    """A browser sends an empty value for an input that was left alone."""
    fields: dict[str, Any] = {name: form[name] for name in _OPTIONS if form.get(name)}
    tags = ",".join(map(str, form.getlist("ignore_tags")))
    fields["ignore_tags"] = tags.replace(",", " ").split()
    for name in ("protect", "columns"):
        fields[name] = [each for each in form.getlist(name) if each]
    if isinstance(glossary := fields.pop("glossary", None), str):
        fields["glossary"] = _json_terms(glossary)
    return fields


def _json_terms(text: str) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        # Never a string, which the translator would take for the path of a file.
        if isinstance(terms := json.loads(text), dict | None):
            return terms
    cause = 'must be JSON such as {"cat": "Katze"}, or an uploaded CSV, TSV or TBX file'
    raise InvalidRequestError(cause, field="glossary")


def _file_name(upload: UploadFile) -> str:
    """A label for messages and for the reply. Nothing is ever opened by it."""
    last = re.split(r"[/\\]", upload.filename or "")[-1]
    return "".join(filter(str.isprintable, last)).strip()[-100:]


def _content_type(kind: FileKind, content: bytes) -> str:
    """An app's strings may have kept an encoding that their platform demands."""
    is_utf8 = not kind.is_zipped and b"\0" not in content
    is_utf8 = is_utf8 and (not kind.resource or content.decode(errors="ignore").encode() == content)
    return kind.media_type + "; charset=utf-8" * is_utf8


def _disposition(name: str, target: str) -> str:
    path = PurePosixPath(name)
    suffix = ".po" if path.suffix.lower() == ".pot" else path.suffix
    name = f"{path.stem}.{target.strip()}{suffix}"
    plain = re.sub(r"[^A-Za-z0-9._ -]", "_", name)
    exact = "" if plain == name else f"; filename*=UTF-8''{quote(name, safe='')}"
    return f'attachment; filename="{plain}"{exact}'


def _warnings_header(done: TranslatedFile) -> str:
    listed, size = [], 0
    for warning in done.warnings:
        item = warning._replace(message=warning.message[:200])._asdict()
        size += len(json.dumps(item)) + 2
        if size > _WARNINGS_BYTES:
            break
        listed.append(item)
    return json.dumps({"count": done.warning_count, "warnings": listed})


def _request_body() -> dict[str, Any]:
    upload = {"type": "string", "format": "binary"}
    properties = {"file": upload | {"description": f"One of {', '.join(KINDS)}"}}
    for name, schema in FileRequest.model_json_schema()["properties"].items():
        if name not in JSON_ONLY:
            # A form has no null, and the API page would send every default that it is shown.
            own = schema | schema.get("anyOf", [{}])[0]
            properties[name] = {key: own[key] for key in own if key not in ("anyOf", "default")}
    properties["glossary"] = upload | {"description": "A CSV, TSV or TBX file, or a JSON object"}
    form = {"type": "object", "required": ["file", "target"], "properties": properties}
    return {"required": True, "content": {"multipart/form-data": {"schema": form}}}


DIALECT = Dialect(file_routes)
