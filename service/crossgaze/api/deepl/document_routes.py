"""DeepL's documents: upload, ask for the status, and fetch the result once."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from fastapi import APIRouter, Request, Response
from pydantic import Field

from crossgaze.api.compatibility import failure_message, json_reply
from crossgaze.api.deepl.common import (
    KEY_FIELD,
    DeepLKey,
    DeepLOptions,
    read_request,
    route_options,
    validated_options,
)
from crossgaze.api.http.attachments import safe_name
from crossgaze.api.http.forms import authorized_upload, documented_upload
from crossgaze.api.service import Service, caller_of
from crossgaze.api.v1.documents import result_reply, submit_job
from crossgaze.errors import InvalidRequestError
from crossgaze.request_fields import Name
from crossgaze.store.records import Status, StoredJob, Ticket

UPLOAD_ROUTE = "/v2/document"
_BYTES = "application/octet-stream"


class DeepLUpload(DeepLOptions):
    filename: str | None = Field(
        None, description="In the place of the upload's own", examples=[""]
    )
    output_format: str | None = Field(None, description="Only the file's own", examples=[""])


class DeepLDocumentKey(DeepLKey):
    document_key: Name


@dataclass
class DeepLHandle:
    document_id: str
    document_key: str


@dataclass
class DeepLStatus:
    document_id: str
    status: Status
    error_message: str | None = None
    billed_characters: int | None = None


def add_document_routes(router: APIRouter, service: Service) -> None:
    uploading = route_options(DeepLHandle, DeepLUpload, "POST", 404, 429, 456, 503)
    uploading["openapi_extra"] = documented_upload(DeepLUpload)

    @router.get(UPLOAD_ROUTE, include_in_schema=False)
    @router.post(UPLOAD_ROUTE, **uploading)
    async def upload_document(request: Request) -> Response:
        """Store `file` to be translated."""
        async with authorized_upload(service, request, KEY_FIELD) as (given, upload):
            asked = validated_options(DeepLUpload, given)
            name = safe_name(asked.filename or upload.filename) or "file"
            suffix = PurePosixPath(name).suffix[1:].lower()
            if (asked.output_format or suffix).lower().lstrip(".") != suffix:
                raise InvalidRequestError("a file keeps its own format", field="output_format")
            fields = await asked.common_fields(service, caller_of(request).owner)
            ticket = await submit_job(service, request, upload.file, name, fields)
        return json_reply(DeepLHandle(ticket.id, ticket.secret or ""))

    @router.get(UPLOAD_ROUTE + "/{document_id}", include_in_schema=False)
    @router.post(
        UPLOAD_ROUTE + "/{document_id}",
        **route_options(DeepLStatus, DeepLDocumentKey, "POST", 404, 503),
    )
    async def document_status(document_id: str, request: Request) -> Response:
        """Whether the document is queued, being translated, done or failed."""
        _, job = await _find(service, request, document_id)
        failure = failure_message(job)
        status: Status = "error" if failure else job.status
        return json_reply(DeepLStatus(job.id, status, failure, job.outcome.get("characters")))

    fetching = route_options(None, DeepLDocumentKey, "POST", 404, 503)
    fetching["responses"][200] = {"content": {_BYTES: {}}}

    @router.get(UPLOAD_ROUTE + "/{document_id}/result", include_in_schema=False)
    @router.post(UPLOAD_ROUTE + "/{document_id}/result", response_class=Response, **fetching)
    async def document_result(document_id: str, request: Request) -> Response:
        """Download the translated file, which is then deleted."""
        ticket, job = await _find(service, request, document_id)
        if failure := failure_message(job):
            raise InvalidRequestError(f"the document failed: {failure}")
        reply = await result_reply(service, request, ticket, once=True)
        reply.headers["Content-Type"] = _BYTES
        return reply


async def _find(service: Service, request: Request, document_id: str) -> tuple[Ticket, StoredJob]:
    asked, owner = await read_request(service, request, DeepLDocumentKey)
    ticket = Ticket(document_id, owner, asked.document_key)
    return ticket, await service.storage.ask(owner, lambda store: store.jobs.get(ticket))
