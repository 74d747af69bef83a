"""What every protocol's routes share: the pipeline, behind the operator's keys and limits."""

import asyncio
import hashlib
import hmac
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from fastapi import Request
from starlette.requests import ClientDisconnect

from crossgaze.api.metrics import Metrics
from crossgaze.api.settings import Settings
from crossgaze.errors import (
    CancelledError,
    InvalidRequestError,
    LimitError,
    MissingKeyError,
    OverloadedError,
    WrongKeyError,
    setting_names,
)
from crossgaze.pipeline.jobs import Listener
from crossgaze.requests import AlignRequest, AttentionRequest, TranslateRequest
from crossgaze.results import AlignResult, AttentionResult, Translation
from crossgaze.translator import Translator, pipeline_of
from crossgaze.work import Cancellation

T = TypeVar("T")


class Service:
    """`translate`, `attention` and `align` block, so routes call them inside `run`."""

    def __init__(self, translator: Translator, settings: Settings) -> None:
        self.translator = translator
        self.settings = settings
        self._pipeline = pipeline_of(translator)
        self.catalog = self._pipeline.catalog
        self.metrics = Metrics(self._pipeline.scheduler, lambda: self.in_progress)
        self.in_progress = 0  # changed on the event loop alone
        self.draining = False
        self._key_digests = [_digest(key) for key in settings.api_key]
        # These threads mostly wait; the scheduler's workers do the computing.
        self._threads = ThreadPoolExecutor(settings.max_requests, "crossgaze-request")

    @property
    def alive(self) -> bool:
        return self._pipeline.scheduler.is_healthy(self.settings.stuck_seconds)

    @property
    def ready(self) -> bool:
        return self.alive and not self.draining

    def authorize(self, key: str | None) -> None:
        if not self._key_digests:
            return
        if not key:
            raise MissingKeyError("this service needs an API key, and the request has none")
        given = _digest(key)
        # Digests hide each key's length, and a sum never stops at the first match.
        if not sum(hmac.compare_digest(given, each) for each in self._key_digests):
            raise WrongKeyError("the API key is not valid")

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

    async def run(self, request: Request, work: Callable[[], T]) -> T:
        """Do `work` off the event loop, if there is room, and drop it if the client goes away."""
        self.admit()
        cancellation = Cancellation()
        watcher = asyncio.create_task(_cancel_on_disconnect(request, cancellation))
        self.in_progress += 1
        try:
            return await asyncio.wrap_future(self._threads.submit(cancellation.run, work))
        except CancelledError:
            if watcher.done():
                raise ClientDisconnect from None
            raise
        finally:
            self.in_progress -= 1
            watcher.cancel()
            cancellation.cancel()

    def translate(
        self,
        request: TranslateRequest,
        listener: Listener | None = None,
        *,
        from_file: bool = False,
    ) -> list[Translation]:
        """A file is limited by its size, however many texts it holds."""
        self.check_beam(request.beam_size)
        if not from_file:
            self.check_count("text", len(request.texts))
        results = self._pipeline.translate(request, listener, self.settings.max_attention_cells)
        self.metrics.count_warnings(each for result in results for each in result.warnings)
        return results

    def attention(self, request: AttentionRequest) -> AttentionResult:
        self.check_beam(request.beam_size)
        return self._pipeline.attention(request, self.settings.max_attention_cells)

    def align(self, request: AlignRequest) -> list[AlignResult]:
        self.check_count("pairs", len(request.pairs))
        return self._pipeline.align(request)

    def check_beam(self, size: int | None) -> None:
        if size and size > self.settings.max_beam_size:
            raise InvalidRequestError(
                f"beam_size: the limit is {self.settings.max_beam_size} "
                f"({setting_names('max_beam_size')})"
            )

    def check_count(self, field: str, count: int) -> None:
        if count > self.settings.max_texts:
            cause = f"{field}: has {count} items, over the limit of {self.settings.max_texts}"
            raise LimitError(cause, "max_texts", "send them in several requests")


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="surrogatepass")).digest()


async def _cancel_on_disconnect(request: Request, cancellation: Cancellation) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    cancellation.cancel()
