"""The filter for Excel workbooks."""

import heapq
import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.filter import Report
from crossgaze.formats.ooxml.drawings import DRAWN, EMBEDDED_FILE, drawn_in
from crossgaze.formats.ooxml.excel.cell_text import (
    MOST_IN_CELL,
    decoded,
    header_unit,
    label_unit,
    rewritten_string,
    string_pieces,
)
from crossgaze.formats.ooxml.excel.dependencies import Dependencies
from crossgaze.formats.ooxml.excel.form_controls import CONTROL, LEFT, control_texts
from crossgaze.formats.ooxml.excel.formulas import area_of, cell_name
from crossgaze.formats.ooxml.filter import OfficeFile, Part, attribute_units
from crossgaze.formats.ooxml.number_formats import number_format_units
from crossgaze.formats.ooxml.relationships import relationship_id
from crossgaze.formats.runs.paragraph import UnfitError
from crossgaze.formats.runs.pieces import Piece, has_letters, leaves, text_of
from crossgaze.formats.xml.elements import Node
from crossgaze.formats.zipped.filter import Found, TextUnit, Untranslated
from crossgaze.formats.zipped.limits import LONGEST_PLACE
from crossgaze.formats.zipped.patches import Patch, Patches
from crossgaze.text.long_strings import search
from crossgaze_base.textfile import UnreadableFileError

# Attributes that a reader sees, each with the most characters that Excel allows in it.
_LABELS = {
    "dataValidation": {"promptTitle": 32, "prompt": 255, "errorTitle": 32, "error": 255},
    "hyperlink": {"tooltip": 255},
}
_HEADERS = [page + edge for page in ("odd", "even", "first") for edge in ("Header", "Footer")]
_MAY_HAVE_TEXT = re.compile(r"""t\s*+=\s*+["'](?:s|inlineStr|[^"'&]*+&)""")
_MOST_AUTHORS = 10_000  # whose names are known at a comment's start
_UNNAMED = re.compile(r"(?:Sheet|Chart) ?\d*|[\W\d]*", re.IGNORECASE)
_WORDS_IN_QUOTES = re.compile(r'"([^"]*)"')
_SHEET_NAMES = "the names of sheets are left as they are, since formulas and links go by them"
_FROM_FORMULA = "its text comes from a formula, and is left as it is"
_WITH_MENTION = "a comment that mentions a person is left as it is"


class Workbook(OfficeFile):
    """The filter for an Excel workbook."""

    subject = "workbook"
    root_name = "workbook"
    most_elements = 4_000_000  # a cell with a number takes two, and is only passed over

    def _gather(self, main: Part) -> None:
        self._main = self._parts[main.name] = main
        self._dependencies = Dependencies(self._package.archive.name)
        self._strings: Part | None = None
        self._shared: Sequence[Node] = ()
        self._has_computed_text = False
        self._sheets: list[Part] = []
        self._depended_on: set[str] = set()
        self._vml: set[str] = set()
        self._with_unread_controls: set[str] = set()  # sheets
        # The sheet, from 1, the column and the row of the first cell that shows each shared string.
        self._first_cells = array("I")
        # Each part's own strings and formulas with text: their elements, columns and rows.
        self._own_cells: dict[str, array[int]] = {}
        related = self._package.related(main.name)
        sheets, by_id = dict[str, str](), {each.id: each.part for each in related}
        for sheet in main.root.descendants("sheet"):
            if (name := by_id.get(relationship_id(sheet))) and name not in sheets:
                self._package.text(name)  # so that all are counted before any is built
                sheets[name] = decoded(sheet.get("name"))[:LONGEST_PLACE]
        self._dependencies.add_part(main.root, "")
        for each in related:
            if each.kind == "sharedStrings" and each.part in self._package.archive:
                self._strings = self._add(each.part, each.kind, "")
            elif each.kind == "pivotCacheDefinition":
                self._depend_on(each.part, "")
            elif each.kind == "styles" and self._package.archive.holds(each.part, b"formatCode"):
                self._add(each.part, each.kind, self.subject)
        if self._strings:
            self._shared = self._strings.root.outermost("si")
            self._first_cells = array("I", [0]) * (3 * len(self._shared))
        self._firsts = [len(self._shared)]  # the number of each sheet's first string of its own
        for name, where in sheets.items():
            if name not in self._parts:
                self._add_sheet(self._add(name, "sheet", where))
        self._dependencies.settle(lru_cache(maxsize=16)(self._text))

    def _depend_on(self, name: str, sheet: str) -> None:
        if name not in self._depended_on:
            self._depended_on.add(name)
            self._dependencies.add_part(self._package.root(name), sheet)

    def _add_sheet(self, part: Part) -> None:
        self._dependencies.add_part(part.root, part.where)
        for each in self._package.related(part.name):
            if each.kind in ("table", "pivotTable"):
                self._depend_on(each.part, part.where)
            if each.kind == "table":
                self._add(each.part, each.kind, f"sheet {part.where}, table")
            elif each.kind == "vmlDrawing" and each.part not in self._vml:
                self._add_controls(each.part, part)
        self._add_related(part.name, part.where, ["comments", "threadedComment", "drawing", *DRAWN])
        own = self._own_cells[part.name] = array("I")
        for column, row, cell in _cells(part.root.child("sheetData")):
            value = cell.child("v")
            if cell.child("f"):
                self._has_computed_text = True
                if _shows_own_text(cell):
                    own.extend((cell.index, column, row))
            elif cell.get("t") == "s" and value and (index := value.text.strip()):
                if not (index.isdecimal() and len(index) < 10 and int(index) < len(self._shared)):
                    name, where = self._package.archive.name, _where(part, column, row)
                    raise UnreadableFileError(f"{name} is damaged: it lacks the text of {where}")
                self._dependencies.add_cell(part.where, column, row, int(index))
                if not self._first_cells[at := 3 * int(index)]:
                    self._first_cells[at : at + 3] = array("I", (len(self._firsts), column, row))
            elif string := cell.child("is") or value:
                number = self._firsts[-1] + len(own) // 3
                self._dependencies.add_cell(part.where, column, row, number)
                own.extend((string.index, column, row))
        self._sheets.append(part)
        self._firsts.append(self._firsts[-1] + len(own) // 3)

    def _add_controls(self, name: str, sheet: Part) -> None:
        self._vml.add(name)
        if not self._package.archive.holds(name, CONTROL):
            return
        try:
            self._package.root(name)
        except UnreadableFileError:  # Excel leaves a <br> in VML unclosed
            self._with_unread_controls.add(sheet.name)
        else:
            self._add(name, "vmlDrawing", f"sheet {sheet.where}, form control")

    def _text(self, number: int) -> str:
        """A string by its number. Shared strings are numbered first, and then each sheet's own."""
        if number < len(self._shared):
            string = self._shared[number]
        else:
            part = self._sheets[at := bisect_right(self._firsts, number) - 1]
            string = part.root.at(self._own_cells[part.name][3 * (number - self._firsts[at])])
        self._dependencies.count_reading(string)
        return text_of(string_pieces(string))

    def _texts_in(self, part: Part) -> Iterator[Found]:
        if part is self._main:
            names = (each.get("name") for each in part.root.descendants("sheet"))
            if not all(map(_UNNAMED.fullmatch, names)):
                yield Untranslated(self.subject, 0, _SHEET_NAMES)
        elif part.kind == "sharedStrings":
            cells = _in_threes(self._first_cells if part is self._strings else ())
            for at, (sheet, column, row) in enumerate(cells):
                checkpoint()
                if sheet:
                    where = _where(self._sheets[sheet - 1], column, row)
                    yield from self._cell(self._shared[at], where)
        elif part.kind == "sheet":
            own = (
                found
                for index, column, row in _in_threes(self._own_cells[part.name])
                for found in self._cell(part.root.at(index), _where(part, column, row))
            )
            nodes = part.root.descendants(*_HEADERS, *_LABELS, "oleObjects")
            labels = (found for node in nodes for found in _labels(node, part.where))
            yield from heapq.merge(own, labels, key=lambda found: found.position)
            if part.name in self._with_unread_controls:
                yield Untranslated(f"sheet {part.where}", part.root.inner_end, LEFT)
        elif part.kind == "styles":
            for node in part.root.descendants("numFmt"):
                yield from number_format_units(node, part.where)
        elif part.kind == "table":
            for node in part.root.descendants("table"):
                yield from attribute_units(node, ("altText", "altTextSummary"), part.where)
        elif part.kind == "vmlDrawing":
            yield from control_texts(part.root, part.where)
        elif part.kind in ("comments", "threadedComment"):
            yield from _comments(part)
        else:
            for found in drawn_in(part.root, f"sheet {part.where}, drawing", self._proofing):
                if not (isinstance(found, TextUnit) and self._is_kept_copy(found)):
                    yield found

    def _is_kept_copy(self, label: TextUnit) -> bool:
        """Whether a chart's label is its copy of a cell that is left untranslated."""
        is_plain = all(each.style.run is None for each in leaves(label.pieces))
        return is_plain and self._dependencies.user_of(text_of(label.pieces)) is not None

    def _cell(self, string: Node, where: str) -> Iterator[Found]:
        checkpoint()
        if string.name not in ("si", "is", "v"):
            yield Untranslated(where, string.start, _FROM_FORMULA)
        elif has_letters(pieces := string_pieces(string)):
            if user := self._dependencies.user_of(text_of(pieces)):
                reason = f"{user} depends on this text, so it is left as it is in every cell"
                yield Untranslated(where, string.start, reason)
            else:
                yield TextUnit(where, string.start, pieces, partial(self._rewritten, string))

    def _rewritten(self, string: Node, pieces: list[Piece]) -> Iterator[Patch]:
        if user := self._dependencies.user_of(text_of(pieces)):
            raise UnfitError(f"{user} would take the translation for a text that it depends on")
        return rewritten_string(string, pieces)

    def _finish(self, patches: Patches, report: Report) -> None:
        super()._finish(patches, report)
        # Without this, Excel would go on showing what formulas made of the source's texts.
        if self._has_computed_text and (calculation := self._main.root.child("calcPr")):
            patches.add(self._main.name, [Patch.of(calculation.setting("fullCalcOnLoad", "1"))])


def _where(sheet: Part, column: int, row: int) -> str:
    return f"cell {sheet.where}!{cell_name(column, row)}"


def _in_threes(numbers: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    each = iter(numbers)
    return zip(each, each, each, strict=True)


def _cells(data: Node | None) -> Iterator[tuple[int, int, Node]]:
    """The cells with text, each with its column and row. One with no address follows the last."""
    row = 0
    for cells in data.children if data else ():
        stated, column = area_of(cells.get("r")), 0
        row = stated.top if stated else row + 1
        if not search(_MAY_HAVE_TEXT, cells.source, cells.inner_start, cells.end):
            continue
        for cell in cells.children:
            checkpoint()
            stated = area_of(cell.get("r"))
            column = stated.left if stated else column + 1
            if cell.get("t") in ("s", "str", "inlineStr"):
                yield column, row, cell


def _shows_own_text(cell: Node) -> bool:
    formula, value = cell.child("f"), cell.child("v")
    strings = _WORDS_IN_QUOTES.findall(formula.text) if formula else []
    shown = value.text if value else ""
    worded = {each for each in strings if any(map(str.isalpha, each))}
    return any(each in shown[:MOST_IN_CELL] for each in worded)


def _labels(node: Node, sheet: str) -> Iterator[Found]:
    if node.name in _HEADERS:
        yield header_unit(node, f"sheet {sheet}, printed {node.name[-6:].lower()}")
    if any("Equation" not in each.get("progId") for each in node.descendants("oleObject")):
        yield Untranslated(f"sheet {sheet}", node.start, EMBEDDED_FILE)
    for attribute, most in _LABELS.get(node.name, {}).items():
        within = node.child("sqref")
        areas = within.text if within else node.get("sqref") or node.get("ref")
        where = f"cell {sheet}!{areas[:LONGEST_PLACE].partition(' ')[0]}, {attribute}"
        yield label_unit(node, attribute, most, where)


def _comments(part: Part) -> Iterator[Found]:
    named = islice(part.root.descendants("author"), _MOST_AUTHORS)
    authors = {f"{each.text[:LONGEST_PLACE]}:" for each in named}
    for comment in part.root.descendants("comment", "threadedComment"):
        where = f"cell {part.where}!{comment.get('ref')[:LONGEST_PLACE]}, comment"
        if comment.child("mentions"):  # they are stored as positions in the text
            yield Untranslated(where, comment.start, _WITH_MENTION)
        elif string := comment.child("text"):
            pieces = string_pieces(string)
            if pieces and pieces[0].text.strip() in authors:
                pieces[0] = replace(pieces[0], role="wall")
            yield TextUnit(where, comment.start, pieces, partial(rewritten_string, string))
