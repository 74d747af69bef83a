"""crossgaze align"""

import math
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from crossgaze.cli import flags
from crossgaze.cli.loading import ModelOptions, open_translator
from crossgaze.cli.parsing import option_group
from crossgaze.cli.printing import say, write_output
from crossgaze.errors import CrossgazeError, OverlongPairsError
from crossgaze.formats.output import check_output
from crossgaze.results import AlignResult, TranslationWarning
from crossgaze.serialization import to_json
from crossgaze.text.postprocess.pharaoh import Gold, error_rate, parse_gold
from crossgaze.translator import Translator
from crossgaze_base.textfile import read_parallel


@option_group("models", ModelOptions)
def align(
    *,
    target: flags.Target,
    input_file: Annotated[Path, Option("--input", help="Source text, one sentence a line.")],
    translation: Annotated[Path, Option(help="Its translation, line by line.")],
    source: flags.Source = "auto",
    gold: Annotated[
        Path | None, Option(help="True links by line: i-j is sure, ipj or i?j possible.")
    ] = None,
    output: Annotated[Path | None, Option(help="Default: standard output.")] = None,
    threshold: Annotated[float | None, Option(help="Lower gives more links.")] = None,
    as_json: Annotated[
        bool, Option("--json", help="Print scores, confidence, spans and warnings.")
    ] = False,
    models: ModelOptions,
) -> None:
    """Align existing translations. Prints Pharaoh links between the words that spaces separate."""
    check_output(output, [input_file, translation, gold])
    pairs = read_parallel(input_file, translation)
    truth = _read_gold(input_file, gold, pairs) if gold else None
    with open_translator(models, pair=(source, target)) as loaded:
        results = _aligned(loaded, pairs, source=source, target=target, threshold=threshold)
    links = [result.pharaoh or "" for result in results]
    lines = "".join(f"{each}\n" for each in links).encode()
    write_output(to_json({"results": results}) + b"\n" if as_json else lines, output)
    if truth is not None:
        rate = f"Alignment error rate: {error_rate(links, truth):.2%} on {len(pairs)} pairs"
        print(rate, file=sys.stderr if as_json and not output else sys.stdout)


def _aligned(
    translator: Translator, pairs: list[tuple[str, str]], **fields: Any
) -> list[AlignResult]:
    """A pair that is too long for the model keeps its line, with a warning and no links."""
    try:
        return translator.align(pairs, tokenized=True, **fields)
    except OverlongPairsError as error:
        overlong = error.pairs
    fitting = [pair for index, pair in enumerate(pairs) if index not in overlong]
    results = translator.align(fitting, tokenized=True, **fields) if fitting else []
    for index, cause in overlong.items():
        message = f"the pair is not aligned; {cause}"
        say(f"warning: line {index + 1}: too_long: {message}")
        warning = TranslationWarning("too_long", message, (0, len(pairs[index][0])))
        results.insert(index, AlignResult(math.nan, [], [warning], pharaoh="", confidence=math.nan))
    return results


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
