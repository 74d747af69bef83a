"""What a large translation memory costs: its load, its megabytes, and a sentence's time.

The memory is a catalog's, filled up with news sentences whose words are partly shuffled among them.
"""

import argparse
import csv
import random
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.quality.translation_memory import Pair, near_matches, split
from benchmarks.support.common import MODEL, SOURCE, TARGET, read_pairs
from benchmarks.support.figures import add_count, machine
from crossgaze import Translator

_SHUFFLED = 0.3  # of a sentence's words
_SENTENCES = 40


def write_memory(path: Path, own: list[Pair], filler: list[Pair], count: int) -> None:
    draw = random.Random(1)
    words = [" ".join(side).split() for side in zip(*filler, strict=True)]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerows([(SOURCE, TARGET), *own])
        for _ in range(count - len(own)):
            writer.writerow(
                " ".join(
                    draw.choice(pool) if draw.random() < _SHUFFLED else each
                    for each in text.split()
                )
                for text, pool in zip(draw.choice(filler), words, strict=True)
            )


def seconds(translator: Translator, text: str) -> float:
    started = time.perf_counter()
    translator.translate(text, source=SOURCE, target=TARGET)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.scale.memory_size", description=__doc__
    )
    parser.add_argument("--catalog", type=Path, required=True)
    parser.add_argument(
        "--news", type=Path, nargs=2, metavar=("SOURCE", "REFERENCE"), required=True
    )
    add_count(parser, "--pairs", 500_000, "pairs in the memory")
    add_count(parser, "--rounds", 5, "times that each sentence is timed on each side")
    arguments = parser.parse_args()
    machine()
    (own, test), news = split(arguments.catalog, 150), read_pairs(*arguments.news)
    sets = {
        "news with no match": news[:_SENTENCES],
        "news with a hundred near matches": news[-_SENTENCES:],
        "messages with a near match": near_matches(own, test)[:_SENTENCES],
        "messages with an exact match": own[:_SENTENCES],
    }
    with tempfile.TemporaryDirectory() as folder, Translator(MODEL) as plain:
        write_memory(
            path := Path(folder, "memory.csv"), own, news[2 * _SENTENCES :], arguments.pairs
        )
        before, started = psutil.Process().memory_info().rss, time.perf_counter()
        with Translator(MODEL, memory=path) as remembering:
            added = (psutil.Process().memory_info().rss - before) / 1e6
            print(
                f"{path.stat().st_size / 1e6:.0f} MB of text loaded in "
                f"{time.perf_counter() - started:.0f} s, and added {added:.0f} MB with its model"
            )
            for title, pairs in sets.items():
                rounds = (
                    [(seconds(remembering, each[0]), seconds(plain, each[0])) for each in pairs]
                    for _ in range(arguments.rounds)
                )
                ratios = [sum(a for a, _ in each) / sum(b for _, b in each) for each in rounds]
                print(f"{title}: {statistics.median(ratios):.2f} times as long")


if __name__ == "__main__":
    main()
