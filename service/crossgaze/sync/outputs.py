"""Which file becomes which: the sources that are named, and the pattern for their translations."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from crossgaze.errors import CrossgazeError
from crossgaze.fields import language_code
from crossgaze.files.kinds import KINDS

_ALL_LANGUAGES_IN_ONE = ".xcstrings"


class Output(NamedTuple):
    source: Path
    language: str  # as the user spells it
    path: Path


def outputs_for(
    sources: Sequence[Path], languages: Sequence[str], pattern: str, known: Collection[Path]
) -> list[Output]:
    """A folder's translations may lie inside it. Those that are `known` are no sources."""
    if "{" in pattern.replace("{lang}", "").replace("{path}", ""):
        raise CrossgazeError("--output takes no field but {lang} and {path}")
    found = [(source, *each) for source in sources for each in _files(source, pattern)]
    outputs = [
        Output(file, language, _path(pattern, language, relative))
        for _, file, relative in found
        for language in languages
    ]
    made = {*known, *(each.path.resolve() for each in outputs if not is_in_place(each))}
    named = {file for source, file, _ in found if source == file}
    outputs = [
        each for each in outputs if each.source in named or each.source.resolve() not in made
    ]
    _refuse_clashes(outputs := list(dict.fromkeys(outputs)))
    return outputs


def is_in_place(output: Output) -> bool:
    return output.source.resolve() == output.path.resolve()


def _files(source: Path, pattern: str) -> Iterator[tuple[Path, PurePosixPath]]:
    """Each with what {path} stands for."""
    if source.is_file():
        yield source, PurePosixPath(source.name)
        return
    if not source.is_dir():
        raise CrossgazeError(f"cannot read {source}: there is no such file or folder")
    if "{path}" not in pattern:
        raise CrossgazeError(f"{source} is a folder, so --output needs {{path}}")
    files: list[Path] = []
    for folder, folders, names in os.walk(source):
        folders[:] = [each for each in folders if each[0] != "." and each != "node_modules"]
        # Word keeps a file named ~$… beside one that is open.
        visible = (Path(folder, each) for each in names if not each.startswith((".", "~$")))
        files += (each for each in visible if each.suffix.lower() in KINDS)
    if not files:
        raise CrossgazeError(f"{source} holds no file to translate: {', '.join(KINDS)}")
    yield from (
        (each, PurePosixPath(each.relative_to(source).as_posix())) for each in sorted(files)
    )


def _path(pattern: str, language: str, relative: PurePosixPath) -> Path:
    relative = relative.with_suffix(".po") if relative.suffix.lower() == ".pot" else relative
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
        other = first.setdefault(output.path.resolve(), output)
        is_shared = output.path.suffix.lower() == _ALL_LANGUAGES_IN_ONE and is_in_place(output)
        if other.source.resolve() != output.source.resolve():
            cause = f"both {other.source} and {output.source} would become {output.path}"
            raise CrossgazeError(f"{cause}; put {{path}} in --output, or sync them apart")
        if other.language != output.language and not is_shared:
            raise CrossgazeError(
                f"every language would go to {output.path}; put {{lang}} in --output"
            )
