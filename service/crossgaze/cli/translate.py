"""crossgaze translate"""

import io
import sys
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from crossgaze.cli import shared
from crossgaze.cli.loading import open_translator, read_memories
from crossgaze.cli.printing import print_warning, write_output
from crossgaze.errors import CrossgazeError, InvalidRequestError
from crossgaze.fields import listed_names
from crossgaze.formats import charsets
from crossgaze.formats.file_types import FOR_SOME_FILES, KINDS, kind_of
from crossgaze.formats.filter import unchanged_warning
from crossgaze.formats.glossary.table import read_glossary
from crossgaze.formats.output import check_output, write_file
from crossgaze.formats.whole_text import LineCounter
from crossgaze.results import LineWarning, Translation
from crossgaze.review.excerpts import excerpts
from crossgaze.review.report import Review
from crossgaze.review.review_page import review_page
from crossgaze.serialization import to_json
from crossgaze.translator import Translator, check_fields
from crossgaze.util.progress import progress_bar
from crossgaze_base.manifest import LengthNorm
from crossgaze_base.textfile import note_encoding, read_bytes

_NAME_THE_ENCODING = "name its own with --encoding"


def translate(
    context: Context,
    target: shared.Target,
    text: Annotated[str | None, Argument(help="Default: --input, or standard input.")] = None,
    source: shared.Source = "auto",
    input_file: Annotated[
        Path | None, Option("--input", help=f"A file to translate: {', '.join(KINDS)}.")
    ] = None,
    output: Annotated[Path | None, Option(help="Default: standard output.")] = None,
    report: shared.ReportFile = None,
    encoding: Annotated[
        str | None,
        Option(metavar="NAME", help="Of the input. Default: what it declares, or else detect it."),
    ] = None,
    text_format: shared.TextFormat = None,
    ignore_tags: shared.IgnoreTags = None,
    inline_tags: shared.InlineTags = None,
    block_tags: shared.BlockTags = None,
    newlines: shared.Newlines = "auto",
    glossary: Annotated[
        Path | None, Option(help="A CSV, TSV or TBX file of source and target terms.")
    ] = None,
    memory: shared.MemoryFiles = None,
    protect: shared.Protect = None,
    front_matter: shared.FrontMatter = False,
    heading_ids: shared.HeadingIds = "linked",
    line_width: shared.LineWidth = None,
    reading_speed: shared.ReadingSpeed = None,
    columns: shared.Columns = None,
    raw: shared.Raw = False,
    split_sentences: bool = True,
    beam_size: shared.BeamSize = None,
    n_best: Annotated[int, Option(help="Above 1, implies --json.")] = 1,
    length_penalty: float | None = None,
    length_norm: LengthNorm | None = None,
    coverage_penalty: float | None = None,
    max_tokens: int | None = None,
    no_repeat_ngram: Annotated[int, Option(help="If left out, the model's own.")] = 0,
    prefix: Annotated[str | None, Option(help="The translation must start so.")] = None,
    attention: Annotated[bool, Option("--attention", help="Implies --json.")] = False,
    alignment: Annotated[bool, Option("--alignment", help="Implies --json.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print the whole result.")] = False,
    model: shared.Models = None,
    model_dir: shared.ModelDir = None,
    languages: shared.Languages = None,
    offline: shared.Offline = False,
    firefox_registry: shared.FirefoxRegistry = None,
    device: shared.Device = "auto",
    precision: shared.Precision = "auto",
    threads: shared.Threads = None,
) -> None:
    """Translate a text, a file or standard input."""
    if text is not None and input_file:
        raise CrossgazeError("give either TEXT or --input, not both")
    if text is not None and encoding:
        raise CrossgazeError("--encoding is for --input and standard input, not for TEXT")
    inputs = [input_file or (text is None and shared.STANDARD_INPUT), glossary, *(memory or ())]
    check_output(output, inputs)
    check_output(report, [*inputs, output], "the report")
    terms = read_glossary(glossary, source, target) if glossary else None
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
        "no_repeat_ngram": no_repeat_ngram if _is_given(context, "no_repeat_ngram") else None,
        "prefix": prefix,
        "attention": attention,
        "alignment": alignment,
        "format": text_format,
        "newlines": newlines,
        "ignore_tags": listed_names(ignore_tags or []),
        "inline_tags": listed_names(inline_tags or []),
        "block_tags": listed_names(block_tags or []),
        "glossary": terms,
        "protect": protect,
        "front_matter": front_matter,
        "heading_ids": heading_ids,
    }
    fields = {name: value for name, value in given.items() if value is not None}
    name = str(input_file or "input")
    kind = kind_of(name, text_format)
    check_fields({"format": kind.format} | fields)  # before a model is loaded
    special = {"line_width": line_width, "reading_speed": reading_speed, "columns": columns}
    for field, value in special.items():
        if value is not None and field not in kind.filter.takes:
            raise InvalidRequestError(f"{FOR_SOME_FILES[field]}; leave it out", field=field)
        fields |= {} if value is None else {field: value}
    if kind.is_zipped and not output and sys.stdout and sys.stdout.isatty():
        raise CrossgazeError(f"the translation of {name} is not text; give --output")
    if raw and _is_given(context, "memory"):
        raise InvalidRequestError("cannot apply to a raw text; drop one of the two", field="memory")
    as_json = as_json or attention or alignment or n_best > 1
    load = partial(
        open_translator,
        model,
        model_dir,
        offline,
        device,
        precision,
        threads,
        languages,
        pair=(source, target),
        firefox_registry=firefox_registry,
        memory=read_memories(memory, source, target),
    )
    if text is not None:
        result = _translate_text(load, text, fields, as_json, report)
    else:
        content = read_bytes(input_file) if input_file else sys.stdin.buffer.read()
        kind = kind_of(name, text_format, content)
        if not as_json:
            label = input_file.name if input_file else None
            fields |= {"encoding": encoding, "report": report}
            result = _translate_file(load, content, name, fields, label)
        elif kind.is_one_text:
            read = charsets.decode_file(
                content, name, encoding, charsets.BY_FORMAT.get(kind.format)
            )
            if not encoding:
                note_encoding(name, read.encoding, _NAME_THE_ENCODING)
            fields["format"] = kind.format
            result = _translate_text(load, read.text, fields, as_json, report, name)
        else:
            raise InvalidRequestError(
                f"{name} holds many texts; leave out --json, and the flags that imply it",
                field="json",
            )
    write_output(result, output)


def _is_given(context: Context, flag: str) -> bool:
    return getattr(context.get_parameter_source(flag), "name", "") == "COMMANDLINE"


def _translate_text(
    load: Callable[[], Translator],
    text: str,
    fields: dict[str, Any],
    as_json: bool,
    report: Path | None,
    name: str = "",
) -> bytes:
    """`name` is that of the file which the text is from."""
    with load() as translator:
        result = translator.translate(text, **fields)
    if name and result.source == result.target:
        _print_warnings([unchanged_warning(result.target)])
    _print_warnings(map(LineCounter(text).locate, result.warnings))
    if report:
        _write_report(report, name, text, result)
    return (to_json(result) if as_json else result.text.encode()) + b"\n"


def _write_report(path: Path, name: str, text: str, result: Translation) -> None:
    review, lines = Review(name, (result.source, result.target)), LineCounter(text)
    for position, excerpt in excerpts(text, result.text, result.sentences, result.warnings):
        review.add(lines.where(position), excerpt)
    write_file(path, review_page(review, name or "a text", [f"Translated by {result.model}."]))


def _translate_file(
    load: Callable[[], Translator],
    content: bytes,
    name: str,
    fields: dict[str, Any],
    label: str | None,
) -> bytes:
    """With a `label`, a bar shows the progress."""
    bar = progress_bar(f"Translating {label}") if label else nullcontext()
    with load() as translator, bar as report:
        done = translator.translate_file(
            io.BytesIO(content), name=name, on_progress=report, **fields
        )
    if not fields["encoding"]:
        note_encoding(name, done.encoding, _NAME_THE_ENCODING)
    _print_warnings(done.warnings)
    if unlisted := done.warning_count - len(done.warnings):
        print(f"warning: {unlisted} more warnings are not listed", file=sys.stderr)
    return done.content


def _print_warnings(warnings: Iterable[LineWarning]) -> None:
    for warning in warnings:
        print_warning(warning)
