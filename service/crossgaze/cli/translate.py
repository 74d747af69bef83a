"""crossgaze translate"""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from crossgaze.api.encoding import to_json
from crossgaze.cli import shared
from crossgaze.cli.loading import open_translator
from crossgaze.cli.output import write_output
from crossgaze.errors import CrossgazeError
from crossgaze.text.glossary_file import parse_glossary
from crossgaze_export.manifest import LengthNorm
from crossgaze_models.textfile import decode_text, read_text


def translate(
    target: shared.Target,
    text: Annotated[str | None, Argument(help="Default: --input, or standard input.")] = None,
    source: shared.Source = "auto",
    input_file: Annotated[Path | None, Option("--input", help="A file to translate.")] = None,
    output: Annotated[Path | None, Option(help="Default: standard output.")] = None,
    text_format: Annotated[Literal["text", "html", "xml", "markdown"], Option("--format")] = "text",
    newlines: Annotated[
        Literal["auto", "break"], Option(help="break: every line stands alone.")
    ] = "auto",
    glossary: Annotated[
        Path | None, Option(help="A CSV or TSV file of source and target terms.")
    ] = None,
    raw: shared.Raw = False,
    split_sentences: bool = True,
    beam_size: shared.BeamSize = None,
    n_best: Annotated[int, Option(help="Above 1, implies --json.")] = 1,
    length_penalty: float | None = None,
    length_norm: LengthNorm | None = None,
    coverage_penalty: float | None = None,
    max_tokens: int | None = None,
    no_repeat_ngram: int = 0,
    prefix: Annotated[str | None, Option(help="The translation must start so.")] = None,
    attention: Annotated[bool, Option("--attention", help="Implies --json.")] = False,
    alignment: Annotated[bool, Option("--alignment", help="Implies --json.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print the whole result.")] = False,
    model: shared.Models = None,
    model_dir: shared.ModelDir = None,
    offline: shared.Offline = False,
    device: shared.Device = "auto",
    precision: shared.Precision = "auto",
    threads: shared.Threads = None,
) -> None:
    """Translate a text, a file or standard input."""
    if text is not None and input_file:
        raise CrossgazeError("give either TEXT or --input, not both")
    if text is not None:
        content = text
    else:
        content = (
            read_text(input_file) if input_file else decode_text(sys.stdin.buffer.read(), "input")
        )
    terms = parse_glossary(read_text(glossary), str(glossary), target) if glossary else None
    with open_translator(
        model, model_dir, offline, device, precision, threads, pair=(source, target)
    ) as translator:
        result = translator.translate(
            content,
            target=target,
            source=source,
            raw=raw,
            split_sentences=split_sentences,
            beam_size=beam_size,
            n_best=n_best,
            length_penalty=length_penalty,
            length_norm=length_norm,
            coverage_penalty=coverage_penalty,
            max_tokens=max_tokens,
            no_repeat_ngram=no_repeat_ngram,
            prefix=prefix,
            attention=attention,
            alignment=alignment,
            format=text_format,
            newlines=newlines,
            glossary=terms,
        )
    for warning in result.warnings:
        line = content.count("\n", 0, warning.source_span[0]) + 1
        print(f"warning: line {line}: {warning.code}: {warning.message}", file=sys.stderr)
    if as_json or attention or alignment or n_best > 1:
        write_output(to_json(result) + b"\n", output)
    else:
        write_output((result.text + ("" if text is None else "\n")).encode(), output)
