"""What every request passes through: its id, its key, its body's limits, errors and the log."""

import logging
import re
import time
import uuid

from fastapi import Request, Response
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crossgaze.api.dialect import Dialect, Owners
from crossgaze.api.intake import Body
from crossgaze.api.problems import ErrorReply, classify, error_headers, log_failure
from crossgaze.api.service import Service, bearer_key
from crossgaze.errors import ModelUnavailableError
from crossgaze.serialization import to_json

logger = logging.getLogger("crossgaze.access")

_OPEN_PATH = re.compile(r"/|/health(/live|/ready)?|/docs|/openapi\.json|/static/.+")
_SAFE_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")


class ErrorWriter:
    """Answers with an error in the shape of the protocol that owns the path."""

    def __init__(self, owners: Owners) -> None:
        self._owners = owners

    async def __call__(self, request: Request, error: Exception) -> Response:
        _, dialect = self._owners.of(_path(request.scope))
        status, problem = classify(error, dialect.field_names if dialect else None)
        if status == 500:
            log_failure(error, request.scope.get("crossgaze.log"))
        elif isinstance(error, ModelUnavailableError):
            logger.error("%s", error, extra={"fields": request.scope.get("crossgaze.log")})
        headers, body = error_headers(status, error), ErrorReply(problem)
        if dialect:
            status, body = dialect.error_reply(status, problem)
        return Response(to_json(body), status, headers, "application/json")


class Gate:
    def __init__(self, app: ASGIApp, service: Service, owners: Owners) -> None:
        self._app, self._service, self._owners = app, service, owners
        self._write_error = ErrorWriter(owners)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status, headers, path = time.perf_counter(), 0, Headers(scope=scope), _path(scope)
        given = headers.get("x-request-id", "")
        request_id = given if _SAFE_ID.fullmatch(given) else uuid.uuid4().hex
        scope["crossgaze.log"] = {"request_id": request_id}

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message)["X-Request-ID"] = request_id
            await send(message)

        route, dialect = self._owners.of(path)
        body = Body(
            self._service.intake, receive, has_file=bool(dialect and route in dialect.file_routes)
        )
        try:
            self._check_key(path, dialect, headers)
            if scope["method"] == "POST" and path.startswith("/v1/") and dialect:
                self._service.admit()  # before the body is read, so that a refusal costs little
            declared = headers.get("content-length", "")
            body.expect(int(declared[:20]) if declared.isdecimal() else 0)
            await self._app(scope, body.receive, send_with_id)
        except Exception as error:  # nothing may reach the server's own log, which would quote it
            reply = await self._write_error(Request(scope), error)
            if not status:
                await reply(scope, receive, send_with_id)
        finally:
            body.release()
            self._record(route, status, time.perf_counter() - started, request_id)

    def _check_key(self, path: str, dialect: Dialect | None, headers: Headers) -> None:
        if not _OPEN_PATH.fullmatch(path) and not (dialect and dialect.checks_keys):
            self._service.authorize(bearer_key(headers))

    def _record(self, route: str, status: int, seconds: float, request_id: str) -> None:
        if route.startswith("/health") and status == 200:
            return
        self._service.metrics.count_request(route, status, seconds)
        fields = {
            "request_id": request_id,
            "route": route,
            "status": status,
            "seconds": round(seconds, 4),
        }
        logger.info("%s %d %.0f ms", route, status, seconds * 1000, extra={"fields": fields})


def _path(scope: Scope) -> str:
    return str(scope["path"]).removeprefix(scope.get("root_path", ""))
