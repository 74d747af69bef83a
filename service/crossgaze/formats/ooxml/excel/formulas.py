"""What an Excel formula depends on: its strings, and the cells that it reads as text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from crossgaze.concurrency.cancellation import checkpoint

LONGEST_FORMULA = 32_767  # four times what Excel lets one type
LAST_ROW, LAST_COLUMN = 1_048_576, 16_384

_CELL = r"\$?[A-Z]{1,3}\$?\d{1,7}"
_AREA = rf"{_CELL}(?::{_CELL})?|\$?[A-Z]{{1,3}}:\$?[A-Z]{{1,3}}|\$?\d{{1,7}}:\$?\d{{1,7}}"
# Excel's names have 255 characters at most. Without a bound, each failure would read to the end.
_COLUMNS = r"\[(?:'.|[^\[\]']|\[(?:'.|[^\[\]']){0,300}+\]){0,300}+\]"
_TOKEN = re.compile(
    rf"""  "(?P<string>(?:[^"]|"")*+)"
    | (?:(?:'(?P<quoted>(?:[^']|''){{1,300}}+)'|(?P<sheet>[\w.]++))!)?
      (?: (?P<area>{_AREA})(?![\w.(\[])
        | (?P<name>[\w.\\]++|(?=\[))(?:(?P<call>\()|(?P<columns>{_COLUMNS}))? )
    | (?P<sign>[(){{}},])""",
    re.VERBOSE | re.IGNORECASE,
)
_CORNER = re.compile(r"(\$?)([A-Z]{0,3})(\$?)(\d{0,7})", re.IGNORECASE)
# These look for a text, or take it apart. Any other function copies it, or passes over it.
_READERS = re.compile(
    "[VHX]?LOOKUP|X?MATCH|(?:COUNT|SUM|AVERAGE|MAX|MIN)IFS?|D(?:SUM|COUNTA?|GET|M[AI][XN]|AVERAGE)"
    "|(?:FIND|SEARCH|LEFT|RIGHT|MID|LEN|REPLACE)B?|SUBSTITUTE|EXACT|INDIRECT|GETPIVOTDATA|CUBE.*"
    "|(?:DATE|TIME|NUMBER)?VALUE|(?:UNI)?CODE|TEXT(?:BEFORE|AFTER|SPLIT)|REGEX.*|HYPERLINK|CONVERT"
)
# For some of those functions, the arguments whose text is only handed on.
_RESULTS = {"XLOOKUP": (2, 3), "LOOKUP": (2,), "HYPERLINK": (1,)}


class Area(NamedTuple):
    """A rectangle of cells. Its edges are inclusive, and count from 1."""

    left: int
    top: int
    right: int
    bottom: int


@dataclass(frozen=True, slots=True)
class Reference:
    """A formula's reference to an area, a defined name or a table."""

    sheet: str = ""
    area: Area | None = None
    name: str = ""
    columns: str = ""  # of a table, as they are written
    edge: Literal["", "left", "top"] = ""  # if a look-up reads no more than that
    criterion: str = "*"  # only the texts that match it matter

    def narrowed(self, area: Area) -> Area:
        if self.edge == "left":
            return area._replace(right=area.left)
        return area._replace(bottom=area.top) if self.edge else area


def area_of(written: str, reach: tuple[int, int] = (0, 0)) -> Area | None:
    """Parse an area. `reach` is how many more columns and rows its formula is filled into."""
    first, last = map(_CORNER.fullmatch, (written.partition(":")[0], written.rpartition(":")[2]))
    if not (written and first and last):
        return None
    columns = sorted([_column(first[2]) or 1, _column(last[2]) or LAST_COLUMN])
    rows = sorted([int(first[4] or 1), int(last[4] or LAST_ROW)])
    right, bottom = columns[1] + reach[0] * (not last[1]), rows[1] + reach[1] * (not last[3])
    return Area(columns[0], rows[0], right, bottom)


def cell_name(column: int, row: int) -> str:
    letters = ""
    while column:
        column, last = divmod(column - 1, 26)
        letters = chr(ord("A") + last) + letters
    return f"{letters}{row}"


def needs(formula: str, reach: tuple[int, int], *, is_read: bool) -> Iterator[str | Reference]:
    """A formula's strings, and the references that it reads as text: all, if its result
    `is_read`."""
    calls = [_Call("", is_read)]
    for token in _TOKEN.finditer(formula):
        checkpoint()
        call, sign = calls[-1], token["sign"]
        if token["string"] is not None:
            call.arguments[-1].append(string := token["string"].replace('""', '"'))
            yield string
        elif token["call"] or sign in ("(", "{"):
            call.arguments[-1].append(None)
            name = (token["name"] or "").upper().rpartition(".")[2]
            calls.append(_Call(name, call.reads(len(call.arguments) - 1)))
        elif sign == ",":
            call.arguments.append([])
        elif sign:
            yield from calls.pop().references() if len(calls) > 1 else ()
        else:
            sheet = (token["quoted"] or token["sheet"] or "").replace("''", "'")
            area, columns = area_of(token["area"] or "", reach), token["columns"] or ""
            call.arguments[-1].append(Reference(sheet, area, token["name"] or "", columns))
    for call in calls:
        yield from call.references()


@dataclass
class _Call:
    """A function call whose arguments are being parsed."""

    name: str
    is_read: bool  # its result is read as text
    # What stands in each argument. None is another call.
    arguments: list[list[str | Reference | None]] = field(default_factory=lambda: [[]])

    def reads(self, index: int) -> bool:
        is_result = index in _RESULTS.get(self.name, ())
        return self.is_read or (not is_result and _READERS.fullmatch(self.name) is not None)

    def references(self) -> Iterator[Reference]:
        for index, argument in enumerate(self.arguments):
            for each in argument if self.reads(index) else ():
                if isinstance(each, Reference):
                    yield self._narrowed(each, index)

    def _narrowed(self, reference: Reference, index: int) -> Reference:
        if self.name in ("VLOOKUP", "HLOOKUP") and index == 1 and not self.is_read:
            return replace(reference, edge="left" if self.name == "VLOOKUP" else "top")
        if self.name.endswith(("IF", "IFS")) and self.name not in ("IF", "IFS"):
            criterion = self._string(index + 1).removeprefix("<>").removeprefix("=")
            return replace(reference, criterion=criterion if criterion[:1] not in "<>" else "*")
        if self.name in ("SEARCH", "FIND") and index == 1:
            return replace(reference, criterion=f"*{self._string(0)}*")
        return reference

    def _string(self, index: int) -> str:
        """An argument's value, if it is nothing but a string."""
        argument = self.arguments[index] if index < len(self.arguments) else []
        return argument[0] if len(argument) == 1 and isinstance(argument[0], str) else ""


def _column(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number
