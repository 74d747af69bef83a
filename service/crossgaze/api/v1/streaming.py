"""Server-sent events from work that runs on another thread."""

import asyncio
from collections.abc import Callable

from fastapi import Request, Response
from starlette.types import Receive, Scope, Send

from crossgaze.api.http.errors import ErrorReply, classify, log_failure
from crossgaze.api.http.request_state import state_of
from crossgaze.api.service import Service
from crossgaze.serialization import to_json

EVENTS = "text/event-stream"
_HEADERS = {"content-type": EVENTS, "cache-control": "no-cache", "x-accel-buffering": "no"}
Emit = Callable[[str, object], None]


class EventStream(Response):
    """A reply of server-sent events. An error before the first one is an ordinary error reply."""

    def __init__(self, service: Service, request: Request, work: Callable[[Emit], None]) -> None:
        super().__init__()
        self._service, self._request, self._work = service, request, work

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        loop, queue = asyncio.get_running_loop(), asyncio.Queue[bytes | None]()

        def emit(name: str, data: object) -> None:
            loop.call_soon_threadsafe(queue.put_nowait, _event(name, data))

        task = asyncio.create_task(self._service.run(self._request, lambda: self._work(emit)))
        task.add_done_callback(lambda _: queue.put_nowait(None))
        started, last = False, b""
        try:
            while event := await queue.get():
                if not started:
                    raw = [(name.encode(), value.encode()) for name, value in _HEADERS.items()]
                    await send({"type": "http.response.start", "status": 200, "headers": raw})
                    started = True
                await send({"type": "http.response.body", "body": event, "more_body": True})
        finally:
            task.cancel()
        if error := task.exception():
            if not started:
                raise error
            status, problem = classify(error)
            if status == 500:
                log_failure(error, state_of(self._request).log)
            last = _event("error", ErrorReply(problem))
        await send({"type": "http.response.body", "body": last})


def _event(name: str, data: object) -> bytes:
    # JSON allows these characters unescaped, but some clients take them for line breaks.
    encoded = to_json(data)
    for character in "\x85\u2028\u2029":
        encoded = encoded.replace(character.encode(), b"\\u%04x" % ord(character))
    return b"event: %s\ndata: %s\n\n" % (name.encode(), encoded)
