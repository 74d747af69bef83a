"""Alignment error rate against people's links, from a TSV of source, translation and links."""

from pathlib import Path

from benchmarks.support.common import MODEL, chosen_lines, half_parser, read_lines
from crossgaze import Translator
from crossgaze.text.postprocess.pharaoh import error_rate, parse_gold


def report_alignment(translator: Translator, lines: list[str], target: str) -> None:
    rows = [line.split("\t") for line in lines]
    truth = [
        parse_gold(links, len(text.split()), len(other.split())) for text, other, links in rows
    ]
    results = translator.align([tuple(row[:2]) for row in rows], target=target, tokenized=True)
    rate = error_rate([result.pharaoh for result in results], truth)
    print(f"Alignment error rate {rate:.1%} on {len(rows)} pairs")


def main() -> None:
    parser = half_parser("benchmarks.quality.alignment", __doc__)
    parser.add_argument("--input", type=Path, required=True)
    parser.add_argument("--to", required=True)
    arguments = parser.parse_args()
    lines = chosen_lines(read_lines(arguments.input), arguments)
    with Translator(MODEL) as translator:
        report_alignment(translator, lines, arguments.to)


if __name__ == "__main__":
    main()
