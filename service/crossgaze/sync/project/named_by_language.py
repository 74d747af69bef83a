"""The platforms that put a file's language into its name: Main.de.resx and app_de.ts."""

import re
from collections.abc import Collection
from pathlib import Path, PurePath

from babel import localedata

from crossgaze.formats.resources.qt.languages import is_in, qt_code
from crossgaze_base.languages import base_language, fit, standard_code

SEPARATORS = {".resx": ".", ".ts": "_"}  # before the language
_CODE = r"(?P<code>[a-z]{2,3}(?:[-_][A-Z][a-z]{3})?(?:[-_](?:[A-Z]{2}|\d{3}))?)"
_ENDINGS = {".resx": re.compile(rf"\.{_CODE}\Z"), ".ts": re.compile(rf"(?:^|[-_.]){_CODE}\Z")}


def language_in(path: PurePath) -> str | None:
    ending = _ending(path)
    return standard_code(ending["code"]) if ending else None


def is_source_language(language: str, source: str) -> bool:
    return bool(fit(standard_code("en" if source == "auto" else source) or "und", language))


def name_in(name: str, language: str) -> str:
    """The name of a file's translation. It stays the same on other platforms."""
    path, wanted = PurePath(name), standard_code(language) or language
    if not (separator := SEPARATORS.get(path.suffix.lower())):
        return name
    is_qt, own = path.suffix.lower() == ".ts", language_in(path)
    if is_qt and own and is_in(own, wanted) and ("-" in own or "-" not in wanted):
        return name
    ending = _ending(path)
    start = path.stem[: ending.start("code")] if ending else path.stem + separator
    return start + (qt_code(wanted) if is_qt else language.replace("_", "-")) + path.suffix


def translations_among(files: Collection[Path], source: str) -> dict[Path, str]:
    """The files that translate another of these, each with its language.

    The source is the file with no language in its name, or else the one in the source language.
    """
    families: dict[Path, list[tuple[int, int, Path, str]]] = {}
    for file in (each for each in files if each.suffix.lower() in SEPARATORS):
        ending, language = _ending(file), language_in(file) or ""
        neutral = file.with_name(file.stem[: ending.start()] + file.suffix) if ending else file
        rank = 0 if not language else 1 if is_source_language(language, source) else 2
        families.setdefault(neutral, []).append((rank, len(language), file, language))
    found: dict[Path, str] = {}
    for family in map(sorted, families.values()):
        has_source = family[0][0] < 2
        # A Qt file holds its own sources, so it needs no other.
        if has_source or family[0][2].suffix.lower() != ".ts":
            found |= {file: language for _, _, file, language in family[has_source:]}
    return found


def _ending(path: PurePath) -> re.Match[str] | None:
    pattern = _ENDINGS.get(path.suffix.lower())
    ending = pattern.search(path.stem) if pattern else None
    language = ending and standard_code(ending["code"])
    return ending if language and localedata.exists(base_language(language)) else None
