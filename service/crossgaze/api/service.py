"""What every protocol's routes share: the translator, behind the operator's keys and limits."""

import asyncio
import hashlib
import hmac
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any, TypeVar

from fastapi import Request
from starlette.requests import ClientDisconnect

from crossgaze.api.intake import Intake
from crossgaze.api.job_runner import JobRunner
from crossgaze.api.metrics import Metrics
from crossgaze.api.settings import Settings
from crossgaze.api.storage import Storage
from crossgaze.errors import (
    CancelledError,
    MissingKeyError,
    OverloadedError,
    WrongKeyError,
    setting_names,
)
from crossgaze.limits import Limits
from crossgaze.results import TranslatedFile, Translation
from crossgaze.translator import Translator
from crossgaze.work import Turns, Work

T = TypeVar("T")


class Service:
    """The translator's methods block, so routes call them inside `run`, and give them `limits`."""

    def __init__(
        self, translator: Translator, settings: Settings, storage: Storage | None = None
    ) -> None:
        self.translator = translator
        self.settings = settings
        self.limits = Limits(
            settings.max_texts, settings.max_beam_size, settings.max_attention_cells
        )
        self.intake = Intake(settings)
        self.metrics = Metrics(
            translator.monitor,
            lambda: self.in_progress,
            lambda: self.intake.bytes_in_progress,
            lambda: self.jobs.count,
        )
        self.in_progress = 0  # changed on the event loop alone
        self.draining = False
        self._key_digests = [_digest(key) for key in settings.api_key]
        # These threads mostly wait; the scheduler's workers do the computing.
        self._threads = ThreadPoolExecutor(settings.max_requests, "crossgaze-request")
        self._turns = Turns()
        self.storage = storage or Storage(settings)
        self.jobs = JobRunner(self.storage, self.translate_file, self._turns, lambda: self.ready)

    @property
    def alive(self) -> bool:
        return self.translator.monitor.is_healthy(self.settings.stuck_seconds)

    @property
    def ready(self) -> bool:
        return self.alive and not self.draining

    def authorize(self, key: str | None) -> str:
        """Gives the key that owns what the caller stores. Where none is demanded, all are one."""
        if not self._key_digests:
            return ""
        if not key:
            raise MissingKeyError("this service needs an API key, and the request has none")
        given = _digest(key)
        # Digests hide each key's length, and a sum never stops at the first match.
        if not sum(hmac.compare_digest(given, each) for each in self._key_digests):
            raise WrongKeyError("the API key is not valid")
        return key

    def owner(self, request: Request) -> str:
        """Of a /v1 request."""
        return self.authorize(bearer_key(request.headers))

    def admit(self) -> None:
        if not self.alive:
            raise CancelledError("an inference worker is dead or stuck; send the request again")
        if self.draining:
            raise CancelledError("the service is shutting down; send the request again")
        if self.in_progress >= self.settings.max_requests:
            raise OverloadedError(
                f"{self.settings.max_requests} requests are in progress, which is the limit "
                f"({setting_names('max_requests')}); retry shortly"
            )

    async def run(self, request: Request, function: Callable[[], T]) -> T:
        """Call `function` off the event loop if there is room, and drop it if the client leaves."""
        self.admit()
        work = Work(self._turns)
        watcher = asyncio.create_task(_cancel_on_disconnect(request, work))
        self.in_progress += 1
        try:
            return await asyncio.wrap_future(self._threads.submit(work.run, function))
        except CancelledError:
            if watcher.done():
                raise ClientDisconnect from None
            raise
        finally:
            self.in_progress -= 1
            watcher.cancel()
            work.cancel()

    def translate(self, texts: list[str], **fields: Any) -> list[Translation]:
        results = self.translator.translate(texts, limits=self.limits, **fields)
        self.metrics.count_warnings(each.code for result in results for each in result.warnings)
        return results

    def translate_file(self, file: IO[bytes], **fields: Any) -> TranslatedFile:
        done = self.translator.translate_file(file, limits=self.limits, **fields)
        self.metrics.count_warnings(each.code for each in done.warnings)
        return done


def bearer_key(headers: Mapping[str, str]) -> str | None:
    scheme, _, key = headers.get("authorization", "").partition(" ")
    return key.strip() if scheme.lower() == "bearer" else None


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="surrogatepass")).digest()


async def _cancel_on_disconnect(request: Request, work: Work) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    work.cancel()
