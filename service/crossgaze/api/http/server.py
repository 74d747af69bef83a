"""Run the application under uvicorn, and drain it on a signal."""

import gc
import logging
import signal
import socket
import sys
import threading
from queue import SimpleQueue
from types import FrameType
from typing import Any, cast

import uvicorn
from uvicorn.protocols.http.auto import AutoHTTPProtocol

from crossgaze.api.app import create_app
from crossgaze.api.http.connection import with_connection_tracking
from crossgaze.api.http.errors import logging_failures
from crossgaze.api.http.open_connections import OpenConnections
from crossgaze.api.http.os_limits import ACCEPTED_AT_ONCE, limit_stalled_replies
from crossgaze.api.service import Service
from crossgaze.errors import CrossgazeError
from crossgaze.text.language.likelihoods import identifier

logger = logging.getLogger(__name__)

# How long a client that has stopped reading may hold up the exit, once its work is done.
_LAST_WRITE_SECONDS = 30
# Garbage collection pauses every request. With Python's default threshold, the objects of requests
# in progress set off a full collection every few seconds, which frees nothing.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
# The GIL's switch interval. An engine worker needs the GIL several times in each decoding step.
_SWITCH_SECONDS = 0.001
_BACKLOG = 4096


class Server(uvicorn.Server):
    """A uvicorn server that limits connections. It listens while draining, so probes see 503."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._connections = OpenConnections(service.settings, AutoHTTPProtocol)
        config = uvicorn.Config(
            with_connection_tracking(create_app(service)),
            http=cast(Any, self._connections.protocol),
            ws="none",
            backlog=ACCEPTED_AT_ONCE,
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=_LAST_WRITE_SECONDS,
        )
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        for listener in sockets or ():
            limit_stalled_replies(listener, self._service.settings)
        await super().startup(sockets)
        # asyncio accepts a whole backlog at once, so it got a short one. The kernel's may be long.
        for listener in sockets or ():
            listener.listen(_BACKLOG)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if self._service.draining:  # a second signal exits without waiting
            self.should_exit = self.force_exit = True
        self._service.draining = True

    async def on_tick(self, counter: int) -> bool:
        self._connections.enforce_deadlines()
        service = self._service
        drained = service.draining and not (service.in_progress and service.alive)
        return await super().on_tick(counter) or drained


def claim_port(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # asyncio turns Nagle's algorithm off only on sockets that name their protocol.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise CrossgazeError(
            f"cannot listen on {host}:{port}: {error.strerror}; choose another --host or --port"
        ) from error
    return listener


def catch_hangups() -> SimpleQueue[int]:
    """Make SIGHUP, which asks for the keys to be reloaded, go to the returned queue."""
    hangups = SimpleQueue[int]()
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, lambda number, _: hangups.put(number))
    return hangups


def _reload_keys(service: Service, hangups: SimpleQueue[int]) -> None:
    while hangups.get():
        with logging_failures():
            service.reload_keys()


def run_server(
    service: Service, listener: socket.socket, hangups: SimpleQueue[int] | None = None
) -> None:
    if hangups:
        threading.Thread(target=_reload_keys, args=(service, hangups), daemon=True).start()
    server = Server(service)
    gc.freeze()  # or every full collection would pause all requests to walk the imported modules
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    sys.setswitchinterval(_SWITCH_SECONDS)
    # Load the language detector in the background, so that start-up does not wait for it.
    threading.Thread(target=identifier, daemon=True).start()
    with server.capture_signals():
        listener.listen(_BACKLOG)
        host, port = listener.getsockname()[:2]
        logger.info(
            "Crossgaze is ready at http://%s:%d", f"[{host}]" if ":" in host else host, port
        )
        server.run([listener])
