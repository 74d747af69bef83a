"""crossgaze translate"""

import os
import sys
import tempfile
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from crossgaze.cli import shared
from crossgaze.cli.loading import open_translator
from crossgaze.cli.output import write_output
from crossgaze.errors import CrossgazeError
from crossgaze.files.contents import by_line
from crossgaze.files.glossary_table import parse_glossary
from crossgaze.files.job import FileJob, TranslatedFile
from crossgaze.files.kinds import KINDS
from crossgaze.progress import progress_bar
from crossgaze.requests import TranslateRequest, validated
from crossgaze.serialization import to_json
from crossgaze.translator import pipeline_of
from crossgaze_export.manifest import LengthNorm
from crossgaze_models.textfile import read_bytes, read_text


def translate(
    target: shared.Target,
    text: Annotated[str | None, Argument(help="Default: --input, or standard input.")] = None,
    source: shared.Source = "auto",
    input_file: Annotated[
        Path | None, Option("--input", help=f"A file to translate: {', '.join(KINDS)}.")
    ] = None,
    output: Annotated[Path | None, Option(help="Default: standard output.")] = None,
    text_format: Annotated[
        Literal["text", "html", "xml", "markdown"] | None,
        Option("--format", help="Default: by the suffix of --input, or text."),
    ] = None,
    ignore_tags: Annotated[
        list[str] | None,
        Option(metavar="TAG,...", help="In html and xml, elements to leave as they are."),
    ] = None,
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
    if output:
        _check_writable(output)
    terms = parse_glossary(read_text(glossary), str(glossary), target) if glossary else None
    given = {
        "target": target,
        "source": source,
        "raw": raw,
        "split_sentences": split_sentences,
        "beam_size": beam_size,
        "n_best": n_best,
        "length_penalty": length_penalty,
        "length_norm": length_norm,
        "coverage_penalty": coverage_penalty,
        "max_tokens": max_tokens,
        "no_repeat_ngram": no_repeat_ngram,
        "prefix": prefix,
        "attention": attention,
        "alignment": alignment,
        "format": text_format,
        "newlines": newlines,
        "ignore_tags": ",".join(ignore_tags or []).replace(",", " ").split(),
        "glossary": terms,
    }
    fields = {name: value for name, value in given.items() if value is not None}
    as_json = as_json or attention or alignment or n_best > 1
    load = partial(
        open_translator,
        model,
        model_dir,
        offline,
        device,
        precision,
        threads,
        pair=(source, target),
    )
    if text is None:
        content = read_bytes(input_file) if input_file else sys.stdin.buffer.read()
        job = FileJob(content, str(input_file or "input"), fields, as_json=as_json)
        bar = progress_bar(f"Translating {input_file.name}") if input_file else nullcontext()
        with load() as translator, bar as progress:
            pipeline = pipeline_of(translator)
            done = job.run(
                pipeline.translate, list(pipeline.catalog.journeys(job.request)), progress
            )
    else:
        request = validated(TranslateRequest, {**fields, "text": text})
        with load() as translator:
            [result] = pipeline_of(translator).translate(request)
        done = TranslatedFile(f"{result.text}\n".encode(), by_line(text, result), [result])
    for line, code, message in done.warnings:
        print(f"warning: line {line}: {code}: {message}", file=sys.stderr)
    write_output(to_json(done.results[0]) + b"\n" if as_json else done.content, output)


def _check_writable(path: Path) -> None:
    """Fail before the work, and without touching the file."""
    try:
        if path.is_dir():
            raise CrossgazeError(f"cannot write {path}: it is a folder")
        if path.exists() and not os.access(path, os.W_OK):
            raise CrossgazeError(f"cannot write {path}: it is read-only")
        if path.is_file() or not path.exists():
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise CrossgazeError(f"cannot write {path}: {error.strerror}") from error
