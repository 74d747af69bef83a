"""Run the application under uvicorn, and drain it on a signal."""

import gc
import logging
import socket
import sys
import threading
from types import FrameType

import uvicorn

from crossgaze.api.app import create_app
from crossgaze.api.service import Service
from crossgaze.errors import CrossgazeError
from crossgaze.text.language.detection import identifier

logger = logging.getLogger(__name__)

# How long a client that has stopped reading may hold up the exit, once its work is done.
_LAST_WRITE_SECONDS = 30
# A collection stops every request. With Python's default, text that is merely in flight outlives
# the young generations, and sets off a full collection every few seconds that frees nothing.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
# A worker needs the interpreter several times a step, and waits this long for it beside text work.
_SWITCH_SECONDS = 0.001


class _DrainingServer(uvicorn.Server):
    """Keeps listening while it drains, so that probes see 503 and not a refused connection."""

    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service = service

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if self._service.draining:  # a second signal does not wait
            self.should_exit = self.force_exit = True
        self._service.draining = True

    async def on_tick(self, counter: int) -> bool:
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


def run_server(service: Service, listener: socket.socket) -> None:
    config = uvicorn.Config(
        create_app(service),
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=_LAST_WRITE_SECONDS,
    )
    server = _DrainingServer(config, service)
    gc.freeze()  # or each full collection would stop every request to walk through all the imports
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    sys.setswitchinterval(_SWITCH_SECONDS)
    # The language detector loads beside the start, so that neither it nor a request waits long.
    threading.Thread(target=identifier, daemon=True).start()
    with server.capture_signals():
        listener.listen(config.backlog)
        host, port = listener.getsockname()[:2]
        logger.info(
            "Crossgaze is ready at http://%s:%d", f"[{host}]" if ":" in host else host, port
        )
        server.run([listener])
