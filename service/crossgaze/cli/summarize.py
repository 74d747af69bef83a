"""crossgaze summarize"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crossgaze.catalog.sources import DEFAULT_HUB_MODEL
from crossgaze.cli import flags
from crossgaze.cli.loading import ModelOptions, open_translator
from crossgaze.cli.parsing import option_group
from crossgaze.cli.printing import say, write_output
from crossgaze.errors import CrossgazeError
from crossgaze.formats import charsets
from crossgaze.formats.output import check_output
from crossgaze.serialization import to_json
from crossgaze_base.textfile import note_encoding, read_bytes


@option_group("models", ModelOptions, without=["languages"])
def summarize(
    *,
    text: Annotated[str | None, Argument(help="Default: --input, or standard input.")] = None,
    input_file: Annotated[Path | None, Option("--input", help="A plain text file.")] = None,
    output: Annotated[Path | None, Option(help="Default: standard output.")] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Of the input. Default: detect it.")
    ] = None,
    beam_size: flags.BeamSize = None,
    min_tokens: Annotated[int | None, Option(help="Default: the model's.")] = None,
    max_tokens: Annotated[int | None, Option(help="Default: the model's.")] = None,
    attention: Annotated[bool, Option("--attention", help="Implies --json.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print each sentence's sources too.")] = False,
    models: ModelOptions,
) -> None:
    """Summarise a text, a file or standard input."""
    if text is not None and (input_file or encoding):
        raise CrossgazeError("--input and --encoding are for a file; leave out TEXT")
    check_output(output, [input_file or (text is None and flags.STANDARD_INPUT)])
    if text is None:
        name = str(input_file or "input")
        content = read_bytes(input_file) if input_file else sys.stdin.buffer.read()
        read = charsets.decode_file(content, name, encoding, None)
        if not encoding:
            note_encoding(name, read.encoding, "name its own with --encoding")
        text = read.text
    if not (models.model or models.model_dir):
        models = replace(models, model=[DEFAULT_HUB_MODEL])
    with open_translator(models) as translator:
        summary = translator.summarize(
            text,
            beam_size=beam_size,
            min_tokens=min_tokens,
            max_tokens=max_tokens,
            attention=attention,
        )
    for warning in summary.warnings:
        say(f"warning: {warning.code}: {warning.message}")
    write_output(
        (to_json(summary) if as_json or attention else summary.text.encode()) + b"\n", output
    )
