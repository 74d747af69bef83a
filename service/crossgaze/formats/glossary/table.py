"""Read a glossary from CSV or TSV, or hand it on if it is TBX."""

import csv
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
from crossgaze_base.languages import fit, standard_code
from crossgaze_base.textfile import read_text

_ROLES = [("source", "target"), ("source term", "target term"), ("term", "translation")]
_ROLES += [("source text", "target text"), ("original", "translation"), ("source", "translation")]
_LINES_ABOVE_A_HEADING = 10
_MOST_COLUMNS = 20_000  # more than a spreadsheet has
_HEADINGS = re.compile(
    r"(?:id|key|terms?|source|target|translations?|notes?|comments?|description|definition"
    r"|context|domain|status|pos|part of speech)(?: .*)?"
)
_AROUND_A_LANGUAGE = re.compile(r"^(?:term|source|target|translation)[\s_:(\[-]++|[\s_]term$|\]$")
_LINE = re.compile(r"[^\n-\r\x1c-\x1e\x85\u2028\u2029]++")  # as str.splitlines has them
_TERMBASE = re.compile(r"\s*+<(?:\?xml|!DOCTYPE|!--|martif|tbx)\b")

_Row = tuple[int, list[str]]  # its last line, and its cells
_Columns = tuple[int, int]  # the source's and the target's


def read_glossary(path: Path, source: str, target: str) -> dict[str, str]:
    return parse_glossary(read_text(path), str(path), source, target)


def parse_glossary(content: str, name: str, source: str, target: str) -> dict[str, str]:
    """The terms are in the first two columns, unless a heading names others for these languages."""
    if _TERMBASE.match(content):
        return parse_termbase(content, name, source, target)
    rest = _rows(content, name)
    rows = list(islice(rest, _LINES_ABOVE_A_HEADING + 1))
    columns, has_gaps = (0, 1), False
    languages = [_language(standard_code(code[:200]) or "") for code in (source, target)]
    # Above a heading, a row of one cell is a title.
    wide = (at for at, (_, cells) in enumerate(_rows(content, name)) if sum(map(bool, cells)) > 1)
    first = next(wide, 0)
    if rows and first < _LINES_ABOVE_A_HEADING:
        line, cells = rows[first]
        below = rows[first + 1][1] if first + 1 < len(rows) else _like(cells)
        if headed := _headed_columns(_without_language_columns(cells, below), *languages):
            own = _language(cells[headed[0]])
            if own and languages[0] and own != languages[0]:
                raise _lacks(f"{name}, line {line}", source, cells)
            columns, rows = (headed[0], _closest(cells, headed[1], target)), rows[first + 1 :]
            if not rows:
                raise InvalidRequestError(
                    f"{name} holds no term, only the heading {_listed(cells)}"
                )
            # In a table of many languages, not every term has each of them.
            has_gaps = sum(bool(_language(cell)) for cell in cells) > 2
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
        if _headed_columns([term, translation], *languages) == (0, 1):  # of a file joined to this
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
    """Two such cells may be a term and its translation, as status,Status are."""
    heads = [bool(_HEADINGS.fullmatch(cell.lower())) for cell in cells]
    named = [head or bool(_language(cell)) for head, cell in zip(heads, cells, strict=True)]
    is_entry = len(cells) > 1 and cells[0].lower() == cells[1].lower()
    return len(cells) > 2 and any(heads) and sum(named) > 1 and not is_entry


def _closest(cells: list[str], column: int, target: str) -> int:
    """Among columns of one language, such as pt-BR and pt-PT."""
    language, wanted = _language(cells[column]), standard_code(target[:200]) or ""
    own = [at for at, cell in enumerate(cells) if language and _language(cell) == language]
    return max(
        own, key=lambda at: fit(wanted, standard_code(cells[at][:60]) or "und"), default=column
    )


def _rows(content: str, name: str) -> Iterator[_Row]:
    """Those that are not empty."""
    lines = (each[0] for each in _LINE.finditer(content) if not each[0].isspace())
    if len(first := next(lines, "")) == 5 and first.startswith("sep="):  # Excel's hint
        delimiter, content = first[4], content.replace(first, "", 1)
    else:
        counts = dict.fromkeys("\t;,", 0)
        for line in chain([first], lines):
            checkpoint()
            for each in counts:
                counts[each] += each in line
        delimiter = max(counts, key=counts.__getitem__)
    file = io.StringIO(content, newline="")
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            checkpoint()
            if len(row) > _MOST_COLUMNS:
                raise csv.Error(f"a row has over {_MOST_COLUMNS} cells")
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InvalidRequestError(f"{name}, line {reader.line_num}: {error}") from error


def _like(cells: list[str]) -> list[str]:
    """What would stand below a table's only row: more of its kind, unless it is a heading."""
    names = [_language(cell) or cell.lower() for cell in cells[:2]]
    heads = len(set(names)) == 2 and (_language(cells[1]) or _HEADINGS.fullmatch(names[1]))
    return [] if heads else cells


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
    if len(cells) > 2:  # beside two other languages, "id" numbers the rows
        is_spare = len(set(languages) - {None, "id"}) > 1 and "id" not in (source, target)
        languages = [None if is_spare and each == "id" else each for each in languages]
    others = [each for each in languages if each and each != target]
    if not (target and target in languages and others):
        return None
    chosen = next((each for each in (source, "en") if each in others), others[0])
    return languages.index(chosen), languages.index(target)


def _lists_languages(cells: list[str]) -> bool:
    """Two codes may be a term and its translation, as it,es are. With English they hardly are."""
    languages = {_language(cell) for cell in cells if cell}
    return None not in languages and len(languages) > (1 if "en" in languages else 2)


def heading_language(label: str) -> str | None:
    return _language(label.strip())


def _language(label: str) -> str | None:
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
