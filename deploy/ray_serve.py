"""Run the HTTP API as autoscaled Ray Serve replicas: python deploy/ray_serve.py

Ray sends this file's classes to its workers by value, so other machines need only the package.
Ray is imported inside functions, because it reads its variables on import.
"""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

import typer
from fastapi import FastAPI
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from typer import Option

from crossgaze import CrossgazeError, Translator
from crossgaze.api.app import create_app
from crossgaze.api.http.server import claim_port
from crossgaze.api.service import Service
from crossgaze.api.settings import Settings, load_settings
from crossgaze.api.tenants.keys_file import read_keys_file
from crossgaze.catalog.download.firefox_registry import registry_url
from crossgaze.cli import flags
from crossgaze.cli.loading import ModelOptions, open_translator, suggest_languages
from crossgaze.cli.parsing import Command, option_group
from crossgaze.engine.scheduling.cores import usable_cores
from crossgaze.text.language.likelihoods import identifier
from crossgaze.util.logs import LogFormat, configure_logs, log_repeats_once

APPLICATION = "crossgaze"
DRAIN_SECONDS = 50  # serve.delete gives up after 60


class Replica:
    """One copy of the service, with its own models and its own scheduler."""

    def __init__(
        self, load: Callable[[], Translator], settings: Settings, log_format: LogFormat
    ) -> None:
        configure_logs(log_format)
        log_repeats_once()
        self._service = Service(load(), settings)
        identifier()  # loaded before the replica takes traffic
        self._service.start()

    def __del__(self) -> None:
        """Ray calls this when the replica has drained. The last counts of use are then stored."""
        if hasattr(self, "_service"):
            self._service.stop()

    def __serve_build_asgi_app__(self) -> FastAPI:
        app = create_app(self._service)
        app.add_middleware(_WithoutRequestId)
        return app

    async def check_health(self) -> None:
        if not self._service.alive:
            raise RuntimeError("a translation worker is dead or stuck")


class _WithoutRequestId:
    """Ray's proxy appends X-Request-ID to every reply, so a client would see it twice."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_without(message: Message) -> None:
            if message["type"] == "http.response.start":
                del MutableHeaders(scope=message)["X-Request-ID"]
            await send(message)

        await self._app(scope, receive, send_without)


def replicas_that_fit(nodes: list[dict[str, float]], threads: int, gpus: int) -> int:
    """A replica cannot span machines, so each machine's resources count alone."""
    needs = {"CPU": threads, "GPU": gpus}
    return sum(
        int(min(node.get(kind, 0) // amount for kind, amount in needs.items() if amount))
        for node in nodes
    )


def _start_ray(address: str | None) -> None:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ.setdefault("RAY_DEDUP_LOGS", "0")  # it would fold similar access lines into one
    if not address:
        # Despite its name, this is what keeps Ray's own ports on loopback, on Linux too.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
        # Each replica still opens one gRPC port on every interface, which the token guards.
        os.environ.setdefault("RAY_AUTH_MODE", "token")
    try:
        import ray
    except ImportError:
        raise CrossgazeError("Ray is not installed; run: pip install '.[ray]'") from None
    if not address:
        ray.init("local", num_cpus=usable_cores(), include_dashboard=False)
        return
    try:
        ray.init(address)
    except ConnectionError as error:
        raise CrossgazeError(f"cannot reach Ray at {address}: {error}") from None


def _scaling(name: str, about: str) -> Any:
    return Option(envvar=f"CROSSGAZE_{name}", min=1, help=about, rich_help_panel="Replicas")


@option_group("models", ModelOptions, without=["device", "threads"])
def main(
    *,
    models: ModelOptions,
    max_model_memory: flags.MaxModelMemory = None,
    memory: flags.MemoryFiles = None,
    host: Annotated[str, Option(envvar="CROSSGAZE_HOST")] = "127.0.0.1",
    port: Annotated[int, Option(envvar="CROSSGAZE_PORT", min=1, max=65535)] = 8000,
    device: Annotated[
        Literal["auto", "cpu", "cuda"],
        Option(envvar="CROSSGAZE_DEVICE", help="cuda gives each replica a GPU. auto is cpu."),
    ] = "auto",
    log_format: Annotated[LogFormat, Option(envvar="CROSSGAZE_LOG_FORMAT")] = "text",
    threads: Annotated[int, _scaling("THREADS", "A replica's threads, and its CPUs.")] = 1,
    min_replicas: Annotated[int, _scaling("MIN_REPLICAS", "Always running.")] = 1,
    max_replicas: Annotated[int | None, _scaling("MAX_REPLICAS", "Default: all that fit.")] = None,
    target_requests: Annotated[
        int, _scaling("TARGET_REQUESTS", "More in progress on each replica add a replica.")
    ] = 16,
    ray_address: Annotated[
        str | None,
        Option(envvar="RAY_ADDRESS", help="Deploy to this cluster and return. Default: run here."),
    ] = None,
) -> None:
    """Run Crossgaze on Ray Serve. Keys and limits come from the CROSSGAZE_* variables."""
    configure_logs(log_format)
    settings = load_settings({})
    if settings.keys and not ray_address:
        read_keys_file(settings.keys, settings.max_stored_bytes)
    if max_replicas and max_replicas < min_replicas:
        raise CrossgazeError(f"--max-replicas {max_replicas} is below --min-replicas")
    gpus = int(device == "cuda")
    registry = registry_url(models.firefox_registry)
    models = replace(
        models, device="cuda" if gpus else "cpu", threads=threads, firefox_registry=registry
    )
    memory = [path.absolute() for path in memory or ()]
    load = partial(
        open_translator, models, memory=memory, max_model_memory=max_model_memory, prefetch=True
    )
    if not ray_address:
        # Ray reports these failures late, after retries and inside tracebacks.
        claim_port(host, port).close()
        if min_replicas * threads > usable_cores():
            raise CrossgazeError(
                f"{min_replicas} replicas of {threads} threads do not fit {usable_cores()} cores; "
                "lower --min-replicas or --threads"
            )
        if not gpus:  # this process would keep a CUDA context
            load(prefetch=False).close()

    suggest_languages(models)
    _start_ray(ray_address)
    import ray
    from ray import serve

    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    room = replicas_that_fit(nodes, threads, gpus)
    if room < min_replicas and not ray_address:  # a cluster may grow
        raise CrossgazeError(f"--device cuda needs {min_replicas} GPUs, and Ray found {room}")
    deployment = serve.deployment(
        serve.ingress()(Replica),
        ray_actor_options={"num_cpus": threads, "num_gpus": gpus},
        # Above the service's own limit, so that batches fill and a full replica answers 429.
        max_ongoing_requests=2 * settings.max_requests,
        max_queued_requests=settings.max_requests,
        autoscaling_config={
            "min_replicas": min_replicas,
            "max_replicas": max_replicas or max(room, min_replicas),
            "target_ongoing_requests": min(target_requests, settings.max_requests / 2),
            "upscale_delay_s": 10,
        },
        graceful_shutdown_timeout_s=DRAIN_SECONDS,
    )
    # Ray's access log would hold paths, which are the client's own text.
    ray_logs = {"encoding": log_format.upper(), "enable_access_log": False}
    serve.start(http_options={"host": host, "port": port}, logging_config=ray_logs)
    serve.run(
        deployment.bind(load, settings, log_format), name=APPLICATION, logging_config=ray_logs
    )

    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    logging.getLogger("crossgaze").info("Crossgaze is ready at http://%s:%d", host, port)
    if not ray_address:
        stop.wait()
        serve.delete(APPLICATION)  # returns once the replicas have finished their requests
        serve.shutdown()


if __name__ == "__main__":
    command = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    command.command(cls=Command)(main)
    try:
        command()
    except CrossgazeError as error:
        sys.exit(f"error: {error}")
