"""Fit the weights of confidence to people's ratings, and measure what it finds.

A file of ratings has, with tabs between: an English sentence, a German translation, a z-score.
"""

import argparse
import re
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sacrebleu import sentence_chrf

from benchmarks.quality.translation_memory import Pair, split, translated
from benchmarks.support.common import MODEL, SOURCE, TARGET, read_lines, share
from benchmarks.support.figures import add_count
from crossgaze import AlignResult, Translator
from crossgaze.text.postprocess.confidence import WEIGHTS, Signals, confidence


def rated(translator: Translator, lines: list[str]) -> tuple[list[AlignResult], list[float]]:
    rows = [line.split("\t") for line in lines]
    results = translator.align([tuple(row[:2]) for row in rows], source=SOURCE, target=TARGET)
    return results, [float(row[2]) for row in rows]


def fit(translator: Translator, lines: list[str]) -> None:
    with patch("crossgaze.operations.align.confidence", wraps=confidence) as heard:
        ratings = rated(translator, lines)[1]
    table = np.array([[*each.args[0], -1] for each in heard.call_args_list])
    *weights, _ = np.linalg.lstsq(-table, ratings, rcond=None)[0].round(2).tolist()
    print(f"Least squares on {len(lines)} ratings: {Signals(*weights)}\nIn use: {WEIGHTS}")


def correlate(translator: Translator, lines: list[str]) -> None:
    results, ratings = rated(translator, lines)
    for name in ("score", "confidence"):
        values = [getattr(each, name) for each in results]
        quartiles = np.percentile(values, [25, 50, 75]).round(2).tolist()
        print(f"{name}: Pearson {np.corrcoef(values, ratings)[0, 1]:.3f}; quartiles {quartiles}")


def find_the_worst(
    translator: Translator, title: str, test: list[Pair], memory: list[Pair]
) -> None:
    found = zip(translated(translator, test, memory), test, strict=True)
    results = [(each, reference) for each, (_, reference) in found if each.sentences]
    confidences = [min(one.confidence for one in each.sentences) for each, _ in results]
    qualities = [sentence_chrf(each.text, [reference]).score for each, reference in results]
    fifth = len(results) // 5
    least, worst = (
        set(np.argsort(each, kind="stable")[:fifth]) for each in (confidences, qualities)
    )
    print(
        f"{title}: the least confident fifth holds {share(len(least & worst), fifth)} of the worst"
    )
    wrong: dict[bool, list[bool]] = {True: [], False: []}
    for result, reference in results:
        starts = {start for each in result.sentences for start, _ in each.doubts}
        for word in re.finditer(r"[^\W\d_]{3,}", result.text):
            wrong[word.start() in starts].append(word[0].casefold() not in reference.casefold())
    doubted, others = (share(sum(each), len(each)) for each in wrong.values())
    print(f"  not in the reference: {doubted} of doubtful words, {others} of the others")


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.quality.confidence", description=__doc__
    )
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--fit", type=Path, help="ratings to fit the weights to")
    parser.add_argument("--ratings", type=Path, help="other ratings, to report on")
    parser.add_argument("--catalog", type=Path, nargs="*", default=[])
    add_count(parser, "--held-out", 600, "messages of each catalog; the rest is its memory")
    arguments = parser.parse_args()
    with Translator(arguments.model) as translator:
        if arguments.fit:
            fit(translator, read_lines(arguments.fit))
        if arguments.ratings:
            correlate(translator, read_lines(arguments.ratings))
        for catalog in arguments.catalog:
            memory, test = split(catalog, arguments.held_out)
            find_the_worst(translator, catalog.stem, test, [])
            find_the_worst(translator, f"{catalog.stem} with its memory", test, memory)


if __name__ == "__main__":
    main()
