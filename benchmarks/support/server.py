"""A `crossgaze serve` process on loopback, and a keep-alive client for it."""

import http.client
import select
import shutil
import socket
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import orjson

from benchmarks.speed.ctranslate2_worker import Run
from benchmarks.speed.subject import T5_SMALL, Subject
from benchmarks.support.common import peak_memory

_HOST = "127.0.0.1"
_PATIENCE_SECONDS = 900
_TRANSLATE = "/v1/translate"


@dataclass(frozen=True)
class Server:
    subject: Subject
    pid: int
    port: int
    seconds_to_ready: float

    def run(self, calls: list[list[str]], clients: int = 1, **options: object) -> Run:
        """Each client takes the next call as soon as it has its reply."""
        waiting = iter(range(len(calls)))
        texts: list[list[str]] = [[] for _ in calls]
        route, field = (
            ("/v1/summarize", "summaries")
            if self.subject.summarizes
            else (_TRANSLATE, "translations")
        )

        def client() -> None:
            # A connection a run: the server drops an idle one while the other side has its turn.
            with _connect(self.port) as connection:
                for index in waiting:
                    reply = _call(connection, route, self._body(calls[index]) | options)
                    texts[index] = [result["text"] for result in reply[field]]

        with ThreadPoolExecutor(clients) as pool:
            start = time.perf_counter()
            for running in [pool.submit(client) for _ in range(clients)]:
                running.result()
            seconds = time.perf_counter() - start
        return Run([text for each in texts for text in each], seconds)

    @contextmanager
    def translating(self, text: str) -> Iterator[Callable[[], bool]]:
        """Sends a request and drops it on exit. Gives a test of whether it is still under way."""
        with _connect(self.port) as connection:
            _send(connection, _TRANSLATE, self._body([text]))

            def under_way() -> bool:
                return not select.select([connection.sock], [], [], 0)[0]

            yield under_way
            if not under_way():
                _receive(connection, _TRANSLATE)  # so that a refusal is reported

    def describe_model(self) -> str:
        with _connect(self.port) as connection:
            model = _call(connection, "/v1/models")["models"][0]
        return f"{model['name']}, {model['precision']} ({model['device_reason']})"

    def peak_memory(self) -> str:
        return peak_memory(self.pid)

    def _body(self, texts: list[str]) -> dict[str, object]:
        body = {"text": texts, "beam_size": self.subject.beam_size}
        if not self.subject.summarizes:
            body |= dict(zip(("source", "target"), self.subject.languages, strict=True))
        length = self.subject.fixed_length
        return {**body, "raw": True, "max_tokens": length} if length else {**body}


def export_once(subject: Subject) -> None:
    """Fills Crossgaze's cache, so that an export is no part of a server's start or memory."""
    # Imported here, or the peer's worker would load them too and count them as its memory.
    from crossgaze.catalog.cache.bundles import prepare
    from crossgaze.catalog.sources import resolve

    prepare(resolve(subject.model), subject.precision, offline=False)


@contextmanager
def start_server(
    subject: Subject = T5_SMALL, command: Sequence[str] = (), others: Sequence[str] = ()
) -> Iterator[Server]:
    """Serves the model where the peer runs, with every other setting at its default.

    `command` takes the place of `crossgaze`. `others` are more models to load.
    """
    program = shutil.which("crossgaze", path=sysconfig.get_path("scripts"))
    if program is None:
        raise SystemExit("crossgaze is not installed here: run `pip install '.[bench]'`")
    port, flags = _free_port(), ["--device", subject.device]
    for model in (subject.model, *others):
        export_once(replace(subject, model=model))
        flags += ["--model", model]
    flags += ["--host", _HOST, "--port", str(port)]
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            [*(command or [program]), "serve", *flags], stdout=log, stderr=log
        )
        try:
            while not _is_ready(port):
                if process.poll() is not None or time.perf_counter() - start > _PATIENCE_SECONDS:
                    log.seek(0)
                    raise SystemExit(f"{log.read()}crossgaze serve did not become ready")
                time.sleep(0.02)
            yield Server(subject, process.pid, port, time.perf_counter() - start)
        finally:
            process.terminate()
            try:
                process.wait(timeout=30)
            except subprocess.TimeoutExpired:
                process.kill()


def _free_port() -> int:
    with socket.create_server((_HOST, 0)) as probe:
        return int(probe.getsockname()[1])


def _connect(port: int) -> closing[http.client.HTTPConnection]:
    return closing(http.client.HTTPConnection(_HOST, port, timeout=_PATIENCE_SECONDS))


def _is_ready(port: int) -> bool:
    try:
        with _connect(port) as connection:
            connection.request("GET", "/health/ready")
            return connection.getresponse().status == http.HTTPStatus.OK
    except ConnectionError:
        return False


def _call(connection: http.client.HTTPConnection, route: str, body: object = None) -> Any:
    _send(connection, route, body)
    return _receive(connection, route)


def _send(connection: http.client.HTTPConnection, route: str, body: object) -> None:
    if body is None:
        connection.request("GET", route)
    else:
        connection.request("POST", route, orjson.dumps(body), {"Content-Type": "application/json"})


def _receive(connection: http.client.HTTPConnection, route: str) -> Any:
    response = connection.getresponse()
    content = response.read()
    if response.status != http.HTTPStatus.OK:
        raise SystemExit(f"{route} answered {response.status}: {content.decode()}")
    return orjson.loads(content)
