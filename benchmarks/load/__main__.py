"""The HTTP service under load, with t5-small: its memory, its scaling and its fairness."""

import argparse
import itertools
import time
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median

import numpy as np
import psutil

from benchmarks.support.common import evenly_spaced, read_lines
from benchmarks.support.figures import Figures, add_count, machine, save
from benchmarks.support.server import Server, start_server

PROBE = "The train to the north leaves at seven."
_PAUSE_SECONDS = 0.02  # between probes, so that the document's work fills the workers again
_HEAD_START_SECONDS = 1
_READINGS = 10


def memory(server: Server, lines: list[str], arguments: argparse.Namespace) -> Figures:
    """Resident memory while many clients send the first two words of each line."""
    requests, clients = arguments.requests, arguments.clients
    calls = itertools.cycle([" ".join(line.split()[:2])] for line in lines)
    print(f"Memory over {requests} very short requests from {clients} clients")
    process, resident, done = psutil.Process(server.pid), {}, 0
    for goal in sorted({requests * part // _READINGS for part in range(_READINGS + 1)}):
        server.run(list(itertools.islice(calls, goal - done)), clients)
        resident[goal], done = process.memory_info().rss / 1e6, goal
        print(f"  after {goal:>5}: {resident[goal]:.0f} MB", flush=True)
    readings = list(resident.values())
    growth = readings[-1] - readings[(len(readings) - 1) // 2]
    peak = server.peak_memory()
    print(f"  Peak {peak} (target: under 600 MB); {growth:+.1f} MB over the second half")
    return {"clients": clients, "resident_mb": resident, "growth_mb": growth, "peak_memory": peak}


def scaling(server: Server, lines: list[str], arguments: argparse.Namespace) -> Figures:
    """A document against the mean of its ten tenths."""
    count = arguments.sentences
    sample = evenly_spaced(lines, 10 * count)
    tenths = [sample[first::10] for first in range(10)]
    # Half of them run before it and half after, so that a steady drift cancels.
    seconds = [
        server.run([[_document(each)]]).seconds for each in [*tenths[:5], sample, *tenths[5:]]
    ]
    long, short = seconds.pop(5), mean(seconds)
    print(f"Scaling: {count} sentences in {short:.2f} s, {10 * count} in {long:.2f} s")
    print(f"  Ratio {long / short:.2f} (target: at most 11)")
    return {"sentences": [count, 10 * count], "seconds": [short, long], "ratio": long / short}


def latency(server: Server, lines: list[str], arguments: argparse.Namespace) -> Figures:
    """A short sentence's 95th percentile beside a long document, over its idle median."""
    document = _document(evenly_spaced(lines, arguments.document_sentences))
    idle = _probe(server, arguments.idle_probes, lambda: True)
    with server.translating(document) as under_way:
        time.sleep(_HEAD_START_SECONDS)
        busy = _probe(server, arguments.probes, under_way)
    if not busy:
        raise SystemExit("the document was done before the first probe: raise --document-sentences")
    slow = float(np.percentile(busy, 95))
    ratio = slow / median(idle)
    print(f"Latency of a short sentence: idle, a median of {1000 * median(idle):.0f} ms")
    print(
        f"  beside a document of {arguments.document_sentences} sentences, {len(busy)} probes: "
        f"median {1000 * median(busy):.0f} ms, 95th percentile {1000 * slow:.0f} ms"
    )
    print(f"  Ratio {ratio:.2f} (target: at most 5)")
    return {
        "document_sentences": arguments.document_sentences,
        "idle_seconds": idle,
        "busy_seconds": busy,
        "ratio": ratio,
    }


def _probe(server: Server, count: int, still_counts: Callable[[], bool]) -> list[float]:
    latencies = []
    for _ in range(count):
        time.sleep(_PAUSE_SECONDS)
        seconds = server.run([[PROBE]]).seconds
        if not still_counts():
            break
        latencies.append(seconds)
    return latencies


def _document(sentences: list[str]) -> str:
    # A paragraph each, or a headline without a full stop would join the next sentence.
    return "\n\n".join(sentences)


# Memory needs a fresh server, and latency leaves a dropped document behind.
PARTS = {"memory": memory, "scaling": scaling, "latency": latency}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.load", description=__doc__)
    parser.add_argument("--input", type=Path, required=True, help="English, a sentence a line")
    parser.add_argument("--only", choices=PARTS, action="append", help="run this part; repeatable")
    add_count(parser, "--requests", 5000, "memory: requests in all")
    add_count(parser, "--clients", 32, "memory: clients at once")
    add_count(parser, "--sentences", 24, "scaling: the shorter document's sentences")
    add_count(parser, "--document-sentences", 1000, "latency: the document's sentences")
    add_count(parser, "--probes", 40, "latency: short requests beside the document")
    add_count(parser, "--idle-probes", 15, "latency: short requests to the idle server")
    parser.add_argument("--json", type=Path, metavar="FILE", help="save the figures here")
    arguments = parser.parse_args()
    lines = read_lines(arguments.input)
    figures = machine()
    with start_server() as server:
        print(server.describe_model())
        server.run([[PROBE] * 2 * figures["cores"]])
        for name, part in PARTS.items():
            if name in (arguments.only or PARTS):
                figures[name] = part(server, lines, arguments)
                save(figures, arguments.json)


if __name__ == "__main__":
    main()
