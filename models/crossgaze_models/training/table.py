"""The cells of a TSV file, and which of its columns hold the sentences."""

import csv
import re
from collections.abc import Sequence

from babel import Locale

Row = tuple[int, list[str]]  # the line on which it starts, and its cells

# Which cells a program quotes: those that need it, those with a comma too, all text, or all.
_QUOTING_HABITS = [re.compile(each) for each in ('["\t\n]', '["\t\n,]', r"[^\d.]", ".", "")]
_ROLES = ({"source", "src"}, {"target", "tgt", "trg"})
_FIRST_HEADINGS = {"source", "src", "text", "sentence", "original", "english"}


def split_rows(lines: list[str]) -> list[Row]:
    """Quotes are text, unless a spreadsheet plainly added them."""
    return _spreadsheet_rows(lines) or [
        (number, [_unquoted(cell) for cell in line.split("\t")])
        for number, line in enumerate(lines, start=1)
    ]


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


def text_columns(rows: Sequence[list[str]]) -> tuple[int, int]:
    """The first two columns that do not just number these rows, which are equally wide."""
    worded = [
        at
        for at, column in enumerate(zip(*rows, strict=True))
        if sum(cell.strip().isdecimal() for cell in column) < 0.9 * len(column)
    ]
    return (worded[0], worded[1]) if len(worded) > 1 else (0, 1)


def _names_of(language: str) -> set[str]:
    code = language.lower().partition("-")[0]
    return {language.lower(), code, Locale("en").languages.get(code, code).lower()}


def _spreadsheet_rows(lines: list[str]) -> list[Row] | None:
    """The rows, if one habit of quoting explains every quote in the file."""
    reader = csv.reader((line + "\n" for line in lines), delimiter="\t", strict=True)
    rows, habits, start = [], _QUOTING_HABITS, 0
    try:
        for cells in reader:
            written = "\n".join(lines[start : reader.line_num])
            habits = [each for each in habits if _written(cells, each) == written]
            # A cell with a tab and a line break is really two stray quotes, some lines apart.
            if not habits or any("\t" in cell and "\n" in cell for cell in cells):
                return None
            rows.append((start + 1, cells))
            start = reader.line_num
    except csv.Error:
        return None
    return rows


def _written(cells: list[str], habit: re.Pattern[str]) -> str:
    return "\t".join(
        '"' + cell.replace('"', '""') + '"' if habit.search(cell) else cell for cell in cells
    )


def _unquoted(cell: str) -> str:
    """Doubled quotes give a quoted cell away, even in a file that was edited afterwards."""
    inner = cell[1:-1]
    quoted = cell[:1] == cell[-1:] == '"' and '""' in inner and '"' not in inner.replace('""', "")
    return inner.replace('""', '"') if quoted else cell
