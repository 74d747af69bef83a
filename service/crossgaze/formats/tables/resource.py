"""Translate chosen columns of a CSV or TSV file, and copy the others byte for byte."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.errors import InvalidRequestError
from crossgaze.formats.resources import limits
from crossgaze.formats.resources.resource import Key, Part, PartReader, TextFile
from crossgaze.formats.resources.tree.list_items import Identities, rows_by_cells
from crossgaze.formats.resources.tree.members import Member, Value
from crossgaze.formats.resources.tree.resource import TreeResource
from crossgaze.formats.tables.rows import Cell, Rows
from crossgaze_base.csv_rows import ROWS_ABOVE_A_HEADING, count_titles, find_delimiter, quoted

_FORMULA = ("=", "+", "-", "@")
_LONGEST_NAME = 200  # of a row or a column, in a warning


class Table(TreeResource):
    """A table as a resource. A row's key is its first cell that is not translated."""

    takes = ("columns",)

    def _are_items(self, member: Member, key: Key) -> bool:
        return not key

    def _name_in(self, key: Key) -> Key:
        """Only the row's, since the caller has chosen the column, even if it is called `color`."""
        return key[:-1] if len(key) > 1 else tuple(each.rpartition(".")[0] for each in key)

    def _identities(self, sources: Sequence[Member], held: Sequence[Member]) -> Identities:
        keys, known = rows_by_cells(sources, held)
        # The two files' headings correspond however they are spelt, as do the titles above them.
        ours, theirs = (reversed(range(self._headings[each] + 1)) for each in (True, False))
        tops = dict(zip(theirs, ours, strict=False))
        return Identities(keys, {a: b for a, b in known.items() if b not in tops.values()} | tops)

    def _read(self) -> None:
        """Arrange the source's cells in the translated file's columns, which may be more."""
        self._headings: dict[bool, int] = {}  # the heading's row; True is for the source
        super()._read()
        rows = self._held_root.children if self._held_root else ()
        columns = max(([cell.key for cell in row.children] for row in rows), key=len, default=[])
        for row in self._root.children:
            own = [cell.key for cell in row.children]
            if len(own) > 1 and own[: len(columns)] != columns:
                row.children = _in_columns(row, columns)

    def _parse(self, file: TextFile) -> Member:
        delimiter, start = _delimiter(file)
        reader = Rows(file, delimiter)
        rows = [reader.cells(at) for at, _ in reader.starts(start)]
        heading, chosen = self._chosen(rows, max(map(len, rows), default=0), file)
        names = dict(enumerate(cell.text.strip() for cell in rows[heading])) if heading >= 0 else {}
        self._headings[file is self.source] = heading
        if file is self.source:
            self._names = {name.casefold(): name for name in reversed(names.values())}
        elif not set(self._names.values()) <= set(names.values()):
            names = {at: self._names.get(name.casefold(), name) for at, name in names.items()}
        key_column = _key_column(chosen)
        members = []
        for number, row in enumerate(rows):
            is_body, key = number > heading, f"row {number + 1}"
            if is_body:
                key = row[key_column].text if key_column < len(row) else ""
            member = Member(key, row[0].span[0], row[-1].span[1], separator=delimiter)
            cells = [
                _member(
                    cell, file, delimiter, names.get(at) or str(at + 1), is_body and at in chosen
                )
                for at, cell in enumerate(row)
            ]
            members.append(member.adopt(cells, file, member.start, ""))
        return Member("", 0, len(file.text)).adopt(members, file, start, file.line_end)

    def _in_parts(self) -> Iterator[PartReader]:
        """A part has members only for the cells that are translated."""
        delimiter, start = _delimiter(self.source)
        self._rows = rows = Rows(self.source, delimiter)
        width = max((count for _, count in rows.starts(start)), default=0)
        top = [rows.cells(at) for at, _ in islice(rows.starts(start), ROWS_ABOVE_A_HEADING)]
        heading, chosen = self._chosen(top, width, self.source)
        names = dict(enumerate(top[heading])) if heading >= 0 else {}
        self._columns = {
            at: (names[at].text.strip() if at in names else "") or str(at + 1) for at in chosen
        }
        first = count = 0
        for at, _ in islice(rows.starts(start), heading + 1, None):
            if count and at - first > limits.PART:
                yield partial(self._part_from, first, count)
                count = 0
            first, count = first if count else at, count + 1
        if count:
            yield partial(self._part_from, first, count)

    def _part_from(self, start: int, count: int) -> Part:
        key_column, members = _key_column(self._columns), []
        wanted = sorted([*self._columns, key_column])
        for at, _ in islice(self._rows.starts(start), count):
            cells = self._rows.some_cells(at, wanted)
            row = cells.pop(key_column, None)
            for column, cell in cells.items():
                if cell.text:
                    names = (row.text[-_LONGEST_NAME:] if row else "", self._columns[column])
                    key = ".".join(each[-_LONGEST_NAME:] for each in names if each)
                    members.append(_member(cell, self.source, self._rows.delimiter, key, True))
        return self._part_of(members) if members else Part((start, start), {}, lambda *_: "")

    def _chosen(self, rows: list[list[Cell]], width: int, file: TextFile) -> tuple[int, set[int]]:
        """The heading's row, or -1 if columns are given by number, and the columns to translate."""
        top = [[cell.text.strip() for cell in row] for row in rows[:ROWS_ABOVE_A_HEADING]]
        asked = list(self.file.columns)
        if not {cell for cells in top for cell in cells}.issuperset(asked):
            asked = [part.strip() for name in asked for part in name.split(",")]
        numbers = [str(at + 1) for at in range(width)]
        first = count_titles(top) or 0
        for heading, names in [(-1, numbers), *list(enumerate(top))[first:]]:
            found = _columns(asked, names)
            if found and None not in found:
                return heading, {at for at in found if at is not None}
        names = top[first] if top else []
        pairs = zip(asked, _columns(asked, names), strict=True)
        missing = next((repr(name) for name, at in pairs if at is None), None)
        cause = f"has no column {missing}" if missing else "needs the columns to translate"
        listed = ", ".join(map(repr, names))[:500]
        remedy = f"name some of {listed}, or number them if it has no headings"
        raise InvalidRequestError(f"{file.name} {cause}; {remedy}", field="columns")


def _in_columns(row: Member, columns: list[str]) -> list[Member]:
    cells, order, at = {each.key: each for each in row.children}, list(columns), 0
    for key, cell in cells.items():
        order[at:at] = [] if key in order else [key]
        at, cell.after = order.index(key) + 1, None
    span = row.end, row.end
    return [cells.get(key) or Member(key, *span, Value(span, ""), "copied") for key in order]


def _key_column(chosen: Iterable[int]) -> int:
    taken = set(chosen)
    return min(set(range(len(taken) + 1)) - taken)


def _columns(names: list[str], headings: list[str]) -> list[int | None]:
    """The first column with each name, or else with that name in another case."""
    checkpoint()
    exact = {each: at for at, each in reversed(list(enumerate(headings)))}
    folded = {each.casefold(): at for at, each in reversed(list(enumerate(headings)))}
    return [exact.get(name, folded.get(name.casefold())) for name in names]


def _delimiter(file: TextFile) -> tuple[str, int]:
    return find_delimiter(file.text, "\t" if file.name.lower().endswith(".tsv") else None)


def _member(cell: Cell, file: TextFile, delimiter: str, key: str, is_chosen: bool) -> Member:
    written = file.text[slice(*cell.span)]
    if not is_chosen or cell.text.startswith("="):
        return Member(key, *cell.span, Value(cell.span, written), "copied")
    spell = partial(_spelt, delimiter, written != cell.text, cell.text)
    return Member(key, *cell.span, Value(cell.span, cell.text, spell))


def _spelt(delimiter: str, was_quoted: bool, source: str, text: str) -> str:
    """A cell as it is written. One that would newly start like a formula gets an apostrophe."""
    if text.lstrip().startswith(_FORMULA) and text.lstrip()[0] != source.lstrip()[:1]:
        text = f"'{text}"
    if was_quoted or any(each in text for each in (delimiter, '"', "\r", "\n")):
        return quoted(text)
    return text
