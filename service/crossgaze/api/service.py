"""What the routes share: the translator, and threads to wait for it on."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from fastapi import Request

from crossgaze.engine.cancellation import Cancellation
from crossgaze.translator import Translator

T = TypeVar("T")

# These threads mostly wait; the scheduler's workers do the computing.
_REQUEST_THREADS = 128


class Service:
    def __init__(self, translator: Translator) -> None:
        self.translator = translator
        self._threads = ThreadPoolExecutor(_REQUEST_THREADS, "crossgaze-request")

    async def run(self, request: Request, work: Callable[[], T]) -> T:
        """Do `work` off the event loop, and drop it if the client goes away."""
        cancellation = Cancellation()
        watcher = asyncio.create_task(_cancel_on_disconnect(request, cancellation))
        try:
            return await asyncio.wrap_future(self._threads.submit(cancellation.run, work))
        finally:
            watcher.cancel()
            cancellation.cancel()


async def _cancel_on_disconnect(request: Request, cancellation: Cancellation) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    cancellation.cancel()
