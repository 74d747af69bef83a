"""crossgaze evaluate"""

import unicodedata
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from crossgaze.cli import flags
from crossgaze.cli.loading import ModelOptions, open_translator
from crossgaze.cli.parsing import option_group
from crossgaze.cli.printing import say, write_output
from crossgaze.errors import CrossgazeError
from crossgaze.formats.output import check_output
from crossgaze.util.progress import progress_bar
from crossgaze_base.textfile import read_parallel
from crossgaze_models.bleu import usual_tokenizer

_LINES_AT_A_TIME = 512


@option_group("models", ModelOptions)
def evaluate(
    *,
    target: flags.Target,
    input_file: Annotated[Path, Option("--input", help="Source text, one segment a line.")],
    reference: Annotated[Path, Option(help="Its reference translation, line by line.")],
    source: flags.Source = "auto",
    output: Annotated[Path | None, Option(help="Keep the translations in this file.")] = None,
    raw: flags.Raw = False,
    beam_size: flags.BeamSize = None,
    tokenize: Annotated[
        Literal["13a", "intl", "zh", "char", "none"] | None,
        Option(help="BLEU's tokeniser. Default: zh for Chinese, char for Japanese, else 13a."),
    ] = None,
    lowercase: Annotated[bool, Option("--lowercase", help="Ignore case.")] = False,
    models: ModelOptions,
) -> None:
    """Translate a test set, and print sacreBLEU's BLEU and chrF with their signatures."""
    from sacrebleu import BLEU, CHRF

    check_output(output, [input_file, reference])
    pairs = read_parallel(input_file, reference)
    if not pairs:
        raise CrossgazeError(f"{input_file} is empty")
    translations: list[str] = []
    with (
        open_translator(models, pair=(source, target)) as translator,
        progress_bar("Translating") as report,
    ):
        for start in range(0, len(pairs), _LINES_AT_A_TIME):
            lines = [line for line, _ in pairs[start : start + _LINES_AT_A_TIME]]
            results = translator.translate(
                lines, target=target, source=source, raw=raw, beam_size=beam_size
            )
            translations += [result.text for result in results]
            report(len(translations) / len(pairs))
    if output:
        write_output("".join(f"{line}\n" for line in translations).encode(), output)
    usual = usual_tokenizer(results[0].target)
    hypotheses = _composed(translations, "the translations")
    references = _composed([line for _, line in pairs], str(reference))
    for metric in (
        BLEU(tokenize=tokenize or usual, lowercase=lowercase),
        CHRF(lowercase=lowercase),
    ):
        score = metric.corpus_score(hypotheses, [references])
        print(score.format(signature=str(metric.get_signature())))


def _composed(lines: list[str], name: str) -> list[str]:
    """sacreBLEU compares code points, so an accent stored apart from its letter would miss."""
    composed = [unicodedata.normalize("NFC", line) for line in lines]
    if composed != lines:
        say(f"note: scoring {name} in composed form (Unicode NFC)")
    return composed
