"""Receive a request's body within the limits on its size, its speed and all bodies' memory."""

import asyncio
import time

from starlette.types import Message, Receive

from crossgaze.api.settings import Settings
from crossgaze.api.tenants.directory import TenantDirectory
from crossgaze.api.tenants.shared_limit import SharedLimit
from crossgaze.errors import LimitError, OverloadedError, SlowUploadError, setting_names

# Bodies up to this size are not counted, so that large ones cannot shut short requests out.
_SMALL_BYTES = 64 * 1024
# An upload's deadline moves back by a second for every so many bytes that arrive.
SLOWEST_BYTES_A_SECOND = 8 * 1024
_BETWEEN_LARGE_BODIES_SECONDS = 0.02
# A document's XML takes about a third of the memory that as much plain text does.
_UNPACKED_PER_BYTE = 3
_SETTING = "max_bytes_in_progress"


class BodyBudget:
    """The memory budget for the large bodies of unanswered requests. For the event loop only."""

    def __init__(self, settings: Settings, directory: TenantDirectory) -> None:
        self.settings, self._directory = settings, directory
        self.bytes = SharedLimit(settings.max_bytes_in_progress, _SETTING, "bytes in progress")
        self._next_to_parse = asyncio.Lock()

    def take(self, tenant: str | None, size: int) -> None:
        """Reserve `size` bytes, or refuse. If nothing else is reserved, any size is granted.

        Requests whose key is in the body, and so not yet known, share the tenant None.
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
        """Parsing blocks the event loop, so leave a gap between two large bodies."""
        async with self._next_to_parse:
            await asyncio.sleep(_BETWEEN_LARGE_BODIES_SECONDS)


class RequestBody:
    """One request's body as it arrives. Its `receive` wraps ASGI's, and enforces the limits."""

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
        # The route checks the file's own size. The rest of the form has a body's limit.
        if size > settings.max_body_bytes + settings.max_file_bytes * self._has_file:
            setting = "max_file_bytes" if self._has_file else "max_body_bytes"
            cause = f"the body is over the limit of {getattr(settings, setting)} bytes"
            raise LimitError(cause, setting, "send it in parts")
        self._expected = max(self._expected, size)

    def assign(self, tenant: str) -> None:
        """Once the key is known, move the reserved bytes to that tenant's share."""
        held = self._held
        self._release()
        self._tenant = tenant
        self._hold(held)

    async def receive(self) -> Message:
        if self._is_whole:  # only a disconnect can still arrive
            return await self._receive()
        self._hold(self._expected)  # not earlier, so that a wrong key reserves nothing
        message = await self._next_part()
        self._seen += len(message.get("body", b""))
        self.expect(self._seen)
        self._hold(self._expected)
        self._is_whole = not message.get("more_body")
        if self._is_whole and self._held and message["type"] == "http.request":
            await self._budget.wait_to_parse()
        return message

    def count_unpacked(self, loop: asyncio.AbstractEventLoop, size: int) -> None:
        """Reserve memory for what an archive unpacks to. The request's thread calls this."""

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
