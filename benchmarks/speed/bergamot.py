"""Speed of the HTTP service beside Bergamot's own engine, called in-process, on Firefox's models.

The service has both real models loaded, and every setting at its default. Bergamot runs in int8
with its shortlist and a worker for each core, at the best batch size of a sweep. The sides take
turns, and the figure is the median of the rounds' ratios, because a shared host's speed drifts.
"""

import argparse
import json
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks.speed.ctranslate2_worker import Run
from benchmarks.speed.subject import Dimensions, Subject
from benchmarks.support.common import (
    bleu,
    core_count,
    evenly_spaced,
    peak_memory,
    progress,
    read_pairs,
)
from benchmarks.support.figures import add_count, machine
from benchmarks.support.server import Server, start_server
from crossgaze_models.firefox.folder import FirefoxFolder
from tests.support.real_firefox import real_firefox

_BATCH_WORDS = (256, 512, 1024)
_TINY = Dimensions(6, 256, 1536, 32_000)

Calls = list[list[str]]


@dataclass(frozen=True)
class Bergamot:
    process: subprocess.Popen[str]
    batch_words: int

    def run(self, calls: Calls) -> Run:
        assert self.process.stdin and self.process.stdout
        print(json.dumps(calls), file=self.process.stdin, flush=True)
        if not (reply := self.process.stdout.readline()):
            raise SystemExit("Bergamot's worker has ended")
        return Run(*json.loads(reply))


@contextmanager
def start_bergamot(
    python: str, extension: Path, folder: Path, batch_words: int
) -> Iterator[Bergamot]:
    files = FirefoxFolder.of(folder)
    assert files
    settings = {  # as in Firefox, but for the size of a batch
        "models": [str(files.model)],
        "vocabs": [str(files.source_vocabulary), str(files.target_vocabulary)],
        "shortlist": [str(next(folder.glob("lex.*"))), False],
        "beam-size": 1,
        "normalize": 1.0,
        "word-penalty": 0,
        "max-length-break": 128,
        "max-length-factor": 2.0,
        "mini-batch-words": batch_words,
        "workspace": 128,
        "skip-cost": True,
        "quiet": True,
        "quiet-translation": True,
        "gemm-precision": "int8shiftAlphaAll",
    }
    worker = Path(__file__).with_name("bergamot_worker.py")
    # Isolated, or the worker's folder would shadow the standard library's modules.
    command = [python, "-I", str(worker), str(extension), str(core_count()), json.dumps(settings)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as own:
        yield Bergamot(own, batch_words)


def fastest(peers: list[Bergamot], calls: Calls) -> Bergamot:
    """Each is judged by its best of three rounds, the first of which warms it up."""
    rounds = [[peer.run(calls).seconds for peer in peers] for _ in range(3)]
    best = list(map(min, zip(*rounds, strict=True)))
    for peer, seconds in zip(peers, best, strict=True):
        progress(f"Bergamot with batches of {peer.batch_words} words: {seconds:.2f} s")
    return peers[best.index(min(best))]


def compare(
    label: str,
    sides: tuple[Server, Bergamot],
    calls: Calls,
    references: list[str],
    rounds: int,
    target: float,
) -> None:
    runs: list[list[Run]] = [[], []]
    for side in sides:  # untimed, so that neither pays for what it loads or allocates at first
        side.run(calls)
    for number in range(rounds):
        for at in (0, 1) if number % 2 else (1, 0):  # so that a steady drift favours neither
            runs[at].append(sides[at].run(calls))
    print(f"{label} ({len(references)} lines)")
    for name, own in zip(("Crossgaze", "Bergamot"), runs, strict=True):
        rate = len(references) / median(run.seconds for run in own)
        score = bleu(own[0].translations, references)[0]
        print(f"  {name:<10}{rate:7.1f} a second, {1000 / rate:5.1f} ms each   BLEU {score:5.2f}")
    ratios = [theirs.seconds / ours.seconds for ours, theirs in zip(*runs, strict=True)]
    ratio, spread = median(ratios), f"{min(ratios):.2f} to {max(ratios):.2f} over {rounds} rounds"
    verdict = "met" if ratio >= target else "missed"
    print(f"  Speed ratio {ratio:.2f} ({spread}); target {target} {verdict}", flush=True)


def same_alone(side: Server | Bergamot, lines: list[str]) -> int:
    together, alone = side.run([lines]), side.run([[each] for each in lines])
    return sum(a == b for a, b in zip(together.translations, alone.translations, strict=True))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench-bergamot", description=__doc__)
    parser.add_argument("--english", type=Path, required=True, help="a sentence a line")
    parser.add_argument("--portuguese", type=Path, required=True, help="its translation")
    parser.add_argument("--pair", choices=["en-pt", "pt-en"], default="en-pt")
    parser.add_argument("--python", required=True, help="a Python 3.10, for Bergamot")
    parser.add_argument("--extension", type=Path, required=True, help="the folder of _bergamot")
    add_count(parser, "--rounds", 9, "turns for each side")
    add_count(parser, "--single-sentences", 100, "sample for single sentences")
    add_count(parser, "--alone", 200, "lines to compare alone and in a batch")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    files, folders = [arguments.english, arguments.portuguese], real_firefox()
    pairs = read_pairs(*(files if arguments.pair == "en-pt" else files[::-1]))
    lines, references = (list(each) for each in zip(*pairs, strict=True))
    source, target = arguments.pair.split("-")
    folder = folders.pop(arguments.pair)
    subject = Subject(str(folder), _TINY, "", beam_size=None, languages=(source, target))
    machine()
    with start_server(subject, others=list(map(str, folders.values()))) as server, ExitStack() as s:
        print(f"{server.describe_model()}; ready in {server.seconds_to_ready:.2f} s")
        server.run([references], source=target, target=source)  # the other model takes memory too
        peers = [
            s.enter_context(start_bergamot(arguments.python, arguments.extension, folder, words))
            for words in _BATCH_WORDS
        ]
        sides = server, fastest(peers, [lines])
        compare("A batch", sides, [lines], references, arguments.rounds, target=1.0)
        sample = evenly_spaced(pairs, arguments.single_sentences)
        calls, wanted = [[line] for line, _ in sample], [reference for _, reference in sample]
        compare("One at a time", sides, calls, wanted, arguments.rounds, target=1.5)
        some = evenly_spaced(lines, arguments.alone)
        pids = server.pid, sides[1].process.pid
        for name, side, pid in zip(("Crossgaze", "Bergamot"), sides, pids, strict=True):
            same = f"{same_alone(side, some)} of {len(some)} the same alone as in a batch"
            print(f"{name}: {same}; peak memory {peak_memory(pid)}")


if __name__ == "__main__":
    main()
