"""Recognize the heading of a corpus in TSV."""

import re

from babel import Locale

_ROLES = ({"source", "src"}, {"target", "tgt", "trg"})
_FIRST_HEADINGS = {"source", "src", "text", "sentence", "original", "english"}


def headed_columns(cells: list[str], languages: tuple[str, str]) -> tuple[int, int] | None:
    """The source's and the target's column, if these cells are a heading."""
    names = [cell.strip().strip('"').lower() for cell in cells]
    source, target = (
        [at for at, name in enumerate(names) if name in role | _names_of(language)]
        for role, language in zip(_ROLES, languages, strict=True)
    )
    if found := [(first, second) for first in source for second in target if first != second]:
        return found[0]
    if len(names) > 1 and names[0] in _FIRST_HEADINGS and re.fullmatch("[a-z]+", names[1]):
        return None if names[0] == names[1] else (0, 1)
    return None


def _names_of(language: str) -> set[str]:
    code = language.lower().partition("-")[0]
    return {language.lower(), code, Locale("en").languages.get(code, code).lower()}
