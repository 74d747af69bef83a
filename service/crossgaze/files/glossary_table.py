"""Read a glossary from CSV or TSV."""

import csv
import io
import re
from functools import cache
from pathlib import Path

from babel import Locale

from crossgaze.errors import InvalidRequestError
from crossgaze.work import pause
from crossgaze_models.textfile import read_text

_HEADINGS = {("source", "target"), ("source term", "target term"), ("term", "translation")}


def read_glossary(path: Path, target_language: str) -> dict[str, str]:
    return parse_glossary(read_text(path), str(path), target_language)


def parse_glossary(content: str, name: str, target_language: str) -> dict[str, str]:
    """The first two columns are the source term and its translation; others are ignored."""
    lines = [line for line in content.splitlines() if line.strip()]
    if lines and len(lines[0]) == 5 and lines[0].startswith("sep="):  # Excel's hint
        delimiter, content = lines[0][4], content.replace(lines[0], "", 1)
    else:
        delimiter = max("\t;,", key=lambda each: sum(each in line for line in lines))
    reader = csv.reader(
        io.StringIO(content, newline=""), delimiter=delimiter, skipinitialspace=True
    )
    glossary: dict[str, str] = {}
    order = 1  # -1 under a heading that puts the target first
    try:
        for row in reader:
            pause()
            source, target = (cell.strip() for cell in [*row, "", ""][:2][::order])
            where = f"{name}, line {reader.line_num}"
            if not any(map(str.strip, row)) or _is_heading(source, target, target_language):
                continue
            if not glossary and _is_heading(target, source, target_language):
                order = -order
                continue
            if not source or not target or "\n" in source + target:
                raise InvalidRequestError(
                    f"{where}: needs a source term and a target term, "
                    "separated by a tab, a comma or a semicolon"
                )
            if glossary.setdefault(source, target) != target:
                raise InvalidRequestError(f"{where}: {source!r} has another translation further up")
    except csv.Error as error:
        raise InvalidRequestError(f"{name}, line {reader.line_num}: {error}") from error
    if not glossary:
        raise InvalidRequestError(f"{name} holds no term")
    return glossary


def _is_heading(source: str, target: str, target_language: str) -> bool:
    """Such as source,target or, for a translation into German, en,de and English,German."""
    if tuple(re.sub(r"[\s_]+", " ", each.lower()) for each in (source, target)) in _HEADINGS:
        return True
    wanted = _language(target_language)
    return _language(target) == wanted is not None and _language(source) not in (None, wanted)


def _language(label: str) -> str | None:
    """The code of the language that a code or an English name means."""
    label = re.sub(r"(?:[-_][a-z]{2,4}| \(.*\))$", "", label.lower())
    return _codes().get(label)


@cache
def _codes() -> dict[str, str]:
    names = {code: name for code, name in Locale("en").languages.items() if len(code) == 2}
    return {label: code for code, name in names.items() for label in (code, name.lower())}
