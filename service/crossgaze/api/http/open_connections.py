"""Limit the number of connections and enforce their deadlines, so stalled ones block nobody."""

import asyncio
import time
from collections import OrderedDict, defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from starlette.requests import ClientDisconnect

from crossgaze.api.http.connection import STATE_KEY, Connection
from crossgaze.api.settings import Settings

# So many new connections may exceed the limit for so long, which lets a health probe get through.
_ROOM_FOR_PROBES, _GRACE_SECONDS = 64, 0.5
# A tenant's unsent replies may take this multiple of --max-bytes-in-progress. Further ones wait.
_UNSENT_PARTS, _RETRY_SECONDS = 2, 0.1


class OpenConnections:
    """The table of all open connections. It is used only on the event loop, so it has no lock."""

    def __init__(self, settings: Settings, http: Callable[..., asyncio.Protocol]) -> None:
        self._settings, self._http = settings, http
        self._open = OrderedDict[Connection, None]()  # the least recently active first
        self._next_reply = defaultdict[str | None, asyncio.Lock](asyncio.Lock)  # by tenant
        self._sending = 0

    def protocol(self, app_state: dict[str, Any], **arguments: Any) -> Connection:
        """Uvicorn's protocol factory. It copies `app_state` into each request's scope."""
        connection = Connection(self)
        connection.http = self._http(app_state=app_state | {STATE_KEY: connection}, **arguments)
        return connection

    @property
    def are_all_in_use(self) -> bool:
        """Whether the connections that may not be closed are already over the limit."""
        limit = self._settings.max_connections
        return (
            len(self._open) > limit
            and sum(not self._may_close(each) for each in self._open) > limit
        )

    def add(self, connection: Connection) -> None:
        self._open[connection] = None
        self._close_surplus()

    def note_activity(self, connection: Connection) -> None:
        connection.active_at = time.monotonic()
        if connection in self._open:
            self._open.move_to_end(connection)

    def remove(self, connection: Connection) -> None:
        self._open.pop(connection, None)

    def enforce_deadlines(self) -> None:
        """Close the connections that are overdue. Call this several times a second."""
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
    async def room_for_reply(self, connection: Connection) -> AsyncIterator[None]:
        """Wait while the tenant has too many unread reply bytes. It builds one reply at a time."""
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

    def _may_close(self, connection: Connection) -> bool:
        """An idle connection may be closed, and so may downloads if they fill half the limit."""
        if connection.unsent:
            return 2 * self._sending > self._settings.max_connections
        return connection.is_waiting

    def _close_surplus(self) -> None:
        """Close connections over the limit, idlest first, but none whose request is running."""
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

    def _close(self, connection: Connection) -> None:
        self.remove(connection)
        connection.transport.abort()
