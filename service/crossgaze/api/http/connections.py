"""Hold connections to a number and to deadlines, so that those that stall cannot stop the rest."""

import asyncio
import socket
import sys
import time
from collections import OrderedDict, defaultdict
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import (
    AbstractAsyncContextManager,
    asynccontextmanager,
    contextmanager,
    nullcontext,
    suppress,
)
from typing import Any, cast

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crossgaze.api.http.request_body import SLOWEST_BYTES_A_SECOND
from crossgaze.api.settings import Settings

# The event loop accepts so many at a time, and holds a few such lots before any can be closed.
ACCEPTED_AT_ONCE = 16
# Beyond the limit, so many may stay for the moment that it takes to send a request.
_ROOM_FOR_PROBES, _GRACE_SECONDS = 64, 0.5
# Open files that are left for those extra connections, uploads, the database and models.
_OTHER_FILES = 256
# A tenant's unsent replies may take so many times --max-bytes-in-progress. More wait their turn.
_UNSENT_PARTS, _RETRY_SECONDS = 2, 0.1
# Times --upload-seconds. Buffers of megabytes hide a slow reader's progress for minutes.
_READING_PATIENCE = 10
_SENT_AT_A_TIME = 1 << 20  # bytes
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


def limit_stalled_replies(listener: socket.socket, settings: Settings) -> None:
    """Have Linux end a connection whose client takes none of its reply for so long."""
    if option := getattr(socket, "TCP_USER_TIMEOUT", None):
        milliseconds = int(1000 * _READING_PATIENCE * settings.upload_seconds)
        listener.setsockopt(socket.IPPROTO_TCP, option, min(milliseconds, 2**31 - 1))


class Connections:
    """All open connections. It is used on the event loop alone."""

    def __init__(self, settings: Settings, http: Callable[..., asyncio.Protocol]) -> None:
        self._settings, self._http = settings, http
        self._open = OrderedDict["Connection", None]()  # the longest silent first
        self._next_reply = defaultdict[str | None, asyncio.Lock](asyncio.Lock)  # by tenant
        self._sending = 0

    def protocol(self, app_state: dict[str, Any], **arguments: Any) -> "Connection":
        """Uvicorn calls this for each connection, and copies its state into each request's."""
        connection = Connection(self)
        connection.http = self._http(app_state=app_state | {_STATE_KEY: connection}, **arguments)
        return connection

    @property
    def are_all_in_use(self) -> bool:
        """Whether the service is at work for more connections than the limit."""
        limit = self._settings.max_connections
        return (
            len(self._open) > limit
            and sum(not self._may_close(each) for each in self._open) > limit
        )

    def add(self, connection: "Connection") -> None:
        self._open[connection] = None
        self._close_surplus()

    def note_activity(self, connection: "Connection") -> None:
        connection.active_at = time.monotonic()
        if connection in self._open:
            self._open.move_to_end(connection)

    def remove(self, connection: "Connection") -> None:
        self._open.pop(connection, None)

    def enforce_deadlines(self) -> None:
        """Call this several times a second."""
        now, self._sending = time.monotonic(), 0
        for each in list(self._open):
            if (unsent := each.unsent) != each.unsent_before:
                each.unsent_before = unsent
                self.note_activity(each)
            if unsent:
                self._sending += 1
            elif each.is_late(now, self._settings):
                self._close(each)
        self._close_surplus()

    @asynccontextmanager
    async def room_for_reply(self, connection: "Connection") -> AsyncIterator[None]:
        """Wait while too much of the tenant's replies is unread. One at a time is let in."""
        tenant, most = connection.tenant, _UNSENT_PARTS * self._settings.max_bytes_in_progress
        with connection.closable():
            await self._next_reply[tenant].acquire()
        try:
            with connection.closable():
                while connection in self._open and self._unsent_of(tenant) > most:
                    await asyncio.sleep(_RETRY_SECONDS)
            if connection not in self._open:
                raise ClientDisconnect
            yield
        finally:
            self._next_reply[tenant].release()

    def _unsent_of(self, tenant: str | None) -> int:
        return sum(each.unsent for each in self._open if each.tenant == tenant)

    def _may_close(self, connection: "Connection") -> bool:
        """A download is spared, unless downloads are what fills the server."""
        if connection.unsent:
            return 2 * self._sending > self._settings.max_connections
        return connection.is_waiting

    def _close_surplus(self) -> None:
        """Of those that the service waits for. One that it works for is never closed."""
        if (surplus := len(self._open) - self._settings.max_connections) <= 0:
            return
        recent, closing = time.monotonic() - _GRACE_SECONDS, list[Connection]()
        for each in self._open:
            left = surplus - len(closing)
            if not left or (each.active_at > recent and left <= _ROOM_FOR_PROBES):
                break
            if self._may_close(each):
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
        self.active_at = time.monotonic()
        self.tenant: str | None = None  # of its last request
        self.unsent_before = 0
        self._rest = memoryview(b"")  # of a large reply, which the transport has yet to be given
        self._headers_since: float | None = self.active_at  # while they have not all come
        self._discarded: int | None = None  # bytes of a body that was refused before its end
        self._requests = 0  # the next can begin just before the last has ended
        self._is_closable = False

    @property
    def unsent(self) -> int:
        return self.transport.get_write_buffer_size() + len(self._rest)

    @property
    def is_waiting(self) -> bool:
        return not self._requests or self._is_closable

    def is_late(self, now: float, settings: Settings) -> bool:
        """A client that sends all of a refused body before it reads must still get its error."""
        if self._headers_since is None:
            return False
        if self._discarded is None:
            return now - self._headers_since > settings.header_seconds
        earned = self._discarded / SLOWEST_BYTES_A_SECOND
        return min(self._headers_since + earned, self.active_at) + settings.upload_seconds < now

    async def serve(self, app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        has_more = "transfer-encoding" in headers or headers.get("content-length", "0") != "0"

        async def watched() -> Message:
            nonlocal has_more
            with self.closable() if has_more else nullcontext():
                message = await receive()
            has_more = bool(message.get("more_body"))
            return message

        async def hold_large_body(message: Message) -> None:
            """The transport would copy it whole, so it goes in parts once the request has ended."""
            if len(message.get("body", b"")) > _SENT_AT_A_TIME and not message.get("more_body"):
                self._rest = memoryview(message["body"])
            else:
                await send(message)

        self._requests, self._headers_since, self.tenant = self._requests + 1, None, None
        try:
            await app(scope, watched, hold_large_body)
            while self._rest:
                part, rest = bytes(self._rest[:_SENT_AT_A_TIME]), self._rest[_SENT_AT_A_TIME:]
                self._rest = rest or memoryview(b"")  # an empty view would keep the whole alive
                await send({"type": "http.response.body", "body": part, "more_body": bool(rest)})
        finally:
            self._requests -= 1
            self._discarded = 0 if has_more else None
            self.connections.note_activity(self)

    @contextmanager
    def closable(self) -> Iterator[None]:
        """Meanwhile the service does no work for its request, and may close it to make room."""
        self._is_closable = True
        try:
            yield
        finally:
            self._is_closable = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.http.connection_made(transport)
        self.connections.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self.connections.remove(self)
        self.http.connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self.connections.note_activity(self)
        if not self._requests:
            self._headers_since = self._headers_since or self.active_at
            if self._discarded is not None:
                self._discarded += len(data)
        self.http.data_received(data)

    def eof_received(self) -> bool | None:
        return self.http.eof_received()

    def pause_writing(self) -> None:
        self.http.pause_writing()

    def resume_writing(self) -> None:
        self.http.resume_writing()


def with_connection_tracking(app: ASGIApp) -> ASGIApp:
    """The application, with each request made known to its connection."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        connection = connection_of(scope)
        await (
            connection.serve(app, scope, receive, send) if connection else app(scope, receive, send)
        )

    return serve


def room_for_reply(scope: Scope) -> AbstractAsyncContextManager[None]:
    """Around the making of a reply that may be large."""
    connection = connection_of(scope)
    return connection.connections.room_for_reply(connection) if connection else nullcontext()


def connection_of(scope: Scope) -> Connection | None:
    """None under another server than ours, such as Ray's."""
    connection: Connection | None = scope.get("state", {}).get(_STATE_KEY)
    return connection
