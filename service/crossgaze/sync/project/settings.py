"""Read a project's settings from crossgaze.toml and from the flags, which have the same names."""

import os
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from crossgaze.catalog.published.choices import named_languages
from crossgaze.engine.runtime.device import DEVICE_CHOICES, is_device_choice
from crossgaze.errors import CrossgazeError
from crossgaze.formats.resources.resource import REPEAT, Key
from crossgaze.request_fields import Fields, language_code, listed_names, named_source
from crossgaze.text.markup import Format
from crossgaze.text.markup.markdown.anchors import HeadingIds
from crossgaze.text.preprocess.user_patterns import Protection
from crossgaze.translator import PrecisionChoice, check_fields
from crossgaze_base.manifest import LengthNorm
from crossgaze_base.textfile import find_codec, read_text

NAME = "crossgaze.toml"
_FILES = "files"
_PATHS = ("sources", "output", "glossary", "lock", "report", "memory", "model_dir")
F = TypeVar("F", bound=Fields)


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _codes(values: list[str]) -> list[str]:
    if not (codes := list(dict.fromkeys(listed_names(values)))):
        raise ValueError("needs a language, such as de")
    for code in codes:
        language_code(code, "to")
    return codes


def _pattern(pattern: str) -> str:
    if "{" in pattern.replace("{lang}", "").replace("{path}", ""):
        raise ValueError("takes no field but {lang} and {path}")
    return pattern


def _device(choice: str) -> str:
    if not is_device_choice(choice):
        raise ValueError(f"{choice!r} is not {DEVICE_CHOICES}")
    return choice


def _checked_by(check: Callable[[Any], object]) -> AfterValidator:
    """Run a later check on a value now, while the error can still name its line."""

    def validate(value: Any) -> Any:
        try:
            check(value)
        except CrossgazeError as error:
            raise ValueError(re.sub(r"^\w*+: ", "", str(error))) from None
        return value

    return AfterValidator(validate)


def _as_field(name: str) -> AfterValidator:
    return _checked_by(lambda value: check_fields({"target": "en", name: value}))


Strings = Annotated[list[str], BeforeValidator(_as_list)]
Encoding = Annotated[str, _checked_by(lambda name: find_codec(b"", "", named=name))]
Names = Annotated[Strings, AfterValidator(listed_names)]


class Options(Fields):
    """The options of `translate`. Each goes to the files that it suits; None means its default."""

    format: Format | None = None
    encoding: Encoding | None = None
    newlines: Literal["auto", "break"] | None = None
    ignore_tags: Names | None = None
    inline_tags: Names | None = None
    block_tags: Names | None = None
    translate_tags: Names | None = None
    protect: Annotated[Strings, _as_field("protect"), _checked_by(Protection)] | None = None
    front_matter: bool | None = None
    heading_ids: HeadingIds | None = None
    line_width: int | None = Field(None, ge=0, le=1000)
    reading_speed: float | None = Field(None, ge=0)
    columns: Annotated[list[str | int], BeforeValidator(_as_list)] | None = None
    split_sentences: bool | None = None
    beam_size: Annotated[int, _as_field("beam_size")] | None = None
    length_penalty: Annotated[float, _as_field("length_penalty")] | None = None
    length_norm: LengthNorm | None = None
    coverage_penalty: Annotated[float, _as_field("coverage_penalty")] | None = None
    max_tokens: Annotated[int, _as_field("max_tokens")] | None = None
    no_repeat_ngram: Annotated[int, _as_field("no_repeat_ngram")] | None = None


class FileSet(Options):
    """A [[files]] table: some sources, their target languages, and how they are translated."""

    sources: Annotated[Strings, Field(min_length=1)]
    output: Annotated[str, Field(min_length=1), AfterValidator(_pattern)]
    to: Annotated[Strings, _checked_by(_codes), AfterValidator(_codes)]
    source_language: Annotated[str, _checked_by(named_source)] = Field("auto", alias="from")
    exclude: Strings = Field([])
    exclude_keys: Strings = Field([])
    leave_empty: Strings = Field([])
    keep_links: bool = False
    glossary: str | None = None

    @property
    def options(self) -> dict[str, Any]:
        given = {name: getattr(self, name) for name in Options.model_fields}
        given["columns"] = self.columns and list(map(str, self.columns))
        return {name: value for name, value in given.items() if value is not None}

    @property
    def glossary_files(self) -> dict[str, str]:
        """The glossary's path for each target language, with {lang} filled in."""
        return {code: self.glossary.replace("{lang}", code) for code in self.to if self.glossary}

    def excludes_key(self, key: Key) -> bool:
        return bool(self.exclude_keys) and _matches(key, self.exclude_keys)

    def leaves_empty(self, key: Key) -> bool:
        return _matches(key, self.leave_empty)


class RunSettings(Fields):
    lock: str | None = None
    report: str | None = None
    memory: Strings = Field([])
    model: Strings = Field([])
    model_dir: str | None = None
    languages: Annotated[Strings, _checked_by(named_languages)] = Field([])
    offline: bool = False
    firefox_registry: str | None = None
    device: Annotated[str, AfterValidator(_device)] = "auto"
    precision: PrecisionChoice = "auto"
    threads: int | None = Field(None, ge=1)


class Project(NamedTuple):
    """The validated settings of a run: its sets of files, and what applies to all of them."""

    file_sets: list[FileSet]
    run: RunSettings
    path: Path | None  # of crossgaze.toml
    only: list[Path]  # if not empty, the run is limited to these sources

    @property
    def sources(self) -> list[Path]:
        return [Path(each) for files in self.file_sets for each in files.sources]


class _Table(NamedTuple):
    values: dict[str, Any]
    places: dict[str, str]  # where each value was given, for a message
    place: str


def find_upwards(name: str, start: Path) -> Iterable[Path]:
    """The files with this name in `start` and above it, up to the repository's root."""
    for folder in [start.absolute(), *start.absolute().parents]:
        if (folder / name).is_file():
            yield Path(os.path.relpath(folder / name))
        if (folder / ".git").exists():
            return


def read_project(path: Path | None, flags: Mapping[str, Any]) -> Project:
    """`flags` has only those that were given. They override the file."""
    path = path or next(iter(find_upwards(NAME, Path())), None)
    top, *tables = _read(path) if path else [_Table({}, {}, "")]
    given = _Table({**flags}, {name: _flag(name) for name in flags}, "")
    only = []
    if "sources" in flags and "output" not in flags and (tables or "sources" in top.values):
        only = list(map(Path, given.values.pop("sources")))
    elif "sources" in flags:
        tables = []
    if tables and "sources" in top.values:
        tables.insert(0, top)
    file_sets = [_file_set(_joined(top, each, given)) for each in tables or [top]]
    _validated(RunSettings, top)  # a flag or a variable must not hide an error in the file
    table = _joined(top, given)
    run = _validated(RunSettings, table)
    _refuse_missing(table, "memory", run.memory)
    return Project(file_sets, run, path, only)


def _matches(key: Key, patterns: list[str]) -> bool:
    """A pattern that matches a key also matches all keys below it."""
    parts = [part.partition(REPEAT)[0] for part in key if part]
    names = [".".join(parts[: at + 1]) for at in range(len(parts))]
    return any(each == name or fnmatchcase(name, each) for name in names for each in patterns)


def _flag(name: str) -> str:
    flags = {"sources": "SOURCE", "exclude_keys": "--exclude-key"}
    return flags.get(name, f"--{name.replace('_', '-')}")


def _names(kind: type[Fields]) -> list[str]:
    return [each.alias or name for name, each in kind.model_fields.items()]


def _read(path: Path) -> list[_Table]:
    text = read_text(path)
    try:
        content = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, line = re.findall(r"(?s)(.*?)(?: \(at (?:line (\d+))?.*)?\Z", str(error))[0]
        last = len(text.rstrip().split("\n"))
        raise CrossgazeError(f"{path}, line {line or last}: malformed TOML: {cause}") from None
    lines = text.split("\n")
    starts = [at for at, line in enumerate(lines) if re.match(rf"\s*\[\[\s*{_FILES}\s*\]\]", line)]
    tables = content.pop(_FILES, [])
    if not isinstance(tables, list) or not all(isinstance(each, dict) for each in tables):
        line = _line_of(_FILES, lines, 0)
        raise CrossgazeError(f"{path}, line {line}: head each set of files with [[{_FILES}]]")
    starts += [_line_of(_FILES, lines, 0) - 1] * (len(tables) - len(starts))
    return [
        _table(content, path, lines, 0, _names(FileSet) + _names(RunSettings)),
        *(
            _table(each, path, lines, at, _names(FileSet))
            for each, at in zip(tables, starts, strict=False)
        ),
    ]


def _line_of(key: str, lines: list[str], start: int) -> int:
    pattern = re.compile(rf"""(?:^|[{{,\[])\s*["']?{re.escape(key)}["']?\s*[=.\]]""")
    return next((at for at in range(start, len(lines)) if pattern.search(lines[at])), start) + 1


def _table(
    content: dict[str, Any], path: Path, lines: list[str], start: int, known: list[str]
) -> _Table:
    table = _Table({}, {}, f"{path}, line {start + 1}")
    for key, value in content.items():
        name, place = key.replace("-", "_"), f"{path}, line {_line_of(key, lines, start)}: {key}"
        if name in _names(RunSettings) and name not in known:
            raise CrossgazeError(f"{place}: holds for the whole run; put it above [[{_FILES}]]")
        if name not in known:
            close = get_close_matches(name, known, 1)
            remedy = f"did you mean {close[0]}?" if close else f"use one of {', '.join(known)}"
            raise CrossgazeError(f"{place}: is no setting; {remedy}")
        if name in table.values:
            raise CrossgazeError(f"{place}: is given twice")
        table.values[name], table.places[name] = _from_folder(name, value, path.parent), place
    return table


def _from_folder(name: str, value: object, folder: Path) -> object:
    """Resolve a path against the file's folder. A model's name is a path only if that exists."""
    if isinstance(value, list):
        return [_from_folder(name, each, folder) for each in value]
    if not (isinstance(value, str) and value):
        return value
    is_local = name in ("model", "firefox_registry") and (folder / value).exists()
    is_path = is_local or name in _PATHS
    return os.path.relpath(folder / Path(value).expanduser()) if is_path else value


def _joined(*tables: _Table) -> _Table:
    return _Table(
        {name: value for each in tables for name, value in each.values.items()},
        {name: place for each in tables for name, place in each.places.items()},
        next((each.place for each in reversed(tables) if each.place), ""),
    )


def _validated(kind: type[F], table: _Table) -> F:
    own = {name: value for name, value in table.values.items() if name in _names(kind)}
    try:
        return kind.model_validate(own)
    except ValidationError as error:
        fault = min(error.errors(), key=lambda each: each["type"] == "missing")
    name, cause = str(fault["loc"][0]), fault["msg"].removeprefix("Value error, ")
    if fault["type"] != "missing":
        raise CrossgazeError(f"{table.places[name]}: {cause[0].lower()}{cause[1:]}")
    if table.place:
        raise CrossgazeError(f"{table.place}: lacks `{name}`")
    raise CrossgazeError(
        f"give SOURCE, --to and --output, or put them in {NAME}; {_flag(name)} is missing"
    )


def _file_set(table: _Table) -> FileSet:
    file_set = _validated(FileSet, table)
    _refuse_missing(table, "sources", file_set.sources)
    _refuse_missing(table, "glossary", file_set.glossary_files.values())
    folder = next((each for each in file_set.sources if Path(each).is_dir()), None)
    if folder and "{path}" not in file_set.output:
        raise _fault(table, "output", f"{folder} is a folder, so --output needs {{path}}")
    holds_all = file_set.output.endswith((".xcstrings", "{path}"))
    if len(file_set.to) > 1 and "{lang}" not in file_set.output and not holds_all:
        cause = f"every language would go to {file_set.output}; put {{lang}} in --output"
        raise _fault(table, "output", cause)
    return file_set


def _refuse_missing(table: _Table, name: str, paths: Iterable[str]) -> None:
    if missing := next((each for each in paths if not Path(each).exists()), None):
        raise _fault(table, name, f"cannot read {missing}: there is no such file or folder")


def _fault(table: _Table, name: str, cause: str) -> CrossgazeError:
    """An error with the setting's line. A flag needs no prefix, since the cause names it."""
    place = table.places[name]
    return CrossgazeError(cause if place == _flag(name) else f"{place}: {cause}")
