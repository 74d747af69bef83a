"""crossgaze translate"""

import io
import sys
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from crossgaze.cli import flags
from crossgaze.cli.loading import ModelOptions, open_translator, read_memories
from crossgaze.cli.parsing import option_group
from crossgaze.cli.printing import print_warnings, say, write_output
from crossgaze.errors import CrossgazeError, InvalidRequestError
from crossgaze.formats import charsets
from crossgaze.formats.file_types import FOR_SOME_FILES, KINDS, kind_of
from crossgaze.formats.filter import unchanged_warning
from crossgaze.formats.glossary.table import read_glossary
from crossgaze.formats.output import check_output, write_file
from crossgaze.formats.whole_text import LineCounter
from crossgaze.request_fields import listed_names
from crossgaze.results import TranslatedFile, Translation
from crossgaze.review.excerpts import excerpts
from crossgaze.review.report import Review
from crossgaze.review.review_page import review_page
from crossgaze.serialization import to_json
from crossgaze.translator import Translator, check_fields
from crossgaze.util.progress import progress_bar
from crossgaze_base.textfile import decode_text, note_encoding, read_bytes

_NAME_THE_ENCODING = "name its own with --encoding"


@option_group("options", flags.TranslationOptions)
@option_group("models", ModelOptions)
def translate(
    *,
    context: Context,
    target: flags.Target,
    text: Annotated[str | None, Argument(help="Default: --input, or standard input.")] = None,
    source: flags.Source = "auto",
    input_file: Annotated[
        Path | None, Option("--input", help=f"A file to translate: {', '.join(KINDS)}.")
    ] = None,
    output: Annotated[Path | None, Option(help="Default: standard output.")] = None,
    report: flags.ReportFile = None,
    encoding: Annotated[
        str | None,
        Option(metavar="NAME", help="Of the input. Default: what it declares, or else detect it."),
    ] = None,
    glossary: Annotated[
        Path | None, Option(help="A CSV, TSV or TBX file of source and target terms.")
    ] = None,
    memory: flags.MemoryFiles = None,
    options: flags.TranslationOptions,
    raw: flags.Raw = False,
    n_best: Annotated[int, Option(help="Above 1, implies --json.")] = 1,
    prefix: Annotated[str | None, Option(help="The translation must start so.")] = None,
    attention: Annotated[bool, Option("--attention", help="Implies --json.")] = False,
    alignment: Annotated[bool, Option("--alignment", help="Implies --json.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print the whole result.")] = False,
    models: ModelOptions,
) -> None:
    """Translate a text, a file or standard input."""
    if text is not None and input_file:
        raise CrossgazeError("give either TEXT or --input, not both")
    if text is not None and encoding:
        raise CrossgazeError("--encoding is for --input and standard input, not for TEXT")
    inputs = [input_file or (text is None and flags.STANDARD_INPUT), glossary, *(memory or ())]
    check_output(output, inputs)
    check_output(report, [*inputs, output], "the report")
    name = str(input_file or "input")
    fields = _request_fields(
        options,
        target=target,
        source=source,
        raw=raw,
        n_best=n_best,
        prefix=prefix,
        attention=attention,
        alignment=alignment,
        glossary=read_glossary(glossary, source, target) if glossary else None,
    )
    kind = kind_of(name, options.text_format)
    common = {field: value for field, value in fields.items() if field not in FOR_SOME_FILES}
    check_fields({"format": kind.format} | common)  # before a model is loaded
    for field in FOR_SOME_FILES:
        if field in fields and field not in kind.filter.takes:
            raise InvalidRequestError(f"{FOR_SOME_FILES[field]}; leave it out", field=field)
    if kind.is_zipped and not output and sys.stdout and sys.stdout.isatty():
        raise CrossgazeError(f"the translation of {name} is not text; give --output")
    if raw and getattr(context.get_parameter_source("memory"), "name", "") == "COMMANDLINE":
        raise InvalidRequestError("cannot apply to a raw text; drop one of the two", field="memory")
    is_detailed = attention or alignment or n_best > 1
    as_json = as_json or is_detailed
    memories = read_memories(memory, source, target)
    load = partial(open_translator, models, pair=(source, target), memory=memories)
    if text is not None:
        result = _translate_text(load, text, fields, as_json, report)
    else:
        content = read_bytes(input_file) if input_file else sys.stdin.buffer.read()
        kind = kind_of(name, options.text_format, content)
        if not (is_detailed or (as_json and kind.is_one_text)):
            if as_json and kind.is_zipped and not output:
                raise CrossgazeError(f"JSON cannot hold the translation of {name}; give --output")
            label = input_file.name if input_file else None
            fields |= {"encoding": encoding, "report": report}
            done = _translate_file(load, content, name, fields, label)
            if as_json:
                _print_file_as_json(done, name, output)
                return
            if done.left_count:
                say(f"note: values copied, being no prose: {done.left_count:,}; see --json")
            result = done.content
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
                f"{name} holds many texts; leave out --attention, --alignment and --n-best",
                field="json",
            )
    write_output(result, output)


def _request_fields(options: flags.TranslationOptions, **others: Any) -> dict[str, Any]:
    """The keywords for the translator. A flag without a value is left to its default there."""
    fields = asdict(options) | others
    fields["format"] = fields.pop("text_format")
    for name in ("ignore_tags", "inline_tags", "block_tags", "translate_tags"):
        fields[name] = listed_names(fields[name] or [])
    return {name: value for name, value in fields.items() if value is not None}


def _translate_text(
    load: Callable[[], Translator],
    text: str,
    fields: dict[str, Any],
    as_json: bool,
    report: Path | None,
    name: str = "",
) -> bytes:
    """`name` is the file that the text came from, if any."""
    with load() as translator:
        result = translator.translate(text, **fields)
    if name and result.source == result.target:
        print_warnings([unchanged_warning(result.target)])
    print_warnings(map(LineCounter(text).locate, result.warnings))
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
) -> TranslatedFile:
    """With a `label`, a bar shows the progress."""
    bar = progress_bar(f"Translating {label}") if label else nullcontext()
    with load() as translator, bar as report:
        done = translator.translate_file(
            io.BytesIO(content), name=name, on_progress=report, **fields
        )
    if not fields["encoding"]:
        note_encoding(name, done.encoding, _NAME_THE_ENCODING)
    print_warnings(done.warnings)
    if unlisted := done.warning_count - len(done.warnings):
        say(f"warning: {unlisted} more warnings are not listed")
    return done


def _print_file_as_json(done: TranslatedFile, name: str, output: Path | None) -> None:
    """The file goes to `output` if there is one, and is otherwise the JSON's `text`."""
    result = vars(done) | {"warnings": [each._asdict() for each in done.warnings]}
    del result["content"]
    if output:
        write_file(output, done.content)
    else:
        # A translated file is in Unicode, except that Java's properties may be in Latin-1.
        result["text"] = decode_text(done.content, name, declared="latin-1").text
    write_output(to_json(result) + b"\n", None)
