"""A request's body as it arrives: held to its size, to its time, and to the room that is left."""

import asyncio
import time

from starlette.types import Message, Receive

from crossgaze.api.settings import Settings
from crossgaze.api.tenants.directory import TenantDirectory
from crossgaze.api.tenants.shared_limit import SharedLimit
from crossgaze.errors import LimitError, OverloadedError, SlowUploadError, setting_names

# Up to this size a body is not counted, so that large ones cannot shut short requests out.
_SMALL_BYTES = 64 * 1024
# Each so many bytes that arrive earn an upload another second.
SLOWEST_BYTES_A_SECOND = 8 * 1024
_BETWEEN_LARGE_BODIES_SECONDS = 0.02
# A document's XML takes about a third of the memory that as much plain text does.
_UNPACKED_PER_BYTE = 3
_SETTING = "max_bytes_in_progress"


class BodyBudget:
    """The large bodies of all requests that are not yet answered. Used on the event loop alone."""

    def __init__(self, settings: Settings, directory: TenantDirectory) -> None:
        self.settings, self._directory = settings, directory
        self.bytes = SharedLimit(settings.max_bytes_in_progress, _SETTING, "bytes in progress")
        self._next_to_parse = asyncio.Lock()

    def take(self, tenant: str | None, size: int) -> None:
        """A request that has the service to itself is never refused for want of room.

        Callers whose key is still to come, in the body, have one share between them.
        """
        if self.bytes.total and self.bytes.is_full(size):
            raise OverloadedError(
                f"other requests leave too few of the {self.bytes.limit} bytes that may be in "
                f"progress ({setting_names(_SETTING)}); retry shortly"
            )
        if self._directory.enforces_shares:
            self.bytes.check_share(tenant, size)
        self.bytes.add(tenant, size)

    async def wait_to_parse(self) -> None:
        """Bodies are parsed on the event loop, so leave it a gap between two large ones."""
        async with self._next_to_parse:
            await asyncio.sleep(_BETWEEN_LARGE_BODIES_SECONDS)


class RequestBody:
    def __init__(self, body_budget: BodyBudget, receive: Receive, *, has_file: bool) -> None:
        self._budget, self._receive, self._has_file = body_budget, receive, has_file
        self._started = time.monotonic()
        self._tenant: str | None = None
        self._expected = self._seen = self._held = 0
        self._is_whole = self._is_closed = False

    @property
    def is_large(self) -> bool:
        return bool(self._held)

    def expect(self, size: int) -> None:
        settings = self._budget.settings
        # A file's own size is checked by its route; the rest of the form counts as a body.
        if size > settings.max_body_bytes + settings.max_file_bytes * self._has_file:
            setting = "max_file_bytes" if self._has_file else "max_body_bytes"
            cause = f"the body is over the limit of {getattr(settings, setting)} bytes"
            raise LimitError(cause, setting, "send it in parts")
        self._expected = max(self._expected, size)

    def assign(self, tenant: str) -> None:
        """Once its key is known. What it holds is then of that tenant's share."""
        held = self._held
        self._release()
        self._tenant = tenant
        self._hold(held)

    async def receive(self) -> Message:
        if self._is_whole:  # all that can still come is the client's leaving
            return await self._receive()
        self._hold(self._expected)  # only now, so that a wrong key in a header takes no room
        message = await self._next_part()
        self._seen += len(message.get("body", b""))
        self.expect(self._seen)
        self._hold(self._expected)
        self._is_whole = not message.get("more_body")
        if self._is_whole and self._held and message["type"] == "http.request":
            await self._budget.wait_to_parse()
        return message

    def count_unpacked(self, loop: asyncio.AbstractEventLoop, size: int) -> None:
        """From the request's thread. An archive of kilobytes can take as much as a large file."""

        async def hold() -> None:
            if not self._is_closed:
                self._hold(size // _UNPACKED_PER_BYTE)

        if size // _UNPACKED_PER_BYTE > max(self._held, _SMALL_BYTES):
            holding = asyncio.run_coroutine_threadsafe(hold(), loop)
            holding.result(self._budget.settings.stuck_seconds)

    def close(self) -> None:
        self._is_closed = True
        self._release()

    def _release(self) -> None:
        self._budget.bytes.add(self._tenant, -self._held)
        self._held = 0

    def _hold(self, size: int) -> None:
        if size > max(self._held, _SMALL_BYTES):
            self._release()
            self._budget.take(self._tenant, size)
            self._held = size

    async def _next_part(self) -> Message:
        patience = self._budget.settings.upload_seconds
        earned = self._seen / SLOWEST_BYTES_A_SECOND - (time.monotonic() - self._started)
        try:
            async with asyncio.timeout(patience + min(earned, 0)):
                return await self._receive()
        except TimeoutError:
            raise SlowUploadError(
                f"the body stalled or trickled for {patience:g} seconds after {self._seen} bytes "
                f"({setting_names('upload_seconds')}); send it again"
            ) from None
