"""The state behind all routes: the translator, the tenants, their limits and the store."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from fastapi import Request
from starlette.requests import ClientDisconnect

from crossgaze.api.glossary_cache import GlossaryCache
from crossgaze.api.housekeeping import Housekeeping
from crossgaze.api.http.connection import connection_of, room_for_reply
from crossgaze.api.http.request_body import BodyBudget
from crossgaze.api.http.request_state import RequestState, state_of
from crossgaze.api.job_runner import JobRunner
from crossgaze.api.monitoring.metrics import Metrics
from crossgaze.api.monitoring.tracing import tracing_from_environment
from crossgaze.api.settings import Settings
from crossgaze.api.storage import Storage
from crossgaze.api.tenants.caller import Caller
from crossgaze.api.tenants.directory import Tenant, TenantDirectory
from crossgaze.api.tenants.pacing import Pacing
from crossgaze.api.tenants.shared_limit import SharedLimit
from crossgaze.api.tenants.usage_meter import UsageMeter
from crossgaze.concurrency.cancellation import TimeSlicer, Work
from crossgaze.errors import CancelledError, CrossgazeError, OverloadedError, setting_names
from crossgaze.limits import Limits
from crossgaze.translator import Translator

logger = logging.getLogger(__name__)

T = TypeVar("T")

# A tenant with fewer requests in progress than this has its short ones served first.
_FEW_REQUESTS = 4


class Service:
    """The translator, shared among the callers of one HTTP server.

    A route calls `authorize` to find the caller, and then calls the translator inside `run`.
    """

    def __init__(
        self, translator: Translator, settings: Settings, storage: Storage | None = None
    ) -> None:
        self.translator = translator
        self.settings = settings
        self.draining = False
        self.directory = TenantDirectory(settings, translator)
        self.requests = SharedLimit(settings.max_requests, "max_requests", "requests in progress")
        self.connections = SharedLimit(settings.max_connections, "max_connections", "connections")
        self.body_budget = BodyBudget(settings, self.directory)
        self.metrics = Metrics(
            translator.engine,
            lambda: self.in_progress,
            lambda: self.body_budget.bytes.total,
            lambda: self.jobs.count,
        )
        self.tracing = tracing_from_environment()
        self._limits = Limits(
            settings.max_texts, settings.max_beam_size, settings.max_attention_cells
        )
        # These threads mostly wait; the scheduler's workers do the computing.
        self._threads = ThreadPoolExecutor(settings.max_requests, "crossgaze-request")
        self._slicer = TimeSlicer()
        self.pacing = Pacing(self._slicer.priority)
        self.storage = storage or Storage(settings)
        self.glossary_cache = GlossaryCache(self.storage)
        self.meter = UsageMeter(self.storage, self.directory, makes_store=bool(settings.keys))
        self._housekeeping = Housekeeping(self.storage, self.directory)
        self.jobs = JobRunner(
            self.storage,
            self.directory,
            self._caller,
            self._slicer,
            self.tracing,
            lambda: self.ready,
        )

    @property
    def alive(self) -> bool:
        return self.translator.engine.is_healthy(self.settings.stuck_seconds)

    @property
    def ready(self) -> bool:
        return self.alive and not self.draining

    @property
    def in_progress(self) -> int:
        return self.requests.total

    def start(self) -> None:
        """Start the threads that work with the store."""
        for each in (self.meter, self._housekeeping, self.jobs):
            if each.thread.ident is None:
                each.thread.start()

    def stop(self) -> None:
        """Stop the jobs first, so that the meter can still store their refunds."""
        for each in (self.jobs, self.meter, self._housekeeping):
            each.stop()
        if self.tracing:
            self.tracing.close()

    def reload_keys(self) -> None:
        """Read the keys file again. Requests in progress keep their tenant's old settings."""
        try:
            Work(self._slicer).run(self.directory.load)
        except (CrossgazeError, OSError) as error:
            logger.error("the keys stay as they were: %s", error, extra={"repeats": True})
            return
        self._housekeeping.adopt_rows_of_keys()
        logger.info("%s was read again", self.settings.keys)

    def authorize(self, request: Request, key: str | None) -> Caller:
        """Find the tenant that has this key, and count the request against its shares."""
        state, tenant = state_of(request), self.directory.find(key)
        if tenant.name:
            state.log["tenant"] = tenant.name
        if self.directory.enforces_shares:
            self.connections.check_share(tenant.name)
        if connection := connection_of(request.scope):
            connection.tenant = tenant.name
        state.body.assign(tenant.name)
        self.connections.add(tenant.name, 1)
        state.caller = self._caller(tenant)
        return state.caller

    def finish(self, state: RequestState, status: int) -> int:
        """Release what the request held, and return the characters that are billed for it."""
        state.body.close()
        if not (caller := state.caller):
            return 0
        self.connections.add(caller.tenant.name, -1)
        return caller.settle(is_delivered=status == 200)

    def admit(self, caller: Caller | None) -> None:
        if not self.alive:
            raise CancelledError("an inference worker is dead or stuck; send the request again")
        if self.draining:
            raise CancelledError("the service is shutting down; send the request again")
        if self.requests.is_full():
            raise OverloadedError(
                f"{self.settings.max_requests} requests are in progress, which is the limit "
                f"({setting_names('max_requests')}); retry shortly"
            )
        if not caller:
            return
        name, most = caller.tenant.name, caller.tenant.requests_at_once
        if most and self.requests.held[name] >= most:
            raise OverloadedError(
                f"{most} of your requests are in progress, which is your limit "
                "(requests_at_once); retry shortly"
            )
        if self.directory.enforces_shares:
            self.requests.check_share(name)

    async def pace(self, caller: Caller | None) -> None:
        """If the caller's tenant has many requests open, let other tenants use the loop first."""
        name = caller.tenant.name if caller and self.directory.is_shared else None
        if name and self.connections.held[name] > _FEW_REQUESTS:
            await self.pacing.wait_for_turn(name)

    async def run(self, request: Request, function: Callable[[], T]) -> T:
        """Call `function` off the event loop if there is room, and drop it if the client leaves."""
        state, caller = state_of(request), caller_of(request)
        if state.body.is_large:
            async with room_for_reply(request.scope):
                pass
        self.admit(caller)
        work = Work(self._slicer, caller.tenant.name, state.timeline)
        work.on_unpacked = partial(state.body.count_unpacked, asyncio.get_running_loop())
        if self.directory.is_shared:
            own = self.requests.held[caller.tenant.name]
            if own >= _FEW_REQUESTS:
                work.is_long = True
            elif self.in_progress > own or self.jobs.count:
                work.make_urgent()
        watcher = asyncio.create_task(_cancel_on_disconnect(request, work))
        self.requests.add(caller.tenant.name, 1)
        try:
            result = await asyncio.wrap_future(self._threads.submit(work.run, function))
            await self.pace(None if work.priority else caller)
            return result
        except CancelledError:
            if watcher.done():
                raise ClientDisconnect from None
            raise
        finally:
            self.requests.add(caller.tenant.name, -1)
            watcher.cancel()
            work.cancel()

    def _caller(self, tenant: Tenant) -> Caller:
        return Caller(tenant, self._limits, self.meter, self.metrics)


def caller_of(request: Request) -> Caller:
    caller = state_of(request).caller
    assert caller, "the route has not checked the key"
    return caller


def bearer_key(headers: Mapping[str, str]) -> str | None:
    scheme, _, key = headers.get("authorization", "").partition(" ")
    return key.strip() if scheme.lower() == "bearer" else None


async def _cancel_on_disconnect(request: Request, work: Work) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    work.cancel()
