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
    """Passes everything on to uvicorn's protocol, and notes whether it waits for its client."""

    http: asyncio.Protocol
    transport: asyncio.Transport

    def __init__(self, connections: "OpenConnections") -> None:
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
    connection: Connection | None = scope.get("state", {}).get(STATE_KEY)
    return connection
