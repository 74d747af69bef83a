"""The filter for Excel workbooks."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from crossgaze.files.elements import Node
from crossgaze.files.packages.office.cell_text import (
    decoded,
    header_wording,
    label_wording,
    rewritten_string,
    string_pieces,
)
from crossgaze.files.packages.office.dependencies import Dependencies
from crossgaze.files.packages.office.drawings import DRAWN, drawn_in
from crossgaze.files.packages.office.formulas import area_of, cell_name
from crossgaze.files.packages.office.office_file import (
    Found,
    OfficeFile,
    Part,
    Untranslated,
    Wording,
)
from crossgaze.files.packages.office.patches import Patch
from crossgaze.files.packages.office.relationships import relationship_id
from crossgaze.files.packages.office.run_pieces import Piece, has_letters, text_of
from crossgaze.files.packages.office.tagged_text import UnfitError
from crossgaze.work import pause
from crossgaze_models.textfile import UnreadableFileError

# Attributes that a reader sees, each with the most characters that Excel allows in it.
_LABELS = {
    "dataValidation": {"promptTitle": 32, "prompt": 255, "errorTitle": 32, "error": 255},
    "hyperlink": {"tooltip": 255},
}
_HEADER = re.compile("(?:odd|even|first)(?:Header|Footer)")
_UNNAMED = re.compile(r"(?:Sheet|Chart) ?\d*|[\W\d]*", re.IGNORECASE)
_WORDS_IN_QUOTES = re.compile(r'"([^"]*)"')
_SHEET_NAMES = "the names of sheets are left as they are, since formulas and links go by them"
_FROM_FORMULA = "its text comes from a formula, and is left as it is"
_WITH_MENTION = "a comment that mentions a person is left as it is"


class Workbook(OfficeFile):
    subject = "workbook"
    root_name = "workbook"

    def _gather(self, main: Part) -> None:
        self._main = self._parts[main.name] = main
        self._dependencies = Dependencies()
        self._shared: list[Node] = []
        self._cells: dict[Node, str] = {}  # for each string, the first cell that shows it
        self._has_computed_text = False
        related = self._package.related(main.name)
        self._dependencies.add_part(main.root, "")
        for each in related:
            if each.kind == "sharedStrings" and each.part in self._package.archive:
                strings = self._add(each.part, each.kind, "").root.children
                self._shared = [string for string in strings if string.name == "si"]
            elif each.kind == "pivotCacheDefinition":
                self._dependencies.add_part(self._package.root(each.part), "")
        by_id = {each.id: each.part for each in related}
        for sheet in main.root.descendants("sheet"):
            name = by_id.get(relationship_id(sheet))
            if name and name not in self._parts:
                self._add_sheet(self._add(name, "sheet", decoded(sheet.get("name"))))
        self._dependencies.settle()

    def _add_sheet(self, part: Part) -> None:
        self._dependencies.add_part(part.root, part.where)
        for each in self._package.related(part.name):
            if each.kind in ("table", "pivotTable"):
                self._dependencies.add_part(self._package.root(each.part), part.where)
        self._add_related(part.name, part.where, ["comments", "threadedComment", "drawing", *DRAWN])
        if not (data := part.root.child("sheetData")):
            return
        for column, row, cell in _cells(data):
            where = f"cell {part.where}!{cell_name(column, row)}"
            if cell.child("f"):
                self._has_computed_text = True
                if _shows_own_text(cell):
                    self._cells[cell] = where
            elif string := self._string(cell, where):
                self._dependencies.add_cell(part.where, column, row, text_of(string_pieces(string)))
                self._cells.setdefault(string, where)

    def _string(self, cell: Node, where: str) -> Node | None:
        value = cell.child("v")
        if cell.get("t") != "s" or value is None or not (index := value.text.strip()):
            return cell.child("is") or value
        if not (index.isdecimal() and len(index) < 10 and int(index) < len(self._shared)):
            name = self._package.archive.name
            raise UnreadableFileError(f"{name} is damaged: it lacks the text of {where}")
        return self._shared[int(index)]

    def _read(self, part: Part) -> Iterator[Found]:
        if part is self._main:
            names = (each.get("name") for each in part.root.descendants("sheet"))
            if not all(map(_UNNAMED.fullmatch, names)):
                yield Untranslated(self.subject, 0, _SHEET_NAMES)
        elif part.kind in ("sharedStrings", "sheet"):
            for node in part.root.descendants():
                if node in self._cells:
                    yield from self._cell(node, self._cells[node])
                elif part.kind == "sheet":
                    yield from _labels(node, part.where)
        elif part.kind in ("comments", "threadedComment"):
            yield from _comments(part)
        else:
            for found in drawn_in(part.root, f"sheet {part.where}, drawing", self._proofing):
                if isinstance(found, Untranslated) or not self._is_kept_copy(found):
                    yield found

    def _is_kept_copy(self, label: Wording) -> bool:
        """A chart holds a copy of each cell that it shows, which is plain text."""
        is_plain = all(each.style.run is None for each in label.pieces)
        return is_plain and self._dependencies.user_of(text_of(label.pieces)) is not None

    def _cell(self, string: Node, where: str) -> Iterator[Found]:
        if string.name == "c":
            yield Untranslated(where, string.start, _FROM_FORMULA)
        elif has_letters(pieces := string_pieces(string)):
            if user := self._dependencies.user_of(text_of(pieces)):
                reason = f"{user} depends on this text, so it is left as it is in every cell"
                yield Untranslated(where, string.start, reason)
            else:
                yield Wording(where, string.start, pieces, partial(self._rewritten, string))

    def _rewritten(self, string: Node, pieces: list[Piece]) -> Iterator[Patch]:
        if user := self._dependencies.user_of(text_of(pieces)):
            raise UnfitError(f"{user} would take the translation for a text that it depends on")
        return rewritten_string(string, pieces)

    def _follow_ups(self) -> Iterator[tuple[str, Patch]]:
        yield from super()._follow_ups()
        # Or Excel would go on showing what formulas made of the source's texts.
        if self._has_computed_text and (calculation := self._main.root.child("calcPr")):
            yield self._main.name, Patch.of(calculation.setting("fullCalcOnLoad", "1"))


def _cells(data: Node) -> Iterator[tuple[int, int, Node]]:
    """Those with text, by column and row. One that does not say where it is follows the last."""
    row = 0
    for cells in data.children:
        stated, column = area_of(cells.get("r")), 0
        row = stated.top if stated else row + 1
        for cell in cells.children:
            pause()
            stated = area_of(cell.get("r"))
            column = stated.left if stated else column + 1
            if cell.get("t") in ("s", "str", "inlineStr"):
                yield column, row, cell


def _shows_own_text(cell: Node) -> bool:
    formula, value = cell.child("f"), cell.child("v")
    strings = _WORDS_IN_QUOTES.findall(formula.text) if formula else []
    shown = value.text if value else ""
    return any(any(map(str.isalpha, each)) and each in shown for each in strings)


def _labels(node: Node, sheet: str) -> Iterator[Found]:
    if _HEADER.fullmatch(node.name):
        yield header_wording(node, f"sheet {sheet}, printed {node.name[-6:].lower()}")
    for attribute, most in _LABELS.get(node.name, {}).items():
        within = node.child("sqref")
        areas = within.text if within else node.get("sqref") or node.get("ref")
        where = f"cell {sheet}!{areas.partition(' ')[0]}, {attribute}"
        yield label_wording(node, attribute, most, where)


def _comments(part: Part) -> Iterator[Found]:
    authors = {f"{each.text}:" for each in part.root.descendants("author")}
    for comment in part.root.descendants("comment", "threadedComment"):
        where = f"cell {part.where}!{comment.get('ref')}, comment"
        if comment.child("mentions"):  # they are stored as positions in the text
            yield Untranslated(where, comment.start, _WITH_MENTION)
        elif string := comment.child("text"):
            pieces = string_pieces(string)
            if pieces and pieces[0].text.strip() in authors:
                pieces[0] = replace(pieces[0], role="wall")
            yield Wording(where, comment.start, pieces, partial(rewritten_string, string))
