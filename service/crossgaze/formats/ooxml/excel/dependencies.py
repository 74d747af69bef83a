"""Find the strings that formulas, filters and tables depend on, which must not be translated.

Excel compares texts and not cells, so a text that is needed anywhere is kept everywhere.
"""

import sys
from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.ooxml.excel.cell_text import decoded
from crossgaze.formats.ooxml.excel.criteria import Criteria, has_wildcards
from crossgaze.formats.ooxml.excel.formulas import (
    LONGEST_FORMULA,
    Area,
    Reference,
    area_of,
    needs,
)
from crossgaze.formats.ooxml.excel.text_cells import TextCells, without_overlaps
from crossgaze.formats.xml.elements import Node
from crossgaze_base.textfile import UnreadableFileError

_FORMULA, _TABLE, _FILTER = "a formula", "a table's column", "a filter"
_PIVOT, _VALIDATION, _FORMAT = "a pivot table", "a validation list", "a conditional format"
_USERS = {"conditionalFormatting": _FORMAT, "dataValidation": _VALIDATION}
_FORMULAS = ("f", "formula", "formula1", "formula2", "calculatedColumnFormula", "totalsRowFormula")
# Elements that name a text in their attributes.
_NAMING = {
    "tableColumn": (("name", "totalsRowLabel"), _TABLE),
    "filter": (("val",), _FILTER),
    "customFilter": (("val",), _FILTER),
    "cacheField": (("name",), _PIVOT),
    "s": (("v",), _PIVOT),
}
_NAMES = (*_USERS, *_FORMULAS, *_NAMING, "definedName", "location")
_ALL_USERS = (_FORMULA, _TABLE, _FILTER, _PIVOT, _VALIDATION, _FORMAT)

MOST_HELD = 64 << 20  # bytes
_ENTRY, _REFERENCE, _AREA = 64, 512, 32  # bytes, beside those of their strings
MOST_COMPARISONS = 5_000_000  # of a criterion with a cell's text, or work that takes as long
_AT_ONCE = 128  # this many cells or characters count as one comparison
MOST_PATTERNS = 200  # each of which may be tried on every text


class Dependencies:
    """The texts that one workbook depends on. Add every part and cell, then call `settle`, and only
    then `user_of`."""

    def __init__(self, name: str) -> None:
        """`name` is the file's."""
        self._name, self._held, self._comparisons = name, 0, 0
        self._users: dict[str, str] = {}  # what depends on each text, by the text in lower case
        self._patterns: set[str] = set()  # filters' criteria with wildcards
        self._references: dict[Reference, str] = {}  # to names and tables
        self._names: dict[str, list[str]] = defaultdict(list)  # one may be defined for each sheet
        self._tables: dict[str, tuple[str, Area, list[str]]] = {}
        # The top, the bottom and the user of each area, by sheet and columns, then by criterion.
        self._areas: dict[tuple[str, int, int], dict[str, array[int]]] = defaultdict(dict)
        # The column, the row and the string of each cell with a text, by sheet.
        self._cells: dict[str, array[int]] = defaultdict(lambda: array("I"))

    def user_of(self, text: str) -> str | None:
        """What depends on a text, in words for a warning."""
        key = _key(text)
        if key in self._users:
            return self._users[key]
        return _FILTER if self._patterns and any(self._filters.fitted_by(key)) else None

    def add_cell(self, sheet: str, column: int, row: int, string: int) -> None:
        """`string` is the caller's number for its text."""
        self._cells[sheet.casefold()].extend((column, row, string))

    def add_part(self, root: Node, sheet: str) -> None:
        """The workbook, a sheet, a table, a pivot table or a pivot table's cache."""
        if root.name == "table" and (area := area_of(root.get("ref"))):
            names = (_key(decoded(each.get("name"))) for each in root.descendants("tableColumn"))
            columns = list(map(self._holding, names))
            self._tables[self._holding(root.get("displayName").casefold())] = sheet, area, columns
            if root.get("headerRowCount") != "0":
                self._add_area(sheet, area._replace(bottom=area.top), _TABLE)
        pending = [(reversed(root.outermost(*_NAMES)), _FORMULA, (0, 0), False)]
        while pending:
            checkpoint()
            siblings, user, reach, is_list = pending[-1]
            if (node := next(siblings, None)) is None:
                pending.pop()
                continue
            name = node.name
            if name in _USERS:
                within = node.child("sqref")
                reach = _reach(within.text if within else node.get("sqref"))
                user, is_list = _USERS[name], node.get("type") == "list"
            elif name in _FORMULAS and not node.descendant_count:
                own = _reach(node.get("ref")) if node.get("t") == "shared" else reach
                self._add_formula(decoded(node.text), sheet, user, own, is_list=is_list)
            elif name == "definedName":
                defined = self._holding(node.get("name").casefold(), _REFERENCE)
                self._names[defined].append(self._holding(node.text))
                is_criteria = node.get("name").endswith(".Criteria")  # of an advanced filter
                self._add_formula(node.text, sheet, _FORMULA, reach, is_list=is_criteria)
            elif name in _NAMING:
                attributes, naming_user = _NAMING[name]
                for attribute in attributes:
                    self._add_text(decoded(node.get(attribute)), naming_user)
            elif name == "location":
                self._add_area(sheet, area_of(node.get("ref")), _PIVOT)
            if node.descendant_count:
                pending.append((reversed(node.outermost(*_NAMES)), user, reach, is_list))

    def settle(self, text_of: Callable[[int], str]) -> None:
        """Find the texts in the areas that formulas read. `text_of` is given a string's number."""
        self._look_up_names()
        columns = {sheet: TextCells(cells) for sheet, cells in self._cells.items()}
        self._cells.clear()
        last = max((each.last_string for each in columns.values()), default=0)
        is_used = np.zeros(last + 1, bool)
        for (sheet, left, right), areas in self._areas.items():
            if sheet not in columns:
                continue
            spans = {criterion: without_overlaps(rows) for criterion, rows in areas.items()}
            if whole := spans.pop("*", None):
                for _, strings, user in self._cells_in(columns[sheet], left, right, whole):
                    for string in np.unique(strings[~is_used[strings]]):
                        text, is_used[string] = text_of(int(string)), True
                        self._compare(1 + len(text) // _AT_ONCE)
                        self._use(_key(text), user)
            if not spans:
                continue
            criteria = Criteria(spans, self._compare)
            # All the criteria for these columns share one reading of them.
            joined = without_overlaps(array("I", b"".join(map(bytes, spans.values()))))
            for rows, strings, _ in self._cells_in(columns[sheet], left, right, joined):
                for string, own in _rows_by_string(rows, strings, is_used):
                    text = text_of(string)
                    if found := self._user_among(criteria.fitted_by(text), spans, own):
                        is_used[string] = True
                        self._use(_key(text), found)
        self._areas.clear()
        self._filters = Criteria(self._patterns, lambda _: checkpoint())

    def _cells_in(
        self, cells: TextCells, left: int, right: int, spans: Sequence[int]
    ) -> Iterator[tuple[NDArray[np.uintc], NDArray[np.uintc], str]]:
        """For each column and span of rows that has cells: their rows, strings and user."""
        for column in cells.between(left, right):
            for at in range(0, len(spans), 3):
                rows, strings = cells.within(column, spans[at], spans[at + 1])
                self._compare(1 + len(strings) // _AT_ONCE)
                if len(strings):
                    yield rows, strings, _ALL_USERS[spans[at + 2]]

    def _user_among(
        self, criteria: Iterator[str], spans: Mapping[str, Sequence[int]], rows: NDArray[np.uintc]
    ) -> str | None:
        """What applies one of these criteria to one of these rows."""
        for own in map(spans.__getitem__, criteria):
            tops = range(0, len(own), 3)
            # Either list may be long, so the shorter is looked up in the other.
            near = (3 * max(bisect_right(tops, row, key=own.__getitem__) - 1, 0) for row in rows)
            for at in tops if len(tops) <= len(rows) else near:
                self._compare(1)
                first = rows.searchsorted(own[at])
                if first < len(rows) and rows[first] <= own[at + 1]:
                    return _ALL_USERS[own[at + 2]]
        return None

    def count_reading(self, string: Node) -> None:
        """Count the reading of a string, which `settle` may do once for each criterion."""
        self._compare(string.descendant_count + (string.end - string.start) // _AT_ONCE)

    def _look_up_names(self) -> None:
        """Resolve the references to defined names and to tables."""
        pending = list(self._references.items())
        while pending:
            checkpoint()
            reference, user = pending.pop()
            name = reference.name.casefold()
            for formula in self._names.get(name, ()):
                self._compare(1 + len(formula))
                for each in needs(formula, (0, 0), is_read=True):
                    if isinstance(each, Reference):
                        each = replace(each, edge=reference.edge, criterion=reference.criterion)
                        pending += [(each, user)] if self._add_reference(each, user) else []
            if name in self._tables:
                sheet, area, columns = self._tables[name]
                written = _key(reference.columns.replace("'", ""))
                self._compare(len(columns) * (1 + len(written) // _AT_ONCE) // 16)
                used = [area.left + at for at, each in enumerate(columns) if f"[{each}]" in written]
                area = area._replace(left=used[0], right=used[-1]) if used else area
                self._add_area(sheet, reference.narrowed(area), user, reference.criterion)
        self._references.clear()

    def _add_formula(
        self, formula: str, sheet: str, user: str, reach: tuple[int, int], *, is_list: bool
    ) -> None:
        if len(formula) > LONGEST_FORMULA:
            raise self._refusal(f"a formula has over {LONGEST_FORMULA} characters")
        if not (is_list or "(" in formula or '"' in formula):  # it reads no text
            return
        for each in needs(formula, reach, is_read=is_list):
            if isinstance(each, Reference):
                self._add_reference(replace(each, sheet=each.sheet or sheet), user)
                continue
            for text in [each, *each.split(",")] if is_list else [each, each.lstrip("<>=")]:
                self._add_text(text, user)

    def _add_reference(self, reference: Reference, user: str) -> bool:
        """Add a reference. Returns whether it has a name that is yet to be looked up."""
        if reference.area:
            area = reference.narrowed(reference.area)
            self._add_area(reference.sheet, area, user, reference.criterion)
        if reference.area or reference in self._references:
            return False
        written = reference.sheet + reference.name + reference.columns + reference.criterion
        self._holding(written, _REFERENCE)
        self._references[reference] = user
        return True

    def _add_area(self, sheet: str, area: Area | None, user: str, criterion: str = "*") -> None:
        if not area:
            return
        if not has_wildcards(criterion):  # only this very text fits it, so no cell need be read
            self._add_text(criterion, user)
            return
        areas = self._areas[sheet.casefold(), area.left, area.right]
        if criterion not in areas:
            self._holding(sheet + criterion, _REFERENCE)
            areas[criterion] = array("I")
        self._hold(_AREA)
        areas[criterion].extend((area.top, area.bottom, _ALL_USERS.index(user)))

    def _add_text(self, text: str, user: str) -> None:
        if any(map(str.isalpha, text)):
            self._use(_key(text), user)
            if user == _FILTER and has_wildcards(text):
                self._patterns.add(text)
                if len(self._patterns) > MOST_PATTERNS:
                    raise self._refusal(
                        f"filters have over {MOST_PATTERNS} criteria with wildcards"
                    )

    def _use(self, key: str, user: str) -> None:
        if key not in self._users:
            self._users[self._holding(key)] = user

    def _holding(self, text: str, beside: int = _ENTRY) -> str:
        self._hold(sys.getsizeof(text) + beside)
        return text

    def _hold(self, size: int) -> None:
        self._held += size
        if self._held > MOST_HELD:
            what = "formulas, filters and pivot tables depend on"
            raise self._refusal(f"{what} over {MOST_HELD >> 20} MiB of texts and ranges")

    def _compare(self, count: int) -> None:
        checkpoint()
        self._comparisons += count
        if self._comparisons > MOST_COMPARISONS:
            what = "finding the texts that formulas depend on"
            raise self._refusal(f"{what} takes over {MOST_COMPARISONS} comparisons")

    def _refusal(self, problem: str) -> UnreadableFileError:
        return UnreadableFileError(f"{self._name}: {problem}; split the workbook")


def _rows_by_string(
    rows: NDArray[np.uintc], strings: NDArray[np.uintc], is_used: NDArray[np.bool_]
) -> Iterator[tuple[int, NDArray[np.uintc]]]:
    """Each string that is not yet used, with its rows in their order."""
    order = np.argsort(strings, kind="stable")
    distinct, starts, counts = np.unique(strings[order], return_index=True, return_counts=True)
    for at in np.flatnonzero(~is_used[distinct]):
        yield int(distinct[at]), rows[order[starts[at] : starts[at] + counts[at]]]


def _key(text: str) -> str:
    return text.strip().casefold()


def _reach(areas: str) -> tuple[int, int]:
    """How many columns and rows the areas have beyond their first."""
    found = [area for each in set(areas.split()) if (area := area_of(each))]
    if not found:
        return 0, 0
    lefts, tops, rights, bottoms = zip(*found, strict=True)
    return max(rights) - min(lefts), max(bottoms) - min(tops)
