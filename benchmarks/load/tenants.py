"""What one caller can do to another: floods of requests, stalled connections, a huge glossary.

python -m benchmarks.load.tenants [--model MODEL --to pt]

Linux only. The server has a limit of 1,024 open files. Exits with 1 if a target is missed.
"""

import argparse
import asyncio
import http.client
import itertools
import multiprocessing
import re
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path
from typing import NamedTuple

import orjson

from benchmarks.load.overload import SENTENCES, encoded
from benchmarks.support.common import MODEL, TARGET

_MOST_SLOWDOWN, _MOST_SECONDS, _MOST_LOG_BYTES = 3, 15, 100_000
_SHORT = "She reads a letter from her brother in the garden."
_KEYS = '[loud]\nkeys = ["loud-key"]\n[quiet]\nkeys = ["quiet-key"]\n'


class Flood(NamedTuple):
    clients: int
    path: str
    body: Callable[[int, str], bytes]  # by a number that makes it differ, and the target
    content_type: str = "application/json"


def _sentences(number: int, count: int) -> list[str]:
    return [f"{SENTENCES[n % 4][:-1]} on day {number % 997} of {n}." for n in range(count)]


def _texts(count: int, **fields: object) -> Callable[[int, str], bytes]:
    return lambda n, target: encoded(text=_sentences(n, count), target=target, **fields)


def _page(number: int, target: str) -> bytes:
    page = "".join(f"<p><b>{each}</b></p>" for each in _sentences(number, 10_000))
    part = "--b\r\nContent-Disposition: form-data; name={}\r\n\r\n{}\r\n".format
    return (part("target", target) + part('file; filename="a.html"', page) + "--b--\r\n").encode()


FLOODS = {
    "256 clients, a sentence each": Flood(256, "/v1/translate", _texts(1, source="en")),
    "32 clients, a sentence each": Flood(32, "/v1/translate", _texts(1, source="en")),
    "128 clients, 200 sentences each": Flood(128, "/v1/translate", _texts(200)),
    "16 clients, 50 sentences, beam 16": Flood(16, "/v1/translate", _texts(50, beam_size=16)),
    "8 files of 10,000 sentences": Flood(
        8, "/v1/translate/file", _page, "multipart/form-data; boundary=b"
    ),
}


@contextmanager
def _server(model: str) -> Iterator[tuple[int, Path]]:
    """Its port and its log."""
    with tempfile.TemporaryDirectory() as name, (log := Path(name) / "log").open("wb") as stream:
        (keys := Path(name) / "keys.toml").write_text(_KEYS)
        command = ["sh", "-c", 'ulimit -n 1024 && exec "$@"', "sh", sys.executable, "-m"]
        command += ["crossgaze", "serve", "--host", "127.0.0.1", "--port", "0", "--model", model]
        command += ["--keys", str(keys), "--database", f"sqlite:///{name}/store"]
        process = subprocess.Popen(command, stderr=stream)
        try:
            while not (found := re.search(r"ready at \S+:(\d+)\D", log.read_text())):
                if process.poll() is not None:
                    raise SystemExit(log.read_text())
                time.sleep(0.05)
            yield int(found[1]), log
        finally:
            process.terminate()
            process.wait()


def _call(port: int, path: str, body: bytes | None = None) -> tuple[float, bytes]:
    """As the quiet tenant, on a new connection. Gives the seconds and the reply."""
    headers = {"Content-Type": "application/json", "Authorization": "Bearer quiet-key"}
    start = time.perf_counter()
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("POST" if body else "GET", path, body, headers)
        reply = connection.getresponse()
        content = reply.read()
    if reply.status >= 300:
        raise SystemExit(f"{path} answered {reply.status}: {content.decode()}")
    return time.perf_counter() - start, content


def _times(port: int, body: bytes, count: int, gap: float) -> list[float]:
    return [time.sleep(gap) or _call(port, "/v1/translate", body)[0] for _ in range(count)]


def _flood(port: int, name: str, target: str, served: "Synchronized[int]") -> None:
    """Each client sends its next request at once, even after a 429."""
    flood, numbers = FLOODS[name], itertools.count()

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while True:
            body = flood.body(next(numbers), target)
            head = f"POST {flood.path} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer loud-key\r\n"
            head += f"Content-Type: {flood.content_type}\r\nContent-Length: {len(body)}\r\n\r\n"
            writer.write(head.encode() + body)
            reply = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(reply.partition(b"content-length:")[2].split()[0]))
            if (status := int(reply.split()[1])) not in (200, 429):
                raise SystemExit(f"the flood was answered with {status}")
            served.value += status == 200

    async def clients() -> None:
        await asyncio.gather(*(client() for _ in range(flood.clients)))

    asyncio.run(clients())


def floods(port: int, target: str, names: list[str], rounds: int, gap: float) -> bool:
    body, ratios = encoded(text=_SHORT, source="en", target=target), []
    print(
        "| Flood | Alone, ms | Beside it, ms | Ratio | 9th decile, ms | Flood's replies a second |"
    )
    print("| --- | --- | --- | --- | --- | --- |")
    for name in names:
        alone, beside, own_ratios, rates = [], [], [], []
        for _ in range(rounds):
            alone += (before := _times(port, body, 15, gap))
            served = multiprocessing.Value("i", 0)
            flooding = multiprocessing.Process(target=_flood, args=(port, name, target, served))
            flooding.start()
            time.sleep(3)
            start, count = time.perf_counter(), served.value
            beside += (during := _times(port, body, 20, gap))
            rates.append((served.value - count) / (time.perf_counter() - start))
            if not flooding.is_alive():
                raise SystemExit("the flood has stopped")
            flooding.kill()
            flooding.join()
            own_ratios.append(statistics.median(during) / statistics.median(before))
            while b"crossgaze_requests_in_progress 0" not in _call(port, "/metrics")[1]:
                time.sleep(0.1)
            time.sleep(1)
        ratios.append(statistics.median(own_ratios))
        print(
            f"| {name} | {statistics.median(alone) * 1000:.0f} "
            f"| {statistics.median(beside) * 1000:.0f} | {ratios[-1]:.1f} "
            f"| {statistics.quantiles(beside, n=10)[-1] * 1000:.0f} "
            f"| {statistics.median(rates):.0f} |"
        )
    return max(ratios, default=0) <= _MOST_SLOWDOWN


def unfinished_connections(port: int, log: Path, target: str) -> bool:
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 8192), hard))
    body, before, slowest = encoded(text=_SHORT, target=target), log.stat().st_size, 0.0
    with ExitStack() as stack:
        for _ in range(2000):
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
            with suppress(ConnectionError):
                connection.sendall(b"POST /v1/translate HTTP/1.1\r\nHost: a\r\n")
        for _ in range(_MOST_SECONDS):
            seconds = _call(port, "/health/ready")[0] + _call(port, "/v1/translate", body)[0]
            slowest = max(slowest, seconds)
            time.sleep(1)
    grown = log.stat().st_size - before
    print(f"\n2,000 unfinished connections: health and a translation took at most {slowest:.2f} s,")
    print(f"and the log grew by {grown} bytes, with the lines of those translations.")
    return slowest <= _MOST_SECONDS and grown < _MOST_LOG_BYTES


def large_glossary(port: int, target: str) -> None:
    entries = "".join(f"t{n:05} x\tw{n:05}\n" for n in range(100_000))
    fields = encoded(name="a", source_lang="en", target_lang=target, entries=entries)
    glossary = orjson.loads(_call(port, "/v2/glossaries", fields)[1])["glossary_id"]
    plain = encoded(text=_SHORT, source="en", target=target)
    using = encoded(text=_SHORT, source="en", target=target, glossary_id=glossary)
    [first] = _times(port, using, 1, 0)
    added = [_times(port, using, 1, 0)[0] - _times(port, plain, 1, 0)[0] for _ in range(30)]
    print(f"\n100,000 stored terms: the first request took {first * 1000:.0f} ms,", end=" ")
    print(f"and later ones {statistics.median(added) * 1000:.1f} ms more than without.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.load.tenants", description=__doc__)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--to", dest="target", default=TARGET)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--gap", type=float, default=0.1, help="seconds between short requests")
    parser.add_argument("--only", default="", help="the floods whose name holds this, and no more")
    asked = parser.parse_args()
    with _server(asked.model) as (port, log):
        _times(port, encoded(text=_SHORT, target=asked.target), 5, 0.5)
        names = [each for each in FLOODS if asked.only in each]
        is_met = floods(port, asked.target, names, asked.rounds, asked.gap)
        if not asked.only:
            is_met &= unfinished_connections(port, log, asked.target)
            large_glossary(port, asked.target)
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
