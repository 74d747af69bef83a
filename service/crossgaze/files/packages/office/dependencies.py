"""The strings that a workbook works by, and which would break it if they were translated.

Excel compares texts and not cells, so a text that is needed anywhere is kept everywhere.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from crossgaze.files.elements import Node
from crossgaze.files.packages.office.cell_text import decoded
from crossgaze.files.packages.office.formulas import Area, Reference, area_of, matches, needs
from crossgaze.work import pause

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


class Dependencies:
    """It is told of every part, and then `settle` is called, before any text is asked about."""

    def __init__(self) -> None:
        self._users: dict[str, str] = {}  # by text, without its case
        self._patterns: dict[str, str] = {}  # by a filter's criterion with wildcards
        self._references: dict[Reference, str] = {}
        self._names: dict[str, list[str]] = defaultdict(list)  # one may be defined for each sheet
        self._tables: dict[str, tuple[str, Area, list[str]]] = {}
        # The rows that have a text, by sheet and by column.
        self._texts: dict[str, dict[int, dict[int, str]]] = defaultdict(lambda: defaultdict(dict))

    def user_of(self, text: str) -> str | None:
        """What depends on a text, in words for a warning."""
        key = _key(text)
        matching = (user for pattern, user in self._patterns.items() if matches(key, pattern))
        return self._users.get(key) or next(matching, None)

    def add_cell(self, sheet: str, column: int, row: int, text: str) -> None:
        self._texts[sheet.casefold()][column][row] = text

    def add_part(self, root: Node, sheet: str) -> None:
        """The workbook, a sheet, a table, a pivot table or a pivot table's cache."""
        if root.name == "table" and (area := area_of(root.get("ref"))):
            columns = [_key(decoded(each.get("name"))) for each in root.descendants("tableColumn")]
            self._tables[root.get("displayName").casefold()] = sheet, area, columns
            if root.get("headerRowCount") != "0":
                self._add_area(sheet, area._replace(bottom=area.top), _TABLE)
        pending = [(root, _FORMULA, (0, 0), False)]
        while pending:
            pause()
            node, user, reach, is_list = pending.pop()
            name = node.name
            if name in _USERS:
                within = node.child("sqref")
                reach = _reach(within.text if within else node.get("sqref"))
                user, is_list = _USERS[name], node.get("type") == "list"
            elif name in _FORMULAS and not node.children:
                own = _reach(node.get("ref")) if node.get("t") == "shared" else reach
                self._add_formula(decoded(node.text), sheet, user, own, is_list=is_list)
            elif name == "definedName":
                self._names[node.get("name").casefold()].append(node.text)
                is_criteria = node.get("name").endswith(".Criteria")  # of an advanced filter
                self._add_formula(node.text, sheet, _FORMULA, reach, is_list=is_criteria)
            elif name in _NAMING:
                attributes, naming_user = _NAMING[name]
                for attribute in attributes:
                    self._add_text(decoded(node.get(attribute)), naming_user)
            elif name == "location":
                self._add_area(sheet, area_of(node.get("ref")), _PIVOT)
            pending += ((child, user, reach, is_list) for child in node.children)

    def settle(self) -> None:
        areas: dict[tuple[str, int, int, str], list[tuple[int, int, str]]] = defaultdict(list)
        for sheet, area, reference in self._areas():
            rows_used = area.top, area.bottom, self._references[reference]
            areas[sheet.casefold(), area.left, area.right, reference.criterion].append(rows_used)
        for (sheet, left, right, criterion), spans in areas.items():
            for column, texts in self._texts[sheet].items():
                pause()
                rows, at = sorted(texts) if left <= column <= right else [], 0
                for top, bottom, user in sorted(spans) if rows else ():
                    at = bisect_left(rows, top, at)
                    while at < len(rows) and rows[at] <= bottom:
                        pause()
                        if matches(text := texts[rows[at]], criterion):
                            self._users.setdefault(_key(text), user)
                        at += 1
        self._texts.clear()

    def _areas(self) -> Iterator[tuple[str, Area, Reference]]:
        """Each with its sheet. Names and tables are looked up."""
        pending = list(self._references.items())
        while pending:
            pause()
            reference, user = pending.pop()
            name = reference.name.casefold()
            if reference.area:
                yield reference.sheet, reference.narrowed(reference.area), reference
            for formula in self._names.get(name, ()):
                for each in needs(formula, (0, 0), is_read=True):
                    if isinstance(each, Reference):
                        each = replace(each, edge=reference.edge, criterion=reference.criterion)
                        pending += [] if each in self._references else [(each, user)]
                        self._references.setdefault(each, user)
            if name in self._tables:
                sheet, area, columns = self._tables[name]
                written = _key(reference.columns.replace("'", ""))
                used = [area.left + at for at, each in enumerate(columns) if f"[{each}]" in written]
                area = area._replace(left=used[0], right=used[-1]) if used else area
                yield sheet, reference.narrowed(area), reference

    def _add_formula(
        self, formula: str, sheet: str, user: str, reach: tuple[int, int], *, is_list: bool
    ) -> None:
        for each in needs(formula, reach, is_read=is_list):
            if isinstance(each, Reference):
                self._references.setdefault(replace(each, sheet=each.sheet or sheet), user)
                continue
            for text in [each, *each.split(",")] if is_list else [each, each.lstrip("<>=")]:
                self._add_text(text, user)

    def _add_area(self, sheet: str, area: Area | None, user: str) -> None:
        if area:
            self._references.setdefault(Reference(sheet, area), user)

    def _add_text(self, text: str, user: str) -> None:
        if any(map(str.isalpha, text)):
            self._users.setdefault(_key(text), user)
            if user == _FILTER and ("*" in text or "?" in text):
                self._patterns.setdefault(text, user)


def _key(text: str) -> str:
    return text.strip().casefold()


def _reach(areas: str) -> tuple[int, int]:
    """How many columns and rows the areas have beyond their first."""
    found = [area for each in areas.split() if (area := area_of(each))]
    if not found:
        return 0, 0
    lefts, tops, rights, bottoms = zip(*found, strict=True)
    return max(rights) - min(lefts), max(bottoms) - min(tops)
