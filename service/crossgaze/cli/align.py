"""crossgaze align"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from crossgaze.cli import shared
from crossgaze.cli.loading import open_translator
from crossgaze.cli.output import write_output
from crossgaze.errors import CrossgazeError
from crossgaze.serialization import to_json
from crossgaze.text.target.pharaoh import Gold, error_rate, parse_gold
from crossgaze_models.textfile import read_parallel


def align(
    target: shared.Target,
    input_file: Annotated[Path, Option("--input", help="Source text, one sentence a line.")],
    translation: Annotated[Path, Option(help="Its translation, line by line.")],
    source: shared.Source = "auto",
    gold: Annotated[
        Path | None, Option(help="True links by line: i-j is sure, ipj or i?j possible.")
    ] = None,
    output: Annotated[Path | None, Option(help="Default: standard output.")] = None,
    threshold: Annotated[float | None, Option(help="Lower gives more links.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print scores, spans and warnings.")] = False,
    model: shared.Models = None,
    model_dir: shared.ModelDir = None,
    offline: shared.Offline = False,
    device: shared.Device = "auto",
    precision: shared.Precision = "auto",
    threads: shared.Threads = None,
) -> None:
    """Align existing translations. Prints Pharaoh links between the words that spaces separate."""
    pairs = read_parallel(input_file, translation)
    truth = _read_gold(input_file, gold, pairs) if gold else None
    pair = (source, target)
    with open_translator(
        model, model_dir, offline, device, precision, threads, pair=pair
    ) as loaded:
        results = loaded.align(
            pairs, source=source, target=target, threshold=threshold, tokenized=True
        )
    links = [result.pharaoh or "" for result in results]
    lines = "".join(f"{each}\n" for each in links).encode()
    write_output(to_json({"results": results}) + b"\n" if as_json else lines, output)
    if truth is not None:
        rate = f"Alignment error rate: {error_rate(links, truth):.2%} on {len(pairs)} pairs"
        print(rate, file=sys.stderr if as_json and not output else sys.stdout)


def _read_gold(input_file: Path, gold: Path, pairs: list[tuple[str, str]]) -> list[Gold]:
    truth = []
    for number, ((_, line), pair) in enumerate(
        zip(read_parallel(input_file, gold), pairs, strict=False), 1
    ):
        try:
            truth.append(parse_gold(line, *(len(each.split()) for each in pair)))
        except ValueError as error:
            raise CrossgazeError(f"{gold}, line {number}: {error}") from error
    return truth
