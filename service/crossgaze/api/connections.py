"""Hold connections to a number and to deadlines, so that those that stall cannot stop the rest."""

import asyncio
import sys
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, cast

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crossgaze.api.settings import Settings

# The event loop accepts so many at a time, and holds a few such lots before any can be closed.
ACCEPTED_AT_ONCE = 16
# Beyond the limit, so many may stay for the moment that it takes to send a request.
_ROOM_FOR_PROBES, _GRACE_SECONDS = 64, 0.5
# For those, and for uploads, the database and models that are being loaded.
_OTHER_FILES = 256
# Of --max-bytes-in-progress: past so many unsent bytes, a reader that stops is soon cut off.
_UNSENT_PARTS, _SHORT_STALL_SECONDS = 2, 0.5
_STATE_KEY = "crossgaze.connection"


def connections_that_fit(wanted: int) -> int:
    """Within the limit on open files, which is first raised as far as is needed and allowed."""
    if sys.platform == "win32":
        return wanted
    import resource

    needed, (soft, hard) = wanted + _OTHER_FILES, resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= needed:
        return wanted
    raised = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
    with suppress(ValueError, OSError):  # macOS has a lower limit than it states
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
        soft = raised
    return max(soft - _OTHER_FILES, soft // 8)


class Connections:
    """All open connections. It is used on the event loop alone."""

    def __init__(self, settings: Settings, http: Callable[..., asyncio.Protocol]) -> None:
        self._settings, self._http = settings, http
        self._open = OrderedDict["Connection", None]()  # the longest silent first
        self._unsent_limit = _UNSENT_PARTS * settings.max_bytes_in_progress

    def protocol(self, app_state: dict[str, Any], **arguments: Any) -> "Connection":
        """Uvicorn calls this for each connection, and copies its state into each request's."""
        connection = Connection(self)
        connection.http = self._http(app_state=app_state | {_STATE_KEY: connection}, **arguments)
        return connection

    @property
    def are_all_in_use(self) -> bool:
        """Whether the service is at work for more connections than the limit."""
        limit = self._settings.max_connections
        return len(self._open) > limit and sum(not each.is_waiting for each in self._open) > limit

    def add(self, connection: "Connection") -> None:
        self._open[connection] = None
        self._close_the_longest_silent()

    def heard(self, connection: "Connection") -> None:
        connection.heard_at = time.monotonic()
        if connection in self._open:
            self._open.move_to_end(connection)

    def remove(self, connection: "Connection") -> None:
        self._open.pop(connection, None)

    def enforce_deadlines(self) -> None:
        """Call this several times a second."""
        now, settings = time.monotonic(), self._settings
        unsent = {each: size for each in self._open if (size := each.unsent)}
        is_much = sum(unsent.values()) > self._unsent_limit
        patience = _SHORT_STALL_SECONDS if is_much else settings.upload_seconds
        for each in list(self._open):
            if (size := unsent.get(each, 0)) != each.unsent_before:
                each.unsent_before = size
                self.heard(each)
            is_late = each.headers_since and now - each.headers_since > settings.header_seconds
            if now - each.heard_at > patience if size else is_late:
                self._close(each)
        self._close_the_longest_silent()

    def _close_the_longest_silent(self) -> None:
        """Of those that the service waits for. One that it works for is never closed."""
        if (surplus := len(self._open) - self._settings.max_connections) <= 0:
            return
        recent, closing = time.monotonic() - _GRACE_SECONDS, list[Connection]()
        for each in self._open:
            left = surplus - len(closing)
            if not left or (each.heard_at > recent and left <= _ROOM_FOR_PROBES):
                break
            if each.is_waiting:
                closing.append(each)
        for each in closing:
            self._close(each)

    def _close(self, connection: "Connection") -> None:
        self.remove(connection)
        connection.transport.abort()


class Connection(asyncio.Protocol):
    """Passes everything on to uvicorn's protocol, and notes whether it waits for its client."""

    http: asyncio.Protocol
    transport: asyncio.Transport

    def __init__(self, connections: Connections) -> None:
        self.connections = connections
        self.heard_at = time.monotonic()
        self.headers_since: float | None = self.heard_at  # while they have not all come
        self.unsent_before = 0
        self._requests = 0  # the next can begin just before the last has ended
        self._is_expendable = False

    @property
    def unsent(self) -> int:
        return self.transport.get_write_buffer_size()

    @property
    def is_waiting(self) -> bool:
        return not self._requests or self._is_expendable or bool(self.unsent)

    async def serve(self, app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
        has_more = True

        async def watched() -> Message:
            nonlocal has_more
            with self.expendable() if has_more else nullcontext():
                message = await receive()
            has_more = bool(message.get("more_body"))
            return message

        self._requests, self.headers_since = self._requests + 1, None
        try:
            await app(scope, watched, send)
        finally:
            self._requests -= 1
            self.connections.heard(self)

    @contextmanager
    def expendable(self) -> Iterator[None]:
        """Meanwhile the service does no work for its request, and may close it to make room."""
        self._is_expendable = True
        try:
            yield
        finally:
            self._is_expendable = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.http.connection_made(transport)
        self.connections.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self.connections.remove(self)
        self.http.connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self.connections.heard(self)
        if not (self._requests or self.headers_since):
            self.headers_since = self.heard_at
        self.http.data_received(data)

    def eof_received(self) -> bool | None:
        return self.http.eof_received()

    def pause_writing(self) -> None:
        self.http.pause_writing()

    def resume_writing(self) -> None:
        self.http.resume_writing()


def watched_app(app: ASGIApp) -> ASGIApp:
    """The application, with each request made known to its connection."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        connection = connection_of(scope)
        await (
            connection.serve(app, scope, receive, send) if connection else app(scope, receive, send)
        )

    return serve


def connection_of(scope: Scope) -> Connection | None:
    """None under another server than ours, such as Ray's."""
    connection: Connection | None = scope.get("state", {}).get(_STATE_KEY)
    return connection
