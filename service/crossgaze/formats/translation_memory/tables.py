"""Tables with a text and its translations in each row."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from crossgaze.formats.streaming import stream_lines
from crossgaze.formats.translation_memory.pair import Found, Record, fault
from crossgaze.formats.translation_memory.table_headings import Columns, read_heading
from crossgaze.text import sizes
from crossgaze_models.training.table import Row, split_rows, text_columns

_BLOCK = 1_000_000  # characters whose quoting is judged together
_SAMPLE = 100  # rows
_ROWS_ABOVE_A_HEADING = 10
_HINT = re.compile(r"sep=(.)")  # Excel's
_QUOTED = re.compile(r'"[^"]*+"')


def read_tsv(path: Path) -> Iterator[Found]:
    return _records(path, _tabbed_rows(path), "a tab")


def read_csv(path: Path) -> Iterator[Found]:
    lines = (line.text + "\n" for line in stream_lines(path))
    top = list(islice(lines, _SAMPLE))
    if top and (hint := _HINT.fullmatch(top[0].strip("\n"))):
        delimiter, top[0] = hint[1], "\n"
    else:
        bare = _QUOTED.sub("", "".join(top)).split("\n")
        delimiter = max("\t;,", key=lambda each: sum(each in line for line in bare))
        if delimiter == "\t":
            return read_tsv(path)
    return _records(path, _quoted_rows(path, chain(top, lines), delimiter), repr(delimiter))


def _records(path: Path, all_rows: Iterator[Row], separator: str) -> Iterator[Found]:
    rows = (row for row in all_rows if any(map(str.strip, row[1])))
    top = list(islice(rows, _SAMPLE))
    heading: list[str] = []
    # Above a heading, a row of one cell is a title.
    first = next((at for at, (_, cells) in enumerate(top) if _filled(cells) > 1), len(top))
    below = top[first + 1][1] if first + 1 < len(top) else []
    if first < min(len(top), _ROWS_ABOVE_A_HEADING) and (
        columns := read_heading(top[first][1], below)
    ):
        heading, top = top[first][1], top[first + 1 :]
    else:
        width = len(top[first][1]) if first < len(top) else 2
        worded = text_columns([cells for _, cells in top if len(cells) == width])
        columns = Columns.fromkeys(worded)
    languages = tuple(columns.values())
    for line, cells in chain(top, rows):
        if len(cells) < 2:
            raise fault(path, line, f"needs a text and its translation, separated by {separator}")
        if cells != heading:  # of a file that was joined to this
            texts = [cells[at] if at < len(cells) and cells[at].strip() else "" for at in columns]
            yield Record(languages, texts, line)


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _tabbed_rows(path: Path) -> Iterator[Row]:
    before = 0
    for block in _blocks(path):
        yield from ((before + line, cells) for line, cells in split_rows(block))
        before += len(block)


def _blocks(path: Path) -> Iterator[list[str]]:
    """Lines, cut outside quotes. A short last block would tell too little of the quoting."""
    held: list[str] = []
    block: list[str] = []
    start = quotes = 0
    for line in stream_lines(path):
        block.append(line.text.removeprefix("\ufeff"))
        quotes += line.text.count('"')
        if line.end - start > (2 * _BLOCK if quotes % 2 else _BLOCK):
            yield held
            held, block, start, quotes = block, [], line.end, 0
    yield held + block


def _quoted_rows(path: Path, lines: Iterator[str], delimiter: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line, width = 1, 0
    try:
        for cells in reader:
            width = width or (len(cells) if _filled(cells) > 1 else 0)
            if width and _filled(cells[width:]):
                cause = f"has more cells than the rows above; quote a text that holds {delimiter!r}"
                raise fault(path, line, cause)
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        cause = "a quoted cell is not closed, or has text after its end"
        too_long = f"a text has over {sizes.WHOLE} characters, or its quotes are not closed"
        raise fault(path, line, too_long if "limit" in str(error) else cause) from error
