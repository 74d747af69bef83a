"""Overload a server, and time its refusals. Linux only, since memory is read from /proc.

python -m benchmarks.load.overload [--model MODEL --to zh]
"""

import argparse
import http.client
import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

SENTENCES = [
    "Where is the station?",
    "The cat sleeps on the warm mat.",
    "She reads a letter from her brother in the garden.",
    "The train to the north leaves at seven and stops in every small town.",
]
_MIB = 1024 * 1024
_PAUSE_SECONDS = 0.1  # after a 429: a tenth of what Retry-After asks, as an impatient client would


class Reply(NamedTuple):
    status: int
    body: bytes
    seconds: float


class Server(NamedTuple):
    pid: int
    port: int

    def call(self, path: str, body: bytes | Iterable[bytes] | None = None) -> Reply:
        start = time.perf_counter()
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            method = "GET" if body is None else "POST"
            connection.request(method, path, body, {"Content-Type": "application/json"})
            reply = connection.getresponse()
            return Reply(reply.status, reply.read(), time.perf_counter() - start)

    def memory(self, field: str) -> float:
        """In MB: VmRSS is the present, and VmHWM the peak."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def reset_peak(self) -> None:
        Path(f"/proc/{self.pid}/clear_refs").write_text("5")


@contextmanager
def started(model: str, max_requests: int, module: str = "crossgaze") -> Iterator[Server]:
    flags = ["--model", model, "--max-requests", str(max_requests), "--host", "127.0.0.1"]
    with tempfile.NamedTemporaryFile() as log:
        command = [sys.executable, "-m", module, "serve", "--port", "0", *flags]
        process = subprocess.Popen(command, stderr=log)
        try:
            while not (found := re.search(r"ready at \S+:(\d+)\D", Path(log.name).read_text())):
                if process.poll() is not None:
                    raise SystemExit(Path(log.name).read_text())
                time.sleep(0.05)
            yield Server(process.pid, int(found[1]))
        finally:
            process.terminate()
            process.wait()


def encoded(**fields: object) -> bytes:
    return json.dumps(fields, separators=(",", ":")).encode()


def text_of(reply: Reply) -> str:
    return str(json.loads(reply.body)["translations"][0]["text"])


def overload(server: Server, target: str, clients: int, seconds: float) -> bool:
    bodies = [encoded(text=each, target=target) for each in SENTENCES]
    expected = [text_of(server.call("/v1/translate", body)) for body in bodies]
    times: dict[str, list[float]] = defaultdict(list)
    end = time.perf_counter() + seconds

    def client(first: int) -> None:
        for turn in itertools.count(first):
            if time.perf_counter() > end:
                return
            reply = server.call("/v1/translate", bodies[turn % len(bodies)])
            outcome = str(reply.status)
            if reply.status == 200:
                outcome += " right" if text_of(reply) == expected[turn % len(bodies)] else " wrong"
            times[outcome].append(reply.seconds)
            time.sleep(_PAUSE_SECONDS * (reply.status == 429))

    memory = []
    with ThreadPoolExecutor(clients) as pool:
        running = [pool.submit(client, number) for number in range(clients)]
        while time.perf_counter() < end:
            for probe in ("live", "ready"):
                reply = server.call(f"/health/{probe}")
                times[f"health {reply.status}"].append(reply.seconds)
            memory.append(server.memory("VmRSS"))
            time.sleep(0.2)
        for each in running:
            each.result()
    print("| Answer | Count | Median ms | Slowest ms |\n| --- | --- | --- | --- |")
    for outcome, taken in sorted(times.items()):
        median, slowest = statistics.median(taken) * 1000, max(taken) * 1000
        print(f"| {outcome} | {len(taken)} | {median:.0f} | {slowest:.0f} |")
    samples = memory[:: max(len(memory) // 8, 1)]
    print("\nRSS over time, MB:", *(f"{each:.0f}" for each in [*samples, memory[-1]]), "\n")
    return times.keys() <= {"200 right", "429", "health 200"}


def refusals(server: Server, target: str) -> bool:
    long, flood = f"{SENTENCES[-1]} " * 29_000, dict.fromkeys(map(str, range(180_000)), 0)
    short = "Hi. " * 30_000  # few enough characters that the sentences must be counted
    cases: list[tuple[str, str, bytes | Iterable[bytes]]] = [
        ("A body of 2 MiB and a byte", "translate", b" " * (2 * _MIB + 1)),
        ("A body of 100 MiB, chunked", "translate", itertools.repeat(b" " * _MIB, 100)),
        ("A file of 23 MiB", "translate/file", b" " * 23 * _MIB),
        ("500,000 texts", "translate", encoded(text=["a"] * 500_000, target=target)),
        ("1,000,000 invalid pairs", "align", encoded(pairs=[0] * 1_000_000, target=target)),
        ("180,000 unknown fields", "translate", encoded(**flood)),
        ("Beam 17", "translate", encoded(text=long, target=target, beam_size=17)),
        ("Attention for 2 MB", "translate", encoded(text=long, target=target, attention=True)),
        (
            "Attention for 120 kB of one-word sentences",
            "translate",
            encoded(text=short, target=target, attention=True),
        ),
    ]
    print("| Request | Status | ms | Peak memory added, MB |\n| --- | --- | --- | --- |")
    statuses = set()
    for name, route, body in cases:
        server.reset_peak()
        before = server.memory("VmRSS")
        reply = server.call(f"/v1/{route}", body)
        added = max(server.memory("VmHWM") - before, 0)
        print(f"| {name} | {reply.status} | {reply.seconds * 1000:.0f} | {added:.0f} |")
        statuses.add(reply.status)
    return statuses <= {413, 422}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.load.overload", description=__doc__)
    parser.add_argument("--model", default="google-t5/t5-small", help="one that reads English")
    parser.add_argument("--to", default="de")
    parser.add_argument("--max-requests", type=int, default=4, help="clients are ten times this")
    parser.add_argument("--seconds", type=float, default=12)
    arguments = parser.parse_args()
    with started(arguments.model, arguments.max_requests) as server:
        held = overload(server, arguments.to, 10 * arguments.max_requests, arguments.seconds)
        if not (refusals(server, arguments.to) and held):
            raise SystemExit("some answers were not as they should be; see the tables")


if __name__ == "__main__":
    main()
