"""Translate the stored documents. Every replica does, and takes over those of one that has died."""

import io
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from crossgaze.api.problems import Problem, classify, log_failure
from crossgaze.api.storage import Storage
from crossgaze.errors import (
    CancelledError,
    ModelUnavailableError,
    StoreUnavailableError,
    UnknownModelError,
    UnservedPairError,
)
from crossgaze.results import TranslatedFile
from crossgaze.store.records import Claim
from crossgaze.work import Turns, Work

# Each has a live request's share of the engine. With two, a long one does not hold up all others.
_AT_ONCE = 2
_BEAT_SECONDS = 0.5
_SWEEP_SECONDS = 5
_MOST_ATTEMPTS = 5
_DECLINED_SECONDS = 30
_WARNINGS_KEPT = 1000
_GIVEN_UP = Problem(
    "inference_failed", f"the service stopped {_MOST_ATTEMPTS} times during this document"
)

Translate = Callable[..., TranslatedFile]


@dataclass(eq=False)
class _Running:
    claim: Claim
    work: Work
    progress: float = 0


class JobRunner:
    """One thread claims jobs and holds on to them, and each job has a thread of its own."""

    def __init__(
        self, storage: Storage, translate: Translate, turns: Turns, is_ready: Callable[[], bool]
    ) -> None:
        self._storage, self._translate, self._turns = storage, translate, turns
        self._is_ready = is_ready
        self._running: set[_Running] = set()
        self._declined: dict[
            str, float
        ] = {}  # until when, since another replica may have its model
        self._wake, self._stopped = threading.Event(), False
        self._thread = threading.Thread(target=self._serve, name="crossgaze-jobs", daemon=True)

    @property
    def count(self) -> int:
        return len(self._running)

    def start(self) -> None:
        if self._thread.ident is None:
            self._thread.start()

    def wake(self) -> None:
        self._wake.set()

    def stop(self, patience: float = 5) -> None:
        """What is in work goes back to the queue at once."""
        self._stopped = True
        self.wake()
        self._thread.join(patience)

    def _serve(self) -> None:
        next_sweep = 0.0
        while not self._stopped:
            self._wake.clear()
            try:
                if self._storage.is_in_use:
                    self._beat()
                    if time.monotonic() > next_sweep:
                        self._storage.open().queue.delete_expired()
                        next_sweep = time.monotonic() + _SWEEP_SECONDS
            except StoreUnavailableError:  # it is logged, and the work in hand goes on
                pass
            except Exception as error:
                log_failure(error)
            self._wake.wait(_BEAT_SECONDS)
        with suppress(StoreUnavailableError):
            self._let_go()

    def _beat(self) -> None:
        queue = self._storage.open().queue
        if not self._is_ready():
            self._let_go()
            return
        for job in self._running.copy():
            if not queue.hold(job.claim, job.progress):
                job.work.cancel()
        now = time.monotonic()
        while self.count < _AT_ONCE:
            declined = [each for each, until in self._declined.copy().items() if until > now]
            own = [each.claim.id for each in self._running.copy()]
            if not (claim := queue.claim(but=[*declined, *own])):
                break
            self._running.add(job := _Running(claim, Work(self._turns)))
            threading.Thread(
                target=self._run, args=(job,), name="crossgaze-job", daemon=True
            ).start()

    def _let_go(self) -> None:
        for job in self._running.copy():
            job.work.cancel()
            self._storage.open().queue.release(job.claim, counts=False)

    def _run(self, job: _Running) -> None:
        try:
            ending = self._attempt(job)
            while ending:  # a finished translation waits for a database that is away
                with suppress(StoreUnavailableError):
                    self._storage.open().queue.end(job.claim, *ending)
                    break
                job.work.check()
                time.sleep(_BEAT_SECONDS)
        except (CancelledError, StoreUnavailableError):  # it is another's, or will be
            pass
        finally:
            self._running.discard(job)
            self.wake()

    def _attempt(self, job: _Running) -> tuple[bytes | None, dict[str, Any]] | None:
        """The file and the outcome, or None if the job is left to a later attempt."""
        claim = job.claim
        if claim.attempts > _MOST_ATTEMPTS:
            return None, {"error": asdict(_GIVEN_UP)}

        def translate() -> TranslatedFile:
            def note(share: float) -> None:
                job.progress = share

            return self._translate(
                io.BytesIO(claim.content), name=claim.name, on_progress=note, **claim.fields
            )

        try:
            done = job.work.run(translate)
        except CancelledError:
            raise
        except Exception as error:
            lacks_model = isinstance(
                error, ModelUnavailableError | UnknownModelError | UnservedPairError
            )
            if lacks_model and claim.attempts < _MOST_ATTEMPTS:
                self._decline(claim)
                return None
            status, problem = classify(error)
            if status == 500:
                log_failure(error)
            return None, {"error": asdict(problem)}
        warnings = done.warnings[:_WARNINGS_KEPT]
        return done.content, {
            "format": claim.fields.get("format"),
            "characters": done.characters,
            "source": done.source,
            "warnings": warnings,
            "warning_count": done.warning_count,
        }

    def _decline(self, claim: Claim) -> None:
        now = time.monotonic()
        current = {each: until for each, until in self._declined.copy().items() if until > now}
        self._declined = current | {claim.id: now + _DECLINED_SECONDS}
        self._storage.open().queue.release(claim, counts=True)
