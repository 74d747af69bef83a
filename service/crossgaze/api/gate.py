"""What every request passes through: its id, its key, its body's limits, errors and the log."""

import logging
import re
import time
import traceback
import uuid
from collections.abc import Mapping

from fastapi import Request, Response
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crossgaze.api.dialect import Dialect
from crossgaze.api.intake import Body
from crossgaze.api.problems import ErrorReply, classify, error_headers
from crossgaze.api.service import Service
from crossgaze.errors import ModelUnavailableError
from crossgaze.serialization import to_json

logger = logging.getLogger("crossgaze.access")

FILE_ROUTE = "/v1/translate/file"
_OPEN_PATH = re.compile(r"/|/health(/live|/ready)?|/docs|/openapi\.json|/static/.+")
_SAFE_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")


class ErrorWriter:
    """Answers with an error in the shape of the protocol that owns the path."""

    def __init__(self, dialects: Mapping[str, Dialect]) -> None:
        self._dialects = dialects

    async def __call__(self, request: Request, error: Exception) -> Response:
        dialect = self._dialects.get(_path(request.scope))
        status, problem = classify(error, dialect.field_names if dialect else None)
        if status == 500:
            log_failure(error, request.scope)
        elif isinstance(error, ModelUnavailableError):
            logger.error("%s", error, extra={"fields": request.scope.get("crossgaze.log")})
        headers, body = error_headers(status, error), ErrorReply(problem)
        if dialect:
            status, body = dialect.error_reply(status, problem)
        return Response(to_json(body), status, headers, "application/json")


def log_failure(error: BaseException, scope: Scope) -> None:
    # An error's own message may quote the user's text; its type and its place cannot.
    place = "".join(traceback.format_tb(error.__traceback__))
    logger.error(
        "%s at\n%s", type(error).__name__, place, extra={"fields": scope.get("crossgaze.log")}
    )


class Gate:
    def __init__(self, app: ASGIApp, service: Service, dialects: Mapping[str, Dialect]) -> None:
        self._app, self._service, self._dialects = app, service, dialects
        self._write_error = ErrorWriter(dialects)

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

        body = Body(self._service.intake, receive, has_file=path == FILE_ROUTE)
        try:
            self._check_key(path, headers)
            if scope["method"] == "POST" and path.startswith("/v1/") and path in self._dialects:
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
            self._record(path, status, time.perf_counter() - started, request_id)

    def _check_key(self, path: str, headers: Headers) -> None:
        dialect = self._dialects.get(path)
        if not _OPEN_PATH.fullmatch(path) and not (dialect and dialect.checks_keys):
            scheme, _, key = headers.get("authorization", "").partition(" ")
            self._service.authorize(key.strip() if scheme.lower() == "bearer" else None)

    def _record(self, path: str, status: int, seconds: float, request_id: str) -> None:
        if path.startswith("/health") and status == 200:
            return
        # An unknown path is the client's own text, and a query string may hold a key.
        route = path if path in self._dialects else "other"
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
