"""What int8 costs t5-small: BLEU beside float32, and whether batch mates change a result."""

import argparse
from pathlib import Path

from benchmarks.support.common import (
    BEAM_SIZE,
    MODEL,
    SOURCE,
    TARGET,
    bleu,
    cpu_name,
    evenly_spaced,
    progress,
    read_pairs,
)
from crossgaze import Translator

PRECISIONS = ("float32", "int8")
PARTS = (*PRECISIONS, "batching")
LINES_A_CALL = 256
BATCHING_LINES = 200


def translate(translator: Translator, lines: list[str]) -> list[str]:
    results = translator.translate(
        lines, source=SOURCE, target=TARGET, beam_size=BEAM_SIZE, raw=True
    )
    return [result.text for result in results]


def measure_bleu(precision: str, lines: list[str], references: list[str]) -> float:
    translations: list[str] = []
    with Translator(MODEL, device="cpu", precision=precision) as translator:
        for at in range(0, len(lines), LINES_A_CALL):
            translations += translate(translator, lines[at : at + LINES_A_CALL])
            progress(f"{precision}: {len(translations)} of {len(lines)}")
    score, signature = bleu(translations, references)
    print(f"{precision}: BLEU {score:.2f} on {len(lines)} lines ({signature})", flush=True)
    return score


def measure_batching(lines: list[str]) -> None:
    same = 0
    with Translator(MODEL, device="cpu", precision="int8") as translator:
        for line, batched in zip(lines, translate(translator, lines), strict=True):
            [alone] = translate(translator, [line])
            if alone == batched:
                same += 1
            else:
                progress(f"{line}\n  alone:   {alone}\n  batched: {batched}")
    print(f"int8: the same text alone as in a batch for {same} of {len(lines)} lines")


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.numerics.precision", description=__doc__
    )
    parser.add_argument("--input", type=Path, required=True, help="English, a sentence a line")
    parser.add_argument("--reference", type=Path, required=True, help="its German translation")
    parser.add_argument("--only", choices=PARTS, action="append", help="run this part")
    arguments = parser.parse_args()

    parts = arguments.only or PARTS
    pairs = read_pairs(arguments.input, arguments.reference)
    lines, references = [line for line, _ in pairs], [reference for _, reference in pairs]
    print(cpu_name())
    scores = {name: measure_bleu(name, lines, references) for name in PRECISIONS if name in parts}
    if len(scores) == len(PRECISIONS):
        print(f"int8 against float32: {scores['int8'] - scores['float32']:+.2f} BLEU")
    if "batching" in parts:
        measure_batching(evenly_spaced(lines, min(BATCHING_LINES, len(lines))))


if __name__ == "__main__":
    main()
