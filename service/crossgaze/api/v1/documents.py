"""/v1/documents: translate a file as a stored job, which the client polls instead of waiting."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import IO, Any

from fastapi import APIRouter, Request, Response

from crossgaze.api.glossary_cache import with_terms_copied
from crossgaze.api.http.attachments import attachment_headers, left_header, translated_name
from crossgaze.api.http.connection import room_for_reply
from crossgaze.api.http.errors import Problem, error_responses
from crossgaze.api.service import Service, caller_of
from crossgaze.api.v1.files import FILE_REPLY, file_request, request_body
from crossgaze.api.v1.translate import BEARER, FAILURES, JSON
from crossgaze.errors import NotFinishedError
from crossgaze.formats.file_types import kind_of
from crossgaze.results import LeftValue, LineWarning
from crossgaze.serialization import to_json
from crossgaze.store.records import Status, StoredJob, Ticket

DOCUMENTS_ROUTE = "/v1/documents"


@dataclass
class DocumentWarning:
    line: int
    code: str
    message: str


@dataclass
class DocumentJob:
    id: str
    name: str  # the name of the translated file
    status: Status
    progress: float  # from 0 to 1
    target: str
    warnings: list[DocumentWarning]  # the first 1,000
    warning_count: int
    left: list[LeftValue]  # the first 1,000 values that are no prose
    left_count: int
    source: str | None = None
    error: Problem | None = None
    expires_at: str | None = None  # set once the job has ended


def document_routes(service: Service) -> APIRouter:
    router = APIRouter(prefix=DOCUMENTS_ROUTE, tags=["Crossgaze"], dependencies=[BEARER])
    failures = error_responses(401, 404, 503)

    @router.post(
        "",
        status_code=202,
        response_model=DocumentJob,
        responses=error_responses(*FAILURES),
        openapi_extra={"requestBody": request_body()},
    )
    async def submit(request: Request) -> Response:
        """Store a file to be translated. It takes the fields of /v1/translate/file."""
        async with file_request(service, request) as asked:
            ticket = await submit_job(service, request, asked.file, asked.name, asked.fields)
        job = StoredJob(ticket.id, asked.name, asked.fields["target"], "queued", 0, None, {})
        location = f"{request.scope.get('root_path', '')}{DOCUMENTS_ROUTE}/{job.id}"
        return Response(
            to_json(_document_job(job)), 202, asked.headers | {"Location": location}, JSON
        )

    @router.get("/{document_id}", response_model=DocumentJob, responses=failures)
    async def status(document_id: str, request: Request) -> Response:
        """The job's status and progress and, once it is done, its warnings."""
        ticket = Ticket(document_id, caller_of(request).owner)
        job = await service.storage.ask(ticket.owner, lambda store: store.jobs.get(ticket))
        return Response(to_json(_document_job(job)), media_type=JSON)

    @router.get(
        "/{document_id}/file",
        response_class=Response,
        responses={**failures, **error_responses(409), 200: FILE_REPLY},
    )
    async def download(document_id: str, request: Request) -> Response:
        """The translated file, until the job expires or is deleted."""
        ticket = Ticket(document_id, caller_of(request).owner)
        return await result_reply(service, request, ticket, once=False)

    @router.delete("/{document_id}", status_code=204, responses=failures)
    async def delete(document_id: str, request: Request) -> Response:
        """Stop the job, and delete its file."""
        ticket = Ticket(document_id, caller_of(request).owner)
        await service.storage.ask(ticket.owner, lambda store: store.jobs.delete(ticket))
        return Response(status_code=204)

    return router


async def submit_job(
    service: Service, request: Request, file: IO[bytes], name: str, fields: Mapping[str, Any]
) -> Ticket:
    """Check the file and its fields, so that a bad request fails at once, and queue the job."""
    caller = caller_of(request)

    def checked() -> tuple[bytes, dict[str, Any]]:
        content = file.read()
        caller.translator.check_file(content, name, caller.limits, fields)
        return content, with_terms_copied(fields)

    content, stored = await service.run(request, checked)
    ticket = await service.storage.ask(
        caller.owner, lambda store: store.jobs.add(caller.owner, name, content, stored)
    )
    service.jobs.wake()
    return ticket


async def result_reply(
    service: Service, request: Request, ticket: Ticket, *, once: bool
) -> Response:
    async with room_for_reply(request.scope):
        job, content = await service.storage.ask(
            ticket.owner, lambda store: store.jobs.result(ticket, once=once)
        )
    if content is None:
        cause = (
            f"failed: {job.outcome['error']['message']}" if job.has_ended else f"is {job.status}"
        )
        raise NotFinishedError(f"the document {cause}")
    kind = kind_of(job.name, job.outcome["format"])
    name, count = translated_name(job.name, job.target), job.outcome["warning_count"]
    headers = attachment_headers(name, kind, content, warnings_of(job), count)
    headers |= left_header(_left_of(job), job.outcome.get("left_count", 0))
    return Response(content, headers=headers | {"Cache-Control": "no-store"})


def warnings_of(job: StoredJob) -> list[LineWarning]:
    return [LineWarning(*each) for each in job.outcome.get("warnings", ())]


def _left_of(job: StoredJob) -> list[LeftValue]:
    return [LeftValue(*each) for each in job.outcome.get("left", ())]


def iso_time(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z")


def _document_job(job: StoredJob) -> DocumentJob:
    error = job.outcome.get("error")
    return DocumentJob(
        id=job.id,
        name=translated_name(job.name, job.target),
        status=job.status,
        progress=job.progress,
        target=job.target,
        warnings=[DocumentWarning(*each) for each in warnings_of(job)],
        warning_count=job.outcome.get("warning_count", 0),
        left=_left_of(job),
        left_count=job.outcome.get("left_count", 0),
        source=job.outcome.get("source"),
        error=error and Problem(**error),
        expires_at=iso_time(job.expires_at) if job.expires_at else None,
    )
