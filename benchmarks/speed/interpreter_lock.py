"""The share of a batch's processor time for which the server holds Python's global lock.

Only ONNX Runtime's runs are counted as free of it. NumPy and the sockets let go of it too, so the
figure is a little high. One process can keep about 1 / share cores busy.
"""

import argparse
import sys
import tempfile
import threading
import time
from pathlib import Path
from statistics import median

import numpy as np
import psutil

from benchmarks.support.common import evenly_spaced, read_lines
from benchmarks.support.figures import add_count, machine
from benchmarks.support.server import start_server

_WORKLOADS = {
    "A batch": (False, {}),
    "With attention and alignment": (False, {"attention": True, "alignment": True}),
    "32 clients": (True, {}),
}


def serve_and_count(counter: str, arguments: list[str]) -> None:
    """The server, which adds up in a file the processor time of its runs."""
    import crossgaze.engine.runtime.device
    from crossgaze.cli import main
    from crossgaze.engine.runtime.model import Model

    session = crossgaze.engine.runtime.device.ort.InferenceSession
    seconds, run, lock = (
        np.memmap(counter, np.float64),
        session.run_with_iobinding,
        threading.Lock(),
    )

    def counted(*given: object) -> None:
        start = time.thread_time()
        run(*given)
        with lock:
            seconds[0] += time.thread_time() - start

    session.run_with_iobinding = counted
    Model.spread_lone_batches = lambda *_: False  # those threads' time could not be told apart
    sys.argv[1:] = arguments
    main()


def main() -> None:
    if sys.argv[1:2] == ["--count"]:
        serve_and_count(sys.argv[2], sys.argv[3:])
        return
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.speed.interpreter_lock", description=__doc__
    )
    parser.add_argument("--input", type=Path, required=True, help="English, a sentence a line")
    add_count(parser, "--sentences", 128, "sample")
    add_count(parser, "--rounds", 5, "after an untimed one")
    arguments = parser.parse_args()
    lines = evenly_spaced(read_lines(arguments.input), arguments.sentences)
    machine()
    with tempfile.NamedTemporaryFile() as file:
        free = np.memmap(file.name, np.float64, "w+", shape=1)
        command = [sys.executable, "-m", "benchmarks.speed.interpreter_lock", "--count", file.name]
        with start_server(command=command) as server:
            process = psutil.Process(server.pid)
            for label, (apart, options) in _WORKLOADS.items():
                calls, shares = [[each] for each in lines] if apart else [lines], []
                for _ in range(1 + arguments.rounds):
                    free[0], before = 0, sum(process.cpu_times()[:2])
                    server.run(calls, 32 if apart else 1, **options)
                    shares.append(1 - free[0] / (sum(process.cpu_times()[:2]) - before))
                share, spread = (
                    median(shares[1:]),
                    f"{min(shares[1:]):.1%} to {max(shares[1:]):.1%}",
                )
                print(f"{label}: {share:.1%} ({spread}), which allows {1 / share:.0f} cores")


if __name__ == "__main__":
    main()
