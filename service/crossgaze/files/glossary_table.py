"""Read a glossary from CSV or TSV."""

import csv
import io
import re
from collections.abc import Iterator
from functools import cache
from itertools import zip_longest
from pathlib import Path

from babel import Locale

from crossgaze.errors import InvalidRequestError
from crossgaze.work import pause
from crossgaze_export.languages import standard_code
from crossgaze_models.textfile import read_text

_ROLES = [("source", "target"), ("source term", "target term"), ("term", "translation")]
_LINES_ABOVE_A_HEADING = 10

_Row = tuple[int, list[str]]  # its last line, and its cells
_Columns = tuple[int, int]  # the source's and the target's


def read_glossary(path: Path, source: str, target: str) -> dict[str, str]:
    return parse_glossary(read_text(path), str(path), source, target)


def parse_glossary(content: str, name: str, source: str, target: str) -> dict[str, str]:
    """The terms are in the first two columns, unless a heading names others for these languages."""
    rows = list(_rows(content, name))
    columns = 0, 1
    languages = [_language(standard_code(code[:200]) or "") for code in (source, target)]
    # Above a heading, a row of one cell is a title.
    first = next((at for at, (_, cells) in enumerate(rows) if sum(map(bool, cells)) > 1), 0)
    if rows and first < _LINES_ABOVE_A_HEADING:
        line, cells = rows[first]
        below = rows[first + 1][1] if first + 1 < len(rows) else cells
        if headed := _headed_columns(_without_language_columns(cells, below), *languages):
            columns, rows = headed, rows[first + 1 :]
        elif languages[1] and _lists_languages(cells):
            listed = ", ".join(filter(None, cells))
            raise InvalidRequestError(f"{name}, line {line}: has no {target} column, only {listed}")
    glossary: dict[str, str] = {}
    for line, cells in rows:
        pause()
        term, translation = (cells[at] if at < len(cells) else "" for at in columns)
        if _headed_columns([term, translation], *languages) == (0, 1):  # of a file joined to this
            continue
        if not term or not translation or "\n" in term + translation:
            raise InvalidRequestError(
                f"{name}, line {line}: needs a source term and a target term, "
                "separated by a tab, a comma or a semicolon"
            )
        if glossary.setdefault(term, translation) != translation:
            cause = f"{term!r} has another translation further up"
            raise InvalidRequestError(f"{name}, line {line}: {cause}")
    if not glossary:
        raise InvalidRequestError(f"{name} holds no term")
    return glossary


def _rows(content: str, name: str) -> Iterator[_Row]:
    """Those that are not empty."""
    lines = [line for line in content.splitlines() if line.strip()]
    if lines and len(lines[0]) == 5 and lines[0].startswith("sep="):  # Excel's hint
        delimiter, content = lines[0][4], content.replace(lines[0], "", 1)
    else:
        delimiter = max("\t;,", key=lambda each: sum(each in line for line in lines))
    file = io.StringIO(content, newline="")
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            pause()
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InvalidRequestError(f"{name}, line {reader.line_num}: {error}") from error


def _without_language_columns(cells: list[str], below: list[str]) -> list[str]:
    """Some tools write the languages after the terms on every line, and there they head nothing."""
    further = zip_longest(cells[2:], below[2:], fillvalue="")
    return [*cells[:2], *("" if _language(a) and _language(b) else a for a, b in further)]


def _headed_columns(cells: list[str], source: str | None, target: str | None) -> _Columns | None:
    """From a heading such as source,target or, into German, en,de and English,French,German."""
    labels = [" ".join(cell.lower().replace("_", " ").split()) for cell in cells]
    languages = [_language(cell) for cell in cells]
    if not (target and target in languages[:2] and all(languages[:2])):
        for first, second in _ROLES:
            if first in labels and second in labels:
                return labels.index(first), labels.index(second)
    others = [each for each in languages if each and each != target]
    if not (target and target in languages and others):
        return None
    chosen = next((each for each in (source, "en") if each in others), others[0])
    return languages.index(chosen), languages.index(target)


def _lists_languages(cells: list[str]) -> bool:
    """Two codes may be a term and its translation, as it,es are. With English they hardly are."""
    languages = {_language(cell) for cell in cells if cell}
    return None not in languages and len(languages) > (1 if "en" in languages else 2)


def _language(label: str) -> str | None:
    """The code of the language that a code or an English name means."""
    label = re.sub(r"(?:[-_][a-z]{2,4}| \(.*\))$", "", label[:60].lower())
    return _codes().get(label)


@cache
def _codes() -> dict[str, str]:
    names = {code: name for code, name in Locale("en").languages.items() if len(code) == 2}
    return {label: code for code, name in names.items() for label in (code, name.lower())}
