"""Find the spans of the cells in a CSV or TSV file.

The csv module gives no spans, and would not write the other cells back unchanged.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.resources.limits import LONGEST_ENTRY
from crossgaze.formats.resources.resource import TextFile
from crossgaze.text.spans import Span
from crossgaze_base.csv_rows import BAD_QUOTES, MOST_COLUMNS, QUOTED_CELL, TOO_MANY_COLUMNS

_LINE_ENDS = re.compile(r"[\r\n]*+")
_UNQUOTED = re.compile(r'[^"\r\n]*+')


class Cell(NamedTuple):
    span: Span
    text: str


class Rows:
    def __init__(self, file: TextFile, delimiter: str) -> None:
        self._file, self._text, self.delimiter = file, file.text, delimiter
        # If the delimiter is a space, unlimited padding would take quadratic time on empty cells.
        between, pad = re.escape(delimiter), "[ ]{0,100}+" if delimiter == " " else "[ ]*+"
        self._cell = re.compile(
            rf"{pad}(?P<quoted>{QUOTED_CELL}){pad}(?=[{between}\r\n]|\Z)|[^{between}\r\n]*+"
        )
        opens = "" if delimiter == "\t" else '(?!")'
        cell = rf"(?>{pad}{QUOTED_CELL}{pad}(?=[{between}\r\n]|\Z)|{opens}[^{between}\r\n]*+)"
        self._ended_cell = re.compile(cell + between)
        self._row = re.compile(rf"((?:{cell}{between})*+){cell}(?=[\r\n]|\Z)")

    def starts(self, at: int) -> Iterator[tuple[int, int]]:
        """The start and the number of cells of each row from a position on."""
        text = self._text
        while (blank := _LINE_ENDS.match(text, at)) and (start := blank.end()) < len(text):
            checkpoint()
            plain = _UNQUOTED.match(text, start)
            assert plain  # it may be empty
            if not text.startswith('"', at := plain.end()):
                count = text.count(self.delimiter, start, at) + 1
            elif row := self._row.match(text, start, start + LONGEST_ENTRY + 1):
                count, at = self._ended_cell.subn("", row[1])[1] + 1, row.end()
            else:  # a cell at a time, to find the faulty one
                ends = [match.end() for match in self._matches(start)]
                count, at = len(ends), ends[-1]
            if count > MOST_COLUMNS:
                raise self._file.fault(start, TOO_MANY_COLUMNS)
            if at - start > LONGEST_ENTRY:
                raise self._file.fault(start, f"a row has over {LONGEST_ENTRY} characters")
            yield start, count

    def cells(self, start: int) -> list[Cell]:
        return list(map(_cell, self._matches(start)))

    def some_cells(self, start: int, columns: Sequence[int]) -> dict[int, Cell]:
        """A row's cells in the given columns, which are in ascending order."""
        found: dict[int, Cell] = {}
        for column, match in enumerate(self._matches(start)):
            if column == columns[len(found)]:
                found[column] = _cell(match)
                if len(found) == len(columns):
                    break
        return found

    def _matches(self, start: int) -> Iterator[re.Match[str]]:
        text, at, last = self._text, start, start + LONGEST_ENTRY + 1
        while match := self._cell.match(text, at, last):
            checkpoint()
            if not match["quoted"] and text.startswith('"', at) and self.delimiter != "\t":
                cause = BAD_QUOTES
                if last < len(text):
                    cause += f", or its row has over {LONGEST_ENTRY} characters"
                raise self._file.fault(at, cause)
            yield match
            if not text.startswith(self.delimiter, match.end()):
                return
            at = match.end() + 1


def _cell(match: re.Match[str]) -> Cell:
    quoted = match["quoted"]
    return Cell(match.span(), quoted[1:-1].replace('""', '"') if quoted else match[0])
