"""One client's connection: what it is waiting for, and how a large reply is sent over it."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, cast

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crossgaze.api.http.request_body import SLOWEST_BYTES_A_SECOND
from crossgaze.api.settings import Settings

if TYPE_CHECKING:
    from crossgaze.api.http.open_connections import OpenConnections

STATE_KEY = "crossgaze.connection"
_SENT_AT_A_TIME = 1 << 20  # bytes


class Connection(asyncio.Protocol):
    """One TCP connection. It wraps uvicorn's protocol, and notes when the client is awaited."""

    http: asyncio.Protocol
    transport: asyncio.Transport

    def __init__(self, connections: "OpenConnections") -> None:
        self.connections = connections
        self.active_at = time.monotonic()
        self.tenant: str | None = None  # the tenant of its latest request
        self.unsent_before = 0
        self._rest = memoryview(b"")  # the part of a large reply that has yet to be written
        self._headers_since: float | None = self.active_at  # set while headers arrive
        self._discarded: int | None = None  # bytes received of a body that was already refused
        self._requests = 0  # in progress; the next can begin just before the last has ended
        self._is_closable = False

    @property
    def unsent(self) -> int:
        return self.transport.get_write_buffer_size() + len(self._rest)

    @property
    def is_waiting(self) -> bool:
        return not self._requests or self._is_closable

    def is_late(self, now: float, settings: Settings) -> bool:
        """Whether headers are overdue. A client still sending a refused body gets more time."""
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
            """The transport would copy a large body whole, so keep it and send it in parts."""
            if len(message.get("body", b"")) > _SENT_AT_A_TIME and not message.get("more_body"):
                self._rest = memoryview(message["body"])
            else:
                await send(message)

        self._requests, self._headers_since, self.tenant = self._requests + 1, None, None
        try:
            await app(scope, watched, hold_large_body)
            while self._rest:
                part, rest = bytes(self._rest[:_SENT_AT_A_TIME]), self._rest[_SENT_AT_A_TIME:]
                self._rest = rest or memoryview(b"")  # an empty slice would keep the body alive
                await send({"type": "http.response.body", "body": part, "more_body": bool(rest)})
        finally:
            self._requests -= 1
            self._discarded = 0 if has_more else None
            self.connections.note_activity(self)

    @contextmanager
    def closable(self) -> Iterator[None]:
        """Within this block the request is only waiting, so it may be closed to make room."""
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
    """Wrap the application, so that each request is served through its `Connection`."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        connection = connection_of(scope)
        await (
            connection.serve(app, scope, receive, send) if connection else app(scope, receive, send)
        )

    return serve


def room_for_reply(scope: Scope) -> AbstractAsyncContextManager[None]:
    """Enter this to build a large reply. It waits while the tenant has many replies unread."""
    connection = connection_of(scope)
    return connection.connections.room_for_reply(connection) if connection else nullcontext()


def connection_of(scope: Scope) -> Connection | None:
    """The request's connection, or None under another server than ours, such as Ray's."""
    connection: Connection | None = scope.get("state", {}).get(STATE_KEY)
    return connection
