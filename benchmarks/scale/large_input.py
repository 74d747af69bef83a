"""Memory, cancellation and fairness under input that is large, but within the default limits.

Linux only, since memory and CPU time are read from /proc. Exits with 1 if a target is missed.
"""

import argparse
import http.client
import io
import multiprocessing
import os
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

from benchmarks.load.overload import Server, encoded, started
from benchmarks.scale.text_scaling import echoing
from benchmarks.support.common import MODEL, TARGET
from benchmarks.support.large_files import SHAPES, large_file

_FILE_BYTES, _BODY_BYTES, _CLIENTS = 20 * 1024 * 1024, 2_000_000, 32
_FILE_MB, _CROWD_MB = 400, 1000
_STOP_SECONDS, _HEALTH_SECONDS, _SHORT_SECONDS = 1, 1, 2
_SHORT = encoded(text="Good morning.", target=TARGET)
_TICK_SECONDS = 0.1


@contextmanager
def warm_server(model: str) -> Iterator[tuple[Server, Callable[[], float]]]:
    """With a function that gives the most megabytes that it has added since."""
    with started(model, max_requests=128) as server:
        server.call("/v1/translate", _SHORT)
        server.reset_peak()
        idle = server.memory("VmRSS")
        yield server, lambda: server.memory("VmHWM") - idle


@contextmanager
def sent(server: Server, route: str, body: bytes, media_type: str) -> Iterator[None]:
    """A request whose caller leaves at the end of the block."""
    with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("POST", route, body, {"Content-Type": media_type})
        yield


def file_upload(files: dict[str, tuple[str, bytes]], **fields: str) -> tuple[str, bytes, str]:
    """The route, the body and its media type. `files` are names and contents, by their field."""
    boundary = "boundary-of-the-benchmark"
    head = f'--{boundary}\r\nContent-Disposition: form-data; name="{{}}"{{}}\r\n\r\n'.format
    parts = [(head(field, "") + value).encode() for field, value in fields.items()]
    for field, (name, content) in files.items():
        parts.append(head(field, f'; filename="{name}"').encode() + content)
    body = b"\r\n".join([*parts, f"--{boundary}--\r\n".encode()])
    return "/v1/translate/file", body, f"multipart/form-data; boundary={boundary}"


def metric(server: Server, name: str) -> float:
    values = re.findall(
        rf"^crossgaze_{name}\S* (\S+)$", server.call("/metrics").body.decode(), re.M
    )
    return sum(map(float, values))


def seconds_until_idle(server: Server, at_most: float = float("inf")) -> float:
    """To the start of the first tick in which it uses less than a fifth of a core."""
    left = time.perf_counter()
    while True:
        tick, before = time.perf_counter(), server.cpu_seconds()
        time.sleep(_TICK_SECONDS)
        if server.cpu_seconds() - before < _TICK_SECONDS / 5 or tick - left > at_most:
            return tick - left


def files(arguments: argparse.Namespace) -> bool:
    print("| 20 MiB file | First sentence, s | Added, MB | Stop early, s | Stop later, s |")
    print("| --- | --- | --- | --- | --- |")
    held = True
    for name in arguments.files:
        upload = file_upload({"file": (name, large_file(name, _FILE_BYTES))}, target=TARGET)
        with warm_server(arguments.model) as (server, added):
            with sent(server, *upload):
                time.sleep(0.3)
            stops = [seconds_until_idle(server)]
            tokens, start = metric(server, "tokens_total"), time.perf_counter()
            with sent(server, *upload):
                while metric(server, "tokens_total") == tokens:
                    time.sleep(_TICK_SECONDS)
                    if (
                        not metric(server, "requests_in_progress")
                        and time.perf_counter() > start + 9
                    ):
                        raise SystemExit(f"{name} was refused")
                first = time.perf_counter() - start
                time.sleep(arguments.seconds / 4)
            stops.append(seconds_until_idle(server))
            print(f"| {name} | {first:.1f} | {added():.0f} | {stops[0]:.1f} | {stops[1]:.1f} |")
            held &= added() <= _FILE_MB and max(stops) <= _STOP_SECONDS
    return held


def slowest_probes(server: Server, goes_on: Callable[[], bool]) -> tuple[float, float]:
    """Of health, and of a short translation, each asked over and over."""

    def slowest(path: str, body: bytes | None) -> float:
        seconds = 0.0
        while goes_on():
            reply = server.call(path, body)
            seconds = max(seconds, reply.seconds if reply.status == 200 else float("inf"))
            time.sleep(_TICK_SECONDS)
        return seconds

    with ThreadPoolExecutor() as threads:
        health = threads.submit(slowest, "/health/live", None)
        short = threads.submit(slowest, "/v1/translate", _SHORT)
        return health.result(), short.result()


def crowd(arguments: argparse.Namespace) -> bool:
    print("| 32 requests of 2 MB | Admitted | Added, MB | Health, s | Short request, s | Stop, s |")
    print("| --- | --- | --- | --- | --- | --- |")
    held = True
    for name, text_format in (
        ("page.html", "html"),
        ("one-line.txt", "text"),
        ("guide.md", "markdown"),
    ):
        text = large_file(name, _BODY_BYTES).decode()
        while len(body := encoded(text=text, target=TARGET, format=text_format)) > _BODY_BYTES:
            text = text[: len(text) * 99 // 100]
        with warm_server(arguments.model) as (server, added):
            with ExitStack() as callers, ThreadPoolExecutor(_CLIENTS) as threads:
                end = time.perf_counter() + arguments.seconds * 3
                for _ in range(_CLIENTS):
                    threads.submit(
                        callers.enter_context,
                        sent(server, "/v1/translate", body, "application/json"),
                    )
                health, short = slowest_probes(server, lambda end=end: time.perf_counter() < end)
                admitted = metric(server, "requests_in_progress")
            stop = seconds_until_idle(server)
            row = f"{admitted:.0f} | {added():.0f} | {health:.2f} | {short:.2f} | {stop:.1f}"
            print(f"| {text_format} | {row} |")
            held &= added() <= _CROWD_MB and health <= _HEALTH_SECONDS and short <= _SHORT_SECONDS
    return held


def attention(arguments: argparse.Namespace) -> bool:
    print("| Six calls for one head, 480 tokens | Added, MB | Health, s | Short request, s |")
    print("| --- | --- | --- | --- |")
    held, text = True, "The train leaves at seven and it stops in every small town " * 40
    for label, given in (("Searched", {}), ("Forced", {"translation": text})):
        body = encoded(text=text, target=TARGET, raw=True, layers=[0], heads=[0], **given)
        with warm_server(arguments.model) as (server, added), ThreadPoolExecutor(6) as threads:
            calls = [threads.submit(server.call, "/v1/attention", body) for _ in range(6)]
            health, short = slowest_probes(server, lambda own=calls: not all(map(Future.done, own)))
            print(f"| {label} | {added():.0f} | {health:.2f} | {short:.2f} |")
            held &= all(call.result().status == 200 for call in calls) and short <= _SHORT_SECONDS
    return held


def _echoed(model: str, name: str) -> tuple[float, float]:
    content, own = large_file(name, _FILE_BYTES), Server(os.getpid(), 0)
    translator = echoing(model)
    translator.translate("Good morning.", target=TARGET)
    own.reset_peak()
    idle, start = own.memory("VmRSS") - len(content) / 1e6, time.process_time()
    translator.translate_file(io.BytesIO(content), name=name, target=TARGET)
    return own.memory("VmHWM") - idle, time.process_time() - start


def whole(arguments: argparse.Namespace) -> bool:
    """A model would take days, so each sentence is answered with itself."""
    print("| 20 MiB file, to its end | Added, MB | CPU, s |\n| --- | --- | --- |")
    held, fresh = True, multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(mp_context=fresh, max_tasks_per_child=1) as processes:
        models = [arguments.model] * len(arguments.files)
        results = processes.map(_echoed, models, arguments.files)
        for name, (added, seconds) in zip(arguments.files, results, strict=True):
            print(f"| {name} | {added:.0f} | {seconds:.0f} |", flush=True)
            held &= added <= _FILE_MB
    return held


def main() -> None:
    parts = {each.__name__: each for each in (files, crowd, attention, whole)}
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.scale.large_input", description=__doc__
    )
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts)[:-1])
    parser.add_argument("--files", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--model", default=MODEL)
    parser.add_argument(
        "--seconds", type=float, default=20, help="scales how long each part watches"
    )
    arguments = parser.parse_args()
    missed = []
    for name in arguments.parts:
        missed += [] if parts[name](arguments) else [name]
        print(flush=True)
    if missed:
        raise SystemExit(f"a target is missed in: {', '.join(missed)}")


if __name__ == "__main__":
    main()
