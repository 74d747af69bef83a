"""Find a project's source files, and the path of each one's translation into each language."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from babel import localedata

from crossgaze.errors import CrossgazeError
from crossgaze.formats.file_types import KINDS, ROOT_WITHIN, SHARED_SUFFIXES, other_type
from crossgaze.request_fields import language_code
from crossgaze.sync.project.named_by_language import (
    SEPARATORS,
    is_source_language,
    language_in,
    name_in,
    translations_among,
)
from crossgaze.sync.project.settings import FileSet, Project
from crossgaze.text.language.detection import probability_of
from crossgaze_base.languages import base_language, standard_code

_ALL_LANGUAGES_IN_ONE = ".xcstrings"
_CODE = r"(?P<code>[a-z]{2,3}(?:[-_](?:r?[A-Za-z]{2}|[A-Za-z]{4}|\d{3})){0,2})"
_SAMPLE = 2000  # characters of each of a few files


@dataclass(frozen=True)
class Output:
    """One translated file that a run must produce, with its source and its settings."""

    source: Path
    language: str  # as the user spells it
    path: Path
    settings: FileSet = field(compare=False, repr=False)


class FoundFiles(NamedTuple):
    outputs: list[Output]
    unknown_types: Counter[str]  # by suffix
    other_languages: list[str]  # those whose translations lie among the sources


def find_outputs(project: Project, others: Collection[Path]) -> FoundFiles:
    """Translations may lie inside a source folder. Neither they nor `others` are sources."""
    resolved.cache_clear()
    found, root = FoundFiles([], Counter(), []), project.path.parent if project.path else Path()
    for file_set in project.file_sets:
        for source in map(Path, file_set.sources):
            files = _files(source, file_set, root, others, found)
            found.outputs.extend(
                Output(file, language, _path(file_set.output, language, relative), file_set)
                for file, relative in files.items()
                for language in _languages(file, source, file_set)
            )
    named = set(project.sources)
    made = {resolved(each.path) for each in found.outputs if not is_in_place(each)}
    outputs = [
        each
        for each in dict.fromkeys(found.outputs)
        if each.source in named or resolved(each.source) not in made
    ]
    _refuse_clashes(outputs)
    return found._replace(outputs=outputs)


def chosen(outputs: list[Output], only: Sequence[Path]) -> list[Output]:
    def is_within(output: Output, path: Path) -> bool:
        return resolved(output.source).is_relative_to(resolved(path))

    for path in only:
        if not any(is_within(each, path) for each in outputs):
            raise CrossgazeError(f"{path} is none of the project's sources; give --output for it")
    return [each for each in outputs if not only or any(is_within(each, path) for path in only)]


@cache
def resolved(path: Path) -> Path:
    return path.resolve()


def is_in_place(output: Output) -> bool:
    return resolved(output.source) == resolved(output.path)


def _files(
    source: Path, file_set: FileSet, root: Path, others: Collection[Path], found: FoundFiles
) -> dict[Path, PurePosixPath]:
    """The source files in a file or folder, each with the value of {path}."""
    if source.is_file():
        is_excluded = _is_excluded(source, source.parent, root, file_set)
        # The shell makes several sources of a pattern such as src/*.ts.
        if not is_excluded and len(file_set.sources) > 1 and _is_of_other_type(source):
            found.unknown_types[source.suffix.lower()] += 1
            return {}
        return {} if is_excluded else {source: PurePosixPath(source.name)}
    walked = _walk(source, root, file_set)
    visible = [
        path for path in walked if {resolved(path), resolved(path.parent)}.isdisjoint(others)
    ]
    translated = _in_other_languages(visible, source, file_set, found)
    known = {each for each in visible if each.suffix.lower() in KINDS}
    known -= {each for each in known if _is_of_other_type(each)}
    named = translations_among(known - translated, file_set.source_language)
    found.other_languages.extend(each for each in sorted(named.values()) if each not in file_set.to)
    beside = {each for each in known if each.suffix.lower() in SEPARATORS}
    if beside and resolved(Path(file_set.output)) == resolved(source / "{path}"):
        known = beside  # any other file would be its own translation
    files = {}
    for path in sorted(set(visible) - translated - named.keys()):
        if path in known:
            files[path] = PurePosixPath(path.relative_to(source).as_posix())
        else:
            found.unknown_types[path.suffix.lower() or "no suffix"] += 1
    return files


def _is_of_other_type(path: Path) -> bool:
    if path.suffix.lower() not in SHARED_SUFFIXES:
        return False
    try:
        with path.open("rb") as file:
            return bool(other_type(path.name, file.read(ROOT_WITHIN)))
    except OSError:  # it is reported when it is read as a source
        return False


def _languages(file: Path, source: Path, file_set: FileSet) -> list[str]:
    """In a folder with no template, each language's Qt file is its own source."""
    own = language_in(file) if file != source and file.suffix.lower() == ".ts" else None
    if own is None or is_source_language(own, file_set.source_language):
        return file_set.to
    return [each for each in file_set.to if name_in(file.name, each) == file.name]


def _walk(source: Path, root: Path, file_set: FileSet) -> Iterator[Path]:
    for folder, folders, names in os.walk(source):
        for own in (folders, names):
            # Word keeps a file named ~$… beside one that is open.
            own[:] = [
                each
                for each in own
                if not each.startswith((".", "~$")) and each != "node_modules"
                if not _is_excluded(Path(folder, each), source, root, file_set)
            ]
        yield from (Path(folder, each) for each in names)


def _is_excluded(path: Path, source: Path, root: Path, file_set: FileSet) -> bool:
    """A pattern may match its name, its path within the source, or its path in the project."""
    if not file_set.exclude:
        return False
    names = [path.name, *(Path(os.path.relpath(path, each)).as_posix() for each in (source, root))]
    patterns = (each.removeprefix("./").strip("/") for each in file_set.exclude)
    spellings = (own for each in patterns for own in (each, each.replace("**/", "")))
    return any(fnmatchcase(name, each) for each in spellings for name in names)


def _in_other_languages(
    files: list[Path], source: Path, file_set: FileSet, found: FoundFiles
) -> set[Path]:
    """The files that lie where the output pattern would put some language's translations."""
    pattern = Path(os.path.relpath(file_set.output, source)).as_posix()
    if pattern.startswith("../") or "{lang}" not in pattern:
        return set()
    spelt = re.escape(pattern).replace(r"\{lang\}", _CODE, 1).replace(r"\{lang\}", "(?P=code)")
    shape = re.compile(spelt.replace(r"\{path\}", "(?P<path>.+)", 1).replace(r"\{path\}", ".+"))
    by_code: dict[str, dict[Path, str]] = defaultdict(dict)
    for file in files:
        if match := shape.fullmatch(file.relative_to(source).as_posix()):
            by_code[match["code"]][file] = match["path"]
    translated: set[Path] = set()
    for code, own in sorted(by_code.items()):
        if code in file_set.to or _is_in_language(code, own, source):
            translated.update(own)
            found.other_languages.extend([] if code in file_set.to else [code])
    return translated


def _is_in_language(code: str, files: dict[Path, str], source: Path) -> bool:
    """docs/it may be Italian or about computers, so look at its files to tell which."""
    language = standard_code(code)
    if not (language and localedata.exists(base_language(language))):
        return False
    twins = [each for each in files.values() if (source / each).is_file()]
    named = sum(PurePosixPath(each).stem.lower() not in ("index", "readme") for each in twins)
    if 2 * named >= len(files):
        return True
    texts = [
        path for path in files if (kind := KINDS.get(path.suffix.lower())) and not kind.is_zipped
    ]
    sample = " ".join(each.read_bytes()[:_SAMPLE].decode(errors="ignore") for each in texts[:5])
    is_short = len(sample) < 80 and len(code.partition("-")[0]) != 3
    return (is_short and bool(twins)) or probability_of(sample, language) > 0.3


def _path(pattern: str, language: str, relative: PurePosixPath) -> Path:
    relative = relative.with_suffix(".po") if relative.suffix.lower() == ".pot" else relative
    if "{lang}" not in pattern:
        relative = relative.with_name(name_in(relative.name, language))
    pattern = pattern.replace("values-{lang}", f"values-{_android_qualifier(language)}")
    return Path(pattern.replace("{lang}", language).replace("{path}", str(relative)))


def _android_qualifier(language: str) -> str:
    language_code(language, "to")
    first, *rest = language.replace("_", "-").split("-")
    if len(rest) == 1 and len(rest[0]) == 2:
        return f"{first}-r{rest[0].upper()}"
    return "+".join(["b", first, *rest]) if rest else first


def _refuse_clashes(outputs: list[Output]) -> None:
    first: dict[Path, Output] = {}
    for output in outputs:
        other = first.setdefault(resolved(output.path), output)
        is_shared = output.path.suffix.lower() == _ALL_LANGUAGES_IN_ONE and is_in_place(output)
        if resolved(other.source) != resolved(output.source):
            cause = f"both {other.source} and {output.source} would become {output.path}"
            raise CrossgazeError(f"{cause}; put {{path}} in --output, or sync them apart")
        if other.language != output.language and not is_shared:
            cause = f"every language would go to {output.path}"
            raise CrossgazeError(f"{cause}; put {{lang}} in --output")
