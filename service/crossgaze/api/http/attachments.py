"""Read an uploaded file from a form, and build the headers of the reply with its translation."""

import codecs
import json
import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from fastapi import Request
from python_multipart.exceptions import FormParserError
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException

from crossgaze.api.settings import Settings
from crossgaze.errors import InvalidRequestError, LimitError, OverloadedError
from crossgaze.formats.file_types import FileKind
from crossgaze.results import LeftValue, LineWarning

logger = logging.getLogger(__name__)

WARNINGS_HEADER = "X-Crossgaze-Warnings"
LEFT_HEADER = "X-Crossgaze-Left"
_WARNINGS_BYTES, _LEFT_BYTES = 2500, 700  # proxies commonly allow 4 KB for all headers
_DECODED_AT_A_TIME = 1 << 20


async def read_form(request: Request, settings: Settings) -> FormData:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise HTTPException(400, "send multipart/form-data, with the file and its fields")
    room = settings.max_file_bytes + settings.max_body_bytes  # the middleware enforces this
    try:
        return await request.form(max_files=8, max_part_size=room)
    except (FormParserError, UnicodeError) as error:
        raise HTTPException(400, "it is not valid multipart/form-data") from error
    except OSError as error:  # an upload of over a megabyte goes to a temporary file
        logger.error("an upload cannot be held: %s", error.strerror)
        raise OverloadedError("the service has no room for an upload just now; retry") from None


def uploaded_file(form: FormData, settings: Settings) -> UploadFile:
    """Return the field `file`, after checking its size and that of the other fields."""
    rest = sum(
        len(value.encode(errors="replace")) if isinstance(value, str) else value.size or 0
        for name, value in form.multi_items()
        if name != "file"
    )
    if len(form.getlist("file")) > 1:
        raise InvalidRequestError("file: is given twice")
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


def safe_name(given: str | None) -> str:
    """A client's file name, made fit for messages and headers. It is never used as a path."""
    last = re.split(r"[/\\]", given or "")[-1]
    return "".join(filter(str.isprintable, last)).strip()[-100:]


def translated_name(name: str, target: str) -> str:
    path = PurePosixPath(name)
    suffix = ".po" if path.suffix.lower() == ".pot" else path.suffix
    return safe_name(f"{path.stem}.{target.strip()}{suffix}")


def attachment_headers(
    name: str, kind: FileKind, content: bytes, warnings: Sequence[LineWarning], warning_count: int
) -> dict[str, str]:
    """The headers of a reply that holds a translated file, which is to be saved as `name`."""
    plain = re.sub(r"[^A-Za-z0-9._ -]", "_", name)
    exact = "" if plain == name else f"; filename*=UTF-8''{quote(name, safe='')}"
    return {
        "Content-Type": _content_type(kind, content),
        "Content-Disposition": f'attachment; filename="{plain}"{exact}',
        "X-Content-Type-Options": "nosniff",
        WARNINGS_HEADER: _warnings_header(warnings, warning_count),
    }


def _content_type(kind: FileKind, content: bytes) -> str:
    """Declare UTF-8 only if it is true. An app's string file may keep its platform's encoding."""
    is_utf8 = not kind.is_zipped and b"\0" not in content
    is_utf8 = is_utf8 and (not kind.resource or _is_utf8(content))
    return kind.media_type + "; charset=utf-8" * is_utf8


def _is_utf8(content: bytes) -> bool:
    """Decode in parts, since the whole as one string could take four times the file's size."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for start in range(0, len(content), _DECODED_AT_A_TIME):
            decoder.decode(content[start : start + _DECODED_AT_A_TIME])
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return True


def _warnings_header(warnings: Sequence[LineWarning], count: int) -> str:
    items = (each._replace(message=each.message[:200])._asdict() for each in warnings)
    return json.dumps({"count": count, "warnings": _fitting(items, _WARNINGS_BYTES)})


def left_header(left: Sequence[LeftValue], count: int) -> dict[str, str]:
    """The header on the values that are no prose, if the file has any."""
    items = (asdict(each) | {"value": each.value[:60]} for each in left)
    listed = json.dumps({"count": count, "left": _fitting(items, _LEFT_BYTES)})
    return {LEFT_HEADER: listed} if count else {}


def _fitting(items: Iterable[dict[str, Any]], room: int) -> list[dict[str, Any]]:
    listed = []
    for item in items:
        if (room := room - len(json.dumps(item)) - 2) < 0:
            break
        listed.append(item)
    return listed
