"""Speed of the HTTP service beside CTranslate2 int8 called in-process: t5-small, beam 4.

The sides take turns, and the figure is the median of the rounds' ratios, because a shared
host's speed drifts. Both are timed from text to text; only our side pays for HTTP.
"""

import argparse
import os
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from statistics import median

from benchmarks.common import bleu, core_count, cpu_name, evenly_spaced, progress, read_pairs
from benchmarks.peer import Run, Setting, converted_model, start_peer
from benchmarks.server import Server, start_server

CORES = core_count()
WARM_UP = [["This sentence warms the model up."] * 2 * CORES]
TUNING_ROUNDS = 2


@dataclass(frozen=True)
class Workload:
    sentences: int
    per_call: int
    peer_settings: tuple[Setting, ...]  # what --tune tries; without it, the first is used

    def calls(self, pairs: list[tuple[str, str]]) -> list[list[str]]:
        sample = [source for source, _ in evenly_spaced(pairs, self.sentences)]
        return [sample[at : at + self.per_call] for at in range(0, len(sample), self.per_call)]


# The first settings are CTranslate2's fastest on two Zen 3 cores; --tune finds another CPU's.
WORKLOADS = {
    "batch": Workload(
        sentences=128,
        per_call=128,
        peer_settings=(
            *(Setting(CORES, 1, size) for size in (16, 8, 32)),
            Setting(1, CORES, 32),
        ),
    ),
    "single": Workload(
        sentences=32,
        per_call=1,
        peer_settings=(Setting(1, CORES), Setting(1, 1)),
    ),
}


def tune(workload: Workload, pairs: list[tuple[str, str]], folder: Path) -> Setting:
    """The peer's fastest setting, each judged by its best round."""
    seconds = dict.fromkeys(workload.peer_settings, float("inf"))
    for setting in list(seconds) * TUNING_ROUNDS:
        with start_peer(folder, setting) as peer:
            peer.run(WARM_UP)
            run = peer.run(workload.calls(pairs))
        progress(f"{setting}: {(run.target_tokens or 0) / run.seconds:.0f} target tokens/s")
        seconds[setting] = min(seconds[setting], run.seconds)
    return min(seconds, key=seconds.__getitem__)


def compare(
    workload: Workload, pairs: list[tuple[str, str]], server: Server, folder: Path, rounds: int
) -> None:
    calls, setting = workload.calls(pairs), workload.peer_settings[0]
    references = [reference for _, reference in evenly_spaced(pairs, workload.sentences)]
    ours: list[Run] = []
    theirs: list[Run] = []
    with start_peer(folder, setting) as peer:
        turns = [(server.run, ours), (peer.run, theirs)]
        for translate, _ in turns:
            translate(WARM_UP)
        for number in range(1, rounds + 1):
            for translate, runs in turns:
                runs.append(translate(calls))
            turns.reverse()  # so that a steady drift favours neither side
            progress(f"round {number}: {ours[-1].seconds:.2f} s against {theirs[-1].seconds:.2f} s")
        sides = [
            ("Crossgaze", ours, server.peak_memory()),
            ("CTranslate2", theirs, peer.peak_memory()),
        ]

    print(f"  CTranslate2's {setting}")
    for name, runs, memory in sides:
        speed = workload.sentences / median(run.seconds for run in runs)
        score, _ = bleu(runs[0].translations, references)
        print(f"  {name:<12}{speed:7.2f} sentences/s   BLEU {score:5.2f}   peak memory {memory}")
    ratios = [their.seconds / our.seconds for our, their in zip(ours, theirs, strict=True)]
    spread = f"{min(ratios):.2f} to {max(ratios):.2f} over {rounds} rounds"
    print(f"  Speed ratio {median(ratios):7.2f} ({spread})", flush=True)


def parse_arguments() -> argparse.Namespace:
    cache_home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--input", type=Path, required=True, help="English, a sentence a line")
    parser.add_argument("--reference", type=Path, required=True, help="its German translation")
    parser.add_argument("--only", choices=WORKLOADS, action="append", help="run this workload")
    parser.add_argument("--rounds", type=int, default=3, help="turns for each side (default 3)")
    parser.add_argument(
        "--tune", action="store_true", help="first sweep CTranslate2's settings and take the best"
    )
    parser.add_argument(
        "--cache-dir",
        type=Path,
        default=cache_home / "crossgaze-benchmarks",
        help="where CTranslate2's converted model is kept",
    )
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    pairs = read_pairs(arguments.input, arguments.reference)
    folder = converted_model(arguments.cache_dir)
    print(f"{cpu_name()}, {CORES} cores; CTranslate2 {version('ctranslate2')}")

    progress("Starting the server once, so that the model is exported and the next start is warm")
    with start_server() as server:
        print(f"Crossgaze {version('crossgaze')}: {server.describe_model()}")
    with start_server() as server:
        print(f"Warm start: ready in {server.seconds_to_ready:.2f} s")
        for name in arguments.only or WORKLOADS:
            workload = WORKLOADS[name]
            print(f"{name}: {workload.sentences} sentences, {workload.per_call} a call", flush=True)
            if arguments.tune:
                workload = replace(workload, peer_settings=(tune(workload, pairs, folder),))
            compare(workload, pairs, server, folder, arguments.rounds)


if __name__ == "__main__":
    main()
