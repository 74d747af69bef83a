"""Read a CSV or TSV file as a translation memory, with a text and its translations in each row."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from crossgaze.formats.streaming import stream_lines
from crossgaze.formats.translation_memory.pair import TmUnit, UnitOrReason
from crossgaze.formats.translation_memory.table_headings import Columns, read_heading
from crossgaze_base.csv_rows import (
    ROWS_ABOVE_A_HEADING,
    Row,
    RowError,
    count_filled,
    count_titles,
    csv_rows,
    find_delimiter,
    text_columns,
    tsv_rows,
)
from crossgaze_base.textfile import UnreadableFileError, unreadable

_BLOCK = 1_000_000  # characters whose quoting is judged together
_SAMPLE = 100  # rows


def read_tsv(path: Path) -> Iterator[UnitOrReason]:
    return _tm_units(path, _tabbed_rows(path), "a tab")


def read_csv(path: Path) -> Iterator[UnitOrReason]:
    lines = (line.text + "\n" for line in stream_lines(path))
    top = list(islice(lines, _SAMPLE))
    delimiter, hint_end = find_delimiter("".join(top))
    if delimiter == "\t" and not hint_end:
        return read_tsv(path)
    return _tm_units(path, _quoted_rows(path, chain(top, lines), delimiter), repr(delimiter))


def _tm_units(path: Path, all_rows: Iterator[Row], separator: str) -> Iterator[UnitOrReason]:
    rows = (row for row in all_rows if any(map(str.strip, row[1])))
    top = list(islice(rows, _SAMPLE))
    heading: list[str] = []
    columns, width = None, 2
    if (first := count_titles(cells for _, cells in top)) is not None:
        width, below = len(top[first][1]), top[first + 1][1] if first + 1 < len(top) else []
        if first < ROWS_ABOVE_A_HEADING and (columns := read_heading(top[first][1], below)):
            heading, top = top[first][1], top[first + 1 :]
    if not columns:
        usual_rows = [cells for _, cells in top if len(cells) == width]
        columns = Columns.fromkeys(text_columns(usual_rows))
    languages = tuple(columns.values())
    for line, cells in chain(top, rows):
        if len(cells) < 2:
            raise unreadable(
                path, line, f"needs a text and its translation, separated by {separator}"
            )
        if cells != heading:  # a file that was appended repeats the heading
            texts = [cells[at] if at < len(cells) and cells[at].strip() else "" for at in columns]
            yield TmUnit(languages, texts, line)


def _tabbed_rows(path: Path) -> Iterator[Row]:
    before = 0
    for block in _blocks(path):
        yield from ((before + line, cells) for line, cells in tsv_rows(block))
        before += len(block)


def _blocks(path: Path) -> Iterator[list[str]]:
    """Groups of lines, cut outside quotes. The last joins the one before, as it may be short."""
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
    width = 0
    try:
        for line, cells in csv_rows(lines, delimiter):
            width = width or (len(cells) if count_filled(cells) > 1 else 0)
            if width and count_filled(cells[width:]):
                cause = f"has more cells than the rows above; quote a text that holds {delimiter!r}"
                raise unreadable(path, line, cause)
            yield line, cells
    except RowError as error:
        raise UnreadableFileError(f"{path}, {error}") from error
