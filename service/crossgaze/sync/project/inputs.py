"""The files that a run reads besides its sources: the lock, glossaries and memories."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from crossgaze.errors import CrossgazeError
from crossgaze.formats.glossary.table import read_glossary
from crossgaze.formats.output import identity
from crossgaze.sync.project.outputs import Output, is_in_place
from crossgaze.sync.project.settings import FileSet, Project, find_upwards
from crossgaze.sync.stored.lock import Lock

Terms = Callable[[FileSet, str], Mapping[str, str] | None]  # gives a language's glossary

_LOCK = "crossgaze.lock"


def find_lock(project: Project) -> Path:
    """The lock's path. A run from another folder finds the lock that knows its sources."""
    if project.run.lock:
        return Path(project.run.lock)
    usual = project.path.with_name(_LOCK) if project.path else Path(_LOCK)
    sources = [each.resolve() for each in project.sources]
    starts = [Path(), *(each if each.is_dir() else each.parent for each in sources)]
    others = dict.fromkeys(each for start in starts for each in find_upwards(_LOCK, start))
    if not others.keys() - {usual}:
        return usual
    for path in dict.fromkeys([usual, *others]):
        with suppress(CrossgazeError):  # it may be another project's
            lock = Lock(path)
            known = {lock.folder / lock.source_of(each) for each in lock.targets}
            if any(each.is_relative_to(source) for each in known for source in sources):
                return path
    return usual


def inputs_of(project: Project) -> list[Path]:
    named = (own for each in project.file_sets for own in each.glossary_files.values())
    return [*map(Path, [*named, *project.run.memory]), *filter(None, [project.path])]


def refuse_overwriting(outputs: Sequence[Output], inputs: Iterable[Path]) -> None:
    sources = dict.fromkeys(each.source for each in outputs)
    read = {identity(each): each for each in [*sources, *inputs]}
    for output in outputs:
        other = read.get(identity(output.path))
        if other and not (other == output.source and is_in_place(output)):
            raise CrossgazeError(
                f"the translation of {output.source} would replace {other}; see --output"
            )


def glossaries(project: Project) -> Terms:
    """Read all glossaries now, so that a faulty one stops the run before it writes anything."""
    read = cache(read_glossary)

    def terms(files: FileSet, code: str) -> Mapping[str, str] | None:
        name = files.glossary_files.get(code)
        return read(Path(name), files.source_language, code) if name else None

    for files in project.file_sets:
        first, *others = (terms(files, code) or {} for code in files.to)
        translates = any(term != translation for term, translation in first.items())
        is_shared = "{lang}" not in (files.glossary or "") and others
        if is_shared and translates and all(each == first for each in others):
            raise CrossgazeError(
                f"{files.glossary} has the same terms for every language; "
                "head its columns with their languages, or put {lang} in its name"
            )
    return terms
