"""crossgaze serve"""

import logging
import socket
from typing import Annotated

from typer import Option

from crossgaze.cli import shared
from crossgaze.cli.loading import open_translator
from crossgaze.errors import CrossgazeError

logger = logging.getLogger(__name__)


def serve(
    model: shared.Models = None,
    model_dir: shared.ModelDir = None,
    offline: shared.Offline = False,
    host: Annotated[str, Option(envvar="CROSSGAZE_HOST")] = "127.0.0.1",
    port: Annotated[int, Option(envvar="CROSSGAZE_PORT", min=0, max=65535)] = 8000,
    device: shared.Device = "auto",
    precision: shared.Precision = "auto",
    threads: shared.Threads = None,
) -> None:
    """Run the HTTP service."""
    import uvicorn

    from crossgaze.api.app import create_app

    with (
        _bind(host, port) as listener,
        open_translator(model, model_dir, offline, device, precision, threads) as translator,
    ):
        config = uvicorn.Config(create_app(translator), log_config=None, access_log=False)
        listener.listen(config.backlog)
        shown = f"[{host}]" if ":" in host else host
        logger.info("Crossgaze is ready at http://%s:%d", shown, listener.getsockname()[1])
        uvicorn.Server(config).run([listener])


def _bind(host: str, port: int) -> socket.socket:
    """Claim the port first, so that a clash shows before a long export."""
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
