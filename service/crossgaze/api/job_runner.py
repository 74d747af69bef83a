"""Translate stored documents in the background, including those of a replica that has died."""

import io
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, astuple, dataclass
from threading import Event, Thread
from typing import Any

from crossgaze.api.http.errors import Problem, classify, log_failure, logging_failures
from crossgaze.api.monitoring.tracing import Span, Tracing, log_and_trace
from crossgaze.api.storage import Storage
from crossgaze.api.tenants.caller import Caller
from crossgaze.api.tenants.directory import Tenant, TenantDirectory
from crossgaze.concurrency.cancellation import TimeSlicer, Work
from crossgaze.concurrency.timeline import Timeline
from crossgaze.errors import (
    CancelledError,
    ModelUnavailableError,
    StoreUnavailableError,
    UnknownModelError,
    UnservedPairError,
)
from crossgaze.store.records import TENANT_PREFIX, Claim

# Jobs that run at once. With two, a long one does not hold up all the others.
_AT_ONCE = 2
# On a shared service, a tenant with no running job may start one more, up to this total.
_AT_ONCE_FOR_SEVERAL = 4
_BEAT_SECONDS = 0.5
_MOST_ATTEMPTS = 5
_DECLINED_SECONDS = 30
_WARNINGS_KEPT = 1000
_LACKING_MODEL = ModelUnavailableError, UnknownModelError, UnservedPairError
_GIVEN_UP = Problem(
    "inference_failed", f"the service stopped {_MOST_ATTEMPTS} times during this document"
)
_NO_TENANT = Problem("wrong_key", "the tenant that sent this document is no longer known")


@dataclass(eq=False)
class _Running:
    claim: Claim
    caller: Caller | None  # None if this replica does not know its tenant
    work: Work
    progress: float = 0


class JobRunner:
    """Runs this replica's document jobs, each on a thread of its own.

    One more thread claims jobs from the store's queue, and renews the leases of the running ones.
    """

    def __init__(
        self,
        storage: Storage,
        directory: TenantDirectory,
        caller: Callable[[Tenant], Caller],
        slicer: TimeSlicer,
        tracing: Tracing | None,
        is_ready: Callable[[], bool],
    ) -> None:
        self._storage, self._directory, self._caller = storage, directory, caller
        self._slicer, self._tracing, self._is_ready = slicer, tracing, is_ready
        self._running: set[_Running] = set()
        # Jobs left to other replicas, which may have the model or know the tenant, and until when.
        self._declined: dict[str, float] = {}
        self._wake, self._stopped = Event(), False
        self.thread = Thread(target=self._serve, name="crossgaze-jobs", daemon=True)

    @property
    def count(self) -> int:
        return len(self._running)

    def wake(self) -> None:
        self._wake.set()

    def stop(self, patience: float = 5) -> None:
        """Cancel the running jobs, and put them back in the queue at once."""
        self._stopped = True
        self.wake()
        deadline = time.monotonic() + patience
        self.thread.join(patience)
        while self._running and time.monotonic() < deadline:  # wait for their refunds
            time.sleep(0.01)

    def _serve(self) -> None:
        while not self._stopped:
            self._wake.clear()
            with logging_failures():
                if self._storage.is_in_use:
                    self._heartbeat()
            self._wake.wait(_BEAT_SECONDS)
        with suppress(StoreUnavailableError):
            self._release_all()

    def _heartbeat(self) -> None:
        queue = self._storage.open().queue
        if not self._is_ready():
            self._release_all()
            return
        for job in self._running.copy():
            if not queue.renew_lease(job.claim, job.progress):
                job.work.cancel()
        now = time.monotonic()
        while self.count < (_AT_ONCE_FOR_SEVERAL if self._directory.is_shared else _AT_ONCE):
            declined = [each for each, until in self._declined.copy().items() if until > now]
            own = [each.claim.id for each in self._running.copy()]
            if not (claim := queue.claim([*declined, *own], of_idle_owner=len(own) >= _AT_ONCE)):
                break
            tenant = self._tenant_of(claim)
            timeline = Timeline() if self._tracing else None
            work = Work(self._slicer, tenant.name if tenant else "", timeline)
            job = _Running(claim, self._caller(tenant) if tenant else None, work)
            self._running.add(job)
            Thread(target=self._run, args=(job,), name="crossgaze-job", daemon=True).start()

    def _tenant_of(self, claim: Claim) -> Tenant | None:
        database, tenants = self._storage.open().database, self._directory.tenants
        if claim.owner.startswith(TENANT_PREFIX):
            named = (each for each in tenants if each.owner.is_tenant)
            return next((each for each in named if database.id_of(each.owner) == claim.owner), None)
        # A lone key has no memory or quota, so its job can be finished even if the key is gone.
        holders = (each for each in tenants if claim.owner in database.ids_of(each.owner))
        return next(holders, self._directory.anyone)

    def _release_all(self) -> None:
        running = self._running.copy()
        for job in running:
            job.work.cancel()
        for job in running:
            self._storage.open().queue.release(job.claim, counts=False)

    def _run(self, job: _Running) -> None:
        started, status = time.perf_counter(), "left"
        try:
            ending = self._attempt(job)
            while ending:  # keep trying to store the result while the database is unavailable
                with suppress(StoreUnavailableError):
                    if self._storage.open().queue.end(job.claim, *ending):
                        status = "error" if ending[0] is None else "done"
                    break
                job.work.check()
                time.sleep(_BEAT_SECONDS)
        except (CancelledError, StoreUnavailableError):  # another worker has the job, or will
            pass
        finally:
            if job.caller:
                self._record(job, job.caller, status, started)
            self._running.discard(job)
            self.wake()

    def _record(self, job: _Running, caller: Caller, status: str, started: float) -> None:
        """Log the attempt. Its characters are billed only if its result was stored."""
        characters, name = caller.settle(is_delivered=status == "done"), caller.tenant.name
        fields: dict[str, str | int] = {"job_status": status, "characters": characters}
        if name:
            fields["tenant"] = name
        span = Span("job", started, job.work.timeline, status == "error", fields)
        log_and_trace(self._tracing, span, f"job {status}, {characters} characters", fields)

    def _attempt(self, job: _Running) -> tuple[bytes | None, dict[str, Any]] | None:
        """Return the translated file and the outcome, or None to leave the job for later."""
        claim, caller = job.claim, job.caller
        if claim.attempts > _MOST_ATTEMPTS:
            return None, {"error": asdict(_GIVEN_UP)}
        if not caller:  # without the tenant's memory, the translation would differ
            if claim.attempts == _MOST_ATTEMPTS:
                return None, {"error": asdict(_NO_TENANT)}
            self._decline(claim)
            return None

        def note(share: float) -> None:
            job.progress = share

        options = {"name": claim.name, "on_progress": note, **claim.fields}
        try:
            done = job.work.run(lambda: caller.translate_file(io.BytesIO(claim.content), **options))
        except CancelledError:
            raise
        except Exception as error:
            if isinstance(error, _LACKING_MODEL) and claim.attempts < _MOST_ATTEMPTS:
                self._decline(claim)
                return None
            status, problem = classify(error)
            if status == 500:
                log_failure(error)
            return None, {"error": asdict(problem)}
        return done.content, {
            "format": claim.fields.get("format"),
            "characters": done.characters,
            "source": done.source,
            "warnings": done.warnings[:_WARNINGS_KEPT],
            "warning_count": done.warning_count,
            "left": [astuple(each) for each in done.left[:_WARNINGS_KEPT]],
            "left_count": done.left_count,
        }

    def _decline(self, claim: Claim) -> None:
        now = time.monotonic()
        current = {each: until for each, until in self._declined.copy().items() if until > now}
        self._declined = current | {claim.id: now + _DECLINED_SECONDS}
        self._storage.open().queue.release(claim, counts=True)
