"""Read a glossary from CSV or TSV, or pass it to tbx.py if it is TBX."""

import io
import re
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice, zip_longest
from pathlib import Path

from babel import Locale, localedata

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.errors import InvalidRequestError
from crossgaze.formats.glossary.tbx import parse_termbase
from crossgaze.text.language.by_language import listed_languages
from crossgaze_base.csv_rows import (
    ROWS_ABOVE_A_HEADING,
    Row,
    RowError,
    count_titles,
    csv_rows,
    find_delimiter,
)
from crossgaze_base.languages import fit, standard_code
from crossgaze_base.textfile import read_text

_ROLES = [("source", "target"), ("source term", "target term"), ("term", "translation")]
_ROLES += [("source text", "target text"), ("original", "translation"), ("source", "translation")]
_HEADINGS = re.compile(
    r"(?:id|key|terms?|source|target|translations?|notes?|comments?|description|definition"
    r"|context|domain|status|pos|part of speech)(?: .*)?"
)
_AROUND_A_LANGUAGE = re.compile(r"^(?:term|source|target|translation)[\s_:(\[-]++|[\s_]term$|\]$")
_TERMBASE = re.compile(r"\s*+<(?:\?xml|!DOCTYPE|!--|martif|tbx|TBX)\b")

_Columns = tuple[int, int]  # the indexes of the source's and the target's column


def read_glossary(path: Path, source: str, target: str) -> dict[str, str]:
    return parse_glossary(read_text(path), str(path), source, target)


def parse_glossary(content: str, name: str, source: str, target: str) -> dict[str, str]:
    """The terms are in the first two columns, unless a heading names others for these languages."""
    if _TERMBASE.match(content):
        return parse_termbase(content, name, source, target)
    rest = _rows(content, name)
    rows = list(islice(rest, ROWS_ABOVE_A_HEADING + 1))
    columns, has_gaps = (0, 1), False
    languages = [heading_language(standard_code(code[:200]) or "") for code in (source, target)]
    first = count_titles(cells for _, cells in rows) or 0
    if rows and first < ROWS_ABOVE_A_HEADING:
        line, cells = rows[first]
        below = rows[first + 1][1] if first + 1 < len(rows) else _assumed_next_row(cells)
        if headed := _headed_columns(_without_language_columns(cells, below), *languages):
            own = heading_language(cells[headed[0]])
            if own and languages[0] and own != languages[0]:
                raise _lacks(f"{name}, line {line}", source, cells)
            columns, rows = (headed[0], _closest(cells, headed[1], target)), rows[first + 1 :]
            if not rows:
                raise InvalidRequestError(
                    f"{name} holds no term, only the heading {_listed(cells)}"
                )
            # In a table of many languages, not every term has each of them.
            has_gaps = sum(bool(heading_language(cell)) for cell in cells) > 2
        elif languages[1] and _lists_languages(cells):
            raise _lacks(f"{name}, line {line}", target, cells)
        elif _is_heading(cells):
            raise InvalidRequestError(
                f"{name}, line {line}: cannot tell the terms' columns among {_listed(cells)}; "
                "head them with their languages, or with source and target"
            )
    glossary: dict[str, str] = {}
    for line, cells in chain(rows, rest):
        checkpoint()
        term, translation = (cells[at] if at < len(cells) else "" for at in columns)
        if _headed_columns([term, translation], *languages) == (0, 1):  # a joined file's heading
            continue
        if has_gaps and not (term and translation):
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


def _listed(cells: list[str]) -> str:
    return ", ".join(filter(None, cells))[:500]


def _lacks(place: str, language: str, cells: list[str]) -> InvalidRequestError:
    return InvalidRequestError(f"{place}: has no {language} column, only {_listed(cells)}")


def _is_heading(cells: list[str]) -> bool:
    """Whether three or more cells look like a heading. Two may be an entry, like status,Status."""
    heads = [bool(_HEADINGS.fullmatch(cell.lower())) for cell in cells]
    named = [head or bool(heading_language(cell)) for head, cell in zip(heads, cells, strict=True)]
    is_entry = len(cells) > 1 and cells[0].lower() == cells[1].lower()
    return len(cells) > 2 and any(heads) and sum(named) > 1 and not is_entry


def _closest(cells: list[str], column: int, target: str) -> int:
    """The best of several columns in the target's language, such as pt-BR and pt-PT."""
    language, wanted = heading_language(cells[column]), standard_code(target[:200]) or ""
    own = [at for at, cell in enumerate(cells) if language and heading_language(cell) == language]
    return max(
        own, key=lambda at: fit(wanted, standard_code(cells[at][:60]) or "und"), default=column
    )


def _rows(content: str, name: str) -> Iterator[Row]:
    """The rows that are not empty, with their cells stripped."""
    delimiter, _ = find_delimiter(content)
    try:
        for line, row in csv_rows(io.StringIO(content, newline=""), delimiter, strict=False):
            checkpoint()
            if any(cells := [cell.strip() for cell in row]):
                yield line, cells
    except RowError as error:
        raise InvalidRequestError(f"{name}, {error}") from error


def _assumed_next_row(cells: list[str]) -> list[str]:
    """A table's only row is taken to be followed by more like it, unless it is a heading."""
    names = [heading_language(cell) or cell.lower() for cell in cells[:2]]
    heads = len(set(names)) == 2 and (heading_language(cells[1]) or _HEADINGS.fullmatch(names[1]))
    return [] if heads else cells


def _without_language_columns(cells: list[str], below: list[str]) -> list[str]:
    """Some tools write the languages after the terms on every line, and there they head nothing."""
    further = zip_longest(cells[2:], below[2:], fillvalue="")
    return [
        *cells[:2],
        *("" if heading_language(a) and heading_language(b) else a for a, b in further),
    ]


def _headed_columns(cells: list[str], source: str | None, target: str | None) -> _Columns | None:
    """The columns that a heading names, such as source,target or en,de or English,French,German."""
    labels = [" ".join(cell.lower().replace("_", " ").split()) for cell in cells]
    languages = [heading_language(cell) for cell in cells]
    if not (target and target in languages[:2] and all(languages[:2])):
        for first, second in _ROLES:
            if first in labels and second in labels:
                return labels.index(first), labels.index(second)
    if len(cells) > 2:  # beside two other languages, "id" numbers the rows
        is_spare = len(set(languages) - {None, "id"}) > 1 and "id" not in (source, target)
        languages = [None if is_spare and each == "id" else each for each in languages]
    others = [each for each in languages if each and each != target]
    if not (target and target in languages and others):
        return None
    chosen = next((each for each in (source, "en") if each in others), others[0])
    return languages.index(chosen), languages.index(target)


def _lists_languages(cells: list[str]) -> bool:
    """Whether all cells name languages. Two may be an entry, like it,es, unless one is English."""
    languages = {heading_language(cell) for cell in cells if cell}
    return None not in languages and len(languages) > (1 if "en" in languages else 2)


def heading_language(label: str) -> str | None:
    """The code of the language that a code or a name means, alone or as in "Term (de)"."""
    checkpoint()
    label = label[:60].lower()
    if (inner := _AROUND_A_LANGUAGE.sub("", label)) != label:
        label = inner if "(" in inner else inner.rstrip(")")
    return _codes().get(re.sub(r"(?:[-_][a-z]{2,4}| \(.*\))$", "", label))


@cache
def _codes() -> dict[str, str]:
    names = {code: name for code, name in Locale("en").languages.items() if len(code) == 2}
    own = {
        (Locale(code).language_name or code).lower(): code
        for code in listed_languages()
        if localedata.exists(code)
    }
    return own | {label: code for code, name in names.items() for label in (code, name.lower())}
