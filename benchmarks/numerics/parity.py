"""Agreement of t5-small in float32 with transformers: beam search's tokens, and attention."""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.numerics.oracle import Oracle
from benchmarks.support.common import (
    BEAM_SIZE,
    MODEL,
    SOURCE,
    TARGET,
    evenly_spaced,
    progress,
    read_lines,
)
from crossgaze import Translator

KINDS = ["cross", "encoder", "decoder"]


def compare_tokens(translator: Translator, lines: list[str], expected: list[list[str]]) -> None:
    results = translator.translate(
        lines, source=SOURCE, target=TARGET, beam_size=BEAM_SIZE, raw=True, attention=True
    )
    same = 0
    for line, result, theirs in zip(lines, results, expected, strict=True):
        ours = [token.text for token in result.sentences[0].target_tokens]
        if ours == theirs:
            same += 1
        else:
            progress(f"{line}\n  ours:   {' '.join(ours)}\n  theirs: {' '.join(theirs)}")
    print(f"Same tokens: {same} of {len(lines)} ({same / len(lines):.1%})")


def compare_attention(translator: Translator, lines: list[str], oracle: Oracle) -> None:
    differences: dict[str, list[float]] = {kind: [] for kind in KINDS}
    for line in lines:
        result = translator.attention(
            line, source=SOURCE, target=TARGET, beam_size=BEAM_SIZE, raw=True, kinds=KINDS
        )
        expected = oracle.attention(line, [token.text for token in result.target_tokens])
        for kind in KINDS:
            ours, theirs = getattr(result, kind), expected[kind]
            if ours.shape != theirs.shape:
                raise SystemExit(f"{kind} has shape {ours.shape}, not {theirs.shape}, for: {line}")
            differences[kind].append(np.abs(ours - theirs).max())
    for kind in KINDS:
        largest = np.max(differences[kind])  # unlike max(), it does not pass over a NaN
        print(f"Largest difference in {kind} attention, {len(lines)} lines: {largest:.1e}")


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.numerics.parity", description=__doc__
    )
    parser.add_argument("--input", type=Path, required=True, help="English, a sentence a line")
    parser.add_argument("--lines", type=int, default=200, help="lines to search (default 200)")
    parser.add_argument(
        "--attention-lines", type=int, default=20, help="lines to compare attention on (default 20)"
    )
    parser.add_argument("--cache", type=Path, help="a JSON file that keeps transformers' tokens")
    arguments = parser.parse_args()

    all_lines = read_lines(arguments.input)
    lines = evenly_spaced(all_lines, arguments.lines)
    attention_lines = evenly_spaced(all_lines, arguments.attention_lines)
    oracle = Oracle()
    expected = oracle.translate(lines, arguments.cache)
    with Translator(MODEL, device="cpu", precision="float32") as translator:
        compare_tokens(translator, lines, expected)
        compare_attention(translator, attention_lines, oracle)


if __name__ == "__main__":
    main()
