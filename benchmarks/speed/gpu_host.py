"""What the CUDA path asks of the host and of a card's memory, counted on the tests' null device.

No kernel runs there, so this says nothing of a GPU's speed. Every translation has 30 tokens.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.support.common import (
    CACHE_FOLDER,
    MODEL,
    SOURCE,
    TARGET,
    evenly_spaced,
    read_lines,
)
from tests.cuda.null_device.build import build
from tests.cuda.null_device.controls import MIB, counted, null_device, settings, take_fault

_TOKENS, _MANY = 30, 1024
_FIXED = {"source": SOURCE, "target": TARGET, "max_tokens": _TOKENS}
_STEP_MICROSECONDS = 5000
# A row's label, and the most that t5-small may have.
_ROWS = {
    "launches": ("Launches for each token of a lone sentence, encoder included", 20),
    "syncs": ("Syncs for each token", 3),
    "default_launches": ("Launches for each token of a default request, with tags", 20),
    "uploaded": ("Uploaded, with the forced pass loaded, MiB", 200),
    "held": ("Held after batches of 8, 16, … 256, MiB", 2000),
    "closed": ("Held after `close()`, MiB", 100),
    "downloaded": (f"Downloaded for {_MANY:,} default sentences, MiB", None),
    "sent": ("Uploaded for them, MiB", None),
    "busy": (f"Share of their time that a card with steps of {_STEP_MICROSECONDS} µs works", None),
    "seconds": (f"Host CPU time for {_MANY:,} raw sentences, s", None),
}


def measure(model: str, lines: list[str]) -> dict[str, float]:
    """It must run in a process that has the null device."""
    from crossgaze import Translator

    found: dict[str, float] = {}
    with Translator(model, device="cuda") as translator:
        translator.translate(lines[0], raw=True, **_FIXED)
        translator.align((lines[0], lines[0]), source=SOURCE, target=TARGET)
        found["uploaded"] = null_device().uploaded / MIB
        with counted() as lone:
            translator.translate(lines[0], raw=True, **_FIXED)
        found |= {"launches": lone.launches / _TOKENS, "syncs": lone.syncs / _TOKENS}
        for _ in range(2):
            with counted() as lone:
                translator.translate("The <b>red</b> house is old.", format="html", **_FIXED)
        found["default_launches"] = lone.launches / _TOKENS
        for size in range(8, 257, 8):
            translator.translate(lines[:size], raw=True, **_FIXED)
        found["held"] = null_device().held / MIB
        translator.translate(lines, **_FIXED)
        with counted() as many, settings(replay_microseconds=_STEP_MICROSECONDS):
            start = time.perf_counter()
            translator.translate(lines, **_FIXED)
            found["busy"] = time.perf_counter() - start
        found["busy"] = many.busy_microseconds / 1e6 / found["busy"]
        found |= {"downloaded": many.downloaded / MIB, "sent": many.uploaded / MIB}
        times = []
        for _ in range(4):  # the first is the warm-up
            start = time.process_time()
            translator.translate(lines, raw=True, **_FIXED)
            times.append(time.process_time() - start)
        found["seconds"] = median(times[1:])
    if fault := take_fault():
        raise SystemExit(f"the null device was misused: {fault}")
    return found | {"closed": null_device().held / MIB}


def measured(libraries: Path, model: str, file: Path) -> dict[str, float]:
    command = [sys.executable, "-m", __spec__.name, "--input", file, "--measure", model]
    environment = os.environ | {"LD_LIBRARY_PATH": str(libraries)}
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True)
    return dict(json.loads(done.stdout.splitlines()[-1]))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.speed.gpu_host", description=__doc__
    )
    parser.add_argument("--input", type=Path, required=True, help="English, a sentence a line")
    parser.add_argument("--measure", metavar="MODEL", help=argparse.SUPPRESS)
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    if arguments.measure:
        lines = evenly_spaced(read_lines(arguments.input), _MANY)
        print(json.dumps(measure(arguments.measure, lines)))
        return
    from benchmarks.support.marian import random_marian

    models = {"t5-small": MODEL, "Marian": random_marian(CACHE_FOLDER, _TOKENS).model}
    with tempfile.TemporaryDirectory() as folder:
        libraries, file = build(Path(folder)), arguments.input
        found = [measured(libraries, each, file) for each in models.values()]
        print(f"| | {' | '.join(models)} | t5-small's target |\n| --- | --- | --- | --- |")
        for key, (label, most) in _ROWS.items():
            print(f"| {label} | {found[0][key]:.4g} | {found[1][key]:.4g} | {most or ''} |")
        missed = [key for key, (_, most) in _ROWS.items() if most and found[0][key] > most]
    if missed:
        raise SystemExit(f"missed: {', '.join(missed)}")


if __name__ == "__main__":
    main()
