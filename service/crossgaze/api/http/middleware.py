"""The middleware around every route, and the reply to an error."""

import asyncio
import logging
import re
import time
import uuid
from contextlib import nullcontext
from http import HTTPMethod

from fastapi import Request, Response
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crossgaze.api.http.connection import connection_of
from crossgaze.api.http.errors import ErrorReply, classify, error_headers, log_failure
from crossgaze.api.http.request_body import RequestBody
from crossgaze.api.http.request_state import SCOPE_KEY, RequestState, state_of
from crossgaze.api.monitoring.tracing import Span, log_and_trace
from crossgaze.api.route_group import RouteGroup, RouteTable
from crossgaze.api.service import Service, bearer_key
from crossgaze.concurrency.timeline import Timeline
from crossgaze.errors import (
    ModelUnavailableError,
    OverloadedError,
    QuotaExceededError,
    setting_names,
)
from crossgaze.serialization import to_json

logger = logging.getLogger("crossgaze.access")

_PROBE = re.compile("/health(/live|/ready)?")
_OPEN_PATH = re.compile(rf"/|{_PROBE.pattern}|/docs|/openapi\.json|/static/.+")
_SAFE_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")


async def error_response(routes: RouteTable, request: Request, error: Exception) -> Response:
    """Build the reply to an error, in the format of the protocol that the path belongs to."""
    _, group = routes.of(_path(request.scope))
    status, problem = classify(error, group.field_names if group else None)
    if status == 500:
        log_failure(error, state_of(request).log)
    elif isinstance(error, ModelUnavailableError):
        logger.error("%s", error, extra={"fields": state_of(request).log})
    headers, body = error_headers(status, error), ErrorReply(problem)
    if group and group.error_reply:
        status, body = group.error_reply(status, problem)
    return Response(to_json(body), status, headers, "application/json")


class RequestMiddleware:
    """Gives each request an id, checks its key and limits, answers its errors, and logs it."""

    def __init__(self, app: ASGIApp, service: Service, routes: RouteTable) -> None:
        self._app, self._service, self._routes = app, service, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status, request, path = time.perf_counter(), 0, Request(scope), _path(scope)
        given = request.headers.get("x-request-id", "")
        request_id = given if _SAFE_ID.fullmatch(given) else uuid.uuid4().hex

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message)["X-Request-ID"] = request_id
            await send(message)

        route, group = self._routes.of(path)
        has_file = bool(group and route in group.file_routes)
        body = RequestBody(self._service.body_budget, receive, has_file=has_file)
        timeline = Timeline() if self._service.tracing else None
        state = scope[SCOPE_KEY] = RequestState({"request_id": request_id}, body, timeline)
        try:
            self._admit(request, path, group)
            await self._service.pace(state.caller)
            await self._app(scope, body.receive, send_with_id)
        except Exception as error:  # uvicorn would log the message, which may quote user text
            reply = await error_response(self._routes, request, error)
            if not status:
                body.close()
                if isinstance(error, OverloadedError | QuotaExceededError):
                    await self._slow_down(request)
                await reply(scope, receive, send_with_id)
        finally:
            characters = self._service.finish(state, status)
            if not (route.startswith("/health") and status == 200):
                self._record(request, route, status, started, characters)

    def _admit(self, request: Request, path: str, group: RouteGroup | None) -> None:
        """Check the key and the limits before the body is read, so that a refusal is cheap."""
        connection = connection_of(request.scope)
        if connection and not _PROBE.fullmatch(path) and connection.connections.are_all_in_use:
            setting = setting_names("max_connections")
            raise OverloadedError(f"all connections are in use ({setting}); retry shortly")
        if not _OPEN_PATH.fullmatch(path) and not (group and group.checks_keys):
            caller = self._service.authorize(request, bearer_key(request.headers))
            if request.method == "POST" and path.startswith("/v1/") and group:
                self._service.admit(caller)
        declared = request.headers.get("content-length", "")
        state_of(request).body.expect(int(declared[:20]) if declared.isdecimal() else 0)

    async def _slow_down(self, request: Request) -> None:
        """Delay the refusal of a tenant that retries so fast that it fills the event loop."""
        tenant = state_of(request).log.get("tenant")
        if tenant is None or not self._service.directory.enforces_shares:
            return
        if self._service.pacing.is_refused_too_often(tenant):
            connection = connection_of(request.scope)
            with connection.closable() if connection else nullcontext():
                await asyncio.sleep(1)
                await self._service.pacing.wait_for_turn(tenant)

    def _record(
        self, request: Request, route: str, status: int, started: float, characters: int
    ) -> None:
        state, seconds = state_of(request), time.perf_counter() - started
        tenant = state.log.get("tenant")
        self._service.metrics.count_request(route, status, seconds, tenant)
        fields = {**state.log, "route": route, "status": status, "seconds": round(seconds, 4)}
        summary = f"{route} {status} {seconds * 1000:.0f} ms"
        if characters:
            fields["characters"] = characters
            summary += f", {characters} characters" if tenant else ""
        method = request.method if request.method in HTTPMethod.__members__ else "_OTHER"
        http = {"request.method": method, "route": route, "response.status_code": status}
        own = {"characters": characters, **state.log}
        name, has_failed = f"{method} {route}", status >= 500
        span = Span(name, started, state.timeline, has_failed, own, http, request.headers)
        log_and_trace(self._service.tracing, span, summary, fields)


def _path(scope: Scope) -> str:
    return str(scope["path"]).removeprefix(scope.get("root_path", ""))
