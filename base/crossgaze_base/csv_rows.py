"""Read the rows of CSV and TSV: glossaries, translation memories and training corpora.

The csv module reads the cells, but it must be told the delimiter, and whether quotes are text.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence

Row = tuple[int, list[str]]  # the line on which a row starts, from 1, and its cells

MOST_COLUMNS = 20_000  # more than a spreadsheet has
TOO_MANY_COLUMNS = f"a row has over {MOST_COLUMNS} cells"
BAD_QUOTES = "a quoted cell is not closed, or has text after its end"
ROWS_ABOVE_A_HEADING = 10  # a heading is looked for only among this many rows
QUOTED_CELL = r'"(?:[^"]++|"")*+"'

_HINT = re.compile(r"\s*+sep=(.)(?![^\r\n])")  # a first line by which Excel is told the delimiter
_WHOLE_QUOTED_CELL = re.compile(rf"(?<![^\s;,]){QUOTED_CELL}(?![^\s;,])")
_SAMPLE = 100_000  # characters
# Which cells a program quotes: those that need it, those with a comma too, all text, or all.
_QUOTING_HABITS = [re.compile(each) for each in ('["\t\n]', '["\t\n,]', r"[^\d.]", ".", "")]


class RowError(ValueError):
    """A row cannot be read. The caller knows what to call the file."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")


def find_delimiter(text: str, known: str | None = None) -> tuple[str, int]:
    """The delimiter, and where Excel's `sep=` line ends, or 0 if the text has none.

    Unless it is stated or `known`, it is whichever of tab, semicolon and comma the most lines have.
    """
    if hint := _HINT.match(text):
        return hint[1], hint.end()
    lines = _WHOLE_QUOTED_CELL.sub("", text[:_SAMPLE]).splitlines() or [""]
    return known or max(
        "\t;,", key=lambda each: (sum(each in line for line in lines), each in lines[0])
    ), 0


def csv_rows(lines: Iterable[str], delimiter: str, *, strict: bool = True) -> Iterator[Row]:
    """The lines have their ends. Unless `strict`, a cell may have text after its closing quote."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            if len(cells) > MOST_COLUMNS:
                raise RowError(line, TOO_MANY_COLUMNS)
            if cells != ["sep=", ""]:  # Excel's line, cut at the delimiter that it states
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        too_long = f"a cell has over {csv.field_size_limit()} characters, or its quotes are open"
        raise RowError(line, too_long if "limit" in str(error) else BAD_QUOTES) from error


def tsv_rows(lines: list[str]) -> list[Row]:
    """The lines have no ends. Quotes are text, unless a spreadsheet has plainly added them."""
    return _spreadsheet_rows(lines) or [
        (number, [_unquoted(cell) for cell in line.split("\t")])
        for number, line in enumerate(lines, start=1)
    ]


def quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


def count_filled(cells: Iterable[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def count_titles(rows: Iterable[Sequence[str]]) -> int | None:
    """The number of rows before the first that fills several cells, or None if no row does."""
    return next((at for at, cells in enumerate(rows) if count_filled(cells) > 1), None)


def text_columns(rows: Sequence[list[str]]) -> tuple[int, int]:
    """The first two columns that do not just number the rows. The rows are equally wide."""
    columns = [
        at
        for at, column in enumerate(zip(*rows, strict=True))
        if sum(cell.strip().isdecimal() for cell in column) < 0.9 * len(column)
    ]
    return (columns[0], columns[1]) if len(columns) > 1 else (0, 1)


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
    return "\t".join(quoted(cell) if habit.search(cell) else cell for cell in cells)


def _unquoted(cell: str) -> str:
    """Doubled quotes give a quoted cell away, even in a file that was edited afterwards."""
    inner = cell[1:-1]
    text = inner.replace('""', '"')
    return text if text != inner and quoted(text) == cell else cell
