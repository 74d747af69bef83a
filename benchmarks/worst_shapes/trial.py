"""Send one file to a server, and watch its memory and its health meanwhile."""

import http.client
import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from typing import Literal, NamedTuple

from benchmarks.load.overload import Server, encoded, started
from benchmarks.scale.large_input import file_upload, seconds_until_idle
from benchmarks.support.common import MODEL, SOURCE, TARGET

_SHORT = "note.txt", b"Good morning."
_POLL_SECONDS, _STOP_SECONDS = 0.05, 3
# What a server still holds counts against the next file.
_MOST_LEFT_MB = 150

Outcome = Literal["translated", "refused", "left running", "failed"]


class Trial(NamedTuple):
    outcome: Outcome
    detail: str
    added_mb: float
    seconds: float
    cpu_seconds: float
    health_seconds: float


class Bench(ExitStack):
    """A warm server, which is replaced once a file has left its mark on it."""

    _server: Server | None = None

    def trial(self, name: str, content: bytes, patience: float) -> Trial:
        """The caller leaves after `patience` seconds."""
        server, upload = self._server or self._start(), _upload(name, content)
        server.reset_peak()
        cpu, start, health = server.cpu_seconds(), time.perf_counter(), 0.0
        with ThreadPoolExecutor(1) as thread:
            answer = thread.submit(_answer, server, upload, patience)
            while not answer.done():
                health = max(health, _health_seconds(server))
                time.sleep(_POLL_SECONDS)
        outcome, detail, end = answer.result()
        added = float("inf")
        with suppress(IndexError):  # a dead process has no figures
            added = max(server.memory("VmHWM") - self._idle_mb, 0)
        trial = Trial(outcome, detail, added, end - start, server.cpu_seconds() - cpu, health)
        if outcome == "left running":
            seconds_until_idle(server, _STOP_SECONDS)
        if outcome == "failed" or server.memory("VmRSS") > self._idle_mb + _MOST_LEFT_MB:
            self.close()
        return trial

    def _start(self) -> Server:
        module = "benchmarks.worst_shapes.echoing_server"
        server = self._server = self.enter_context(started(MODEL, 8, module))
        self.callback(self._kill, server)
        _answer(server, _upload(*_SHORT), 60)
        server.call("/detect", encoded(q="Good morning."))  # the detector loads after the start
        self._idle_mb = server.memory("VmRSS")
        return server

    def _kill(self, server: Server) -> None:
        """One that is stuck in a file would not heed a request to stop."""
        os.kill(server.pid, signal.SIGKILL)
        self._server = None


def _upload(name: str, content: bytes) -> tuple[str, bytes, str]:
    fields = {"source": SOURCE, "target": TARGET}
    if name.startswith("glossary"):
        return file_upload({"file": _SHORT, "glossary": (name, content)}, **fields)
    if name.endswith((".csv", ".tsv")):
        fields["columns"] = "text"
    return file_upload({"file": (name, content)}, **fields)


def _answer(
    server: Server, upload: tuple[str, bytes, str], patience: float
) -> tuple[Outcome, str, float]:
    """With the time at which it came."""
    route, body, media_type = upload
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=patience)) as caller:
        try:
            caller.request("POST", route, body, {"Content-Type": media_type})
            reply = caller.getresponse()
            content = reply.read()
        except TimeoutError:
            return "left running", "", time.perf_counter()
        except (OSError, http.client.HTTPException) as error:
            return "failed", repr(error), time.perf_counter()
    if reply.status == 200:
        return "translated", "", time.perf_counter()
    if reply.status in (400, 413, 422):
        return "refused", json.loads(content)["error"]["message"], time.perf_counter()
    return "failed", f"status {reply.status}", time.perf_counter()


def _health_seconds(server: Server) -> float:
    with suppress(OSError, http.client.HTTPException):
        if (reply := server.call("/health/live")).status == 200:
            return reply.seconds
    return float("inf")
